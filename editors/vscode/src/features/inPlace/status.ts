import * as vscode from "vscode";
import { plural } from "../../shared/format";
import { countChanges, type Pending } from "./pending";

/** Counts the pending changes in the status bar, and tells menus and keys which files have some. */
export function showPendingStatus(pending: Pending): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("changes", vscode.StatusBarAlignment.Right, 101);
  item.name = "Thresh Changes";
  item.command = "thresh.listChanges";
  const listener = pending.onChange(() => {
    const { files, more } = pending.current;
    const paths = files.map(({ uri }) => vscode.Uri.parse(uri).fsPath);
    void vscode.commands.executeCommand("setContext", "thresh.pendingPaths", paths);
    void vscode.commands.executeCommand("setContext", "thresh.hasPending", files.length > 0);
    item.text = `$(diff) ${countChanges(files)}${more ? "+" : ""} to review`;
    item.tooltip = `Thresh has changed ${plural(files.length, "file")} since your last review`;
    if (files.length > 0) item.show();
    else item.hide();
  });
  return vscode.Disposable.from(item, listener);
}
