import * as vscode from "vscode";
import type { Conflict } from "../protocol";

/** A command may change thousands of files, and a dialog does not scroll. */
const LISTED_IN_DIALOG = 15;

export function listed(lines: string[]): string {
  const rest = lines.length - LISTED_IN_DIALOG;
  return [...lines.slice(0, LISTED_IN_DIALOG), ...(rest > 0 ? [`and ${rest} more`] : [])].join("\n");
}

export function reportConflicts(headline: string, conflicts: Conflict[]): void {
  if (conflicts.length === 0) return;
  const detail = listed(conflicts.map((conflict) => `${conflict.path}: ${conflict.reason}`));
  void vscode.window.showWarningMessage(headline, { modal: true, detail });
}
