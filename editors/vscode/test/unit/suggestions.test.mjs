import assert from "node:assert/strict";
import { test } from "node:test";
import { commandSuggestions, wordEnding } from "../../src/webview/chat/suggestions.ts";

test("a command is completed only as the first word, and a path is none", () => {
  assert.deepEqual(wordEnding("/git:f"), { kind: "command", start: 0, query: "git:f" });
  for (const text of ["see /co", "/usr/bin", "/plan on"]) assert.equal(wordEnding(text), undefined, text);
});

test("the command of that name comes first, then those that begin so", () => {
  const commands = ["replan", "planet", "undo", "plan"].map((name) => ({ name, source: "skill" }));
  const inserts = commandSuggestions(commands, "plan").map(({ insert }) => insert);
  assert.deepEqual(inserts, ["/plan", "/planet", "/replan"]);
});
