import * as vscode from "vscode";
import type { Conflict } from "../protocol";
import { plural } from "../shared/format";

/** A command may change thousands of files, and a dialog does not scroll. */
const LISTED_IN_DIALOG = 15;
const BRIEFLY_MS = 4000;

export function listed(lines: string[]): string {
  const rest = lines.length - LISTED_IN_DIALOG;
  return [...lines.slice(0, LISTED_IN_DIALOG), ...(rest > 0 ? [`and ${rest} more`] : [])].join("\n");
}

/** `done` is what did not happen, such as `reverted`. */
export function reportConflicts(done: string, conflicts: Conflict[]): void {
  if (conflicts.length === 0) return;
  const files = conflicts.filter(isAboutFile);
  const headline = files.length > 0 ? `${plural(files.length, "file")} could not be` : "Not everything could be";
  const detail = listed(conflicts.map((each) => (isAboutFile(each) ? `${each.path}: ${each.reason}` : each.reason)));
  void vscode.window.showWarningMessage(`${headline} ${done}.`, { modal: true, detail });
}

/** The path `.` stands for what concerns no single file. */
export function isAboutFile({ path }: { path: string }): boolean {
  return path !== ".";
}

export function showBriefly(message: string): void {
  vscode.window.setStatusBarMessage(message, BRIEFLY_MS);
}
