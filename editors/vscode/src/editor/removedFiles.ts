import * as vscode from "vscode";
import { sameUri } from "./documents";
import { closeTabs, tabsWhere, tabUri } from "./tabs";

/** Closes the tabs of a file that going back has removed, and opens one again when a restore brings the file back. */
export class RemovedFiles {
  /** By the path that the server uses. */
  private readonly closed = new Map<string, vscode.Uri>();

  async follow(name: string): Promise<void> {
    await this.reopenIfBack(name);
    await this.closeIfRemoved(name);
  }

  private async reopenIfBack(name: string): Promise<void> {
    const uri = this.closed.get(name);
    if (!uri || (await isMissing(uri))) return;
    this.closed.delete(name);
    await vscode.commands.executeCommand("vscode.open", uri, { preview: false, preserveFocus: true });
  }

  /** A tab with unsaved changes stays. */
  private async closeIfRemoved(name: string): Promise<void> {
    const isNamed = (uri: vscode.Uri) =>
      uri.scheme === "file" && (uri.fsPath === name || uri.path.endsWith(`/${name}`));
    for (const tab of tabsWhere(isNamed)) {
      const uri = tabUri(tab);
      if (!uri || !(await isMissing(uri))) continue;
      this.closed.set(name, uri);
      // VS Code replaces its tab objects when a group opens, as one may have meanwhile to reload another file.
      await closeTabs(tabsWhere((shown) => sameUri(shown, uri)).filter(({ isDirty }) => !isDirty));
    }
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
