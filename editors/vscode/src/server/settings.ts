// Turns what the user has set under `thresh.` into the server's settings.

import * as vscode from "vscode";
import { contributes } from "../../package.json";
import type { Table } from "./settingsTable";

const SERVER_PATH = "thresh.server.path";

/** Only what is set, so that `config.toml` decides the rest. */
export function serverSettings(): Table {
  const settings: Table = {};
  for (const [id, { scope }] of Object.entries(contributes.configuration.properties)) {
    const value = scope === "machine" ? userValue(id) : (inspect(id)?.workspaceValue ?? userValue(id));
    if (id === SERVER_PATH || value === undefined || value === null || value === "") continue;
    const [section = "", key] = id
      .replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)
      .split(".")
      .slice(1);
    settings[section] = key === undefined ? value : { ...(settings[section] as Table | undefined), [key]: value };
  }
  return settings;
}

export function configuredServerPath(): string | undefined {
  return userText(SERVER_PATH);
}

export function userText(id: string): string | undefined {
  const value = userValue(id);
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Skips a needless write: if anything else writes the file meanwhile, VS Code leaves it open and unsaved. */
export async function setUserValue(id: string, value: string | undefined): Promise<void> {
  if (userValue(id) === value) return;
  await vscode.workspace.getConfiguration().update(id, value, vscode.ConfigurationTarget.Global);
}

// VS Code checks a setting's scope by its full name, so `get` would let a workspace through that nests the
// setting in an object, as in `"thresh.model": { "baseUrl": ... }`.
function userValue(id: string): unknown {
  return inspect(id)?.globalValue;
}

function inspect(id: string) {
  return vscode.workspace.getConfiguration().inspect(id);
}
