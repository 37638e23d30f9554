import assert from "node:assert/strict";
import { test } from "node:test";
import { plainText } from "../../src/shared/terminalText.ts";

test("colours, marks of the shell and earlier states of a line are left out", () => {
  const output = "\x1b]633;C\x07\x1b[1;31merror\x1b(B\x1b[m: no\r\n10%\r\x1b[K100%\r\n\r\n";
  assert.equal(plainText(output), "error: no\n100%");
});
