import * as vscode from "vscode";
import { errorMessage } from "./shared/format";

/** Registers each command under `thresh.`, with its failure shown as a plain message. */
export function registerCommands(commands: Record<string, (...args: unknown[]) => unknown>): vscode.Disposable[] {
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`thresh.${name}`, async (...args: unknown[]) => {
      try {
        await run(...args);
      } catch (error) {
        showError(error);
      }
    }),
  );
}

export function showError(error: unknown): void {
  // Notifications turn `[text](command:...)` into a link that runs, and errors can quote a model or a file.
  void vscode.window.showErrorMessage(errorMessage(error).replaceAll("](", "] ("));
}
