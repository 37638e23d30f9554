import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

const POLL_MS = 100;

/** Waits that throw when the server cancels its request. The VS Code command that was awaited cannot be stopped. */
export class CancellableWaits {
  constructor(private readonly token: vscode.CancellationToken) {}

  /** Gives `undefined` if the time runs out. */
  async within<T>(milliseconds: number, work: Thenable<T>): Promise<T | undefined> {
    const timer = new AbortController();
    try {
      return await this.for(Promise.race([work, sleep(milliseconds, undefined, { signal: timer.signal })]));
    } finally {
      timer.abort();
    }
  }

  /** Says whether the condition came true in time. */
  async until(milliseconds: number, condition: () => boolean | Promise<boolean>): Promise<boolean> {
    const deadline = Date.now() + milliseconds;
    while (!(await this.for(Promise.resolve(condition())))) {
      if (Date.now() >= deadline) return false;
      await sleep(POLL_MS);
    }
    return true;
  }

  for<T>(work: Thenable<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const cancel = () => reject(new vscode.CancellationError());
      if (this.token.isCancellationRequested) cancel();
      const listener = this.token.onCancellationRequested(cancel);
      void Promise.resolve(work)
        .then(resolve, reject)
        .finally(() => void listener.dispose());
    });
  }
}
