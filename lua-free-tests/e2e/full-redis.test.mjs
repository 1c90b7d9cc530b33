// A Redis that stays full: nodes go on serving whatever needs no write.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startRedis } from "../support/daemon.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { person, refused } from "../support/people.mjs";

// Longer than a node may go without a heartbeat, and than its key in Redis lasts.
const FULL_MS = 7000;

const FILES = {
  "server.js": serverOf(`
    hanging() {}
    read() { return this.ctx.storage.kv.get("k"); }
    write(value) { this.ctx.storage.kv.put("k", value); }`),
};

async function staysUp(t, count) {
  const redis = await startRedis();
  const fleet = await startFleetOn(redis);
  t.after(() => fleet.stop().finally(redis.stop));
  const nodes = fleet.nodes.slice(0, count);
  for (const node of fleet.nodes.slice(count)) await node.stop();

  const people = nodes.map((node) => person(node, "alice"));
  const { id } = await people[0].create(FILES);
  const sessions = [];
  for (const alice of people) sessions.push(await alice.join(id));
  await sessions[0].stub.write("kept");

  await redis.cli("config", "set", "maxmemory", "1");
  await refused(people[0].create(FILES), /Redis is full/);
  for (const end = Date.now() + FULL_MS; Date.now() < end; await sleep(250)) {
    for (const { stub } of sessions) assert.equal(await stub.read(), "kept");
  }
  for (const node of nodes) {
    const { stub } = await person(node, "alice").join(id);
    assert.equal(await stub.read(), "kept");
    assert.doesNotMatch(node.log(), /node\.cut-off/);
  }

  await redis.cli("config", "set", "maxmemory", "0");
  await sessions.at(-1).stub.write("new");
  assert.equal(await sessions[0].stub.read(), "new");
}

test("while Redis is full", { concurrency: true }, async (t) => {
  await Promise.all([
    t.test("a node that is alone keeps its sessions, and opens more", (t) => staysUp(t, 1)),
    t.test("two nodes keep their sessions, and open more", (t) => staysUp(t, 2)),
  ]);
});
