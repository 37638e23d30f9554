import assert from "node:assert/strict";
import { filler } from "../support/editor.mjs";
import { editorTest } from "../support/launch.mjs";
import { bash, edit } from "../support/model.mjs";

/** Runs in a page, so that no driver comes between the clicks. The second falls as soon as `next` shows. */
async function clickTwice(body, { label, next }) {
  const click = () => [...body.querySelectorAll("button")].find(({ textContent }) => textContent === label)?.click();
  click();
  while (!body.querySelector(next)) await new Promise(requestAnimationFrame);
  click();
}

const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

editorTest(
  "double clicks and held keys",
  { files: { "a.txt": "one\ntwo\n" }, thresh: { "compaction.keepRecentTokens": 300 } },
  async (editor, step) => {
    const { chat, context, page, permission } = editor;
    await editor.openChat();

    await step("a double click allows one command, and a later click the next", async () => {
      const finished = await editor.startTurn("Run", together(bash("touch first"), bash("touch second")));
      await editor.button("Allow").waitFor();
      await chat.locator("body").evaluate(clickTwice, { label: "Allow", next: '.permission[aria-label*="second"]' });
      await editor.button("Allow").click({ trial: true });
      await assert.rejects(editor.onDisk("second"));
      await editor.button("Allow").click();
      await finished();
      assert.equal(await editor.onDisk("second"), "");
    });

    await step("a key that is held in the diff editor allows one edit", async () => {
      const finished = await editor.startTurn("Edit", together(edit("a.txt", "one", "1"), edit("a.txt", "two", "2")));
      await editor.activeTab("a.txt (proposed)").waitFor();
      await editor.button("Allow").click({ trial: true });
      await editor.focusText();
      for (const key of ["Control", "Shift", "Enter"]) await page.keyboard.down(key);
      while ((await permission.getByText("+2").count()) === 0) await page.keyboard.down("Enter");
      for (let repeat = 0; repeat < 30; repeat++) await page.keyboard.down("Enter");
      for (const key of ["Enter", "Shift", "Control"]) await page.keyboard.up(key);
      await editor.button("Allow").click({ trial: true });
      assert.equal(await editor.onDisk("a.txt"), "1\ntwo\n");
      await editor.input.press("Control+Shift+Enter");
      await finished();
      assert.equal(await editor.onDisk("a.txt"), "1\n2\n");
    });

    await step("a double click compacts once, even if the first compaction is already over", async () => {
      await editor.chooseFromMeter("Show context");
      await editor.turn("Talk", { text: filler("oats", 300), ...edit("missing.txt", "a", "b") });
      await editor.turn("Thanks");
      await context.getByRole("button", { name: "Compact" }).click({ trial: true });
      await context
        .locator("body")
        .evaluate(clickTwice, { label: "Compact", next: "body:has(.mark.compacted) .primary:enabled" });
      await editor.turn("Go on");
      assert.equal(await editor.button(/^Compacted/).count(), 1);
      assert.equal(await chat.locator(".notice").count(), 0);
    });
  },
);
