// What comes after a sign-in, which the conformance suite leaves out.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import { openSession } from "../support/editor.mjs";
import { GUARDED, mcp, serve } from "../support/servers.mjs";
import { newWorldWithModel } from "../support/world.mjs";

test("a server behind the Python SDK's OAuth", async (t) => {
  const world = await newWorldWithModel(t);
  await world.thresh("mcp", "add", "py", "--url", (await serve(world, GUARDED)).url);
  const call = (tool) => world.thresh("mcp", "call", `py.${tool}`);
  const session = await openSession(world);
  const callInSession = async () => (await session.turn(mcp("py.token", {}))).split("Go on.").at(-1);

  await t.test("a sign-in on the command line reaches a running session, and its token is masked", async () => {
    assert.match(await callInSession(), /thresh mcp login py/);
    await world.thresh("mcp", "login", "py");
    const result = await callInSession();
    assert.match(result, /you hold/);
    assert.doesNotMatch(result, /[0-9a-f]{64}/);
  });

  await t.test("an expired token is renewed, by whichever process meets it first", async () => {
    await call("expire");
    assert.match(await callInSession(), /you hold/);
    await call("expire");
    assert.match(await call("token"), /you hold/);
    assert.match(await callInSession(), /you hold/);
  });

  await t.test("after a revocation it needs a new sign-in", async () => {
    await call("revoke");
    assert.match(await callInSession(), /thresh mcp login py/);
    assert.match(await world.thresh("mcp"), /^signed out +py/);
    await world.thresh("mcp", "login", "py");
    assert.match(await callInSession(), /you hold/);
  });

  await t.test("a logout also holds for a running session", async () => {
    await world.thresh("mcp", "logout", "py");
    assert.match(await callInSession(), /thresh mcp login py/);
  });

  const signInWith = async (env) => {
    const { status, output } = await world.run([process.env.THRESH_BIN, "mcp", "login", "py"], env);
    assert.equal(status, 0, output);
  };

  await t.test("on loopback, a sign-in goes through no proxy", async () => {
    const proxy = http.createServer((_, response) => response.writeHead(502).end()).listen(0, "127.0.0.1");
    world.atEnd(() => proxy.close());
    await once(proxy, "listening");
    await signInWith({ HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` });
  });

  await t.test("on loopback, it needs no certificates", async () => {
    fs.mkdirSync(world.path("empty"));
    await signInWith({ SSL_CERT_DIR: world.path("empty") });
  });
});
