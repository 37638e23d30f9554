// The chat's state, and everything that changes it.

import { computed, effect, signal } from "@preact/signals";
import type { Event } from "../../protocol";
import { errorMessage } from "../../shared/format";
import type { ChatUpdate, Draft, LabelledAttachment, Question, SessionState } from "../../shared/messages";
import { ask, tell, ServerFault } from "../host";
import { EMPTY_TRANSCRIPT, withEvents, withOlderEvents } from "./transcript";

const EMPTY_DRAFT: Draft = { text: "", attachments: [] };

export const session = signal<SessionState>({ status: "starting", opening: 0, mode: "act" });
export const transcript = signal(EMPTY_TRANSCRIPT);
export const isLoaded = signal(false);
/** Where the next older page of history ends, if there is one. */
export const olderBefore = signal<number | undefined>(undefined);
export const questions = signal<Question[]>([]);
export const draft = signal(EMPTY_DRAFT);
/** Why the last thing that the user did here failed. */
export const problem = signal<{ message: string; offerLog: boolean } | undefined>(undefined);
/** For screen readers, which should not read a reply piece by piece. */
export const announcement = signal("");
export const focusRequests = signal(0);
export const promptsSent = signal(0);
/** A session begins by naming its model, which is no news. */
export const shown = computed(() => {
  const { items, olderCount } = transcript.value;
  const skipped = items[0]?.kind === "model" && olderBefore.value === undefined ? 1 : 0;
  return { ...transcript.value, items: items.slice(skipped), olderCount: olderCount - skipped };
});
export const activity = computed(() => session.value.usage?.activity ?? "idle");
/** An older server sends no list. */
export const todos = computed(() => session.value.usage?.todos ?? []);

/** Live events that are not drawn yet: they wait for the next frame, or for the history. */
let undrawn: Event[] = [];
let isFrameRequested = false;
let isLoadingOlder = false;

export function receive(update: ChatUpdate): void {
  switch (update.type) {
    case "session":
      followSession(update.state);
      break;
    case "event":
      receiveEvent(update.event);
      break;
    case "questions":
      questions.value = update.questions;
      break;
    case "draft":
      if (update.draft && draft.value === EMPTY_DRAFT) draft.value = update.draft;
      effect(() => tell("keepDraft", draft.value));
      break;
    case "attach": {
      const identity = ({ uri, label }: LabelledAttachment) => `${uri} ${label}`;
      const all = [...draft.value.attachments, ...update.attachments];
      editDraft({ attachments: [...new Map(all.map((attachment) => [identity(attachment), attachment])).values()] });
      break;
    }
    case "focus":
      focusRequests.value++;
      break;
  }
}

export function editDraft(change: Partial<Draft>): void {
  draft.value = { ...draft.value, ...change };
}

export async function send({ steer }: { steer: boolean }): Promise<void> {
  const { text, attachments } = draft.value;
  if (text.trim() === "") return;
  draft.value = EMPTY_DRAFT;
  problem.value = undefined;
  promptsSent.value++;
  try {
    await ask("send", { text, steer, attachments: attachments.map(({ uri, range }) => ({ uri, range })) });
  } catch (error) {
    restorePrompt(text);
    editDraft({ attachments: [...attachments, ...draft.value.attachments] });
    report(error);
  }
}

export async function rewind(turnId: number): Promise<void> {
  const text = await ask("rewind", turnId).catch(report);
  if (typeof text !== "string") return;
  restorePrompt(text);
  focusRequests.value++;
}

export async function loadOlder(): Promise<void> {
  const before = olderBefore.value;
  if (before === undefined || isLoadingOlder) return;
  isLoadingOlder = true;
  const page = await loadPage(before);
  isLoadingOlder = false;
  if (page) transcript.value = withOlderEvents(transcript.value, page);
}

function followSession(state: SessionState): void {
  const previous = session.value;
  session.value = state;
  if (previous.status === "ready" && state.status !== "ready") {
    // The queue went with the server.
    draw();
    for (const { text } of transcript.value.waiting) restorePrompt(text);
    transcript.value = { ...transcript.value, waiting: [] };
  }
  if (state.opening !== previous.opening) {
    if (state.sessionId !== previous.sessionId) transcript.value = EMPTY_TRANSCRIPT;
    void loadNewest();
  }
}

async function loadNewest(): Promise<void> {
  isLoaded.value = false;
  problem.value = undefined;
  olderBefore.value = undefined;
  undrawn = [];
  const { opening } = session.value;
  const page = (await loadPage(undefined)) ?? [];
  if (opening !== session.value.opening) return;
  const lastSeq = page.at(-1)?.seq ?? -1;
  transcript.value = withEvents(EMPTY_TRANSCRIPT, [...page, ...undrawn.splice(0).filter(({ seq }) => seq > lastSeq)]);
  isLoaded.value = true;
}

/** Gives nothing if the request fails, or if another session has been opened meanwhile. */
async function loadPage(before: number | undefined): Promise<Event[] | undefined> {
  const { opening } = session.value;
  const page = await ask("history", before).catch(report);
  if (!page || opening !== session.value.opening) return undefined;
  olderBefore.value = page.more ? page.events[0]?.seq : undefined;
  return page.events;
}

function receiveEvent(event: Event): void {
  undrawn.push(event);
  if (event.kind === "prompt") announcement.value = "";
  if (event.kind === "turnEnded") {
    if (event.prompt) restorePrompt(event.prompt);
    announcement.value = `Turn ${event.outcome}.`;
  }
  if (isFrameRequested) return;
  isFrameRequested = true;
  requestAnimationFrame(() => {
    isFrameRequested = false;
    draw();
  });
}

function draw(): void {
  if (isLoaded.value && undrawn.length > 0) transcript.value = withEvents(transcript.value, undrawn.splice(0));
}

function restorePrompt(text: string): void {
  editDraft({ text: [draft.value.text, text].filter((part) => part.trim() !== "").join("\n\n") });
}

function report(error: unknown): undefined {
  problem.value = { message: errorMessage(error), offerLog: error instanceof ServerFault };
}
