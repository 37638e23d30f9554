// Files that are loaded only so that language servers can answer about them. VS Code has no call to unload one, and
// keeps it for some minutes. Thresh's server is not told of them, so it goes on reading and writing them on disk.

import * as vscode from "vscode";
import { openDocument, sameUri, withLineFeeds } from "./documents";
import { tabsWhere } from "./tabs";

const unseen = new Set<string>();

export async function loadUnseen(uri: vscode.Uri): Promise<vscode.TextDocument> {
  const open = openDocument(uri);
  if (open) return open;
  unseen.add(uri.toString());
  return vscode.workspace.openTextDocument(uri);
}

/** Once it has been shown or edited, it is an open file like any other. */
export function isUnseen({ uri, isDirty }: vscode.TextDocument): boolean {
  if (!unseen.has(uri.toString())) return false;
  if (isDirty || tabsWhere((other) => sameUri(other, uri)).length > 0) unseen.delete(uri.toString());
  return unseen.has(uri.toString());
}

/** Those that have changed on disk, and that VS Code has yet to read again. */
export async function outdatedUnseen(): Promise<vscode.TextDocument[]> {
  const documents = vscode.workspace.textDocuments.filter(isUnseen);
  const outdated = await Promise.all(documents.map(differsFromDisk));
  return documents.filter((_, index) => outdated[index]);
}

async function differsFromDisk(document: vscode.TextDocument): Promise<boolean> {
  try {
    const bytes = await vscode.workspace.fs.readFile(document.uri);
    const text = await vscode.workspace.decode(bytes, { encoding: document.encoding });
    return withLineFeeds(text) !== withLineFeeds(document.getText());
  } catch {
    // A deleted file is never read again, so there is nothing to wait for.
    return false;
  }
}
