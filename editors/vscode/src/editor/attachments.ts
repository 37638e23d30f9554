import * as path from "node:path";
import type * as vscode from "vscode";
import type { LabelledAttachment } from "../shared/messages";
import { isSynced, sameUri, toRange, workingEditor } from "./documents";

/** The files that a menu was opened on, or else the working file; of the working file, only its selection. */
export function attachmentsFor(clicked: vscode.Uri[]): LabelledAttachment[] {
  const editor = workingEditor();
  const uris = (clicked.length > 0 || !editor ? clicked : [editor.document.uri]).filter(isSynced);
  if (uris.length === 0) throw new Error("Open a file to attach it, or type @ in the chat.");
  return uris.map((uri) => {
    const name = path.posix.basename(uri.path);
    if (!editor || !sameUri(uri, editor.document.uri) || editor.selection.isEmpty) {
      return { uri: uri.toString(), label: name };
    }
    const { start, end } = editor.selection;
    // A selection of whole lines ends at the start of the next one.
    const last = end.character === 0 ? editor.document.lineAt(end.line - 1).range.end : end;
    const lines = last.line === start.line ? `${start.line + 1}` : `${start.line + 1}-${last.line + 1}`;
    return { uri: uri.toString(), label: `${name}:${lines}`, range: toRange(editor.selection.with(start, last)) };
  });
}
