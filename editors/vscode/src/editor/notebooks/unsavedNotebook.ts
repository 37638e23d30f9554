import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { TextDocument } from "vscode-languageserver-textdocument";
import type { TextEdit } from "../../protocol";
import { toCell } from "./cells";
import { sourcesIfAllElseIsKept, StoredNotebook } from "./nbformat";

const ONLY_SOURCES =
  "The notebook has unsaved changes, so only the sources of its cells can be changed. Ask the user to save it.";

/** The cells that have been run, or cleared, since their notebook was saved. */
const withNewOutputs = new WeakSet<vscode.NotebookCell>();

export function noteNewOutputs({ cellChanges, contentChanges }: vscode.NotebookDocumentChangeEvent): void {
  for (const { cell, outputs } of cellChanges) if (outputs) withNewOutputs.add(cell);
  for (const cell of contentChanges.flatMap(({ addedCells }) => addedCells)) withNewOutputs.delete(cell);
}

export function forgetNewOutputs(notebook: vscode.NotebookDocument): void {
  for (const cell of notebook.getCells()) withNewOutputs.delete(cell);
}

/** A notebook with unsaved changes, as the text that saving it would write. */
export class UnsavedNotebook {
  private stored: StoredNotebook;

  constructor(readonly document: vscode.NotebookDocument) {
    this.stored = new StoredNotebook(textOnDisk(document));
  }

  text(): string {
    return this.stored.withCells(this.document.getCells().map((cell) => toCell(cell, withNewOutputs.has(cell))));
  }

  /** Carries edits of the text over to the cells. Gives the reason if it has changed nothing. */
  async apply(edits: TextEdit[]): Promise<string | undefined> {
    const before = this.text();
    const after = TextDocument.applyEdits(TextDocument.create("", "json", 0, before), edits);
    const sources = sourcesIfAllElseIsKept(before, after);
    if (!sources) return ONLY_SOURCES;

    const edit = new vscode.WorkspaceEdit();
    for (const [index, source] of sources.entries()) {
      const cell = this.document.cellAt(index);
      const whole = cell.document.validateRange(new vscode.Range(0, 0, cell.document.lineCount, 0));
      if (source !== toCell(cell, false).source) edit.replace(cell.document.uri, whole, source);
    }
    // VS Code drops the edit if a keystroke gets into one of these cells first.
    if (edit.size > 0 && !(await vscode.workspace.applyEdit(edit))) return "The notebook has changed, or is read-only.";
    this.stored = new StoredNotebook(after);
    return undefined;
  }
}

/** Synchronous, so that the server hears of an unsaved notebook before any later request. */
export function textOnDisk({ uri }: vscode.NotebookDocument): string {
  try {
    return readFileSync(uri.fsPath, "utf8").replace(/^\uFEFF/, "");
  } catch {
    return "";
  }
}
