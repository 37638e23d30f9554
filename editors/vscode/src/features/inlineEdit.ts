import * as vscode from "vscode";
import { showError } from "../commands";
import { selectedLines } from "../editor/attachments";
import { isSynced } from "../editor/documents";
import type { InlineEditParams } from "../protocol";
import type { Session } from "../session";

/** Turns about the selected lines, which run without the chat. */
export class InlineEdits {
  private readonly running = new Set<number>();
  /** An instruction that the server did not take. */
  private unsent: string | undefined;

  constructor(private readonly session: Session) {}

  isRunning(turnId: number): boolean {
    return this.running.has(turnId);
  }

  async start(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !isSynced(editor.document.uri)) throw new Error("Open a file, and select the lines to change.");
    // The server would refuse too, but only after the user has typed.
    if (this.session.state.mode === "plan") throw new Error("Plan mode is on, so nothing can be changed.");
    const selection = selectedLines(editor);
    const text = await vscode.window.showInputBox({
      title: `Edit ${selection.label}`,
      prompt: "Say what to change.",
      value: this.unsent,
      ignoreFocusOut: true,
    });
    if (!text?.trim()) return;
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Thresh is editing the selection…", cancellable: true },
      (_, stop) => this.run({ text, selection }, stop),
    );
  }

  private async run(edit: Omit<InlineEditParams, "sessionId">, stop: vscode.CancellationToken): Promise<void> {
    const { session } = this;
    // A turn can end before the answer that names it.
    const ended = new Set<number>();
    let wake: (() => void) | undefined;
    const listeners = vscode.Disposable.from(
      session.onEvent(({ kind, turnId }) => {
        if (kind !== "turnEnded") return;
        ended.add(turnId);
        wake?.();
      }),
      session.onChange(() => wake?.()),
    );
    try {
      this.unsent = edit.text;
      const { turnId } = await session.request("inlineEdit", edit);
      this.unsent = undefined;
      const { opening } = session.state;
      this.running.add(turnId);
      stop.onCancellationRequested(() => session.request("cancel", { turnId }).catch(showError));
      while (!ended.has(turnId) && session.state.status === "ready" && session.state.opening === opening) {
        await new Promise<void>((resolve) => (wake = resolve));
      }
      this.running.delete(turnId);
    } finally {
      listeners.dispose();
    }
  }
}
