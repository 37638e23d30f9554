import assert from "node:assert/strict";
import fs from "node:fs/promises";
import path from "node:path";
import { alterServer, switchToAltered } from "../support/alteredServer.mjs";
import { assertIncludes } from "../support/editor.mjs";
import { editorTest } from "../support/launch.mjs";
import { eventually } from "../support/wait.mjs";

editorTest("the diagnostic log", { thresh: { "log.level": "off" } }, async (editor, step) => {
  const file = path.join(editor.root, "thresh/thresh.log");
  const closeLog = async () => {
    await editor
      .activeTab("thresh.log")
      .getByRole("button", { name: /^Close/ })
      .click();
    await editor.tab("thresh.log").waitFor({ state: "detached" });
  };
  await editor.openChat();
  await editor.turn("Hello");

  await step("with the level off, the command says that there is none", async () => {
    await editor.command("Thresh: Open Diagnostic Log");
    await editor.notification("has logged nothing").waitFor();
    await editor.command("Notifications: Clear All Notifications");
    await assert.rejects(fs.access(file));
  });

  await step("the level applies without a restart, and the log opens at its end", async () => {
    const server = editor.codeServer.threshProcess();
    await editor.changeSettings({ "thresh.log.level": "debug", "thresh.model.contextWindow": 24_000 });
    await editor.meter.getByText("/ 24k").waitFor();
    await editor.turn("Again");
    await eventually(async () => assertIncludes(await fs.readFile(file, "utf8"), "asking the model"));
    assert.equal(editor.codeServer.threshProcess(), server);
    await fs.appendFile(file, `${"filler\n".repeat(200)}last words\n`);
    await editor.command("Thresh: Open Diagnostic Log");
    await editor.shows("last words");
    await closeLog();
  });

  await step("a bug in a turn offers the log", async () => {
    await alterServer(editor, (message) => {
      if (message.params?.outcome) Object.assign(message.params, { outcome: "failed", error: "A bug in a turn" });
      if (/prune/.test(message.error?.message) || message.result?.totals) {
        delete message.result;
        message.error = { code: -32603, message: "Thresh hit a bug in this request" };
      }
    });
    await editor.send("Fail");
    await editor.chat.getByRole("alert").getByRole("button", { name: "Open log" }).click();
    await closeLog();
  });

  await step("a bug in a request offers the log", async () => {
    await editor.command("Thresh: Prune Only");
    await editor.notification("hit a bug").getByRole("button", { name: "Open log" }).click();
    await closeLog();
    await editor.command("Thresh: Show Context");
    await editor.context.getByRole("button", { name: "Open log" }).click();
    await closeLog();
  });

  await step("a server that lacks a request is refused, with what to update", async () => {
    await switchToAltered(editor, ({ result }) => {
      const own = result?.capabilities?.experimental.thresh;
      if (own) own.requests = own.requests.filter((name) => name !== "thresh/restore");
    });
    await editor.chat.getByRole("alert").getByText("is too old for this extension. Update it").waitFor();
  });
});
