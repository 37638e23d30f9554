import { existsSync } from "node:fs";
import * as vscode from "vscode";

/** Opens the server's log at its newest line, or says why there is none. */
export async function openDiagnosticLog(path: string | undefined): Promise<void> {
  if (path === undefined) {
    const message = "The Thresh server has named no diagnostic log, because it has not started.";
    if (await vscode.window.showInformationMessage(message, "Show Output")) {
      await vscode.commands.executeCommand("thresh.showLog");
    }
  } else if (!existsSync(path)) {
    const message = "Thresh has logged nothing. The setting thresh.log.level decides what it logs.";
    if (await vscode.window.showInformationMessage(message, "Open Setting")) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "thresh.log.level");
    }
  } else {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(path));
    const end = document.lineAt(document.lineCount - 1).range;
    await vscode.window.showTextDocument(document, { preview: false, selection: end });
  }
}
