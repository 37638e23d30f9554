// What passes between the extension and its webviews. A webview can call only the actions that are listed for it.

import type * as protocol from "../protocol";
import type { DraftAttachment, Input } from "./input";

export interface SessionState {
  status: "starting" | "ready" | "failed";
  /** Why the server or the session could not be started. */
  failure?: string;
  /** False until a server has started, since it is the server that names the log. */
  hasDiagnosticLog?: boolean;
  /** Goes up whenever a session is opened or resumed, so that views know to load it again. */
  opening: number;
  sessionId?: string;
  mode: protocol.Mode;
  usage?: protocol.Usage;
  modelProblem?: string;
  modelRemedy?: protocol.Remedy;
  /** The names that the endpoint lists. */
  availableModels?: string[];
}

export interface Question extends Omit<protocol.PermissionParams, "oldText" | "newText"> {
  id: number;
  hasProposal: boolean;
  /** False for a moment after an answer, so that a double click allows one thing only. */
  canAllow: boolean;
}

export type Provider = "anthropic" | "openai" | "openai-compatible";

export type Changes = Omit<protocol.ChangesParams, "sessionId">;

export type Target = Omit<protocol.TargetParams, "sessionId">;

/** A file by its URI, or by a path as the model wrote it. Lines count from 1. */
export type FileLink = ({ uri: string } | { path: string }) & { line?: number };

export const WEBVIEW_COMMANDS = [
  "thresh.approvePlan",
  "thresh.approvePlanAndClear",
  "thresh.attachMenu",
  "thresh.checkModel",
  "thresh.compact",
  "thresh.meterMenu",
  "thresh.openDiagnosticLog",
  "thresh.openSettings",
  "thresh.pickModel",
  "thresh.previewCompaction",
  "thresh.prune",
  "thresh.restartServer",
  "thresh.setApiKey",
  "thresh.showLog",
  "thresh.stop",
  "thresh.switchSession",
  "thresh.togglePlanMode",
  "thresh.undo",
] as const;

export type WebviewCommand = (typeof WEBVIEW_COMMANDS)[number];

export type CommonActions = {
  ready: () => void;
  runCommand: (command: WebviewCommand) => Promise<void>;
  openFile: (link: FileLink) => Promise<void>;
};

export type ChatActions = {
  history: (before?: number) => Promise<protocol.History>;
  listMessages: (clientIds: string[]) => Promise<protocol.MessageList>;
  send: (prompt: protocol.PromptParams & { attachments: DraftAttachment[] }) => Promise<void>;
  keepImage: (id: string, base64: string) => Promise<void>;
  forgetImages: (attachments: DraftAttachment[]) => Promise<void>;
  dismiss: (messages: protocol.DismissParams) => Promise<unknown>;
  keepInput: (input: Input) => Promise<void>;
  cancel: (turnId?: number) => Promise<unknown>;
  findFiles: (query: string) => Promise<protocol.FoundFiles>;
  hasFile: (path: string) => Promise<boolean>;
  listCommands: () => Promise<protocol.CommandList>;
  showServer: (name: string) => Promise<void>;
  answer: (questionId: number, answer: protocol.PermissionResult) => Promise<void>;
  showProposal: (questionId: number) => Promise<void>;
  showJob: (job: number) => Promise<void>;
  stopJob: (job: number) => Promise<void>;
  review: (changes: Changes) => Promise<void>;
  revert: (changes: Changes) => Promise<void>;
  rewind: (turnId: number) => Promise<void>;
  openCheckpoint: (text: string) => Promise<void>;
  setUpModel: (provider: Provider) => Promise<void>;
  useModel: (name: string) => Promise<void>;
  refreshModels: () => Promise<unknown>;
  copy: (text: string) => Promise<void>;
};

export type ContextActions = {
  pin: (target: Target) => Promise<void>;
  drop: (target: Target) => Promise<void>;
};

export type ChatUpdate =
  | { type: "session"; state: SessionState }
  | { type: "event"; event: protocol.Event }
  | { type: "questions"; questions: Question[] }
  | { type: "messages"; list: protocol.MessageList }
  | { type: "input"; input?: Partial<Input> }
  | { type: "attach"; attachments: protocol.Attachment[] }
  | { type: "mention"; name: string }
  | { type: "focus" };

export type ContextUpdate =
  { type: "report"; report: protocol.ContextReport } | { type: "unavailable"; reason: string; isServerFault: boolean };

/** Without an `id`, the caller wants no reply, and the extension shows any error. */
export interface Call {
  id?: number;
  action: string;
  args: unknown[];
}

export interface Reply {
  type: "reply";
  id: number;
  result?: unknown;
  error?: string;
  isServerFault?: boolean;
}
