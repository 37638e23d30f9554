import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { ErrorCodes, LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { showError } from "./commands";
import type { LastSession } from "./lastSession";
import type { Event, ModelList, PromptParams, SessionInfo, Usage } from "./protocol";
import type { Method, Params, Result } from "./server/methods";
import type { Server, ServerStatus } from "./server/server";
import { errorMessage } from "./shared/format";
import type { SessionState } from "./shared/messages";
import { Queue } from "./shared/queue";

const RESUME_ATTEMPTS = 12;
const RESUME_PAUSE_MS = 500;

/** The one session that this window shows. It outlives reloads of the window and restarts of the server. */
export class Session {
  private readonly changed = new vscode.EventEmitter<SessionState>();
  private readonly eventReceived = new vscode.EventEmitter<Event>();
  readonly onChange = this.changed.event;
  readonly onEvent = this.eventReceived.event;

  private current: SessionState = { status: "starting", opening: 0, mode: "act" };
  private readonly openings = new Queue();
  /** A session's first usage can arrive before the answer that names the session. */
  private earlyUsage?: Usage;
  /** A turn can end before the answer that names it. */
  private lastCompletedTurn?: number;
  /** The switch for `/new` waits for its turn, since leaving the session would stop the turns queued before it. */
  private plannedSwitch?: { afterTurn: number; sessionId: string };

  constructor(
    private readonly server: Server,
    private readonly last: LastSession,
  ) {
    server.onStatus((status) => this.followServer(status));
    server.onSettingsSent(() => this.refreshModelsSoon());
    server.onUsage((usage) => {
      if (usage.sessionId !== this.current.sessionId) {
        this.earlyUsage = usage;
        return;
      }
      if (this.current.modelProblem && usage.window !== this.current.usage?.window) this.refreshModelsSoon();
      this.update({ usage });
    });
    server.onEvent((event) => {
      if (event.sessionId !== this.current.sessionId) return;
      if (event.kind === "mode") this.update({ mode: event.mode });
      if (event.kind === "model" || (event.kind === "turnEnded" && event.outcome === "failed"))
        this.refreshModelsSoon();
      this.eventReceived.fire(event);
      if (event.kind === "turnEnded" && event.outcome === "completed") {
        this.lastCompletedTurn = event.turnId;
        this.switchIfDue();
      }
    });
  }

  get state(): SessionState {
    return this.current;
  }

  get isBusy(): boolean {
    return this.current.status === "ready" && (this.current.usage?.activity ?? "idle") !== "idle";
  }

  /** Whether a turn or a job runs, which a restart of the server would end. */
  get hasWorkUnderWay(): boolean {
    return this.isBusy || Boolean(this.current.usage?.jobs.length);
  }

  /** The server would refuse too, but only after the user has answered a confirmation dialog. */
  refuseIfBusy(): void {
    if (this.isBusy) throw new Error("Stop the turn first, or wait for its end.");
  }

  /** Sends a request about this session, once it is open. */
  async request<M extends Method>(
    method: M,
    params: Omit<Params<M>, "sessionId">,
    token?: vscode.CancellationToken,
  ): Promise<Result<M>> {
    return this.server.request(method, { ...params, sessionId: await this.idOnceOpen() } as Params<M>, token);
  }

  async prompt(params: PromptParams): Promise<void> {
    const { turnId, newSessionId } = await this.server.request("prompt", params);
    if (newSessionId === undefined) return;
    this.plannedSwitch = { afterTurn: turnId, sessionId: newSessionId };
    this.switchIfDue();
  }

  async idOnceOpen(): Promise<string> {
    while (this.current.status === "starting") await this.nextChange();
    const { status, failure, sessionId } = this.current;
    if (status === "failed" || sessionId === undefined) throw new Error(failure);
    return sessionId;
  }

  async whenNothingIsUnderWay(): Promise<void> {
    while (this.hasWorkUnderWay) await this.nextChange();
  }

  /** Resumes that session, or starts a new one. The present one stays if that fails. */
  switchTo(sessionId: string | undefined): Promise<void> {
    return this.openings.run(async () => {
      const previous = this.current.sessionId;
      if (sessionId !== undefined && sessionId === previous) return;
      await this.adopt(
        await (sessionId ? this.server.request("resumeSession", { sessionId }) : this.server.request("newSession", {})),
      );
      if (previous) await this.server.request("closeSession", { sessionId: previous });
    });
  }

  async refreshModels(): Promise<ModelList> {
    const list = await this.request("listModels", {});
    this.update({ modelProblem: list.problem, modelRemedy: list.remedy, availableModels: list.available });
    return list;
  }

  private switchIfDue(): void {
    const planned = this.plannedSwitch;
    if (planned && planned.afterTurn === this.lastCompletedTurn) this.switchTo(planned.sessionId).catch(showError);
  }

  private refreshModelsSoon(): void {
    // This fails only when the server is gone, which is reported elsewhere.
    this.refreshModels().catch(() => undefined);
  }

  private followServer(status: ServerStatus): void {
    this.current = { ...this.current, hasDiagnosticLog: this.server.diagnosticLog !== undefined };
    if (status.kind === "failed") {
      this.update({ status: "failed", failure: status.reason, usage: undefined });
    } else if (status.kind === "starting") {
      this.update({ status: "starting", failure: undefined, usage: undefined });
    } else {
      this.openings
        .run(async () => this.adopt((await this.resumeLast()) ?? (await this.server.request("newSession", {}))))
        .catch((error: unknown) => this.update({ status: "failed", failure: errorMessage(error) }));
    }
  }

  private async resumeLast(): Promise<SessionInfo | undefined> {
    const sessionId = this.current.sessionId ?? (await this.last.read());
    if (sessionId === undefined) return undefined;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.server.request("resumeSession", { sessionId });
      } catch (error) {
        // A session that was never used, or has been deleted, is not worth a message.
        if (hasCode(error, ErrorCodes.InvalidParams)) return undefined;
        if (!hasCode(error, LSPErrorCodes.RequestFailed)) throw error;
        if (attempt === RESUME_ATTEMPTS) {
          void vscode.window.showWarningMessage(`Thresh started a new session. ${errorMessage(error)}`);
          return undefined;
        }
      }
      // After a reload, the last window's server holds the session for a moment more.
      await sleep(RESUME_PAUSE_MS);
    }
  }

  private async adopt({ sessionId, mode }: SessionInfo): Promise<void> {
    const usage = [this.earlyUsage, this.current.usage].find((candidate) => candidate?.sessionId === sessionId);
    this.earlyUsage = this.lastCompletedTurn = this.plannedSwitch = undefined;
    this.update({ status: "ready", failure: undefined, opening: this.current.opening + 1, sessionId, mode, usage });
    this.refreshModelsSoon();
    await this.last.write(sessionId);
  }

  private update(change: Partial<SessionState>): void {
    this.current = { ...this.current, ...change };
    this.changed.fire(this.current);
  }

  private nextChange(): Promise<void> {
    return new Promise((resolve) => {
      const listener = this.onChange(() => {
        listener.dispose();
        resolve();
      });
    });
  }
}

function hasCode(error: unknown, code: number): boolean {
  return error instanceof ResponseError && error.code === code;
}
