import assert from "node:assert/strict";
import fs from "node:fs/promises";
import path from "node:path";
import { assertIncludes, assertLacks, filler } from "../support/editor.mjs";
import { editorTest } from "../support/launch.mjs";
import { edit, read } from "../support/model.mjs";
import { eventually } from "../support/wait.mjs";

const SHORT_TAIL = { "compaction.keepRecentTokens": 300, "compaction.prune": "off" };

async function talkAtLength(editor, ...topics) {
  for (const topic of topics) await editor.turn(`Tell me of ${topic}`, { text: filler(topic, 200), ...read("a.txt") });
}

const fallsBelow = (editor, tokens) => eventually(async () => assert.ok((await editor.tokens()) < tokens));
const risesAbove = (editor, tokens) => eventually(async () => assert.ok((await editor.tokens()) > tokens));

editorTest("from typing to compacting", { files: { "a.txt": "saved\n" }, thresh: SHORT_TAIL }, async (editor, step) => {
  const { chat, model, page } = editor;
  await editor.openChat();
  let full;

  await step("unsaved text reaches the model", async () => {
    await editor.openFile("a.txt");
    await editor.typeAtEnd("typed only");
    assertIncludes(await editor.turn("What is in it?", read("a.txt")), "saved\ntyped only");
  });

  await step("an approved edit changes the buffer, which stays unsaved", async () => {
    const finished = await editor.startTurn("Change it", edit("a.txt", "typed only", "edited"));
    await editor.activeTab("a.txt (proposed)").waitFor();
    await editor.shows("edited");
    await editor.button("Allow").click();
    await finished();
    await editor.tab("proposed").waitFor({ state: "detached" });
    await editor.shows("edited");
    assert.equal(await editor.onDisk("a.txt"), "saved\n");
  });

  await step("the meter rises, and its tooltip breaks it down", async () => {
    await talkAtLength(editor, "oats", "rye", "barley");
    full = await editor.tokens();
    assert.ok(full > 6000, `${full}`);
    assert.match(await editor.meter.innerText(), /\dk \/ 32k/);
    await editor.meter.hover();
    const tooltip = page.locator(".monaco-hover", { hasText: "Reclaimable" });
    assert.match(await tooltip.innerText(), /Replies\s+[\d,]+\s+\d+%/);
  });

  await step("it takes the warning and then the error colour as the threshold comes near", async () => {
    const colourAt = async (share, colour) => {
      await editor.changeSettings({ "thresh.compaction.trigger": Math.round(full / share) });
      await eventually(async () => {
        assert.equal(/(warning|error)-kind/.exec(await editor.meter.getAttribute("class"))?.[1], colour);
      });
    };
    await colourAt(0.82, "warning");
    await colourAt(0.97, "error");
    await colourAt(0.3, undefined);
  });

  await step("Compact makes it fall, and leaves a marker that opens the summary", async () => {
    await model.willSummarize({ text: "We spoke of **three grains**." });
    await editor.chooseFromMeter("Compact");
    await fallsBelow(editor, full / 2);
    await editor.button(/^Compacted/).click();
    await chat.locator("strong", { hasText: "three grains" }).waitFor();
    await editor.button("Open the whole checkpoint").click();
    await editor.shows("three grains");
  });

  await step("Undo brings the context back", async () => {
    await editor.chooseFromMeter("Undo");
    await risesAbove(editor, full * 0.9);
    await chat.getByText(/^Undone/).waitFor();
  });

  await step("a focus reaches the summarizer, and the meter spins until it is stopped", async () => {
    await model.willSummarize({ hang: true });
    await editor.chooseFromMeter("Compact with focus…");
    await editor.answer("What must the summary keep?", "the price of rye");
    await editor.meter.locator(".codicon-sync.codicon-modifier-spin").waitFor();
    await eventually(async () => assertIncludes(await model.lastRead(), "the price of rye"));
    await editor.button("Stop (Escape)").click();
    await editor.meter.locator(".codicon-pie-chart").waitFor();
  });

  await step("a discarded preview changes nothing", async () => {
    await model.willSummarize({ text: "A summary to throw away." });
    await editor.chooseFromMeter("Preview");
    await editor.shows("A summary to throw away.");
    await editor.lens("Discard").click();
    await editor.tab("Summary preview").waitFor({ state: "detached" });
    const context = await editor.turn("Still there?");
    assertIncludes(context, "The oats ledger has 100 rows");
    assertLacks(context, "throw away");
  });

  await step("a preview is changed in an editor and applied", async () => {
    await model.willSummarize({ text: "The model's summary." });
    await editor.chooseFromMeter("Preview");
    await editor.shows("The model's summary.");
    await editor.typeAtEnd(" And my own words.");
    await editor.activeGroup.getByRole("button", { name: "Apply Summary" }).click();
    await editor.tab("Summary preview").waitFor({ state: "detached" });
    const context = await editor.turn("Go on");
    assertIncludes(context, "The model's summary. And my own words.");
    assertLacks(context, "The oats ledger has 100 rows");
  });
});

