import * as path from "node:path";
import * as vscode from "vscode";
import type { Server } from "../server/server";
import type { FileLink } from "../shared/messages";
import { isSynced } from "./documents";

export async function openFileLink(server: Server, link: FileLink): Promise<void> {
  const uri = "uri" in link ? vscode.Uri.parse(link.uri) : await choose(server, link.path);
  if (!uri) return;
  if (!isSynced(uri)) throw new Error("This link does not lead to a file.");
  const line = Math.max(0, (link.line ?? 1) - 1);
  const selection = link.line === undefined ? undefined : new vscode.Range(line, 0, line, 0);
  await vscode.commands.executeCommand("vscode.open", uri, { selection });
}

/** The files that a path, as the model wrote it, may mean. */
export async function filesNamed(server: Server, written: string): Promise<vscode.Uri[]> {
  if (written.startsWith("untitled:")) return [vscode.Uri.parse(written)];
  const exact = await firstExisting(written);
  if (exact) return [exact];
  // Models often give only the end of a path.
  const { paths } = await server.request("findFiles", { query: written });
  const whole = paths.map((found) => found.replace(/^"|"$/g, "")).filter((found) => found.endsWith(`/${written}`));
  return (await Promise.all(whole.map(firstExisting))).filter((uri) => uri !== undefined);
}

async function choose(server: Server, written: string): Promise<vscode.Uri | undefined> {
  const uris = await filesNamed(server, written);
  if (uris.length === 0) throw new Error(`There is no file ${written} in this workspace.`);
  if (uris.length === 1) return uris[0];
  const items = uris.map((uri) => ({ uri, label: vscode.workspace.asRelativePath(uri) }));
  return (await vscode.window.showQuickPick(items, { title: `Which ${written}?` }))?.uri;
}

async function firstExisting(written: string): Promise<vscode.Uri | undefined> {
  // On Windows, merely looking at a network path would contact the host that the model named.
  if (/^[/\\]{2}/.test(written)) return undefined;
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  // With several folders, a path may begin with its folder's name.
  const parents = folders
    .filter((folder) => written.startsWith(`${path.basename(folder)}/`))
    .map((f) => path.dirname(f));
  const candidates = path.isAbsolute(written)
    ? [written]
    : [...folders, ...parents].map((base) => path.join(base, written));
  for (const uri of candidates.map((candidate) => vscode.Uri.file(candidate))) {
    const exists = await vscode.workspace.fs.stat(uri).then(
      () => true,
      () => false,
    );
    if (exists) return uri;
  }
  return undefined;
}
