import assert from "node:assert/strict";
import { alterServer } from "../support/alteredServer.mjs";
import { filler } from "../support/editor.mjs";
import { editorTest } from "../support/launch.mjs";
import { todo } from "../support/model.mjs";
import { eventually } from "../support/wait.mjs";

const BEGUN = todo(["Plough", "done"], ["Sow", "in_progress"], ["Reap", "pending"]);
const FINISHED = todo(["Plough", "done"], ["Sow", "done"], ["Reap", "done"]);
const BEGUN_ROWS = ["Done: Plough", "In progress: Sow", "Pending: Reap"];

const lists = (place, rows) =>
  eventually(async () => assert.deepEqual(await place.getByRole("listitem").allTextContents(), rows));

editorTest("the list of tasks", { thresh: { "compaction.keepRecentTokens": 300 } }, async (editor, step) => {
  const tasks = editor.chat.getByRole("region", { name: "Tasks" });
  const lastCall = editor.chat.locator(".tool").last();
  await editor.openChat();
  await editor.tokens();

  await step("stands above the input while the turn runs, and in its call", async () => {
    assert.equal(await tasks.count(), 0);
    await editor.model.willReply(BEGUN, { text: "Sowing", hang: true });
    await editor.send("Farm");
    await editor.chat.getByText("Sowing").waitFor();
    await lists(tasks, BEGUN_ROWS);
    await editor.button("Stop (Escape)").click();
    await editor.idle();
    await lastCall.locator(".toggle").click();
    await lists(lastCall, BEGUN_ROWS);
  });

  await step("folds to the count and the task in progress", async () => {
    await tasks.getByRole("button").click();
    await lists(tasks, []);
    assert.match(await tasks.innerText(), /^1 of 3 done\s+Sow$/);
  });

  await step("outlives a compaction and a reload", async () => {
    await editor.turn("Tell me of oats", { text: filler("oats", 300), ...BEGUN });
    await editor.turn("And of rye", { text: filler("rye", 40), ...BEGUN });
    await editor.chooseFromMeter("Compact");
    await editor.button(/^Compacted/).waitFor();
    await editor.reload();
    await lists(tasks, BEGUN_ROWS);
  });

  await step("folds when all is done, and follows a rewind", async () => {
    await editor.turn("Finish", FINISHED);
    await tasks.getByRole("button", { name: "3 of 3 done", expanded: false }).waitFor();
    await editor.button("Change and send again").last().click();
    await editor.confirm("Keep Files");
    await lists(tasks, BEGUN_ROWS);
  });

  await step("a long list scrolls to the task in progress", async () => {
    const statusOf = (index) => (index < 30 ? "done" : index === 30 ? "in_progress" : "pending");
    await editor.turn("Plan", todo(...Array.from({ length: 50 }, (_, index) => [`Step ${index}`, statusOf(index)])));
    await eventually(async () => {
      const list = await tasks.getByRole("list").boundingBox();
      const row = await tasks.getByRole("listitem").nth(30).boundingBox();
      assert.ok(list.height < 200 && row.y >= list.y && row.y + row.height <= list.y + list.height);
    });
  });

  await step("an empty list shows nothing", async () => {
    await editor.turn("Forget it", todo());
    await tasks.waitFor({ state: "detached" });
  });

  await step("a tool's name does not matter, and a status from a newer server counts as pending", async () => {
    await alterServer(editor, ({ params }) => {
      if (params?.toolKind) params.name = "novel";
      if (params?.todos?.[2]) params.todos[2].status = "blocked";
    });
    await editor.turn("Farm again", BEGUN);
    await lists(tasks, BEGUN_ROWS);
    await lastCall.locator(".toggle").click();
    await lists(lastCall, BEGUN_ROWS);
  });

  await step("an older server, which sends no list, shows none", async () => {
    await alterServer(editor, ({ params }) => delete params?.todos);
    await editor.turn("Finish again", FINISHED);
    await lastCall.locator(".toggle").click();
    await lastCall.getByText("Noted: 3 of 3 done.").waitFor();
    assert.equal(await tasks.count(), 0);
  });
});
