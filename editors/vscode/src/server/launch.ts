// Everything that a server process is started with.

import * as os from "node:os";
import * as path from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";
import { type ApiKeys, configuredEndpoint } from "./apiKeys";
import { configuredServerPath, serverSettings } from "./settings";
import type { Table } from "./settingsTable";

const KEY_VARIABLE = "THRESH_API_KEY";
/** The server sends the key only to the origin of this URL, whichever profile is in use. */
const KEY_URL_VARIABLE = "THRESH_API_KEY_URL";

export interface Launch {
  executable: Executable;
  settings: Table;
}

/** The rest of the environment does not count: other extensions change it when they start. */
export function needsNewProcess(running: Launch, wanted: Launch): boolean {
  const identity = ({ executable: { command, options } }: Launch) => {
    const env = options?.env as NodeJS.ProcessEnv;
    return [command, env[KEY_VARIABLE], env[KEY_URL_VARIABLE]];
  };
  return !isDeepStrictEqual(identity(running), identity(wanted));
}

export async function currentLaunch(context: vscode.ExtensionContext, keys: ApiKeys): Promise<Launch> {
  // Read together, before any wait, so that the key and the settings are for the same endpoint.
  const settings = serverSettings();
  const endpoint = configuredEndpoint();

  const env = { ...process.env };
  const key = endpoint && (await keys.get(endpoint));
  if (endpoint && key) {
    env[KEY_VARIABLE] = key;
    env[KEY_URL_VARIABLE] = endpoint.baseUrl;
    settings.model = { ...(settings.model as Table), api_key_env: KEY_VARIABLE };
  }

  // Not the workspace: a relative path, and on Windows a bare name, would find a repository's own binary there.
  const cwd = vscode.Uri.joinPath(context.globalStorageUri, "scratch");
  await vscode.workspace.fs.createDirectory(cwd);
  return {
    executable: { command: serverCommand(context), args: ["lsp"], options: { env, cwd: cwd.fsPath } },
    settings,
  };
}

function serverCommand(context: vscode.ExtensionContext): string {
  const bundled = path.join(context.extensionPath, "server", process.platform === "win32" ? "thresh.exe" : "thresh");
  return configuredServerPath()?.replace(/^~(?=[/\\])/, () => os.homedir()) ?? bundled;
}
