import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { choose, openSession } from "../support/editor.mjs";
import { until } from "../support/processes.mjs";
import { bash, edit, newWorldWithModel, read, todo } from "../support/world.mjs";

const ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

async function begin(t) {
  const world = await newWorldWithModel(t, { "notes.txt": "Water the ferns.\n" });
  const session = await openSession(world);
  return { world, session, editor: session.editor };
}

test("a turn shows its reasoning, plan, calls, diff and meter", async (t) => {
  const { world, session, editor } = await begin(t);
  await session.turn(
    { reasoning: "First a plan.", ...todo(["Change the plant", "in_progress"]) },
    read("notes.txt"),
    edit("notes.txt", "ferns", "roses"),
    bash("echo $((6 * 7))"),
  );
  assert.equal(session.text("agent_thought_chunk"), "First a plan.");
  assert.equal(session.text(), "Done.");
  assert.partialDeepStrictEqual(session.updates("plan"), [
    { entries: [{ content: "Change the plant", status: "in_progress" }] },
  ]);
  const path = world.path("notes.txt");
  assert.partialDeepStrictEqual(session.updates("tool_call"), [
    { kind: "read", locations: [{ path }] },
    { kind: "edit", locations: [{ path }] },
    { kind: "execute" },
  ]);
  const diff = { type: "diff", path, oldText: "Water the ferns.\n", newText: "Water the roses.\n" };
  assert.partialDeepStrictEqual(editor.questions[0].toolCall.content, [diff]);
  const [edited, ran] = session
    .updates("tool_call_update")
    .filter((update) => update.status === "completed")
    .slice(-2);
  assert.deepEqual(edited.content[0], diff);
  assert.match(ran.content[0].content.text, /42/);
  const meters = session.updates("usage_update");
  assert.equal(meters.at(-1).size, 200_000);
  assert.ok(meters.at(-1).used > meters[0].used);
});

test("a rejected edit is not made", async (t) => {
  const { world, session, editor } = await begin(t);
  editor.answer = choose("reject_once");
  await world.model.willReply(read("notes.txt"), edit("notes.txt", "ferns", "roses"), { text: "As you wish." });
  await session.prompt("Change the plant");
  assert.equal(session.updates("tool_call_update").at(-1).status, "failed");
  assert.equal(world.read("notes.txt"), "Water the ferns.\n");
});

test("images, links and embedded resources reach the model", async (t) => {
  const { world, session } = await begin(t);
  await world.model.willReply({ text: "Seen." });
  await session.prompt(
    "Compare",
    { type: "image", mimeType: "image/png", data: ONE_PIXEL },
    { type: "resource_link", name: "notes.txt", uri: pathToFileURL(world.path("notes.txt")).href },
    { type: "resource", resource: { uri: "untitled:draft", text: "Prune the vines." } },
  );
  const seen = await world.model.lastRead();
  for (const part of [/<image 1x1>/, /Water the ferns\./, /Prune the vines\./]) assert.match(seen, part);
});

test("commands are offered, and one is answered without the model", async (t) => {
  const { world, session } = await begin(t);
  for (const name of ["compact", "prune", "undo", "context"]) await session.command(name);
  assert.equal(await session.prompt("/context"), "end_turn");
  assert.match(session.text(), /of 200(\.0)?k tokens/);
  assert.deepEqual(await world.model.requests(), []);
});

test("a cancel ends a reply, and the session goes on", async (t) => {
  const { world, session } = await begin(t);
  await world.model.willReply({ text: "Let me think", hang: true });
  const stopReason = session.prompt("Hello");
  await until("the reply to begin", () => session.text());
  await session.cancel();
  assert.equal(await stopReason, "cancelled");
  await session.turn();
});

test("a cancel during a question ends the turn, with nothing changed", async (t) => {
  const { world, session, editor } = await begin(t);
  editor.answer = () => session.cancel().then(() => ({ outcome: "cancelled" }));
  await world.model.willReply(read("notes.txt"), edit("notes.txt", "ferns", "roses"));
  assert.equal(await session.prompt("Change the plant"), "cancelled");
  assert.equal(world.read("notes.txt"), "Water the ferns.\n");
});
