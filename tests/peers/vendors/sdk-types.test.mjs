import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { playLongSession } from "../support/long-session.mjs";
import { newWorld, startFake } from "../support/world.mjs";

const CHECKER = [
  path.join(process.env.VENDORS_BIN, "python"),
  path.join(import.meta.dirname, "../support/sdk_types.py"),
];

// The first model of each API plays a long session. Each of the others differs only in the request's settings.
const APIS = {
  anthropic: [
    ["claude-sonnet-5-6"],
    ["claude-opus-5-6", "high"],
    ["claude-opus-5-6", "none"],
    ["claude-sonnet-5-5", "none"],
    ["claude-haiku-5-5", "none"],
    ["claude-haiku-4-5", "low"],
  ],
  openai: [["gpt-6.2-sol"], ["gpt-6-luna", "none"], ["gpt-5.4", "high"], ["gpt-4.1"]],
  "openai-compatible": [["gpt-4.1"], ["gpt-5.4", "none"], ["gpt-5.4", "high"]],
};

function check(world, provider, bodies) {
  world.write("bodies.json", JSON.stringify(bodies));
  return world.run([...CHECKER, provider, world.path("bodies.json")]);
}

/** Evens out the two places where a request departs from the types on purpose. */
function withoutKnownDepartures(bodies) {
  // The fake reasons in this field, which OpenAI's own models never send, and so never get back.
  for (const message of bodies.flatMap((body) => body.messages ?? [])) delete message.reasoning_content;
  // The type wants an id on each answer, but the API refuses the id of one whose reasoning has been removed.
  for (const item of bodies.flatMap((body) => body.input ?? [])) if (item.role === "assistant") item.id ??= "msg_none";
  return bodies;
}

for (const [provider, [[mainModel], ...others]] of Object.entries(APIS)) {
  test(`every kind of request to ${provider} has the type that the vendor's SDK gives it`, async (t) => {
    const world = newWorld(t);
    await startFake(world);
    const server = `provider = "${provider}"\nbase_url = "${world.model.url}"\ncontext_window = 200000`;
    world.configure(`[model]\n${server}\nname = "${mainModel}"`);
    await playLongSession(world);
    await world.model.willReply({ calls: [{ name: "read", arguments: { path: "notes.txt" } }] });
    await world.thresh("doctor");
    for (const [index, [name, effort]] of others.entries()) {
      world.configure(`[profiles.p${index}]\n${server}\nname = "${name}"`);
      if (effort) world.configure(`reasoning_effort = "${effort}"`);
      await world.thresh("run", "--profile", `p${index}`, "Hello.");
    }

    const bodies = withoutKnownDepartures(await world.model.ask("_bodies"));
    // The last is spoiled deep inside, to show that the check would notice.
    const spoiled = structuredClone(bodies.at(-1));
    (spoiled.messages ?? spoiled.input).at(-1).unheard_of = true;
    const { stdout, output } = await check(world, provider, [...bodies, spoiled]);
    assert.deepEqual(stdout.match(/^request \d+/gm), [`request ${bodies.length}`], output);
    t.diagnostic(`${bodies.length} requests`);
  });
}