editorTest(
  "the context view",
  { files: { "a.txt": "a\n", "big.txt": filler("big", 300), "old.txt": filler("old", 300) }, thresh: SHORT_TAIL },
  async (editor, step) => {
    const { context, page } = editor;
    const row = (name) => context.getByRole("table", { name: "Files" }).getByRole("row", { name });
    await editor.openChat();
    await editor.turn("Read", read("big.txt"), read("old.txt"));
    await talkAtLength(editor, "oats");

    await step("shows the size by kind, and each file with its tokens and state", async () => {
      await editor.chooseFromMeter("Show context");
      assert.match(await row("big.txt").innerText(), /fresh[^]*\d,\d{3}/);
      assert.match(await context.locator(".legend").innerText(), /File text\s+\d,\d{3}/);
      const width = async (kind) => (await context.locator(`.segment.${kind}`).boundingBox()).width;
      assert.ok((await width("files")) > (await width("assistant")));
    });

    await step("the view and the meter follow a closed file that changes on disk", async () => {
      const reclaimable = async () => {
        await editor.meter.hover();
        const tooltip = await page.locator(".monaco-hover", { hasText: "Reclaimable" }).innerText();
        await context.getByRole("heading", { name: "Files" }).click();
        return Number(/by a prune\s+([\d,]+)/.exec(tooltip)[1].replace(",", ""));
      };
      await row("old.txt").locator(".state.fresh").waitFor();
      const before = await reclaimable();
      await fs.writeFile(path.join(editor.folder, "old.txt"), "rewritten\n");
      await row("old.txt").locator(".state.stale").waitFor();
      await eventually(async () => assert.ok((await reclaimable()) > before + 1500));
    });

    await step("a pinned file survives a prune, which is marked in the chart and the chat", async () => {
      await context.getByRole("button", { name: "Pin big.txt" }).click();
      await context.getByRole("button", { name: "Pin big.txt", pressed: true }).waitFor();
      const before = await editor.tokens();
      await editor.chooseFromMeter("Prune only");
      await fallsBelow(editor, before - 1500);
      await context.locator(".timeline .mark.pruned").waitFor();
      await editor.button(/^Pruned/).waitFor();
      const seen = await editor.turn("And now?");
      assertIncludes(seen, "The big ledger has 150 rows");
      assertLacks(seen, "The old ledger has 150 rows");
    });

    await step("a dropped file leaves the context", async () => {
      await context.getByRole("button", { name: "Pin big.txt" }).click();
      await context.getByRole("button", { name: "Pin big.txt", pressed: false }).waitFor();
      await context.getByRole("button", { name: "Drop big.txt" }).click();
      await row("big.txt").waitFor({ state: "detached" });
      await editor.button(/^Dropped/).waitFor();
      assertLacks(await editor.turn("And then?"), "The big ledger has 150 rows");
    });

    await step("a compaction is marked in the chart, and the view survives a reload", async () => {
      await context.getByRole("button", { name: /^All entries/ }).click();
      for (const name of ["Pin Read", "Pin Tell me of oats"]) {
        await context.getByRole("button", { name, exact: true }).click();
        await context.getByRole("button", { name, exact: true, pressed: true }).waitFor();
      }
      await context.getByRole("button", { name: "Compact" }).click();
      await context.locator(".timeline .mark.compacted").waitFor();
      await editor.reload();
      await context.getByRole("button", { name: /^All entries/ }).click();
      await context.getByRole("table", { name: "Entries" }).locator(".swatch.checkpoint").waitFor();
    });

    await step("pinned entries stand under the checkpoint, to be unpinned or dropped", async () => {
      const rows = context.getByRole("table", { name: "Entries" }).getByRole("row");
      const [, checkpoint, ...pinned] = await rows.allInnerTexts();
      assertIncludes(checkpoint, "Checkpoint");
      assert.match(pinned[0], /Read\s+Your messages \(in the checkpoint\)/);
      const unpin = context.getByRole("button", { name: "Pin Read", exact: true, pressed: true });
      await unpin.click();
      await unpin.waitFor({ state: "detached" });
      await context.getByRole("button", { name: "Drop Tell me of oats" }).click();
      await rows.filter({ hasText: "Tell me of oats" }).waitFor({ state: "detached" });
    });
  },
);
