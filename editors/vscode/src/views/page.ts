import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { isServerFault, showError } from "../commands";
import { openFileLink } from "../editor/fileLinks";
import type { Server } from "../server/server";
import { errorMessage } from "../shared/format";
import { type Call, type CommonActions, type Reply, WEBVIEW_COMMANDS } from "../shared/messages";

type Actions = Record<string, (...args: never[]) => unknown>;

export interface PageHost {
  extensionUri: vscode.Uri;
  server: Server;
}

/** Loads one of the bundled pages into a webview, and answers its calls. `ready` is called each time it has loaded. */
export function servePage(
  { extensionUri, server }: PageHost,
  webview: vscode.Webview,
  name: "chat" | "context",
  ownActions: Actions & Pick<CommonActions, "ready">,
): vscode.Disposable {
  const common: Omit<CommonActions, "ready"> = {
    openFile: (link) => openFileLink(server, link),
    runCommand: async (command) => {
      if (WEBVIEW_COMMANDS.includes(command)) await vscode.commands.executeCommand(command);
    },
  };
  const actions = new Map<string, Actions[string]>(Object.entries({ ...common, ...ownActions }));
  const bundles = vscode.Uri.joinPath(extensionUri, "out");
  webview.options = { enableScripts: true, enableCommandUris: false, localResourceRoots: [bundles] };
  webview.html = html(webview, vscode.Uri.joinPath(bundles, name));
  return webview.onDidReceiveMessage(async ({ id, action, args }: Call) => {
    try {
      // JSON turns an omitted argument into null.
      const result = await actions.get(action)?.(...(args.map((arg) => arg ?? undefined) as never[]));
      if (id !== undefined) await webview.postMessage({ type: "reply", id, result } satisfies Reply);
    } catch (error) {
      const failure = { error: errorMessage(error), isServerFault: isServerFault(error) };
      if (id === undefined) showError(error);
      else await webview.postMessage({ type: "reply", id, ...failure } satisfies Reply);
    }
  });
}

function html(webview: vscode.Webview, bundle: vscode.Uri): string {
  const base = webview.asWebviewUri(bundle).toString();
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${base}.css">
  </head>
  <body><div id="root"></div><script nonce="${nonce}" src="${base}.js"></script></body>
</html>`;
}
