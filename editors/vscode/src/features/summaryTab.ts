import * as vscode from "vscode";
import { sameUri } from "../editor/documents";
import type { MemoryFiles } from "../editor/memoryFiles";
import { tabsWhere } from "../editor/tabs";
import type { Preview, Resized } from "../protocol";
import type { Server } from "../server/server";

const KEEP_DELAY_MS = 300;

interface Services {
  server: Server;
  files: MemoryFiles;
  /** Holds the edits that the server has not confirmed, since a reload of the window does not wait for it. */
  memory: vscode.Memento;
}

/** One previewed summary in an editor, whose edits the server is given as they are made. */
export class SummaryTab {
  readonly uri: vscode.Uri;
  private text: string;
  /** The model's summary. Absent if the tab opened with one that the user had edited. */
  private readonly unedited?: string;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly services: Services,
    readonly sessionId: string,
    /** As the server last had it. */
    public preview: Preview,
    title: string,
  ) {
    this.text = services.memory.get(this.memoryKey, preview.summary);
    this.unedited = this.isEdited ? undefined : this.text;
    this.uri = services.files.add(title, this.text);
  }

  get isEdited(): boolean {
    return this.preview.edited || this.text !== this.preview.summary;
  }

  /** Unsaved edits do not count: VS Code asks about those before it closes a tab. */
  get hasSavedEdits(): boolean {
    return Buffer.from(this.services.files.readFile(this.uri)).toString() !== this.unedited;
  }

  get isShown(): boolean {
    return this.tabs().length > 0;
  }

  async show({ preserveFocus }: { preserveFocus: boolean }): Promise<void> {
    await vscode.window.showTextDocument(this.uri, { preview: false, preserveFocus });
  }

  noteEdit(text: string): void {
    this.text = text;
    void this.services.memory.update(this.memoryKey, text);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.keepEdits(), KEEP_DELAY_MS);
  }

  /** Says whether the server has the edits now. After a failure, the next call tries again. */
  async keepEdits(): Promise<boolean> {
    clearTimeout(this.timer);
    const summary = this.text;
    if (summary !== this.preview.summary) {
      try {
        await this.services.server.request("editCompaction", { ...this.identity, summary });
      } catch {
        return false;
      }
      this.preview = { ...this.preview, summary, edited: true };
    }
    if (summary === this.text) await this.forgetEdits();
    return true;
  }

  async apply(): Promise<Resized> {
    const sizes = await this.services.server.request("applyCompaction", { ...this.identity, summary: this.text });
    await this.forgetEdits();
    return sizes;
  }

  async discard(): Promise<void> {
    await this.close();
    await this.forgetEdits();
    // If the server is gone, the preview comes back with the session, to be discarded then.
    await this.services.server.request("discardCompaction", this.identity).catch(() => undefined);
  }

  /** Leaves the preview with the server. */
  async close(): Promise<void> {
    clearTimeout(this.timer);
    await this.services.files.close(this.tabs());
    this.services.files.delete(this.uri);
  }

  private get identity() {
    return { sessionId: this.sessionId, previewId: this.preview.previewId };
  }

  private get memoryKey(): string {
    return `summary ${this.sessionId} ${this.preview.previewId}`;
  }

  private async forgetEdits(): Promise<void> {
    await this.services.memory.update(this.memoryKey, undefined);
  }

  private tabs(): vscode.Tab[] {
    return tabsWhere((uri) => sameUri(uri, this.uri));
  }
}
