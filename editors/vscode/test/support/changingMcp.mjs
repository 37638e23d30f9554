// An MCP server whose one prompt is named by a file, and which says so when that file changes.

import fs from "node:fs";
import { createInterface } from "node:readline";

const nameFile = process.argv[2];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const answers = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { prompts: { listChanged: true } },
    serverInfo: { name: "changing", version: "1" },
  }),
  "tools/list": () => ({ tools: [] }),
  "prompts/list": () => ({ prompts: [{ name: fs.readFileSync(nameFile, "utf8") }] }),
};

const watcher = fs.watch(nameFile, () => send({ method: "notifications/prompts/list_changed" }));
for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  if (id === undefined) continue;
  if (method in answers) send({ id, result: answers[method]() });
  else send({ id, error: { code: -32601, message: "No such method." } });
}
watcher.close();
