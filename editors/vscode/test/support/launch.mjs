import { after, test } from "node:test";
import { Editor } from "./editor.mjs";
import { startModel } from "./model.mjs";
import { writeProject } from "./project.mjs";
import { borrowWindow, closeIdleWindow, giveBack } from "./sharedWindow.mjs";
import { Window } from "./window.mjs";

let closesAtTheEnd = false;

/**
 * A test with a server, a model and files of its own. Its steps build on each other, so a failure ends it. It needs
 * the option `ownWindow` if it is about VS Code's start or a chat that was never opened, or starts another extension.
 */
export function editorTest(name, options, body) {
  if (!closesAtTheEnd) after(closeIdleWindow);
  closesAtTheEnd = true;

  const withWindow = options.ownWindow ? withEditor : withSharedEditor;
  test(name, (context) =>
    withWindow(options, async (editor) => {
      const step = async (title, run) => {
        let passed = false;
        await context.test(title, async () => {
          await run();
          passed = true;
        });
        if (!passed) throw new Error(`Stopped after: ${title}`);
      };
      try {
        await body(editor, step);
      } catch (error) {
        await editor.page.screenshot({ path: `test-results/${name.replace(/\W+/g, "-")}.png` });
        throw error;
      }
    }),
  );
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
  const window = await borrowWindow();
  try {
    const isOpen = window.page !== undefined;
    await runIn(window, options, async (editor) => {
      if (isOpen) await editor.serverRuns();
      await body(editor);
      await giveBack(window, editor);
    });
  } catch (error) {
    await window.close();
    throw error;
  }
}

async function runIn(window, options, body) {
  const model = await startModel(options.window ?? 32_000);
  try {
    await writeProject(window, model, options);
    if (!window.page) await window.open(options);
    await body(new Editor({ ...window, model }));
  } finally {
    model.stop();
  }
}
