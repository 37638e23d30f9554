import assert from "node:assert/strict";
import fs from "node:fs/promises";
import path from "node:path";
import { alterServer } from "../support/alteredServer.mjs";
import { assertIncludes, assertLacks, filler } from "../support/editor.mjs";
import { editorTest } from "../support/launch.mjs";
import { eventually } from "../support/wait.mjs";

const OPTIONS = { thresh: { "compaction.keepRecentTokens": 300, "compaction.prune": "off" } };

editorTest("edits to a summary", OPTIONS, async (editor, step) => {
  const { chat, model, page } = editor;
  const tabs = editor.tab("Summary preview");
  const lens = (text) => page.locator(".codelens-decoration").getByText(text);
  const preview = async (text) => {
    await model.willSummarize({ text });
    await editor.chooseFromMeter("Preview");
    await editor.shows(text);
  };
  const talk = async (...topics) => {
    for (const topic of topics)
      await editor.turn(`Tell me of ${topic}`, {
        text: filler(topic, 200),
        calls: [{ name: "find", arguments: { pattern: topic } }],
      });
  };
  await editor.openChat();
  await talk("oats", "rye");

  await step("Stop ends a preview that is being written, without an error", async () => {
    await model.willSummarize({ hang: true });
    const asked = (await model.requests()).length;
    await editor.chooseFromMeter("Preview");
    await eventually(async () => assert.equal((await model.requests()).length, asked + 1));
    await editor.button("Stop (Escape)").click();
    await editor.notification("writing a summary").waitFor({ state: "detached" });
    await editor.idle();
    assert.equal(await editor.notification("Cancelled").count(), 0);
  });

  await step("a second preview replaces an unedited one, and leaves an edited one", async () => {
    await preview("Never touched.");
    await preview("The first.");
    assert.equal(await tabs.count(), 1);
    await editor.typeAtEnd(" Mine.");
    await preview("The second.");
    assert.equal(await tabs.count(), 2);
    assertIncludes(await editor.stored("previews.json"), "The second.");
    await editor.command("View: Close Editor");
    await editor.shows("The first. Mine.");
    await eventually(async () => assertLacks(await editor.stored("previews.json"), "The second."));
  });

  await step("they outlive a crash and a reload", async () => {
    await editor.serverReplaces(editor.crashServer());
    await editor.typeAtEnd(" More.");
    await editor.reload();
    await lens("Apply").waitFor();
    await editor.shows("The first. Mine. More.");
    assert.deepEqual([await tabs.count(), await editor.dialog.count()], [1, 0]);
  });

  await step("they stay with their session", async () => {
    await editor.typeAtEnd(" Last.");
    await page.getByRole("button", { name: "New Session" }).click();
    await tabs.waitFor({ state: "detached" });
    await editor.resume("Tell me of oats");
    await editor.shows("The first. Mine. More. Last.");
  });

  await step("closing the tab keeps those that were saved", async () => {
    await editor.command("View: Close All Editors");
    await editor.notification("keeps your edited summary").getByRole("button", { name: "Open" }).click();
    await editor.shows("The first. Mine. More. Last.");
  });

  await step("they are applied after a restart", async () => {
    await editor.restartServer();
    await editor.lens("Apply").click();
    await tabs.waitFor({ state: "detached" });
    assertIncludes(await editor.turn("Go on"), "The first. Mine. More. Last.");
  });

  await step("an outdated one can be read but not applied", async () => {
    await talk("barley", "millet");
    await preview("Overtaken.");
    await editor.typeAtEnd(" Still mine.");
    await editor.chooseFromMeter("Compact");
    await lens("Outdated").waitFor();
    await editor.reload();
    await lens("Outdated").waitFor();
    await editor.shows("Overtaken. Still mine.");
    await editor.command("Thresh: Apply Summary");
    await editor.notification("Make a new one").waitFor();
    assert.equal(await chat.getByRole("button", { name: /^Compacted/ }).count(), 2);
  });

  await step("one that is discarded while a new server lists it stays closed", async () => {
    await alterServer(editor, ({ result }) => {
      const wait = 'until [ -e "$HOME/gate" ]; do sleep 0.1; done';
      if (result?.previews) process.getBuiltinModule("child_process").execSync(wait);
    });
    await editor.lens("Discard").click();
    await tabs.waitFor({ state: "detached" });
    await fs.writeFile(path.join(editor.root, "gate"), "");
    await editor.turn("Is it gone?");
    assert.equal(await tabs.count(), 0);
  });
});
