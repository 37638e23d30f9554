import * as vscode from "vscode";
import { showError } from "../commands";
import type { Session } from "../session";
import { plural } from "../shared/format";
import { actionsFor } from "../shared/remedies";
import type { InlineEdits } from "./inlineEdit";

/** Says that a turn has ended, if the chat is hidden. */
export function notifyOfTurnEnds(
  session: Session,
  inlineEdits: InlineEdits,
  isChatVisible: () => boolean,
): vscode.Disposable {
  /** A turn without a prompt, such as a compaction from the meter, is reported only if it fails. */
  let promptedTurn: number | undefined;
  return session.onEvent((event) => {
    if (event.kind === "prompt") promptedTurn = event.turnId;
    if (event.kind !== "turnEnded" || isChatVisible()) return;
    if (event.outcome === "failed") {
      showError(event.error ?? "The turn failed.", actionsFor(event.remedy, true));
    } else if (event.outcome === "completed" && event.turnId === promptedTurn) {
      const count = event.changed.length;
      if (!inlineEdits.isRunning(event.turnId)) {
        void announce(
          count > 0 ? `Thresh has finished, and changed ${plural(count, "file")}.` : "Thresh has finished.",
        );
      } else if (count === 0) {
        // An inline edit's changes are marked in the open file, so only their absence needs a notification.
        void announce("Thresh has changed nothing. Its answer is in the chat.");
      }
    }
  });
}

async function announce(message: string): Promise<void> {
  if (await vscode.window.showInformationMessage(message, "Open Chat")) {
    await vscode.commands.executeCommand("thresh.openChat");
  }
}
