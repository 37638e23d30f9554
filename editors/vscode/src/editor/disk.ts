// Saving without formatters, and reloading. VS Code has an API for neither.

import * as vscode from "vscode";
import { sameUri } from "./documents";
import { closeTabs, tabsWhere, tabUri } from "./tabs";

const EDITOR_TIMEOUT_MS = 5000;
const REWRITING_SETTINGS = [
  "editor.formatOnSave",
  "files.insertFinalNewline",
  "files.trimFinalNewlines",
  "files.trimTrailingWhitespace",
];

/** Saves exactly the present text, or nothing if the user types first. */
export async function saveVerbatim(document: vscode.TextDocument): Promise<void> {
  const version = document.version;
  const saveActive = async () => {
    if (isActive(document) && document.version === version) {
      await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
    }
  };
  if (isActive(document)) await saveActive();
  else if (!isRewrittenOnSave(document)) await document.save();
  else await whileShownAside(document, saveActive);
}

/** Opening an editor makes VS Code read a clean file again. Unlike "Revert File", that can never discard typing. */
export async function reload(document: vscode.TextDocument): Promise<boolean> {
  const version = document.version;
  return whileShownAside(document, () =>
    waitUntil(() => document.version !== version, [vscode.workspace.onDidChangeTextDocument]),
  );
}

function isActive(document: vscode.TextDocument): boolean {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  return tab?.input instanceof vscode.TabInputText && sameUri(tabUri(tab), document.uri);
}

function isRewrittenOnSave(document: vscode.TextDocument): boolean {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  return (
    REWRITING_SETTINGS.some((id) => settings.get(id)) ||
    Object.keys(settings.get<object | null>("editor.codeActionsOnSave") ?? {}).length > 0 ||
    vscode.extensions.getExtension("EditorConfig.EditorConfig") !== undefined
  );
}

/** Shows the file in a new editor group. That makes it active without the focus, so no keystroke lands in it. */
async function whileShownAside<T>(document: vscode.TextDocument, action: () => Promise<T>): Promise<T> {
  const { tabGroups } = vscode.window;
  const viewColumn = tabGroups.all.length + 1;
  await vscode.commands.executeCommand("vscode.open", document.uri, { viewColumn, preserveFocus: true });
  try {
    await waitUntil(() => isActive(document), [tabGroups.onDidChangeTabGroups, tabGroups.onDidChangeTabs]);
    return await action();
  } finally {
    const tabs = tabsWhere((uri) => sameUri(uri, document.uri));
    const wouldAskToSave = document.isDirty && tabs.length === 1;
    if (!wouldAskToSave) await closeTabs(tabs.filter((tab) => tab.group.viewColumn.valueOf() === viewColumn));
  }
}

function waitUntil(condition: () => boolean, events: vscode.Event<unknown>[]): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      for (const listener of listeners) listener.dispose();
      resolve(condition());
    };
    const check = () => {
      if (condition()) finish();
    };
    const timer = setTimeout(finish, EDITOR_TIMEOUT_MS);
    const listeners = events.map((event) => event(check));
    check();
  });
}
