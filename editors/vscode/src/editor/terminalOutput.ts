import * as vscode from "vscode";
import type { Attachment } from "../protocol";
import { plainText } from "../shared/terminalText";

/** The draft, with its attachments, is stored at each keystroke. */
const KEPT_CHARACTERS = 64_000;

interface Run {
  execution: vscode.TerminalShellExecution;
  output: string;
  isCut: boolean;
  exitCode?: number;
}

/** The last command of each terminal. VS Code gives its output only to those who listen from its start. */
export class TerminalOutput implements vscode.Disposable {
  private readonly lastRuns = new WeakMap<vscode.Terminal, Run>();
  private readonly subscriptions = vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution(({ terminal, execution }) => this.record(terminal, execution)),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, execution, exitCode }) => {
      const run = this.lastRuns.get(terminal);
      if (run?.execution === execution) run.exitCode = exitCode;
    }),
  );

  attachment(): Attachment {
    const terminal = vscode.window.activeTerminal;
    if (!terminal) throw new Error("No terminal is open.");
    const run = this.lastRuns.get(terminal);
    if (!run) {
      throw new Error(
        terminal.shellIntegration
          ? "Run a command in the terminal first."
          : "This terminal has no shell integration, so its output cannot be read. Paste it into the chat instead.",
      );
    }
    const command = run.execution.commandLine.value;
    const lines = [
      `$ ${command}`,
      run.isCut && "[earlier output is left out]",
      // In a remote window, VS Code can lose the output of a command that ends at once.
      plainText(run.output) || "[no output was recorded]",
      run.exitCode !== undefined && `[exit status ${run.exitCode}]`,
    ];
    return { uri: "terminal", label: `Terminal: ${command}`, text: lines.filter(Boolean).join("\n"), output: true };
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async record(terminal: vscode.Terminal, execution: vscode.TerminalShellExecution): Promise<void> {
    // Enter at an empty prompt counts as a command in some shells.
    if (execution.commandLine.value.trim() === "") return;
    const run: Run = { execution, output: "", isCut: false };
    this.lastRuns.set(terminal, run);
    for await (const piece of execution.read()) {
      run.isCut ||= run.output.length + piece.length > KEPT_CHARACTERS;
      run.output = (run.output + piece).slice(-KEPT_CHARACTERS);
    }
  }
}
