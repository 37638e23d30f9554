import * as vscode from "vscode";
import { workingEditor } from "../../editor/documents";
import { closeIfRemoved } from "../../editor/removedFiles";
import type { PendingFile } from "../../protocol";
import type { Session } from "../../session";
import { plural } from "../../shared/format";
import { listed, reportConflicts } from "../dialogs";
import { countChanges, firstLine, type Pending } from "./pending";

export interface HunkName {
  path: string;
  hunkId: string;
}

/** A hunk, a file, or with neither all files. */
type Scope = Partial<HunkName>;

/** Keeps or takes back pending changes. */
export class Verdicts {
  constructor(
    private readonly session: Session,
    private readonly pending: Pending,
  ) {}

  async keep(scope: Scope): Promise<void> {
    try {
      await this.session.request("keep", scope);
    } finally {
      await this.pending.refresh();
    }
  }

  async takeBack(scope: Scope): Promise<void> {
    try {
      const { reverted, conflicts } = await this.session.request("takeBack", scope);
      reportConflicts("Not every change was taken back.", conflicts);
      for (const path of reverted) await closeIfRemoved(path);
    } finally {
      await this.pending.refresh();
    }
  }

  /** It asks, because Undo does not reach closed files. */
  async takeBackAll(): Promise<void> {
    this.session.refuseIfBusy();
    await this.pending.refresh();
    const { files, hasMore } = this.pending;
    if (files.length === 0) throw new Error("No change is left to review.");
    const question = `Take back ${hasMore ? "more than " : ""}${plural(countChanges(files), "change")}?`;
    const detail = listed(files.map(({ path }) => path));
    if (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Take Back")) await this.takeBack({});
  }

  /** The hunk that a code lens passes, or else the one at the cursor. */
  async hunkFor(argument: unknown): Promise<HunkName> {
    if (isHunkName(argument)) return argument;
    const editor = workingEditor();
    // The user may move on while the server answers.
    const line = editor?.selection.active.line ?? 0;
    const { path, hunks } = await this.currentFile(editor?.document.uri);
    const hunk = hunks.find((each) => {
      const offset = editor ? line - firstLine(each, editor.document) : -1;
      return offset >= 0 && offset < Math.max(each.count, 1);
    });
    if (!hunk) throw new Error("Put the cursor in a marked change first.");
    return { path, hunkId: hunk.id };
  }

  /** The file that an editor's title bar passes, or else the working one. */
  async fileFor(argument: unknown): Promise<Scope> {
    const { path } = await this.currentFile(argument instanceof vscode.Uri ? argument : workingEditor()?.document.uri);
    return { path };
  }

  private async currentFile(uri: vscode.Uri | undefined): Promise<PendingFile> {
    await this.pending.refresh();
    const file = uri && this.pending.fileAt(uri);
    if (!file) throw new Error("This file has no change to review.");
    return file;
  }
}

function isHunkName(argument: unknown): argument is HunkName {
  return typeof argument === "object" && argument !== null && "hunkId" in argument;
}
