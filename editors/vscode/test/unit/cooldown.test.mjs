import assert from "node:assert/strict";
import { test } from "node:test";
import { Cooldown } from "../../src/shared/cooldown.ts";

test("a cooldown covers a slow double click and each repeat, and then ends once", ({ mock }) => {
  mock.timers.enable({ apis: ["setTimeout"] });
  const [cooldown, onEnd] = [new Cooldown(), mock.fn()];
  for (let click = 0; click < 3; click++) {
    cooldown.start(onEnd);
    mock.timers.tick(800);
    assert.equal(cooldown.isActive, true);
  }
  mock.timers.tick(200);
  assert.deepEqual([cooldown.isActive, onEnd.mock.callCount()], [false, 1]);
});
