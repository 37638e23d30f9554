import * as vscode from "vscode";

/** The document of a text tab, or the right-hand side of a diff. */
export function tabUri(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  if (tab?.input instanceof vscode.TabInputText) return tab.input.uri;
  return tab?.input instanceof vscode.TabInputTextDiff ? tab.input.modified : undefined;
}

export function tabsWhere(matches: (uri: vscode.Uri) => boolean): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter((tab) => {
      const uri = tabUri(tab);
      return uri !== undefined && matches(uri);
    });
}

/** Closes without moving the keyboard focus. */
export async function closeTabs(tabs: vscode.Tab[]): Promise<void> {
  if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
}
