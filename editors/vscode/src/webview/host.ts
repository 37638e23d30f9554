// The webview's side of the line to the extension.

import type { Call, ChatActions, CommonActions, ContextActions, Reply } from "../shared/messages";

type Actions = CommonActions & ChatActions & ContextActions;

declare function acquireVsCodeApi(): { postMessage(call: Call): void };

/** A failure that the diagnostic log may explain. */
export class ServerFault extends Error {}

const vscode = acquireVsCodeApi();
const awaited = new Map<number, (reply: Reply) => void>();
let lastId = 0;

onMessage((message) => {
  if (message.type !== "reply") return;
  const reply = message as Reply;
  awaited.get(reply.id)?.(reply);
  awaited.delete(reply.id);
});

/** Runs an action whose failure the extension reports. */
export function tell<A extends keyof Actions>(action: A, ...args: Parameters<Actions[A]>): void {
  vscode.postMessage({ action, args });
}

/** Runs an action and waits for its result. */
export function ask<A extends keyof Actions>(action: A, ...args: Parameters<Actions[A]>) {
  const id = ++lastId;
  vscode.postMessage({ id, action, args });
  return new Promise<Awaited<ReturnType<Actions[A]>>>((resolve, reject) => {
    awaited.set(id, ({ result, error, isServerFault }) => {
      if (error === undefined) resolve(result as Awaited<ReturnType<Actions[A]>>);
      else reject(isServerFault ? new ServerFault(error) : new Error(error));
    });
  });
}

export function onMessage(listener: (message: { type: string }) => void): void {
  window.addEventListener("message", (event: MessageEvent<{ type: string }>) => listener(event.data));
}
