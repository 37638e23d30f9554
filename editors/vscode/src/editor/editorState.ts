// Answers `thresh/editorState`.

import * as vscode from "vscode";
import type { ActiveFile, Diagnostic, EditorState, EditorStateParams } from "../protocol";
import type { Checks } from "./checks";
import { isSynced, toPosition, toRange, workingEditor } from "./documents";

export function editorState({ uris }: EditorStateParams, checks: Checks): EditorState {
  const problems = uris
    ? uris.map((text) => vscode.Uri.parse(text)).map((uri) => [uri, vscode.languages.getDiagnostics(uri)] as const)
    : vscode.languages.getDiagnostics();
  return {
    active: activeFile(),
    diagnostics: problems
      .filter(([uri]) => isSynced(uri))
      .flatMap(([uri, diagnostics]) => diagnostics.map((diagnostic) => toDiagnostic(uri, diagnostic))),
    checking: checks.checking.map(({ uri }) => uri.toString()),
  };
}

function activeFile(): ActiveFile | undefined {
  const editor = workingEditor();
  if (!editor) return undefined;
  const { document, selection } = editor;
  return {
    uri: document.uri.toString(),
    cursor: toPosition(selection.active),
    selection: selection.isEmpty ? undefined : toRange(selection),
  };
}

function toDiagnostic(uri: vscode.Uri, { range, severity, message, source }: vscode.Diagnostic): Diagnostic {
  const { start, end } = range;
  const endLine = end.line > start.line ? end.line : undefined;
  // VS Code counts severities from 0, and LSP from 1.
  return { uri: uri.toString(), line: start.line, endLine, severity: severity + 1, message, source };
}
