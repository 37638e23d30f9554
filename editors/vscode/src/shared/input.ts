// What the user has typed and the server has not taken over. It outlives a reload, so that nothing comes back twice.

import type { Attachment, Event, MessageList } from "../protocol";

const GAP = "\n\n";

export interface MessageKey {
  sessionId: string;
  messageId: number;
}

export interface DraftAttachment extends Attachment {
  /** Stands for `image`, which the extension keeps until the message is sent. */
  imageId?: string;
  /** The session that has the `blob`. */
  blobOwner?: string;
}

export interface Draft {
  text: string;
  attachments: DraftAttachment[];
  /** The returned messages that it takes the place of. */
  holds: MessageKey[];
}

export interface Outgoing extends Draft {
  id: string;
  /** Once it has gone to the server: to which session, and that session's last event by then. */
  posted?: { sessionId: string; afterSeq: number };
}

/** A text that was put back. One with no `messageId` was typed after all that have one. */
interface Piece {
  text: string;
  messageId?: number;
  /** The attachments that came with it, and were not there before. */
  brought?: DraftAttachment[];
}

export interface Input extends Draft {
  /** In the order of typing. */
  pieces: Piece[];
  /** The returned messages that have been put in the input, whether or not they are still there. */
  taken: MessageKey[];
  /** The prompts that the server has not answered yet. */
  sending: Outgoing[];
  /** The prompts that went back to the input without an answer. The server may have logged them all the same. */
  unconfirmed: Outgoing[];
}

export type QueuedEvent = Extract<Event, { kind: "queued" }>;

export const EMPTY_INPUT: Input = {
  text: "",
  attachments: [],
  holds: [],
  pieces: [],
  taken: [],
  sending: [],
  unconfirmed: [],
};

/** Emptying the input throws away the messages that it held, and what they mentioned. */
export function withText(input: Input, text: string): Input {
  if (text.trim() !== "") return { ...input, text };
  return {
    ...input,
    text,
    holds: [],
    pieces: [],
    attachments: input.attachments.filter(({ mentioned }) => !mentioned),
  };
}

export function withAttachments(input: Input, added: DraftAttachment[]): Input {
  const all = [...input.attachments, ...added];
  return { ...input, attachments: all.filter((each, at) => all.findIndex((other) => isSame(each, other)) === at) };
}

export function withMention(input: Input, name: string): Input {
  const { text } = input;
  if (text.split(/\s/).includes(`@${name}`)) return input;
  return { ...input, text: `${text}${/\S$/.test(text) ? " " : ""}@${name} ` };
}

export function isImage({ imageId, blob }: DraftAttachment): boolean {
  return imageId !== undefined || blob !== undefined;
}

export function canSend({ text, attachments }: Draft): boolean {
  return text.trim() !== "" || attachments.some(isImage);
}

/** Moves the draft out of the input, to wait for the server's answer. */
export function withSending(input: Input, id: string): Input {
  const { text, attachments, holds, taken, unconfirmed } = input;
  return { ...EMPTY_INPUT, taken, unconfirmed, sending: [...input.sending, { id, text, attachments, holds }] };
}

export function withPosted(input: Input, id: string, posted: Required<Outgoing>["posted"]): Input {
  return {
    ...input,
    sending: input.sending.map((prompt) => (prompt.id === id ? { ...prompt, posted } : prompt)),
    // From here on, the same text in the log could be this prompt's.
    unconfirmed: input.unconfirmed.filter((prompt) => prompt.posted?.sessionId !== posted.sessionId),
  };
}

export function withAnswered(input: Input, id: string): Input {
  return { ...input, sending: input.sending.filter((prompt) => prompt.id !== id) };
}

export function withUnanswered(input: Input, id: string): Input {
  const prompt = input.sending.find((each) => each.id === id);
  if (!prompt) return input;
  const unconfirmed = prompt.posted ? [...input.unconfirmed, prompt] : input.unconfirmed;
  return { ...putBack(withAnswered(input, id), prompt), unconfirmed };
}

/** Puts in the returned messages that are new. `logged` has the prompts that the session is known to have accepted. */
export function withReturned(input: Input, list: MessageList, logged: QueuedEvent[]): Input {
  const { sessionId, returned } = list;
  const isCurrent = (key: MessageKey) =>
    key.sessionId !== sessionId || returned.some(({ messageId }) => messageId === key.messageId);
  let next = { ...input, taken: input.taken.filter(isCurrent) };
  for (const key of input.holds.filter((held) => !isCurrent(held))) next = withoutReplaced(next, key);
  for (const prompt of input.unconfirmed) {
    if (wasLogged(prompt, logged)) next = yieldToServer(next, prompt, list);
  }
  for (const { messageId, text, attachments } of returned) {
    const key = { sessionId, messageId };
    if (includes(next.taken, key)) continue;
    const owned = attachments.map((each) => (each.blob === undefined ? each : { ...each, blobOwner: sessionId }));
    next = { ...putBack(next, { text, attachments: owned, holds: [key] }, messageId), taken: [...next.taken, key] };
  }
  return next;
}

