import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Executable } from "vscode-languageclient/node";

/** How long a server that is being stopped or replaced gets before it is killed. */
export const STOP_TIMEOUT_MS = 2000;

/** The server's process. The language client can neither kill one that is still starting nor wait for its end. */
export class ServerProcess {
  readonly spawned: Promise<ChildProcessWithoutNullStreams>;
  readonly ended: Promise<void>;
  private readonly child: ChildProcessWithoutNullStreams;

  constructor({ command, args, options }: Executable) {
    const env = options?.env as NodeJS.ProcessEnv | undefined;
    this.child = spawn(command, args ?? [], { cwd: options?.cwd, env, windowsHide: true });
    this.spawned = once(this.child, "spawn").then(() => this.child);
    this.ended = new Promise((resolve) => this.child.once("close", () => resolve()));
  }

  kill(): void {
    this.child.kill("SIGKILL");
    // If the command is a wrapper, its child still holds the pipes.
    for (const stream of this.child.stdio) stream?.destroy();
  }

  /** Resolves once it has ended, and so has released its session. */
  async endOrKill(): Promise<void> {
    const timer = setTimeout(() => this.kill(), STOP_TIMEOUT_MS);
    await this.ended;
    clearTimeout(timer);
  }
}
