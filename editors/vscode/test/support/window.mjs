import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";
import { startCodeServer } from "./codeServer.mjs";
import { writeFiles } from "./project.mjs";
import { TIMEOUT_MS } from "./wait.mjs";

const QUIET_WORKBENCH = {
  "chat.disableAIFeatures": true,
  // Without a GPU, each frame of a blinking cursor or a spinner costs processor time.
  "editor.cursorBlinking": "solid",
  "workbench.reduceMotion": "on",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

// Interrupting the tests must run the exit handlers, which end code-server.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

/** A VS Code in a browser. All its files are under `root`. */
export class Window {
  #cleanups = [];

  constructor(root) {
    this.root = root;
    this.folder = path.join(root, "project");
    this.#cleanups.push(() => fs.rm(root, { recursive: true, force: true, maxRetries: 10 }));
  }

  static async create() {
    return new Window(await fs.realpath(await fs.mkdtemp(path.join(os.tmpdir(), "thresh-editor-"))));
  }

  async open({ asksForTrust, noFolder, workspaceFile, page }) {
    const { root, folder } = this;
    await writeFiles(root, { "data/User/settings.json": QUIET_WORKBENCH });
    this.codeServer = await startCodeServer(root, { asksForTrust });
    this.#cleanups.push(this.codeServer.stop);

    const browser = await launchBrowser();
    this.#cleanups.push(() => browser.close());
    const profile = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...page });
    profile.setDefaultTimeout(TIMEOUT_MS);
    this.page = await profile.newPage();
    const query = workspaceFile ? { workspace: path.join(folder, workspaceFile) } : { folder };
    await this.page.goto(`${this.codeServer.url}?${new URLSearchParams(noFolder ? { ew: true } : query)}`);
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
  }
}

function launchBrowser() {
  return chromium.launch({
    executablePath: process.env.THRESH_CHROMIUM,
    timeout: TIMEOUT_MS,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}
