import * as vscode from "vscode";
import { sameUri } from "./documents";
import { closeTabs, tabsWhere, tabUri } from "./tabs";

/** Closes the tabs of a file that a revert has removed, unless they have unsaved changes. */
export async function closeIfRemoved(name: string): Promise<void> {
  const isNamed = (uri: vscode.Uri) => uri.scheme === "file" && (uri.fsPath === name || uri.path.endsWith(`/${name}`));
  for (const tab of tabsWhere(isNamed)) {
    const uri = tabUri(tab);
    if (!uri || !(await isMissing(uri))) continue;
    // VS Code replaces its tab objects when a group opens, as one may have meanwhile to reload another file.
    await closeTabs(tabsWhere((shown) => sameUri(shown, uri)).filter(({ isDirty }) => !isDirty));
  }
}

async function isMissing(uri: vscode.Uri): Promise<boolean> {
  try {
    await vscode.workspace.fs.stat(uri);
    return false;
  } catch (error) {
    return error instanceof vscode.FileSystemError && error.code === "FileNotFound";
  }
}
