import assert from "node:assert/strict";
import { test } from "node:test";
import { diffLines } from "../../src/webview/chat/diffLines.ts";

const LOOKS_LIKE_A_HEADER = "--- a/a.sql\n+++ b/a.sql\n@@ -1,2 +1,2 @@\n same\n--- a/x\n+++ b/x\n";
const kinds = (diff) => diffLines(diff).map(({ kind, text }) => (kind === "file" ? text : kind));

test("one file is not named, and its code is not taken for a header", () => {
  assert.deepEqual(kinds(LOOKS_LIKE_A_HEADER), ["hunk", "same", "removed", "added"]);
});

test("each of several files is named", () => {
  const diff = `${LOOKS_LIKE_A_HEADER}--- a/b/c.ts\n+++ b/b/c.ts\n@@ -0,0 +1 @@\n+new\n`;
  assert.deepEqual(kinds(diff), ["a.sql", "hunk", "same", "removed", "added", "b/c.ts", "hunk", "added"]);
});
