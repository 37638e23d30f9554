import { spawn } from "node:child_process";
import fs from "node:fs/promises";
import path from "node:path";
import { StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";

/**
 * Switches the editor to the real server behind `alter`, to provoke what it rarely sends. `alter` changes each
 * message from the server in place, or loses it by giving `false`. It runs in another process, so it can use nothing
 * from around it.
 */
export async function switchToAltered(editor, alter) {
  const program = path.join(await fs.mkdtemp(path.join(editor.root, "altered-")), "server.mjs");
  const source = `#!${process.execPath}
    import { relay } from ${JSON.stringify(import.meta.url)};
    relay(${JSON.stringify(process.env.THRESH_BIN)}, ${alter});`;
  await fs.writeFile(program, source, { mode: 0o755 });
  await editor.changeSettings({ "thresh.server.path": program });
}

/** The same, and waits until that server has the session open. */
export async function alterServer(editor, alter) {
  const before = editor.codeServer.threshProcess();
  await switchToAltered(editor, alter);
  await editor.serverReplaces(before);
}

export function relay(binary, alter) {
  const server = spawn(binary, process.argv.slice(2), { stdio: ["inherit", "pipe", "inherit"] });
  const writer = new StreamMessageWriter(process.stdout);
  new StreamMessageReader(server.stdout).listen((message) => {
    if (alter(message) !== false) void writer.write(message);
  });
}
