// The input's state, kept in step with the server's list of messages.

import { effect } from "@preact/signals";
import {
  canSend,
  type DraftAttachment,
  EMPTY_INPUT,
  type Input,
  unwanted,
  withAnswered,
  withAttachments,
  withMention,
  withPosted,
  withReturned,
  withSending,
  withText,
  withUnanswered,
} from "../../shared/input";
import type { ChatUpdate } from "../../shared/messages";
import { ask, tell } from "../host";
import { input, isOpen, messages, problem, promptsSent, report, session } from "./store";

/** Settles once the extension has every image that has been pasted. */
let imagesKept: Promise<unknown> = Promise.resolve();

export function receiveForInput(update: ChatUpdate): void {
  if (update.type === "input") restore(update.input);
  if (update.type === "attach") attach(update.attachments);
  if (update.type === "mention") input.value = withMention(input.value, update.name);
}

export function setText(text: string): void {
  const hadMessages = input.value.holds.length > 0;
  input.value = withText(input.value, text);
  if (hadMessages && input.value.holds.length === 0) settleReturned();
}

export function attach(attachments: DraftAttachment[]): void {
  input.value = withAttachments(input.value, attachments);
}

export function holdSendingFor(keeping: Promise<void>): void {
  imagesKept = Promise.all([imagesKept, keeping]);
}

export function detach(attachment: DraftAttachment): void {
  if (attachment.imageId !== undefined) tell("forgetImages", [attachment]);
  input.value = { ...input.value, attachments: input.value.attachments.filter((other) => other !== attachment) };
}

/** Unless the server takes the prompt, it goes back to the input. */
export async function send({ steer }: { steer: boolean }): Promise<void> {
  const { text, attachments, holds } = input.value;
  if (!canSend(input.value)) return;
  const id = crypto.randomUUID();
  input.value = withSending(input.value, id);
  problem.value = undefined;
  promptsSent.value++;
  try {
    await imagesKept;
    const sessionId = await idOnceOpen();
    const replaces = holds.filter((key) => key.sessionId === sessionId).map(({ messageId }) => messageId);
    input.value = withPosted(input.value, id, sessionId);
    await ask("send", { sessionId, text, attachments, steer, replaces, clientId: id });
    input.value = withAnswered(input.value, id);
  } catch (error) {
    input.value = withUnanswered(input.value, id);
    report(error);
  }
}

/** The extension sends this before anything about the session. */
function restore(kept: Partial<Input> | undefined): void {
  const text = [kept?.text, input.value.text].filter(Boolean).join("\n\n");
  input.value = { ...EMPTY_INPUT, ...kept, text };
  for (const { id } of input.value.sending) input.value = withUnanswered(input.value, id);
  effect(() => tell("keepInput", input.value));
  isOpen.subscribe(settleReturned);
  messages.subscribe(settleReturned);
}

function settleReturned(): void {
  const list = messages.value;
  if (!list || !isOpen.value) return;
  input.value = withReturned(input.value, list);
  const messageIds = unwanted(input.value, list);
  // If this fails, it is tried again with the next list.
  if (messageIds.length > 0) ask("dismiss", { sessionId: list.sessionId, messageIds }).catch(() => undefined);
}

async function idOnceOpen(): Promise<string> {
  let stopWatching: (() => void) | undefined;
  const opened = new Promise<string>((resolve, reject) => {
    stopWatching = effect(() => {
      const { status, failure, sessionId } = session.value;
      if (status === "failed") reject(new Error(failure));
      else if (isOpen.value && sessionId !== undefined) resolve(sessionId);
    });
  });
  return opened.finally(stopWatching);
}
