import assert from "node:assert/strict";
import { test } from "node:test";
import { openSession } from "../support/editor.mjs";
import { edit, newWorldWithModel, read } from "../support/world.mjs";

const FILES = { fs: { readTextFile: true, writeTextFile: true } };

async function withUnsavedText(t, capabilities) {
  const world = await newWorldWithModel(t, { "notes.txt": "Water the ferns.\n" });
  const session = await openSession(world, capabilities);
  const [{ buffers }, path] = [session.editor, world.path("notes.txt")];
  buffers.set(path, "Water the ferns.\nFeed the cat.\n");
  return { world, session, buffers, path };
}

test("unsaved text is read, edited in its buffer, and followed", async (t) => {
  const { world, session, buffers, path } = await withUnsavedText(t, FILES);
  assert.match(await session.turn(read("notes.txt"), edit("notes.txt", "ferns", "roses")), /Feed the cat\./);
  assert.equal(buffers.get(path), "Water the roses.\nFeed the cat.\n");
  assert.equal(world.read("notes.txt"), "Water the ferns.\n");

  buffers.set(path, "Water the roses.\nFeed the goat.\n");
  assert.match(await session.turn(), /Feed the goat\./);
});

test("a client that offers no files is asked for none", async (t) => {
  const { world, session } = await withUnsavedText(t, {});
  assert.doesNotMatch(await session.turn(read("notes.txt"), edit("notes.txt", "ferns", "roses")), /Feed the cat/);
  assert.equal(world.read("notes.txt"), "Water the roses.\n");
});

async function retryAndCompact(t, capabilities) {
  const world = await newWorldWithModel(t);
  world.configure("[compaction]\nkeep_recent_tokens = 100");
  const session = await openSession(world, capabilities);
  await world.model.willReply({ error: { status: 503, message: "Busy" } }, { text: "Ferns like shade. ".repeat(500) });
  await session.prompt("Tell me of ferns");
  await session.turn();
  await session.prompt("/compact");
  return session;
}

test("compactions and notices are updates of their own where the client has those", async (t) => {
  const session = await retryAndCompact(t, { session: { compaction: {}, notices: {} } });
  assert.partialDeepStrictEqual(session.updates("compaction_update"), [{ status: "completed" }]);
  assert.match(session.updates("notice")[0].title, /Trying again/);
  assert.doesNotMatch(session.text(), /Trying again|Compacted/);
});

test("compactions and notices are lines in the chat elsewhere", async (t) => {
  const session = await retryAndCompact(t, {});
  assert.deepEqual([...session.updates("compaction_update"), ...session.updates("notice")], []);
  assert.match(session.text(), /Trying again.*Compacted from/s);
});
