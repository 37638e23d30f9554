import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { installed, until } from "./processes.mjs";
import { call } from "./world.mjs";

export const EVERYTHING = ["node", installed("@modelcontextprotocol/server-everything/dist/index.js")];
export const FILESYSTEM = ["node", installed("@modelcontextprotocol/server-filesystem/dist/index.js"), "."];
export const PLAYWRIGHT = ["node", installed("@playwright/mcp/cli.js")];
export const STATELESS = ["python", path.join(import.meta.dirname, "stateless_server.py")];
export const GUARDED = ["python", path.join(import.meta.dirname, "oauth_server.py")];

/** The model's call. Without arguments, it asks for the schema. */
export const mcp = (tool, args) => call("mcp", { tool, arguments: args });

export const addProgram = (world, name, command) => world.thresh("mcp", "add", name, "--", ...command);

/** Runs a server on Streamable HTTP. server-everything needs the argument, and all take $PORT. */
export async function serve(world, [program, ...args]) {
  const port = await freePort();
  let stop;
  const start = async () => {
    const env = { ...world.env, PORT: port };
    const child = spawn(program, [...args, "streamableHttp"], { cwd: world.project, env, stdio: "ignore" });
    const ended = once(child, "close");
    stop = () => (child.kill("SIGKILL"), ended);
    await until(`${args[0]} to listen`, () => isListening(port));
  };
  world.atEnd(() => stop());
  await start();
  return { url: `http://127.0.0.1:${port}/mcp`, restart: () => stop().then(start) };
}

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function isListening(port) {
  const socket = net.connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}
