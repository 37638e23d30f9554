import * as path from "node:path";
import * as vscode from "vscode";
import type { Attachment } from "../protocol";
import { isSynced, sameUri, toRange, workingEditor } from "./documents";

/** The files that a menu was opened on, or else the working file; of the working file, only its selection. */
export function attachmentsFor(clicked: vscode.Uri[]): Attachment[] {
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
    const last = end.character === 0 ? end.line - 1 : end.line;
    const label = last === start.line ? `${name}:${last + 1}` : `${name}:${start.line + 1}-${last + 1}`;
    const lines = new vscode.Range(start.line, 0, last + 1, 0);
    // By their text the server finds the lines again if they move.
    return { uri: uri.toString(), label, range: toRange(lines), text: editor.document.getText(lines) };
  });
}
