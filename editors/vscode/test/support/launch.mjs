import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Editor } from "./editor.mjs";
import { startModel } from "./model.mjs";
import { writeProject } from "./project.mjs";
import { borrowWindow, closeIdleWindow, giveBack } from "./sharedWindow.mjs";
import { Window } from "./window.mjs";

const WINDOW_OPTIONS = ["asksForTrust", "noFolder", "workspaceFile", "page"];
let closesAtTheEnd = false;

/**
 * A test with a server, a model and files of its own. Its steps build on each other, so a failure ends it. It needs
 * the option `ownWindow` if it counts on what has not happened yet: that no chat was opened, or no extension started.
 */
export function editorTest(name, options, body) {
  if (!closesAtTheEnd) after(closeIdleWindow);
  closesAtTheEnd = true;

  const withWindow = options.ownWindow ? withEditor : withSharedEditor;
  test(name, (context) => {
    const step = async (title, run) => {
      let passed = false;
      await context.test(title, async () => {
        await run();
        passed = true;
      });
      if (!passed) throw new Error(`Stopped after: ${title}`);
    };
    return withWindow({ ...options, name }, (editor) => body(editor, step));
  });
}

/** Runs `body` in a VS Code of its own. */
export async function withEditor(options, body) {
  const window = await Window.create();
  try {
    await runIn(window, options, body);
  } finally {
    await window.close();
  }
}

async function withSharedEditor(options, body) {
  for (const option of WINDOW_OPTIONS) assert.ok(!(option in options), `${option} needs ownWindow`);
  const window = await borrowWindow();
  try {
    await runIn(window, options, async (editor) => {
      await editor.serverRuns();
      await body(editor);
      await giveBack(window, editor);
    });
  } catch (error) {
    await window.close();
    throw error;
  }
}

async function runIn(window, options, body) {
  const { name = "failure", window: tokens = 32_000 } = options;
  const model = await startModel(tokens);
  try {
    await writeProject(window, model, options);
    if (!window.page) await window.open(options);
    await body(new Editor({ ...window, model }));
  } catch (error) {
    await window.page?.screenshot({ path: `test-results/${name.replace(/\W+/g, "-")}.png` });
    throw error;
  } finally {
    model.stop();
  }
}
