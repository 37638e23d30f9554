import * as vscode from "vscode";
import { showError } from "../commands";
import type { Event } from "../protocol";
import type { Session } from "../session";
import { plural } from "../shared/format";
import { actionsFor } from "../shared/remedies";

/** Says that a turn has ended, if the chat is out of sight. */
export function callBack(session: Session, isChatVisible: () => boolean): vscode.Disposable {
  /** A turn without a prompt, such as a compaction from the meter, is news only if it fails. */
  let promptedTurn: number | undefined;
  return session.onEvent((event) => {
    if (event.kind === "prompt") promptedTurn = event.turnId;
    if (event.kind !== "turnEnded" || isChatVisible()) return;
    if (event.outcome === "failed") {
      showError(event.error ?? "The turn failed.", actionsFor(event.remedy, session.state.hasDiagnosticLog));
    } else if (event.outcome === "completed" && event.turnId === promptedTurn) {
      void announce(event);
    }
  });
}

async function announce({ changed }: Extract<Event, { kind: "turnEnded" }>): Promise<void> {
  const changes = changed.length > 0 ? `, and changed ${plural(changed.length, "file")}` : "";
  if (await vscode.window.showInformationMessage(`Thresh has finished${changes}.`, "Open Chat")) {
    await vscode.commands.executeCommand("thresh.openChat");
  }
}
