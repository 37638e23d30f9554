import assert from "node:assert/strict";
import { test } from "node:test";
import { choicesOf } from "../../src/shared/choices.ts";

test("an older server's options get words, and the lasting ones its rule", () => {
  assert.deepEqual(choicesOf({ options: ["once", "always", "deny"], rule: "cargo test" }), [
    { decision: "once", label: "Allow", detail: undefined },
    { decision: "always", label: "Always allow", detail: "covers `cargo test`" },
    { decision: "deny", label: "Deny", detail: undefined },
  ]);
});
