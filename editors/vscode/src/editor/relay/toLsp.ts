// VS Code's results as LSP has them. VS Code counts symbol kinds and severities from 0, and LSP from 1.

import type * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { toRange } from "../documents";

/** An entry of a `WorkspaceEdit`. Only one that creates, moves or deletes a file has `from` or `to`. */
interface EditEntry {
  from?: vscode.Uri;
  to?: vscode.Uri;
}

export function toLocation(place: vscode.Location | vscode.LocationLink): lsp.Location {
  if ("uri" in place) return { uri: place.uri.toString(), range: toRange(place.range) };
  return { uri: place.targetUri.toString(), range: toRange(place.targetSelectionRange ?? place.targetRange) };
}

export function toDocumentSymbol(symbol: vscode.DocumentSymbol & { containerName?: string }): lsp.DocumentSymbol {
  const { name, kind, range, selectionRange, children, containerName } = symbol;
  return {
    name,
    kind: toSymbolKind(kind),
    range: toRange(range),
    selectionRange: toRange(selectionRange),
    children: children.map(toDocumentSymbol),
    ...(containerName ? { containerName } : {}),
  };
}

export function toWorkspaceSymbol(symbol: vscode.SymbolInformation): lsp.SymbolInformation {
  const { name, kind, containerName, location } = symbol;
  return { name, kind: toSymbolKind(kind), containerName, location: toLocation(location) };
}

export function toHover(hovers: vscode.Hover[]): lsp.Hover | null {
  // The command has turned the older forms into Markdown.
  const contents = hovers.flatMap((hover) => hover.contents as vscode.MarkdownString[]).map(({ value }) => value);
  return contents.length > 0 ? { contents } : null;
}

export function toDiagnostic({ range, severity, message, source }: vscode.Diagnostic): lsp.Diagnostic {
  return { range: toRange(range), severity: (severity + 1) as lsp.DiagnosticSeverity, message, source };
}

export function toWorkspaceEdit(edit: vscode.WorkspaceEdit): lsp.WorkspaceEdit | null {
  const textChanges = edit.entries().map(([uri, edits]) => ({
    textDocument: { uri: uri.toString(), version: null },
    edits: edits.map(({ range, newText }) => ({ range: toRange(range), newText })),
  }));
  const documentChanges = [...textChanges, ...allEntries(edit).flatMap(toFileOperations)];
  return documentChanges.length > 0 ? { documentChanges } : null;
}

/** The public API hides file operations, and half a rename would break the code. */
function allEntries(edit: vscode.WorkspaceEdit & { _allEntries?: () => EditEntry[] }): EditEntry[] {
  if (!edit._allEntries) throw new Error("this version of VS Code does not tell whether the rename moves files");
  return edit._allEntries();
}

function toFileOperations({ from, to }: EditEntry): (lsp.CreateFile | lsp.RenameFile | lsp.DeleteFile)[] {
  if (from && to) return [{ kind: "rename", oldUri: from.toString(), newUri: to.toString() }];
  if (to) return [{ kind: "create", uri: to.toString() }];
  return from ? [{ kind: "delete", uri: from.toString() }] : [];
}

function toSymbolKind(kind: vscode.SymbolKind): lsp.SymbolKind {
  return (kind + 1) as lsp.SymbolKind;
}
