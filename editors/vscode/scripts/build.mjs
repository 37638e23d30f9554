// Usage: build.mjs SERVER_BINARY OUTPUT_FOLDER. Bundles the extension and packs it with the server.

import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { createVSIX } from "@vscode/vsce";
import esbuild from "esbuild";

const [serverBinary, outputFolder] = process.argv.slice(2);
const stage = await fs.mkdtemp(path.join(os.tmpdir(), "thresh-vsix-"));
try {
  const bundledFiles = await bundle();
  await fs.writeFile(path.join(stage, "NOTICES.txt"), await notices(bundledFiles));
  await fs.writeFile(path.join(stage, "LICENSE.txt"), await joinFiles(["../../LICENSE-MIT", "../../LICENSE-APACHE"]));
  for (const name of ["package.json", "README.md", "media"]) {
    await fs.cp(name, path.join(stage, name), { recursive: true });
  }
  const server = path.join(stage, "server", process.platform === "win32" ? "thresh.exe" : "thresh");
  await fs.cp(serverBinary, server, { dereference: true });
  await fs.chmod(server, 0o755);
  await pack();
} finally {
  await fs.rm(stage, { recursive: true, force: true });
}

async function bundle() {
  const shared = { bundle: true, minify: true, metafile: true, outdir: path.join(stage, "out"), logLevel: "warning" };
  const results = await Promise.all([
    esbuild.build({
      ...shared,
      entryPoints: ["src/extension.ts"],
      platform: "node",
      target: "node20",
      external: ["vscode"],
      // Its main file loads the rest in a way that no bundler can follow.
      alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    }),
    esbuild.build({
      ...shared,
      entryPoints: { chat: "src/webview/chat/main.tsx", context: "src/webview/context/main.tsx" },
      target: "chrome130",
      loader: { ".ttf": "file" },
    }),
  ]);
  return results.flatMap((result) => Object.keys(result.metafile.inputs));
}

/** The licence of every npm package that went into the bundles. */
async function notices(bundledFiles) {
  const folders = new Set(bundledFiles.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const sections = [];
  for (const folder of [...folders].sort()) {
    const { name, version, license } = await readManifest(folder);
    const files = (await fs.readdir(folder)).filter((file) => /^licen[cs]e/i.test(file));
    sections.push(
      `${name} ${version} (${license})\n\n${await joinFiles(files.map((file) => path.join(folder, file)))}`,
    );
  }
  return sections.join(`\n${"-".repeat(80)}\n\n`);
}

async function pack() {
  const { name, version } = await readManifest(".");
  const target = process.env.THRESH_VSIX_TARGET ?? `${process.platform}-${process.arch}`;
  await fs.mkdir(outputFolder, { recursive: true });
  await createVSIX({
    cwd: stage,
    packagePath: path.resolve(outputFolder, `${name}-${target}-${version}.vsix`),
    target,
    dependencies: false,
    allowMissingRepository: true,
  });
}

async function readManifest(folder) {
  return JSON.parse(await fs.readFile(path.join(folder, "package.json"), "utf8"));
}

async function joinFiles(files) {
  return (await Promise.all(files.map((file) => fs.readFile(file, "utf8")))).join("\n");
}
