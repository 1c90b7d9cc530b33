// Each limit that a gadget meets is named to its users, here on a node that does not run it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startRedis } from "../support/daemon.mjs";
import { GREEDY, GREEDY_ENV } from "../support/greedy.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { person } from "../support/people.mjs";
import { openResumable } from "../support/resumable.mjs";
import { startService } from "../support/service.mjs";
import { until } from "../support/util.mjs";

const service = await startService(() => ({}));
const redis = await startRedis();
const fleet = await startFleetOn(redis, { env: { ...GREEDY_ENV, COS_FETCH_ALLOW: service.pair } });
const [here, there] = fleet.nodes;
const alice = person(here, "alice");
const sessions = [];
after(async () => {
  for (const { socket } of sessions) socket.close();
  await fleet.stop();
  await redis.stop();
  service.stop();
});

/** bob's session, with the limits that he has been `told`. */
async function visit(id) {
  const told = [];
  const url = `${there.origin.replace("http", "ws")}/sso/g/${id}/rpc`;
  const session = openResumable(url, { "X-User": "bob" }, { onLimit: (name) => told.push(name) });
  sessions.push(session);
  await session.stub.echo();
  return { ...session, told, hears: (name) => until(() => told.includes(name), name) };
}

async function start() {
  const id = await alice.api.createGadget({ title: "greedy", files: { "server.js": GREEDY } });
  await alice.api.openGadget(id).share({ user: "bob", role: "use" });
  await alice.socket(`/g/${id}/rpc`).stub.echo();
  return { id, ...(await visit(id)) };
}

const ignore = () => {};

test("limits on storage and on calls are told, though the gadget hides them", async () => {
  const [bystander, { stub, told, hears }] = [await start(), await start()];
  const cases = {
    "key-size": () => stub.store("k".repeat(4000), 0),
    "value-size": () => stub.store("k", 20),
    "row-size": () => stub.row(),
    quota: () => Promise.all(["a", "b", "c"].map((key) => stub.store(key, 2.5))),
    timers: () => stub.timers(),
    "message-size": () => stub.text(2).catch(ignore),
    depth: () => stub.nested().catch(ignore),
    exports: () => stub.stubs().catch(ignore),
    calls: () => Promise.race(Array.from({ length: 60 }, () => stub.never().catch(ignore))),
  };
  for (const [name, meet] of Object.entries(cases)) {
    await meet();
    await hears(name);
  }
  assert.deepEqual([...new Set(told)], Object.keys(cases));
  assert.deepEqual(bystander.told, []);

  await bystander.stub.store("a", 3.5);
  await bystander.hears("owner-storage");
});

test("a limit that stops the gadget is told to the next session", async () => {
  for (const [method, name] of [
    ["hoard", "memory"],
    ["spin", "cpu"],
  ]) {
    const { id, stub } = await start();
    await assert.rejects(async () => await stub[method](), /limit/);
    await (await visit(id)).hears(name);
  }
});

test("limits of a binding and its actions are told", async () => {
  const { id } = await start();
  await alice.api.openGadget(id).bind("WEB", `${service.url}/`);
  const { stub, hears } = await visit(id);
  await stub.act(1, 400_000);
  await hears("gatekeeper");
  await stub.act(1001, 1);
  await hears("open-actions");
  await fleet.nodes[0].cosd.ctl("--as", "alice", "reject", id, "--all");
  await stub.act(90, 200_000);
  await hears("owner-storage");
  await alice.api.openGadget(id).delete();
});

test("a gadget that meets a limit in a loop does not flood the nodes", async () => {
  const { stub, told, hears } = await start();
  const began = Date.now();
  for (let n = 0; n < 300; n++) await stub.store("k".repeat(4000), 0);
  await hears("key-size");
  assert.ok(told.length <= 2 + (Date.now() - began) / 1000, `${told.length} times`);
});
