import assert from "node:assert/strict";
import { assertIncludes } from "../support/editor.mjs";
import { editorTest } from "../support/launch.mjs";
import { bash, call, edit, read } from "../support/model.mjs";
import { reviewIn } from "../support/review.mjs";
import { eventually } from "../support/wait.mjs";

const A = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";
const files = { "a.txt": A, "b.txt": "wheat\noats\nrye\n", "gone.txt": "dear\n" };

editorTest("review in place, and inline edits", { ownWindow: true, files }, async (editor, step) => {
  const { page, activeGroup, dialog } = editor;
  const { status, left, removed, cursorAt, holds, chord } = reviewIn(editor);
  const editInline = async (text, ...replies) => {
    await editor.model.willReply(...replies);
    await chord("i");
    await editor.answer("Say what to change", text);
  };
  const progress = editor.notification("Thresh is editing");
  await editor.tokens();

  await step("an inline edit changes its file unasked, and is marked there without the chat", async () => {
    await editor.openFile("b.txt");
    await page.keyboard.press("Control+Home");
    await page.keyboard.press("Shift+ArrowDown");
    await editInline("Shout", edit("b.txt", "wheat", "WHEAT"), { text: "Done." });
    await removed("wheat").waitFor();
    await editor.lens("Keep").waitFor();
    await progress.waitFor({ state: "detached" });
    await editor.photograph("inline");
    assertIncludes(await editor.model.lastRead(), "Shout");
    assert.equal(await editor.onDisk("b.txt"), "WHEAT\noats\nrye\n");
    assert.equal(await page.locator("iframe.webview").count(), 0);
    assert.ok(await page.locator(".part.panel").isHidden(), "the Comments panel stays shut");
  });

  await step("its refusal and its question reach the user", async () => {
    await editInline("Again", { error: { status: 401, message: "Who are you?" } });
    await editor.notification("Who are you?").waitFor();
    await editor.command("Notifications: Clear All Notifications");
    await editor.focusText();
    await editInline("Again", bash("touch asked"), { text: "Done." });
    await editor.button("Deny").click();
    await progress.waitFor({ state: "detached" });
  });

  await step("the changes of all turns outlive a reload, and the keys go round them across files", async () => {
    const edits = ["two", "five", "eight"].map((word) => ({ old_text: word, new_text: word.toUpperCase() }));
    const finished = await editor.startTurn(
      "More",
      read("a.txt"),
      call("edit", { path: "a.txt", edits }),
      bash("rm gone.txt"),
    );
    await editor.button("Allow").click();
    await editor.permission.locator(".command", { hasText: "rm gone.txt" }).waitFor();
    await editor.button("Allow").click();
    await finished();
    await editor.reload();
    await left(5);
    await removed("wheat").waitFor();
    await editor.focusText();
    await chord("]");
    await editor.activeTab("a.txt").waitFor();
    await cursorAt(2);
    await chord("[");
    await editor.activeTab("b.txt").waitFor();
    await editor.command("Thresh: Go to Next Change");
    await removed("eight").waitFor();
    await editor.photograph("marks");
  });

  await step("the marks follow typing, and one hunk is kept", async () => {
    await page.keyboard.press("Control+Home");
    await page.keyboard.type("mine\n");
    await chord("]");
    await cursorAt(3);
    await chord("y");
    await left(4);
    await removed("two").waitFor({ state: "detached" });
  });

  await step("a file with a hunk that the user has edited is left alone, and a dialog says so", async () => {
    await cursorAt(6);
    await page.keyboard.type("my ");
    await editor.shows("my FIVE");
    await activeGroup.getByRole("button", { name: "Take Back Changes in File" }).click();
    await dialog.getByText("a.txt: you have edited the change at line 6").waitFor();
    await editor.photograph("conflict");
    await editor.confirm("OK");
    await left(4);
    await editor.shows("EIGHT");
    await editor.shows("my FIVE");
  });

  await step("that hunk is taken back by itself, after a question, and the model is told", async () => {
    await eventually(async () => assert.equal(await editor.lens("Take Back").count(), 2));
    await editor.lens("Take Back").first().click();
    await editor.confirm("Take back");
    await left(3);
    await cursorAt(9);
    await chord("n");
    await left(2);
    await editor.activeTab("b.txt").waitFor();
    await editor.command("File: Save All Files");
    await holds("a.txt", `mine\n${A.replace("two", "TWO")}`);
    assertIncludes(await editor.turn("And now?"), "a.txt at line 6");
  });

  await step("the list offers a deleted file, and all that is left", async () => {
    await status.click();
    await editor.pick("gone.txt");
    await editor.pick("Keep");
    await left(1);
    await status.click();
    await editor.pick("Take Back All");
    await editor.confirm("Take Back");
    await status.waitFor({ state: "hidden" });
    await holds("b.txt", files["b.txt"]);
    await assert.rejects(editor.onDisk("gone.txt"));
  });
});
