import assert from "node:assert/strict";
import { test } from "node:test";
import { pathInCode, pathInLink } from "../../src/webview/chat/links.ts";

test("a link leads to a path and a line", () => {
  assert.deepEqual(pathInLink("src/a%20b.rs#L3-L9"), { path: "src/a b.rs", line: 3 });
  assert.deepEqual(pathInLink("main.rs:12:5"), { path: "main.rs", line: 12 });
  assert.deepEqual(pathInLink("file:///home/a.rs"), { path: "/home/a.rs" });
  assert.deepEqual(pathInLink("file:///C:/a.rs"), { path: "C:/a.rs" });
  assert.deepEqual(pathInLink("100%.txt"), { path: "100%.txt" });
});

test("other schemes, other hosts and anchors are no paths", () => {
  for (const href of [
    "command:x",
    "%63ommand:x",
    "JavaScript:x",
    "data:text/html,x",
    "//host/a",
    "%5C%5Chost",
    "#top",
    "",
  ]) {
    assert.equal(pathInLink(href), undefined, href);
  }
});

test("a code span is a path only if it looks like one", () => {
  assert.deepEqual(pathInCode("Cargo.toml"), { path: "Cargo.toml" });
  assert.deepEqual(pathInCode("lib/über.ex:7"), { path: "lib/über.ex", line: 7 });
  assert.deepEqual(pathInCode("Makefile:2"), { path: "Makefile", line: 2 });
  assert.deepEqual(pathInCode("docs/my notes.md:2"), { path: "docs/my notes.md", line: 2 });
  for (const code of ["12:30", "items.map", "1.5", "a / b", "cat a.txt", "https://example.com/a.html", "std::fs"]) {
    assert.equal(pathInCode(code), undefined, code);
  }
});