/** The returned messages that were in the input, and that the user has since thrown away or sent elsewhere. */
export function unwanted(input: Input, { sessionId, returned }: MessageList): number[] {
  const held = [input, ...input.sending].flatMap(({ holds }) => holds);
  return returned
    .map(({ messageId }) => messageId)
    .filter(
      (messageId) => includes(input.taken, { sessionId, messageId }) && !includes(held, { sessionId, messageId }),
    );
}

/** An approval or an inline edit that is tried again replaces its returned message without passing through the input. */
function withoutReplaced(input: Input, key: MessageKey): Input {
  const { leading, typed } = split(input);
  const holds = input.holds.filter((held) => held !== key);
  const own = leading.find(({ messageId }) => messageId === key.messageId);
  if (!own) return { ...input, holds };
  const attachments = input.attachments.filter((each) => !own.brought?.some((brought) => isSame(each, brought)));
  const others = leading.filter((piece) => piece !== own);
  return { ...input, ...join(others, typed), attachments, holds };
}

function wasLogged({ text, posted }: Outgoing, logged: QueuedEvent[]): boolean {
  return logged.some(
    (event) => event.sessionId === posted?.sessionId && event.seq > posted.afterSeq && event.text === text,
  );
}

/** The server's copy takes the place of the input's, unless the user has changed that since. */
function yieldToServer(input: Input, prompt: Outgoing, { sessionId, returned }: MessageList): Input {
  const next = { ...input, unconfirmed: input.unconfirmed.filter((other) => other !== prompt) };
  const { leading, typed } = split(input);
  const own = leading.find(({ text, messageId }) => text === prompt.text && messageId === undefined);
  if (own) {
    const attachments = input.attachments.filter((each) => !prompt.attachments.some((sent) => isSame(each, sent)));
    const others = leading.filter((piece) => piece !== own);
    return { ...next, ...join(others, typed), attachments };
  }
  const same = returned.find(
    ({ text, messageId }) => text === prompt.text && !includes(input.taken, { sessionId, messageId }),
  );
  if (!same) return next;
  const key = { sessionId, messageId: same.messageId };
  return withText({ ...next, taken: [...next.taken, key], holds: [...next.holds, key] }, next.text);
}

/** Before what is being typed, and among the others that came back. */
function putBack(input: Input, { text, attachments, holds }: Draft, messageId?: number): Input {
  const { leading, typed } = split(input);
  const rank = (piece: Piece) => piece.messageId ?? Number.MAX_SAFE_INTEGER;
  const brought = attachments.filter((each) => !input.attachments.some((other) => isSame(each, other)));
  const pieces = [...leading, { text, messageId, brought }].sort((a, b) => rank(a) - rank(b));
  return { ...withAttachments(input, attachments), ...join(pieces, typed), holds: [...input.holds, ...holds] };
}

/** The pieces that still begin the input untouched, and what follows them. */
function split({ text, pieces }: Input): { leading: Piece[]; typed: string } {
  const leading: Piece[] = [];
  let typed = text;
  for (const piece of pieces) {
    if (typed !== piece.text && !typed.startsWith(piece.text + GAP)) continue;
    leading.push(piece);
    typed = typed.slice(piece.text.length + GAP.length);
  }
  return { leading, typed };
}

function join(pieces: Piece[], typed: string): Pick<Input, "pieces" | "text"> {
  return { pieces, text: [...pieces.map(({ text }) => text), typed].filter((part) => part.trim() !== "").join(GAP) };
}

function includes(keys: MessageKey[], { sessionId, messageId }: MessageKey): boolean {
  return keys.some((key) => key.sessionId === sessionId && key.messageId === messageId);
}

function isSame(a: DraftAttachment, b: DraftAttachment): boolean {
  const identity = ({ uri, range, text, mentioned, imageId, blob, blobOwner }: DraftAttachment) =>
    JSON.stringify([uri, range?.start.line, range?.end.line, text, mentioned === true, imageId, blob, blobOwner]);
  return identity(a) === identity(b);
}
