import assert from "node:assert/strict";
import { test } from "node:test";
import { startLiteLlm } from "../support/litellm.mjs";
import { playLongSession } from "../support/long-session.mjs";
import { bash, newWorld, startFake } from "../support/world.mjs";

// Whichever API Thresh speaks to the proxy, the proxy speaks Anthropic's to the fake.
const CASES = [
  { provider: "openai-compatible", model: "claude-sonnet-4-5", effort: "low" },
  { provider: "openai-compatible", model: "claude-opus-5-5" },
  { provider: "anthropic", model: "claude-opus-5-5" },
  { provider: "openai", model: "claude-opus-5-5" },
];

const sum = (requests, field) => requests.reduce((total, request) => total + request[field], 0);

async function checkWhatArrived(t, world, printed) {
  const { requests, violations } = await world.model.ask("_requests");
  assert.deepEqual(violations, []);
  assert.doesNotMatch(printed, /^! /m, "nothing is warned of");
  assert.equal(requests.filter((request) => !request.hasTools).length, 1, "there is one summary");

  const steps = requests.filter((request) => request.hasTools);
  assert.ok(steps.some((step) => step.text.includes("[pruned #")));
  assert.ok(steps.some((step) => step.text.split("<image 1x1>").length === 3));
  assert.match(steps.at(-1).text, /\[Checkpoint\./);

  let rewrites = 0;
  for (const [index, step] of steps.entries()) {
    assert.ok(step.cacheMarks > 0, `request ${index} has no cache mark`);
    const before = steps[index - 1];
    if (!before) continue;
    if (step.text.startsWith(before.text)) {
      assert.equal(step.signatures, before.signatures + 1, `the signatures of request ${index}`);
      assert.ok(step.cachedTokens > before.tokens * 0.99, `request ${index} read only ${step.cachedTokens} tokens`);
    } else {
      rewrites += 1;
    }
  }
  assert.equal(rewrites, 2, "only the prune and the compaction change the past");

  const [first] = await world.model.ask("_bodies");
  assert.ok(first.tools.every((tool) => tool.eager_input_streaming));
  const { totals } = JSON.parse(await world.thresh("context", "--json"));
  assert.equal(totals.cached, sum(requests, "cachedTokens"));
  t.diagnostic(`${requests.length} requests, ${totals.cached} of ${sum(requests, "tokens")} tokens from the cache`);
}

test("Claude through the LiteLLM proxy", async (suite) => {
  const [worlds, routes] = [[], {}];
  for (const [index, { model }] of CASES.entries()) {
    const world = newWorld(suite);
    await startFake(world);
    worlds.push(world);
    routes[`team-${index}/${model}`] = { model: `anthropic/${model}`, url: new URL(world.model.url).origin };
  }
  const { url, key } = await startLiteLlm(newWorld(suite), routes);

  for (const [index, { provider, model, effort }] of CASES.entries()) {
    await suite.test(
      `${model} as ${provider}: a long session is accepted, cached and keeps its thinking`,
      async (t) => {
        const world = worlds[index];
        world.env.THRESH_API_KEY = key;
        world.configure(`[compaction]\nprune = "when-full"`);
        world.configure(`[model]\nprovider = "${provider}"\nbase_url = "${url}"\nname = "team-${index}/${model}"`);
        if (effort) world.configure(`reasoning_effort = "${effort}"`);
        await checkWhatArrived(t, world, await playLongSession(world));
      },
    );

    await suite.test(
      `${model} as ${provider}: a small window is pruned and compacted in the middle of a turn`,
      async () => {
        const world = worlds[index];
        const talking = (step) => ({
          ...bash(`seq -f 'row %g of step ${step}' 150`),
          text: `Step ${step}. ${"More words. ".repeat(80)}`,
          reasoning: `Plan number ${step} stays private.`,
        });
        await world.model.willReply(...Array.from({ length: 30 }, (_, step) => talking(step)));
        const events = await world.thresh("run", "--json", "--allow-bash", "--context-window", "8000", "Work.");
        for (const kind of ["pruned", "compacted"]) assert.ok(events.includes(`"kind":"${kind}"`), kind);
        assert.deepEqual((await world.model.ask("_requests")).violations, []);
      },
    );
  }
});
