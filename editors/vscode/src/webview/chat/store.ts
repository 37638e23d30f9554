// The session as the chat shows it, and everything that changes that.

import { batch, computed, signal } from "@preact/signals";
import type { Event, MessageList } from "../../protocol";
import { errorMessage } from "../../shared/format";
import { EMPTY_INPUT, withAccepted } from "../../shared/input";
import type { ChatUpdate, Question, SessionState } from "../../shared/messages";
import { ask, ServerFault } from "../host";
import { forgetPaths } from "./codeLinks";
import { EMPTY_TRANSCRIPT, withEvents, withOlderEvents } from "./transcript";

export const session = signal<SessionState>({ status: "starting", opening: 0, mode: "act" });
export const transcript = signal(EMPTY_TRANSCRIPT);
export const isLoaded = signal(false);
/** Where the next older page of history ends, if there is one. */
export const olderBefore = signal<number | undefined>(undefined);
export const questions = signal<Question[]>([]);
export const messages = signal<MessageList | undefined>(undefined);
export const input = signal(EMPTY_INPUT);
export const lastEventTime = signal(0);
export const isOpen = computed(() => session.value.status === "ready" && isLoaded.value);
/** Why the last thing that the user did here failed. */
export const problem = signal<{ message: string; offerLog: boolean } | undefined>(undefined);
/** For screen readers, which should not read a reply piece by piece. */
export const announcement = signal("");
/** Counted up to put the focus in the input. */
export const focusTrigger = signal(0);
export const promptsSent = signal(0);
/** Leaves out the `model` event that every session starts with. */
export const shown = computed(() => {
  const { items, olderCount } = transcript.value;
  const skipped = items[0]?.kind === "model" && olderBefore.value === undefined ? 1 : 0;
  return { ...transcript.value, items: items.slice(skipped), olderCount: olderCount - skipped };
});
export const activity = computed(() => session.value.usage?.activity ?? "idle");
export const todos = computed(() => session.value.usage?.todos ?? []);
export const jobs = computed(() => session.value.usage?.jobs ?? []);
export const servers = computed(() => session.value.usage?.servers ?? []);

/** Live events that are not drawn yet: they wait for the next frame, or for the history. */
let undrawn: Event[] = [];
let isFrameScheduled = false;
let isLoadingOlder = false;

export function receive(update: ChatUpdate): void {
  switch (update.type) {
    case "session":
      batch(() => followSession(update.state));
      break;
    case "event":
      receiveEvent(update.event);
      break;
    case "questions":
      questions.value = update.questions;
      break;
    case "messages":
      receiveMessages(update.list);
      break;
    case "focus":
      focusTrigger.value++;
      break;
  }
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
  if (state.opening !== previous.opening) {
    if (state.sessionId !== previous.sessionId) {
      transcript.value = EMPTY_TRANSCRIPT;
      messages.value = undefined;
    }
    void loadNewest();
  }
}

async function loadNewest(): Promise<void> {
  isLoaded.value = false;
  forgetPaths();
  problem.value = undefined;
  olderBefore.value = undefined;
  undrawn = [];
  const { opening } = session.value;
  const clientIds = input.value.unanswered.map(({ id }) => id);
  const [page = [], list] = await Promise.all([loadPage(undefined), ask("listMessages", clientIds).catch(report)]);
  if (opening !== session.value.opening) return;
  const pageEnd = page.at(-1)?.seq ?? -1;
  const events = [...page, ...undrawn.splice(0).filter(({ seq }) => seq > pageEnd)];
  transcript.value = withEvents(EMPTY_TRANSCRIPT, events);
  if (list) {
    input.value = withAccepted(input.value, list);
    receiveMessages(list);
  }
  isLoaded.value = true;
}

function receiveMessages(list: MessageList): void {
  const isNewer = list.revision >= (messages.value?.revision ?? 0);
  if (list.sessionId === session.value.sessionId && isNewer) messages.value = list;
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
  lastEventTime.value = Date.now();
  if (event.kind === "toolResult" || event.kind === "prompt") forgetPaths();
  if (event.kind === "prompt") announcement.value = "";
  if (event.kind === "turnEnded") announcement.value = `Turn ${event.outcome}.`;
  if (isFrameScheduled) return;
  isFrameScheduled = true;
  requestAnimationFrame(() => {
    isFrameScheduled = false;
    draw();
  });
}

function draw(): void {
  if (isLoaded.value && undrawn.length > 0) transcript.value = withEvents(transcript.value, undrawn.splice(0));
}

export function report(error: unknown): undefined {
  problem.value = { message: errorMessage(error), offerLog: error instanceof ServerFault };
}
