// Folds a session's events into what the chat draws. An item that has not changed keeps its identity.

import type { Event } from "../../protocol";

type EventOf<Kind extends Event["kind"]> = Extract<Event, { kind: Kind }>;

export type PromptItem = EventOf<"prompt">;
export type ReplyItem = EventOf<"text" | "reasoning">;
export type EndItem = EventOf<"turnEnded"> & { reverted: string[] };
export type MarkerItem = EventOf<"pruned" | "compacted" | "undone" | "reverted" | "mode" | "model">;
export type ToolItem = EventOf<"toolCall"> & { output: string; result?: EventOf<"toolResult">; abandoned?: boolean };
export type Item = PromptItem | ReplyItem | ToolItem | MarkerItem | EndItem | EventOf<"notice" | "retry">;

export interface Transcript {
  items: Item[];
  /** How many items have been put in front of the first page. */
  olderCount: number;
}

export const EMPTY_TRANSCRIPT: Transcript = { items: [], olderCount: 0 };

const GROUP_SIZE = 40;
const LIVE_OUTPUT_CHARACTERS = 20_000;

export function withEvents(transcript: Transcript, events: Event[]): Transcript {
  const next = { ...transcript, items: [...transcript.items] };
  for (const event of events) add(next, event);
  return next;
}

/** Puts an older page in front. A call at its end is joined with a result at the start of the newer ones. */
export function withOlderEvents(transcript: Transcript, events: Event[]): Transcript {
  const { items } = withEvents(EMPTY_TRANSCRIPT, events);
  for (const item of transcript.items) {
    const orphan = item.kind === "toolCall" && item.seq === item.result?.seq ? item.result : undefined;
    if (orphan) addResult(items, orphan);
    else if (item.kind === "reverted") addRevert(items, item);
    else items.push(item);
  }
  return { ...transcript, items, olderCount: transcript.olderCount + items.length - transcript.items.length };
}

/** Runs of items that the page can skip whole. An item stays in its group as others come before and after it. */
export function groups({ items, olderCount }: Transcript): [number, Item[]][] {
  return [...Map.groupBy(items, (_item, index) => Math.floor((index - olderCount) / GROUP_SIZE))];
}

function add(transcript: Transcript, event: Event): void {
  if (transcript.items.at(-1)?.kind === "retry") transcript.items.pop();
  const { items } = transcript;
  switch (event.kind) {
    case "text":
    case "reasoning":
      addPiece(items, event);
      break;
    case "retry":
      transcript.items = [...items.filter((item) => !isReply(item, event.replyId)), event];
      break;
    case "toolCall":
      items.push({ ...event, output: "" });
      break;
    case "toolOutput":
      changeOpenCall(items, event.callId, (call) => ({
        ...call,
        output: (call.output + event.text).slice(-LIVE_OUTPUT_CHARACTERS),
      }));
      break;
    case "toolResult":
      addResult(items, event);
      break;
    case "rewound": {
      const first = items.findIndex(({ turnId }) => turnId >= event.toTurnId);
      if (first >= 0) items.length = first;
      break;
    }
    case "turnEnded":
      endTurn(transcript, event);
      break;
    case "reverted":
      addRevert(items, event);
      break;
    case "prompt":
    case "pruned":
    case "compacted":
    case "undone":
    case "mode":
    case "model":
    case "notice":
      items.push(event);
      break;
  }
}

function addPiece(items: Item[], piece: ReplyItem): void {
  // A marker or a notice can land in the middle of a reply, which goes on above it.
  const index = items.findLastIndex(({ kind }) => ["text", "reasoning", "prompt", "toolCall"].includes(kind));
  const last = items[index];
  if (last && isReply(last, piece.replyId) && last.kind === piece.kind) {
    items[index] = { ...last, text: last.text + piece.text };
  } else {
    items.push(piece);
  }
}

function addResult(items: Item[], result: EventOf<"toolResult">): void {
  if (changeOpenCall(items, result.callId, (call) => ({ ...call, output: "", result }))) return;
  // The call is on an older page.
  items.push({ ...result, kind: "toolCall", title: result.name, arguments: {}, output: "", result });
}

/** A rewind logs again the reverts that still hold, so one may be known already. */
function addRevert(items: Item[], revert: EventOf<"reverted">): void {
  const { path, ofTurnId } = revert;
  const index = items.findIndex(({ kind, turnId }) => kind === "turnEnded" && turnId === ofTurnId);
  const end = items[index];
  if (end?.kind === "turnEnded" && !end.reverted.includes(path))
    items[index] = { ...end, reverted: [...end.reverted, path] };
  const isShown = items.some((item) => item.kind === "reverted" && item.ofTurnId === ofTurnId && item.path === path);
  if (!isShown) items.push(revert);
}

function changeOpenCall(items: Item[], callId: string, change: (call: ToolItem) => ToolItem): boolean {
  const index = items.findLastIndex((item) => item.kind === "toolCall" && item.callId === callId && !item.result);
  const call = items[index];
  if (call?.kind !== "toolCall") return false;
  items[index] = change(call);
  return true;
}

function endTurn(transcript: Transcript, event: EventOf<"turnEnded">): void {
  transcript.items = transcript.items.filter((item) => !isWithdrawn(item, event));
  transcript.items = transcript.items.map((item) =>
    item.kind === "toolCall" && item.turnId === event.turnId && !item.result ? { ...item, abandoned: true } : item,
  );
  const neverBegan = event.outcome === "cancelled" && !transcript.items.some(({ turnId }) => turnId === event.turnId);
  const uneventful = event.outcome === "completed" || neverBegan;
  if (!uneventful || event.changed.length > 0) transcript.items.push({ ...event, reverted: [] });
}

function isWithdrawn(item: Item, { turnId, withdrawn }: EventOf<"turnEnded">): boolean {
  if (item.turnId !== turnId) return false;
  if (item.kind === "prompt") return withdrawn.includes(item.entryId);
  if (item.kind === "toolCall") return item.result !== undefined && withdrawn.includes(item.result.entryId);
  return withdrawn.some((id) => isReply(item, id));
}

function isReply(item: Item, replyId: number): item is ReplyItem {
  return (item.kind === "text" || item.kind === "reasoning") && item.replyId === replyId;
}
