import assert from "node:assert/strict";
import { test } from "node:test";
import manifest from "../../package.json" with { type: "json" };
import { withRemovals } from "../../src/server/settingsTable.ts";

test("keys that are no longer set are sent as null, at any depth", () => {
  const previous = {
    profile: "a",
    profiles: { a: { name: "x", base_url: "u" } },
    permissions: { allow: ["ls", "pwd"] },
  };
  const next = { profiles: { a: { name: "y" } }, permissions: { allow: ["ls"] } };
  assert.deepEqual(withRemovals(previous, next), {
    profile: null,
    profiles: { a: { name: "y", base_url: null } },
    permissions: { allow: ["ls"] },
  });
});

test("a workspace may set only when and how much to compact", () => {
  const settings = Object.entries(manifest.contributes.configuration.properties);
  assert.deepEqual(
    settings.filter(([, { scope }]) => scope !== "machine").map(([id]) => id.replace("thresh.compaction.", "")),
    ["auto", "prune", "pruneMidTurn", "background", "trigger", "reserveTokens", "keepRecentTokens"],
  );
});
