import assert from "node:assert/strict";
import { test } from "node:test";
import { installed } from "../support/processes.mjs";
import { edit, newWorldWithModel, read } from "../support/world.mjs";

async function editThroughAcpx(t, permissions) {
  const world = await newWorldWithModel(t, { "notes.txt": "Water the ferns.\n" });
  await world.model.willReply(read("notes.txt"), edit("notes.txt", "ferns", "roses"), { text: "That is all." });
  const agent = `"${process.env.THRESH_BIN}" acp`;
  const ran = await world.run(["node", installed("acpx/dist/cli.js"), permissions, "--agent", agent, "exec", "Fix it"]);
  return { world, ...ran };
}

test("acpx runs a turn with a read, a permission and an edit", async (t) => {
  const { world, status, output } = await editThroughAcpx(t, "--approve-all");
  assert.equal(status, 0, output);
  assert.match(output, /That is all\..*end_turn/s);
  assert.match(await world.model.lastRead(), /Water the ferns\./);
  assert.equal(world.read("notes.txt"), "Water the roses.\n");
});

test("an edit that acpx does not approve is not made", async (t) => {
  const { world, output } = await editThroughAcpx(t, "--approve-reads");
  assert.match(output, /session\/request_permission/);
  assert.equal(world.read("notes.txt"), "Water the ferns.\n");
});
