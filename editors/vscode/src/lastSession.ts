import * as vscode from "vscode";

const KEY = "lastSessionId";

/**
 * The session to resume after a reload. Two windows on one folder share the workspace's state, but each has a storage
 * folder of its own, so that counts first.
 */
export class LastSession {
  private readonly file?: vscode.Uri;
  private readonly shared: vscode.Memento;

  constructor({ storageUri, workspaceState }: vscode.ExtensionContext) {
    this.file = storageUri && vscode.Uri.joinPath(storageUri, KEY);
    this.shared = workspaceState;
  }

  async read(): Promise<string | undefined> {
    const own = this.file && (await vscode.workspace.fs.readFile(this.file).then(undefined, () => undefined));
    return own?.length ? Buffer.from(own).toString() : this.shared.get<string>(KEY);
  }

  async write(sessionId: string): Promise<void> {
    if (this.file) await vscode.workspace.fs.writeFile(this.file, Buffer.from(sessionId));
    await this.shared.update(KEY, sessionId);
  }
}
