import assert from "node:assert/strict";
import { test } from "node:test";
import { incompatibility, PROTOCOL_VERSION } from "../../src/server/methods.ts";

test("a server of another version is refused, with what to update", () => {
  assert.match(incompatibility({ version: PROTOCOL_VERSION + 1, requests: [] }), /Update the extension/);
  assert.match(incompatibility(undefined), /too old/);
});
