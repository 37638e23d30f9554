import * as path from "node:path";
import * as vscode from "vscode";
import { MemoryFiles } from "../editor/memoryFiles";
import type { Conflict, FileDiff } from "../protocol";
import type { Session } from "../session";
import { plural } from "../shared/format";
import type { Changes } from "../shared/messages";

/** Looking back: a turn's diff, its revert, an earlier prompt, and what a compaction left. */
export class Review implements vscode.Disposable {
  private readonly files = new MemoryFiles("thresh-review", { isReadonly: true });

  constructor(private readonly session: Session) {}

  async showChanges(changes: Changes): Promise<void> {
    const { files } = await this.changedFiles(changes);
    const [first] = files;
    if (files.some((file) => file.newText === undefined)) {
      // Later changes overlap these, so there are no two whole texts to compare.
      await vscode.window.showTextDocument(this.files.add("Changes.diff", files.map((file) => file.diff).join("\n")));
    } else if (first && files.length === 1) {
      const title = `${path.basename(first.path)} (changes by Thresh)`;
      await vscode.commands.executeCommand("vscode.diff", ...this.sides(first), title);
    } else {
      const resources = files.map((file) => [vscode.Uri.parse(file.uri), ...this.sides(file)]);
      await vscode.commands.executeCommand("vscode.changes", "Changes by Thresh", resources);
    }
  }

  async revert(changes: Changes): Promise<void> {
    const { turnId, files } = await this.changedFiles(changes);
    const remaining = files.filter((file) => !file.reverted);
    if (remaining.length === 0) throw new Error("These changes have already been reverted.");
    const detail = remaining.map((file) => (file.created ? `${file.path} (will be deleted)` : file.path)).join("\n");
    const question = `Revert this turn's changes to ${plural(remaining.length, "file")}?`;
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Revert"))) return;
    reportConflicts((await this.session.request("revert", { turnId, path: changes.path })).conflicts);
  }

  /** Says whether the user went through with it. */
  async rewind(turnId: number): Promise<boolean> {
    const [keep, revert] = ["Keep Files", "Revert Files"];
    const choice = await vscode.window.showWarningMessage(
      "Go back to this prompt?",
      {
        modal: true,
        detail: "It returns to the input, and everything after it leaves the conversation. Revert the files too?",
      },
      keep,
      revert,
    );
    if (!choice) return false;
    const { conflicts } = await this.session.request("rewind", { turnId, revertFiles: choice === revert });
    reportConflicts(conflicts);
    return true;
  }

  /** As source, because VS Code's Markdown preview would load the images that a model names. */
  async showCheckpoint(text: string): Promise<void> {
    await vscode.window.showTextDocument(this.files.add("Checkpoint.md", text));
  }

  dispose(): void {
    this.files.dispose();
  }

  private async changedFiles(changes: Changes) {
    const diff = await this.session.request("turnDiff", changes);
    if (diff.files.length === 0) throw new Error("Thresh has not changed any file.");
    return diff;
  }

  private sides(file: FileDiff): vscode.Uri[] {
    return [file.oldText, file.newText].map((text) => this.files.add(file.path, text ?? ""));
  }
}

function reportConflicts(conflicts: Conflict[]): void {
  if (conflicts.length === 0) return;
  const detail = conflicts.map((conflict) => `${conflict.path}: ${conflict.reason}`).join("\n");
  void vscode.window.showWarningMessage(`${plural(conflicts.length, "file")} could not be reverted.`, {
    modal: true,
    detail,
  });
}
