import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { startCodeServer, writeFiles } from "./codeServer.mjs";
import { Editor } from "./editor.mjs";
import { startModel } from "./model.mjs";
import { PATIENCE_MS } from "./wait.mjs";

const QUIET_WORKBENCH = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

// Interrupting the tests must run the exit handlers, which end code-server.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

/** A test with a VS Code, a server and a model of its own. Its steps build on each other, so a failure ends it. */
export function editorTest(name, options, body) {
  test(name, (context) =>
    withEditor(options, async (editor) => {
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

/** `thresh` holds settings without their prefix. With `model: false`, none of them names the scripted model. */
export async function withEditor(options, body) {
  const { files = {}, settings = {}, thresh = {}, config = "", window = 32_000, workspaceFile } = options;
  const root = await fs.realpath(await fs.mkdtemp(path.join(os.tmpdir(), "thresh-editor-")));
  const cleanups = [() => fs.rm(root, { recursive: true, force: true, maxRetries: 10 })];
  try {
    const model = await startModel(window);
    cleanups.push(model.stop);
    const modelSettings = {
      "model.provider": "openai-compatible",
      "model.baseUrl": model.url,
      "model.name": "fake",
      "model.contextWindow": window,
    };
    const threshSettings = Object.entries({ ...(options.model === false ? {} : modelSettings), ...thresh });
    const folder = path.join(root, "project");
    await writeFiles(folder, files);
    await writeFiles(root, {
      "thresh/config.toml": `discovery.local_urls = []\n${config.replaceAll("$MODEL_URL", model.url)}`,
      "data/User/settings.json": { ...QUIET_WORKBENCH, ...settings },
      "data/Machine/settings.json": Object.fromEntries(threshSettings.map(([key, value]) => [`thresh.${key}`, value])),
    });
    const codeServer = await startCodeServer(root, options);
    cleanups.push(codeServer.stop);

    const browser = await launchBrowser();
    cleanups.push(() => browser.close());
    const profile = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options.page });
    profile.setDefaultTimeout(PATIENCE_MS);
    const page = await profile.newPage();
    const query = workspaceFile ? { workspace: path.join(folder, workspaceFile) } : { folder };
    await page.goto(`${codeServer.url}?${new URLSearchParams(options.noFolder ? { ew: true } : query)}`);
    await body(new Editor({ page, model, root, folder, codeServer }));
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

function launchBrowser() {
  return chromium.launch({
    executablePath: process.env.THRESH_CHROMIUM,
    timeout: PATIENCE_MS,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}
