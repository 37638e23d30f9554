import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { sameUri } from "./documents";
import { closeTabs, tabsWhere, tabUri } from "./tabs";

/** Text that is shown in editors but never touches the disk: the sides of a diff, and summaries. */
export class MemoryFiles implements vscode.FileSystemProvider, vscode.Disposable {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  /** A reload brings back the tabs, but not their text. */
  readonly leftoversClosed: Promise<void>;
  private readonly files = new Map<string, { content: Uint8Array; mtime: number }>();
  private readonly registration: vscode.Disposable;

  constructor(
    private readonly scheme: string,
    options: { isReadonly: boolean },
  ) {
    this.registration = vscode.workspace.registerFileSystemProvider(scheme, this, {
      isCaseSensitive: true,
      ...options,
    });
    this.leftoversClosed = this.close(tabsWhere((uri) => uri.scheme === scheme));
  }

  /** The name gives the editor its title and language. */
  add(name: string, text: string): vscode.Uri {
    const path = `/${name.replace(/^\/+/, "")}`;
    const uri = vscode.Uri.from({ scheme: this.scheme, path, query: randomUUID() });
    this.writeFile(uri, Buffer.from(text));
    return uri;
  }

  /** Saving goes to memory, and spares the user a question about unsaved changes. */
  async close(tabs: vscode.Tab[]): Promise<void> {
    const uris = tabs.flatMap((tab) => tabUri(tab) ?? []);
    for (const uri of tabs.flatMap((tab) => (tab.isDirty && tabUri(tab)) || [])) await vscode.workspace.save(uri);
    await closeTabs(tabsWhere((shown) => uris.some((uri) => sameUri(uri, shown))));
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const { content, mtime } = this.file(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime, size: content.length };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return this.file(uri).content;
  }

  writeFile(uri: vscode.Uri, content: Uint8Array): void {
    this.files.set(uri.toString(), { content, mtime: Date.now() });
  }

  delete(uri: vscode.Uri): void {
    this.files.delete(uri.toString());
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory(uri: vscode.Uri): void {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  rename(uri: vscode.Uri): void {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  dispose(): void {
    this.registration.dispose();
  }

  private file(uri: vscode.Uri) {
    const file = this.files.get(uri.toString());
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    return file;
  }
}
