import * as vscode from "vscode";
import { sameUri } from "../editor/documents";
import { MemoryFiles } from "../editor/memoryFiles";
import { closeTabs, tabsWhere } from "../editor/tabs";
import type { Preview } from "../protocol";
import type { Session } from "../session";
import { formatResize, formatTokens, kindLabel, plural } from "../shared/format";
import { showRewrite } from "./compaction";

const SCHEME = "thresh-summary";

type Shown = Preview & { uri: vscode.Uri; opening: number };

/** A compaction that waits in an editor, to be changed and then applied or discarded. */
export class CompactionPreview implements vscode.CodeLensProvider, vscode.Disposable {
  private readonly files = new MemoryFiles(SCHEME, { isReadonly: false });
  private readonly subscriptions: vscode.Disposable;
  private shown?: Shown;

  constructor(private readonly session: Session) {
    this.subscriptions = vscode.Disposable.from(
      this.files,
      vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        if (closed.length > 0 && this.shown && tabsOf(this.shown).length === 0) void this.discard();
      }),
    );
  }

  async start(): Promise<void> {
    await this.discard();
    const preview = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Thresh is writing a summary", cancellable: true },
      (_progress, token) =>
        this.session.request("previewCompaction", {}, token).catch((error: unknown) => {
          if (!token.isCancellationRequested) throw error;
        }),
    );
    if (!preview) return;
    const uri = this.files.add("Summary preview.md", preview.summary);
    this.setShown({ ...preview, uri, opening: this.session.state.opening });
    await vscode.window.showTextDocument(uri, { preview: false });
  }

  /** A summary that the server refuses stays open, so that the user's changes are not lost. */
  async apply(): Promise<void> {
    const shown = this.shown;
    if (!shown) return;
    if (shown.opening !== this.session.state.opening) {
      throw new Error("The session has been reopened since this preview. Make a new one.");
    }
    const summary = (await vscode.workspace.openTextDocument(shown.uri)).getText();
    await showRewrite("Compact", this.session.request("applyCompaction", { previewId: shown.previewId, summary }));
    await this.close(shown);
  }

  async discard(): Promise<void> {
    const shown = this.shown;
    if (!shown) return;
    await this.close(shown);
    if (shown.opening !== this.session.state.opening) return;
    // A preview that the server has already let go of is just as discarded.
    await this.session.request("discardCompaction", { previewId: shown.previewId }).catch(() => undefined);
  }

  async listReplaced(): Promise<void> {
    const items = (this.shown?.dropped ?? []).map(({ label, kind, tokens }) => ({
      label,
      description: `${kindLabel(kind)} · ${formatTokens(tokens)} tokens`,
    }));
    await vscode.window.showQuickPick(items, { title: "What the summary replaces", matchOnDescription: true });
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    if (!this.shown || !sameUri(document.uri, this.shown.uri)) return [];
    return [
      { command: "thresh.applyPreview", title: `$(check) Apply: ${formatResize(this.shown)}` },
      { command: "thresh.discardPreview", title: "Discard" },
      { command: "thresh.listReplaced", title: `Replaces ${plural(this.shown.dropped.length, "entry", "entries")}` },
    ].map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async close(shown: Shown): Promise<void> {
    this.setShown(undefined);
    // Saving goes to memory, and spares the user a question about unsaved changes.
    if (tabsOf(shown).some((tab) => tab.isDirty)) await vscode.workspace.save(shown.uri);
    await closeTabs(tabsOf(shown));
    this.files.delete(shown.uri);
  }

  private setShown(shown: Shown | undefined): void {
    this.shown = shown;
    void vscode.commands.executeCommand("setContext", "thresh.previewing", shown !== undefined);
  }
}

function tabsOf(shown: Shown): vscode.Tab[] {
  return tabsWhere((uri) => sameUri(uri, shown.uri));
}
