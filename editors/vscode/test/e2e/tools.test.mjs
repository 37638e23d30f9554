import assert from "node:assert/strict";
import { alterServer } from "../support/alteredServer.mjs";
import { editorTest } from "../support/launch.mjs";
import { bash, call, edit, read } from "../support/model.mjs";

const options = { files: { "a.txt": "one\n" }, thresh: { "permissions.edit": "allow", "permissions.bash": "allow" } };

editorTest("tools are drawn by their kind", options, async (editor, step) => {
  const tools = editor.chat.locator(".tool");
  const lastIcons = async (count) => {
    const classes = await tools.evaluateAll((all) => all.map((tool) => tool.querySelector(".toggle").innerHTML));
    return classes.slice(-count).map((html) => /codicon-(?!chevron)([\w-]+)/.exec(html)[1]);
  };
  await editor.openChat();
  await editor.tokens();

  await step("a tool's name does not matter", async () => {
    await alterServer(editor, ({ params }) => {
      if (params?.toolKind) params.name = "novel";
    });
    await editor.turn("Go", read("a.txt"), edit("a.txt", "one", "two"), call("grep", { pattern: "two" }), bash("pwd"));
    assert.deepEqual(await lastIcons(4), ["file", "edit", "search", "terminal"]);
    await tools.last().locator(".toggle").click();
    assert.equal(await tools.last().locator(".command").innerText(), "pwd");
  });

  await step("no kind, from an older server, and an unknown one, from a newer, count as other", async () => {
    await alterServer(editor, ({ params }) => {
      if (params?.toolKind) params.toolKind = params.toolKind === "read" ? undefined : "teleport";
    });
    await editor.turn("Again", read("a.txt"), bash("echo again"));
    assert.deepEqual(await lastIcons(2), ["tools", "tools"]);
  });
});
