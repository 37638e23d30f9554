// LSP's requests, put to the providers that other extensions have registered.

import * as vscode from "vscode";
import { toDocumentSymbol, toHover, toLocation, toWorkspaceEdit, toWorkspaceSymbol } from "./toLsp";

export interface Query {
  method: string;
  uri?: vscode.Uri;
  position?: vscode.Position;
  params: Record<string, unknown>;
}

/** Gives `null` for no result, which VS Code does not tell from no provider. */
export async function askProviders({ method, uri, position, params }: Query): Promise<unknown> {
  switch (method) {
    case "workspace/symbol":
      return list(toWorkspaceSymbol, "vscode.executeWorkspaceSymbolProvider", params.query);
    case "textDocument/documentSymbol":
      return list(toDocumentSymbol, "vscode.executeDocumentSymbolProvider", uri);
    case "textDocument/definition":
      return list(toLocation, "vscode.executeDefinitionProvider", uri, position);
    case "textDocument/references":
      return list(toLocation, "vscode.executeReferenceProvider", uri, position);
    case "textDocument/hover":
      return toHover((await execute<vscode.Hover[]>("vscode.executeHoverProvider", uri, position)) ?? []);
    case "textDocument/rename": {
      const command = "vscode.executeDocumentRenameProvider";
      const edit = await execute<vscode.WorkspaceEdit>(command, uri, position, params.newName);
      return edit ? toWorkspaceEdit(edit) : null;
    }
    default:
      throw new Error(`${method} is not relayed`);
  }
}

export async function hasSymbols(uri: vscode.Uri): Promise<boolean> {
  return (await askProviders({ method: "textDocument/documentSymbol", uri, params: {} })) !== null;
}

async function list(convert: (item: never) => unknown, command: string, ...input: unknown[]): Promise<unknown> {
  const items = await execute<never[]>(command, ...input);
  return items?.length ? items.map(convert) : null;
}

function execute<T>(command: string, ...input: unknown[]): Thenable<T | undefined> {
  return vscode.commands.executeCommand<T | undefined>(command, ...input);
}
