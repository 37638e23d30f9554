// VS Code's own TypeScript support. Until the project has loaded, a second server that sees only the open files
// answers in its place, without saying so. And it checks only files that have a tab.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";

const EXTENSION = "vscode.typescript-language-features";
const COMMAND = "typescript.tsserverRequest";
const LANGUAGES = ["typescript", "typescriptreact", "javascript", "javascriptreact"];
const ON_THE_FULL_SERVER = { executionTarget: 0 };
const SEVERITIES: Partial<Record<string, lsp.DiagnosticSeverity>> = { error: 1, warning: 2, suggestion: 4 };
export const TYPESCRIPT_SOURCE = "ts";

interface Response<Body> {
  body?: Body;
  _serverType?: string;
}

/** Both count from 1. */
interface Place {
  line: number;
  offset: number;
}

interface Problem {
  start: Place;
  end: Place;
  text: string;
  category: string;
}

export function isInItsLanguage({ languageId }: vscode.TextDocument): boolean {
  return LANGUAGES.includes(languageId);
}

export async function isServedByTypeScript(document: vscode.TextDocument): Promise<boolean> {
  if (!isInItsLanguage(document) || !vscode.extensions.getExtension(EXTENSION)?.isActive) return false;
  // Another implementation may have taken over, and then there is no such command.
  return (await vscode.commands.getCommands(true)).includes(COMMAND);
}

/** Those who use another checker turn this one off. The setting has had two names. */
export function isCheckedByTypeScript(document: vscode.TextDocument): boolean {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  const names = ["js/ts.validate.enabled", `${document.languageId.replace("react", "")}.validate.enable`];
  return names.every((name) => settings.get(name) !== false);
}

/** The full server answers nothing before it has loaded the file's project. */
export async function loadProject(file: vscode.Uri): Promise<true> {
  await request("syntacticDiagnosticsSync", { file }, ON_THE_FULL_SERVER);
  return true;
}

export async function seesOnlyOpenFiles(file: vscode.Uri, { line, character }: vscode.Position): Promise<boolean> {
  const response = await request("quickinfo", { file, line: line + 1, offset: character + 1 });
  return response?._serverType === "syntax";
}

export async function typeScriptProblems(file: vscode.Uri): Promise<(lsp.Diagnostic & { message: string })[]> {
  const problems: Problem[] = [];
  for (const command of ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]) {
    const response = await request<Problem[]>(command, { file }, ON_THE_FULL_SERVER);
    if (!response?.body) throw new Error("it did not check the file");
    problems.push(...response.body);
  }
  return problems.map(({ start, end, text, category }) => ({
    range: { start: fromPlace(start), end: fromPlace(end) },
    severity: SEVERITIES[category] ?? 3,
    message: text,
    source: TYPESCRIPT_SOURCE,
  }));
}

function request<Body>(command: string, input: object, options?: object): Thenable<Response<Body> | undefined> {
  return vscode.commands.executeCommand(COMMAND, command, input, options);
}

function fromPlace({ line, offset }: Place): lsp.Position {
  return { line: line - 1, character: offset - 1 };
}
