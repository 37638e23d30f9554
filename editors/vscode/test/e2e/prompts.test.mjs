import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { assertIncludes, assertLacks, filler } from "../support/editor.mjs";
import { editorTest } from "../support/launch.mjs";
import { call, read } from "../support/model.mjs";

const options = {
  files: {
    "barn/hay.txt": "dry\n",
    "field/oats.txt": "green\n",
    "broken.json": "[1 2]",
    "ledger.txt": filler("grain", 200),
  },
  thresh: { "permissions.edit": "allow" },
  settings: { "terminal.integrated.defaultProfile.linux": "bash", "terminal.integrated.gpuAcceleration": "off" },
};

editorTest("attachments and plans", options, async (editor, step) => {
  const { chat, input, page } = editor;
  const attach = async (source) => {
    await editor.button("Attach…").click();
    await editor.pick(source);
  };
  await editor.openChat();

  await step("a folder is completed after @", async () => {
    await input.pressSequentially("@fiel");
    await chat.getByRole("option", { name: "field/", exact: true }).click();
    await editor.inputHolds("@field/ ");
    assertIncludes(await editor.sendInput(), "oats.txt");
  });

  await step("the git diff and the problems reach the model", async () => {
    const git = (...args) => execFileSync("git", args, { cwd: editor.folder, env: { PATH: process.env.PATH } });
    git("init", "--quiet");
    git("add", "barn");
    await editor.openFile("broken.json");
    await page.locator(".squiggly-error").first().waitFor();
    // A prompt carries the problems of the active file anyway.
    await page.keyboard.type(" ");
    await editor.openFile("barn/hay.txt");
    await input.pressSequentially("@:d");
    await chat.getByRole("option", { name: /:diff/ }).click();
    await attach("Problems");
    await editor.inputHolds("@:diff @:problems ");
    const seen = await editor.sendInput();
    for (const text of ["+dry", "Expected comma"]) assertIncludes(seen, text);
  });

  await step("the terminal's last command is attached without its colours", async () => {
    await editor.command("Terminal: Create New Terminal");
    await page.locator(".terminal-command-decoration").first().waitFor();
    await page.keyboard.type("sleep 2; printf '\\e[31m%s\\e[0m-%s\\n' red rust; false\n");
    await page.locator(".terminal-command-decoration.error").waitFor();
    await attach("Terminal output");
    await editor.button(/^Remove Terminal: sleep/).waitFor();
    await editor.photograph("terminal");
    assertIncludes(await editor.turn("Why?"), "red-rust\n[exit status 1]");
  });

  const approval = chat.getByRole("region", { name: "Plan" });
  const planAndApprove = async (button, name) => {
    await editor.button("Act").click();
    await editor.button("Plan").waitFor();
    await editor.turn("Plan it", read("ledger.txt"));
    await editor.model.willReply(call("write", { path: name, content: "done\n" }), { text: `Wrote ${name}.` });
    await approval.waitFor();
    await editor.photograph("plan");
    await editor.button(button).click();
    await chat.getByText(`Wrote ${name}.`).waitFor();
    await editor.idle();
    assert.equal(await editor.onDisk(name), "done\n");
    assert.equal(await approval.count(), 0);
    return editor.model.lastRead();
  };

  await step("a plan is carried out in one step", async () => {
    assertIncludes(await planAndApprove("Approve", "first.txt"), "ledger has 150 rows");
  });

  await step("or after its exploration is cleared", async () => {
    assertLacks(await planAndApprove("Clear context and approve", "second.txt"), "ledger has 150 rows");
  });
});
