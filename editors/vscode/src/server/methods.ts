// The generated types, paired with the methods of docs/protocol.md.

import type { CancellationToken } from "vscode";
import type * as protocol from "../protocol";

export const PROTOCOL_VERSION = 1;

type Empty = Record<string, never>;

export interface ServerRequests {
  newSession: [Empty, protocol.SessionInfo];
  resumeSession: [protocol.SessionParams, protocol.SessionInfo];
  closeSession: [protocol.SessionParams, null];
  listSessions: [Empty, protocol.SessionList];
  history: [protocol.HistoryParams, protocol.History];
  prompt: [protocol.PromptParams, protocol.TurnStarted];
  inlineEdit: [protocol.InlineEditParams, protocol.TurnStarted];
  listMessages: [protocol.SessionParams, protocol.MessageList];
  dismiss: [protocol.DismissParams, null];
  cancel: [protocol.CancelParams, null];
  setMode: [protocol.ModeParams, null];
  listModels: [protocol.ListModelsParams, protocol.ModelList];
  checkModel: [protocol.ListModelsParams, protocol.ModelCheck];
  setModel: [protocol.SetModelParams, null];
  jobOutput: [protocol.JobParams, protocol.JobOutput];
  stopJob: [protocol.JobParams, null];
  findFiles: [protocol.FindFilesParams, protocol.FoundFiles];
  listCommands: [Empty, protocol.CommandList];
  listServers: [Empty, protocol.ServerList];
  manageServer: [protocol.ServerParams, protocol.ServerManaged];
  context: [protocol.SessionParams, protocol.ContextReport];
  compact: [protocol.CompactParams, protocol.TurnStarted];
  previewCompaction: [protocol.CompactParams, protocol.Preview];
  editCompaction: [protocol.PreviewParams, null];
  listPreviews: [protocol.SessionParams, protocol.PreviewList];
  applyCompaction: [protocol.PreviewParams, protocol.Resized];
  discardCompaction: [protocol.PreviewParams, null];
  prune: [protocol.SessionParams, protocol.Resized];
  undo: [protocol.SessionParams, protocol.Resized];
  pin: [protocol.TargetParams, null];
  drop: [protocol.TargetParams, protocol.Resized];
  turnDiff: [protocol.ChangesParams, protocol.TurnDiff];
  revert: [protocol.ChangesParams, protocol.Reverted];
  rewind: [protocol.RewindParams, protocol.Rewound];
  restore: [protocol.SessionParams, protocol.Reverted];
  pendingChanges: [protocol.PendingParams, protocol.PendingChanges];
  nextChange: [protocol.NextChangeParams, protocol.NextChange];
  keep: [protocol.PendingParams, null];
  takeBack: [protocol.PendingParams, protocol.Reverted];
}

export type Method = keyof ServerRequests;
export type Params<M extends Method> = ServerRequests[M][0];
export type Result<M extends Method> = ServerRequests[M][1];

export interface ClientRequests {
  applyEdit: (params: protocol.ApplyEditParams) => Promise<protocol.ApplyEditResult>;
  saveVariant: (params: protocol.ApplyEditParams) => Promise<protocol.ApplyEditResult>;
  permission: (params: protocol.PermissionParams, lapse: CancellationToken) => Promise<protocol.PermissionResult>;
  editorState: (params: protocol.EditorStateParams) => protocol.EditorState;
  relay: (params: protocol.RelayParams, token: CancellationToken) => Promise<protocol.RelayResult>;
}
