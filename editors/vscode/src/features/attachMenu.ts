import * as vscode from "vscode";

const SOURCES = [
  { label: "$(file) Selection or file", description: "of the editor", command: "thresh.attach" },
  { label: "$(diff) Git diff", description: "all that is not committed", command: "thresh.attachDiff" },
  { label: "$(warning) Problems", description: "the editor's errors and warnings", command: "thresh.attachProblems" },
  { label: "$(terminal) Terminal output", description: "of the last command", command: "thresh.attachTerminal" },
];

export async function showAttachMenu(): Promise<void> {
  const placeHolder = "For any other file or a folder, type @ in the chat";
  const source = await vscode.window.showQuickPick(SOURCES, { title: "Attach to Chat", placeHolder });
  if (source) await vscode.commands.executeCommand(source.command);
}
