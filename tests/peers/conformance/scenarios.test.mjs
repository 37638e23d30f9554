import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { installed } from "../support/processes.mjs";
import { newWorld } from "../support/world.mjs";
import { SUITES } from "./expectations.mjs";

const DRIVER = path.join(import.meta.dirname, "driver.mjs");

for (const suite of SUITES) {
  const program = ["node", installed(`${suite.package}/dist/index.js`)];

  async function listScenarios(t) {
    const { stdout } = await newWorld(t).run([...program, "list", "--client", ...suite.options]);
    const listed = [...stdout.matchAll(/^ {2}- (\S+)/gm)].map(([, name]) => name);
    for (const name of [...suite.core, ...Object.keys(suite.failing)]) assert.ok(listed.includes(name), name);
    return listed;
  }

  async function runScenario(t, scenario) {
    const world = newWorld(t);
    // The suite splits its command at spaces, and gives it to a shell.
    const client = ["client", "--command", 'node "$DRIVER"', "--timeout", "120000", "--scenario", scenario];
    const env = { DRIVER, THRESH_BIN: process.env.THRESH_BIN };
    const { status, output } = await world.run([...program, ...client, ...suite.options], env);
    // A scenario that is skipped has the status 0 too.
    assert.match(output, scenario in suite.failing ? /OVERALL: FAILED/ : /OVERALL: PASSED/);
    assert.equal(status === 0, !(scenario in suite.failing), output);
    if (scenario.startsWith("auth/")) assertTokensArePrivate(world);
  }

  test(`conformance to ${suite.revision}`, async (t) => {
    for (const scenario of process.env.THRESH_CONFORMANCE === "all" ? await listScenarios(t) : suite.core) {
      const reason = suite.failing[scenario];
      await t.test(reason ? `${scenario} fails: ${reason}` : scenario, (t) => runScenario(t, scenario));
    }
  });
}

function assertTokensArePrivate(world) {
  const files = fs.globSync("tokens/*.key", { cwd: world.home });
  assert.equal(files.length, 1);
  assert.equal(fs.statSync(path.join(world.home, files[0])).mode & 0o777, 0o600);
}
