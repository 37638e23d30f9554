import assert from "node:assert/strict";
import { alterServer } from "../support/alteredServer.mjs";
import { editorTest } from "../support/launch.mjs";
import { bash, call, edit, read, todo } from "../support/model.mjs";
import { eventually } from "../support/wait.mjs";

const BEGUN = todo(["Plough", "done"], ["Sow", "in_progress"], ["Reap", "pending"]);
const FINISHED = todo(["Plough", "done"], ["Sow", "done"], ["Reap", "done"]);
const BEGUN_ROWS = ["Done: Plough", "In progress: Sow", "Pending: Reap"];

const lists = (place, rows) =>
  eventually(async () => assert.deepEqual(await place.getByRole("listitem").allTextContents(), rows));

const options = { files: { "a.txt": "one\n" }, thresh: { "permissions.edit": "allow", "permissions.bash": "allow" } };

editorTest("tasks and calls", options, async (editor, step) => {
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

  await step("folds when all is done", async () => {
    await editor.turn("Finish", FINISHED);
    await tasks.getByRole("button", { name: "3 of 3 done", expanded: false }).waitFor();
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

  await step("folds to the count and the task in progress", async () => {
    await tasks.getByRole("button").click();
    await lists(tasks, []);
    assert.match(await tasks.innerText(), /^30 of 50 done\s+Step 30$/);
  });

  await step("an empty list shows nothing", async () => {
    await editor.turn("Forget it", todo());
    await tasks.waitFor({ state: "detached" });
  });

  await step("a call is drawn by its kind, whatever its tool's name", async () => {
    await alterServer(editor, ({ params }) => {
      if (params?.toolKind) params.name = "novel";
    });
    const others = [read("a.txt"), edit("a.txt", "one", "two"), call("grep", { pattern: "two" }), bash("pwd")];
    await editor.turn("Farm again", ...others, BEGUN);
    const rows = await editor.chat.locator(".tool .toggle").evaluateAll((all) => all.map((row) => row.innerHTML));
    const icons = rows.slice(-5).map((html) => /codicon-(?!chevron)([\w-]+)/.exec(html)[1]);
    assert.deepEqual(icons, ["file", "edit", "search", "terminal", "tasklist"]);
    const command = editor.chat.locator(".tool").nth(-2);
    await command.locator(".toggle").click();
    assert.equal(await command.locator(".command").innerText(), "pwd");
    await lastCall.locator(".toggle").click();
    await lists(lastCall, BEGUN_ROWS);
  });
});
