import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { isSynced, openDocument, sameUri } from "../../editor/documents";
import type { Event, PendingFile, PendingHunk } from "../../protocol";
import type { Session } from "../../session";
import { Queue } from "../../shared/queue";

const PAUSE_MS = 150;
const CHANGING_EVENTS: Event["kind"][] = ["toolResult", "reverted", "rewound", "turnEnded"];

/** The server's list of changes that the user has yet to review. It pushes none, so this asks when they may differ. */
export class Pending implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  files: PendingFile[] = [];
  /** The server has more files than it lists. */
  hasMore = false;

  private readonly requests = new Queue();
  private readonly subscriptions: vscode.Disposable;
  private timer?: NodeJS.Timeout;
  /** The files to ask about after the pause. */
  private outdated: Set<string> | "all" = new Set();
  private readonly listedBefore = new Set<string>();
  private opening = 0;

  constructor(private readonly session: Session) {
    this.subscriptions = vscode.Disposable.from(
      session.onEvent(({ kind }) => CHANGING_EVENTS.includes(kind) && this.refreshSoon()),
      session.onChange(() => this.followSession()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.followDocument(document)),
      vscode.workspace.onDidOpenTextDocument((document) => this.followDocument(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.followDocument(document)),
      // Another program may have changed closed files meanwhile.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.files.length > 0 && this.refreshSoon()),
    );
  }

  fileAt(uri: vscode.Uri): PendingFile | undefined {
    return this.files.find((file) => sameUri(uri, vscode.Uri.parse(file.uri)));
  }

  /** Asks about one file by its path, or about all. */
  refresh(path?: string): Promise<void> {
    return this.requests.run(async () => {
      const { opening } = this.session.state;
      const { files, more } = await this.session.request("pendingChanges", { path });
      if (opening !== this.session.state.opening) return;
      const before = [this.files, this.hasMore];
      if (path === undefined) this.hasMore = more;
      this.files = path === undefined ? files : this.files.flatMap((file) => (file.path === path ? files : [file]));
      for (const { uri } of files) this.listedBefore.add(vscode.Uri.parse(uri).toString());
      if (!isDeepStrictEqual(before, [this.files, this.hasMore])) this.changed.fire();
    });
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private followSession(): void {
    const { opening } = this.session.state;
    if (opening === this.opening) return;
    this.opening = opening;
    this.files = [];
    this.listedBefore.clear();
    this.changed.fire();
    this.refreshSoon();
  }

  private followDocument({ uri }: vscode.TextDocument): void {
    if (!isSynced(uri)) return;
    const file = this.fileAt(uri);
    if (file) this.refreshSoon(file.path);
    // Undo takes a file off the list, and Redo puts it back.
    else if (this.listedBefore.has(uri.toString())) this.refreshSoon();
  }

  private refreshSoon(path?: string): void {
    if (path === undefined) this.outdated = "all";
    else if (this.outdated !== "all") this.outdated.add(path);
    this.timer ??= setTimeout(() => {
      const paths = this.outdated === "all" ? [undefined] : [...this.outdated];
      this.outdated = new Set();
      this.timer = undefined;
      // This fails only when the server is gone, which is reported by itself.
      for (const each of paths) this.refresh(each).catch(() => undefined);
    }, PAUSE_MS);
  }
}

/** False while the user has typed past the text that the hunks are about. */
export function isCurrent(file: PendingFile): boolean {
  return file.version === undefined || file.version === openDocument(vscode.Uri.parse(file.uri))?.version;
}

/** Lines that were removed from the end have their place past the last one. */
export function firstLine(hunk: PendingHunk, document: vscode.TextDocument): number {
  return Math.min(hunk.line, document.lineCount - 1);
}

/** A file without hunks, such as a deleted one, is one change. */
export function countChanges(files: PendingFile[]): number {
  return files.reduce((sum, { hunks }) => sum + Math.max(hunks.length, 1), 0);
}
