import * as path from "node:path";
import * as vscode from "vscode";
import type { Attachment } from "../protocol";
import { isSynced, sameUri, toRange, workingEditor } from "./documents";

/** The files and folders that a menu was opened on, or else the working file; of that, only its selection. */
export async function attachmentsFor(clicked: vscode.Uri[]): Promise<Attachment[]> {
  const editor = workingEditor();
  const uris = (clicked.length > 0 || !editor ? clicked : [editor.document.uri]).filter(isSynced);
  if (uris.length === 0) throw new Error("Open a file to attach it, or type @ in the chat.");
  return Promise.all(
    uris.map(async (uri) => {
      if (editor && sameUri(uri, editor.document.uri) && !editor.selection.isEmpty) return selectedLines(editor);
      return { uri: uri.toString(), label: path.posix.basename(uri.path) + ((await isFolder(uri)) ? "/" : "") };
    }),
  );
}

/** Without a selection, the cursor's line. */
export function selectedLines({ document, selection: { start, end } }: vscode.TextEditor): Attachment {
  const name = path.posix.basename(document.uri.path);
  // A selection of whole lines ends at the start of the next one.
  const isPastLine = end.character === 0 && end.line > start.line;
  // VS Code shows an empty line after the final line break, which the server does not count.
  const isPastFile = end.line > 0 && end.line === document.lineCount - 1 && document.lineAt(end.line).text === "";
  const last = isPastLine || isPastFile ? end.line - 1 : end.line;
  const first = Math.min(start.line, last);
  const label = last === first ? `${name}:${last + 1}` : `${name}:${first + 1}-${last + 1}`;
  const lines = new vscode.Range(first, 0, last + 1, 0);
  // By their text the server finds the lines again if they move.
  return { uri: document.uri.toString(), label, range: toRange(lines), text: document.getText(lines) };
}

async function isFolder(uri: vscode.Uri): Promise<boolean> {
  try {
    return ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) !== 0;
  } catch {
    // A document need not be on disk.
    return false;
  }
}
