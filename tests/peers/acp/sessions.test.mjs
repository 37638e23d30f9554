import assert from "node:assert/strict";
import { test } from "node:test";
import { openEditor, openSession } from "../support/editor.mjs";
import { violation } from "../support/schema.mjs";
import { EVERYTHING, mcp, serve } from "../support/servers.mjs";
import { edit, newWorld, newWorldWithModel, read } from "../support/world.mjs";

test("the check of messages finds one that breaks the schema", () => {
  const update = { sessionUpdate: "usage_update", used: 1 };
  assert.match(violation({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "a", update } }), /'size'/);
  assert.match(violation({ jsonrpc: "2.0", id: 1, result: { stopReason: "tired" } }, "session/prompt"), /stopReason/);
});

test("a session is listed, closed, and taken up by other processes", async (t) => {
  const world = await newWorldWithModel(t, { "notes.txt": "Water the ferns.\n" });
  const first = await openSession(world);
  await world.model.willReply(read("notes.txt"), edit("notes.txt", "ferns", "roses"), { text: "Roses it is." });
  await first.prompt("Change the plant");
  await first.request("session/close");
  await assert.rejects(first.prompt("Hello?"), /not open/);

  await t.test("list finds it by its folder", async () => {
    const list = async (cwd) => (await first.editor.request("session/list", { cwd })).sessions;
    const [{ sessionId, cwd, title }] = await list(world.project);
    assert.deepEqual([sessionId, cwd, title], [first.id, world.project, "Change the plant"]);
    assert.deepEqual(await list(world.home), []);
  });

  await t.test("load replays it before it answers", async () => {
    const loaded = await (await openEditor(world)).reopen("session/load", first.id);
    assert.equal(loaded.text("user_message_chunk"), "Change the plant");
    assert.equal(loaded.text(), "Roses it is.");
    assert.deepEqual(loaded.updates("tool_call"), first.updates("tool_call"));
    assert.deepEqual(loaded.updates("tool_call_update"), first.updates("tool_call_update"));
    await loaded.editor.quit();
  });

  await t.test("the command line goes on with it", async () => {
    await world.model.willReply({ text: "From the terminal." });
    await world.thresh("run", "--session", first.id, "And now?");
    assert.match(await world.model.lastRead(), /Roses it is\./);
  });

  await t.test("resume replays nothing, and the model has it all", async () => {
    const resumed = await first.editor.reopen("session/resume", first.id);
    assert.equal(resumed.text(), "Roses it is.");
    assert.match(await resumed.turn(), /Roses it is\..*From the terminal\./s);
  });

  await t.test("an unknown session and an unknown method are refused", async () => {
    await assert.rejects(first.editor.reopen("session/load", "20200101-000000-abcdef"), { code: -32002 });
    await assert.rejects(first.request("_peers/unknown"), { code: -32601 });
  });
});

test("the mode and the model are options", async (t) => {
  const world = await newWorldWithModel(t, { "notes.txt": "Water the ferns.\n" });
  const other = await newWorldWithModel(t);
  world.configure(`[profiles.other]\nbase_url = "${other.model.url}"`);
  const session = await openSession(world);
  const values = ({ configOptions }) => configOptions.map((option) => `${option.category}=${option.currentValue}`);
  const set = async (configId, value) =>
    values(await session.request("session/set_config_option", { configId, value }));
  assert.deepEqual(values(session.opened), ["mode=act", "model=default"]);

  assert.deepEqual(await set("mode", "plan"), ["mode=plan", "model=default"]);
  await session.turn(read("notes.txt"), edit("notes.txt", "ferns", "roses"));
  assert.equal(world.read("notes.txt"), "Water the ferns.\n");

  await session.request("session/set_mode", { modeId: "act" });
  assert.equal(session.updates("current_mode_update").at(-1).currentModeId, "act");

  assert.deepEqual(await set("model", "other"), ["mode=act", "model=other"]);
  await other.model.willReply({ text: "I am the other." });
  await session.prompt("Who are you?");
  assert.match(session.text(), /I am the other\./);
  await assert.rejects(set("model", "missing"), /missing/);
});

test("the client's MCP servers are used, as programs and over HTTP", async (t) => {
  const world = await newWorldWithModel(t);
  const [command, ...args] = EVERYTHING;
  const session = await openSession(world, {}, [
    { name: "near", command, args, env: [{ name: "PLANT", value: "fern" }] },
    { name: "far", type: "http", url: (await serve(world, EVERYTHING)).url, headers: [] },
  ]);
  const results = await session.turn(mcp("near.get-env", {}), mcp("far.echo", { message: "hello" }));
  assert.match(results, /"PLANT": "fern".*Echo: hello/s);
});

test("with no model set up, the chat says what to do", async (t) => {
  const world = newWorld(t);
  world.configure("[discovery]\nlocal_urls = []");
  const session = await openSession(world);
  await assert.rejects(session.prompt("Hello"), /API_KEY/);
  assert.match(session.text(), /API_KEY/);
});
