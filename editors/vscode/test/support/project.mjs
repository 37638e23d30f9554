import fs from "node:fs/promises";
import path from "node:path";

export const SETTINGS_FILE = "data/Machine/settings.json";

export async function writeFiles(folder, files) {
  await fs.mkdir(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    await fs.mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await fs.writeFile(path.join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/**
 * Writes what a test starts with. `thresh` holds settings without their prefix. With `model: false`, none of them names
 * the scripted model.
 */
export async function writeProject({ root, folder }, model, options) {
  const { files = {}, settings = {}, thresh = {}, config = "" } = options;
  const modelSettings = {
    "model.provider": "openai-compatible",
    "model.baseUrl": model.url,
    "model.name": "fake",
    "model.contextWindow": model.window,
  };
  const unprefixed = Object.entries({ ...(options.model === false ? {} : modelSettings), ...thresh });
  const threshSettings = Object.fromEntries(unprefixed.map(([key, value]) => [`thresh.${key}`, value]));
  await writeFiles(folder, files);
  // The settings come last, since in an open window they start the server.
  await writeFiles(root, {
    "thresh/config.toml": `discovery.local_urls = []\n${config.replaceAll("$MODEL_URL", model.url)}`,
    [SETTINGS_FILE]: { ...settings, ...threshSettings },
  });
}
