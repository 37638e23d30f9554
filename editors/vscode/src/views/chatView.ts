import * as vscode from "vscode";
import { filesNamed } from "../editor/fileLinks";
import type { PastedImages } from "../editor/pastedImages";
import { notifyOfTurnEnds } from "../features/turnNotifications";
import type { InlineEdits } from "../features/inlineEdit";
import type { Jobs } from "../features/jobs";
import { showMcpServer } from "../features/mcpServers";
import type { Models } from "../features/models";
import type { Permissions } from "../features/permissions";
import type { Review } from "../features/review";
import type { Attachment } from "../protocol";
import type { Session } from "../session";
import type { ChatActions, ChatUpdate, Question } from "../shared/messages";
import { type PageHost, servePage } from "./page";

const VIEW_ID = "thresh.chat";
const INPUT = "draft";
const CLOSE_MODAL_EDITOR = "workbench.action.closeModalEditor";

interface Services extends PageHost {
  /** Holds the input. A webview's own state is written too late to survive a browser's reload. */
  memory: vscode.Memento;
  session: Session;
  permissions: Permissions;
  images: PastedImages;
  inlineEdits: InlineEdits;
  jobs: Jobs;
  review: Review;
  models: Models;
}

/** The extension's side of the chat in the side bar. */
export class ChatView implements vscode.WebviewViewProvider, vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  private view?: vscode.WebviewView;
  private isLoaded = false;
  /** What was meant for the input before the page had loaded. */
  private held: ChatUpdate[] = [];
  private newestQuestionId = 0;

  constructor(private readonly services: Services) {
    const { server, session, permissions, inlineEdits } = services;
    this.subscriptions = vscode.Disposable.from(
      vscode.window.registerWebviewViewProvider(VIEW_ID, this, { webviewOptions: { retainContextWhenHidden: true } }),
      session.onChange((state) => this.post({ type: "session", state })),
      session.onEvent((event) => this.post({ type: "event", event })),
      notifyOfTurnEnds(session, inlineEdits, () => this.view?.visible === true),
      server.onMessages((list) => this.post({ type: "messages", list })),
      permissions.onChange((questions) => this.showQuestions(questions)),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const page = servePage(this.services, view.webview, "chat", {
      ...this.actions(),
      ready: () => this.sendInitialState(),
    });
    view.onDidDispose(() => {
      page.dispose();
      this.view = undefined;
      this.isLoaded = false;
    });
  }

  async focus(): Promise<void> {
    await this.show({ preserveFocus: false });
    this.deliver({ type: "focus" });
  }

  async attach(attachments: Attachment[]): Promise<void> {
    this.deliver({ type: "attach", attachments });
    await this.focus();
  }

  /** Adds `@name` to the input. */
  async mention(name: string): Promise<void> {
    this.deliver({ type: "mention", name });
    await this.focus();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private actions(): ChatActions {
    const { memory, server, session, permissions, images, jobs, review, models } = this.services;
    return {
      history: (before) => session.request("history", { before }),
      listMessages: (clientIds) => session.request("listMessages", { clientIds }),
      send: async (prompt) => {
        await session.prompt({ ...prompt, attachments: await images.fillIn(prompt.attachments, prompt.sessionId) });
        await images.forget(prompt.attachments);
      },
      keepImage: (id, base64) => images.keep(id, base64),
      forgetImages: (attachments) => images.forget(attachments),
      dismiss: (messages) => server.request("dismiss", messages),
      keepInput: async (input) => memory.update(INPUT, input),
      cancel: (turnId) => session.request("cancel", { turnId }),
      findFiles: (query) => server.request("findFiles", { query, limit: 30, others: true }),
      hasFile: async (path) => (await filesNamed(server, path)).length > 0,
      listCommands: () => server.request("listCommands", {}),
      showServer: (name) => showMcpServer(server, name),
      answer: (id, answer) => permissions.answer(id, answer),
      showProposal: (id) => permissions.showProposal(id),
      showJob: (job) => jobs.show(job),
      stopJob: (job) => jobs.stop(job),
      review: (changes) => review.showChanges(changes),
      revert: (changes) => review.revert(changes),
      rewind: async (turnId) => {
        if (await review.rewind(turnId)) this.post({ type: "focus" });
      },
      openCheckpoint: (text) => review.showCheckpoint(text),
      setUpModel: (provider) => models.setUp(provider),
      useModel: (name) => models.use(name),
      refreshModels: () => session.refreshModels(),
      copy: async (text) => vscode.env.clipboard.writeText(text),
    };
  }

  private async show(options: { preserveFocus: boolean }): Promise<void> {
    // VS Code puts a new webview into an open modal editor, such as Settings, and destroys it with that.
    if (!this.view) await closeModalEditor();
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`, options);
  }

  private sendInitialState(): void {
    this.isLoaded = true;
    this.post({ type: "input", input: this.services.memory.get(INPUT) });
    this.post({ type: "session", state: this.services.session.state });
    this.post({ type: "questions", questions: this.services.permissions.questions });
    for (const update of this.held.splice(0)) this.post(update);
  }

  private showQuestions(questions: Question[]): void {
    this.post({ type: "questions", questions });
    const newest = questions.at(-1);
    const tooltip = newest ? "Thresh is asking for permission" : "";
    // A count of 0 takes the badge away, where `undefined` would leave it.
    if (this.view) this.view.badge = { value: questions.length, tooltip };
    if (newest && newest.id > this.newestQuestionId) {
      this.newestQuestionId = newest.id;
      if (!this.view?.visible) void this.show({ preserveFocus: true });
    }
  }

  private deliver(update: ChatUpdate): void {
    if (this.isLoaded) this.post(update);
    else this.held.push(update);
  }

  private post(update: ChatUpdate): void {
    if (this.isLoaded) void this.view?.webview.postMessage(update);
  }
}

async function closeModalEditor(): Promise<void> {
  const hasModalEditors = (await vscode.commands.getCommands(true)).includes(CLOSE_MODAL_EDITOR);
  if (hasModalEditors) await vscode.commands.executeCommand(CLOSE_MODAL_EDITOR);
}
