// All that a user stores counts against COS_USER_STORAGE, and the sums stay right and cheap.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { tempFolder, until } from "../support/cos.mjs";
import { startRedis } from "../support/daemon.mjs";
import { figure, HOARD, MIB, untilRefused } from "../support/hoard.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { person, refused } from "../support/people.mjs";
import { member, startVault } from "../support/vault.mjs";

const [redis, vault] = await Promise.all([startRedis(), startVault()]);
const env = {
  ...vault.env,
  COS_USER_STORAGE: "2m",
  COS_USER_GADGETS: "300",
  COS_IDLE_TIMEOUT: "1h",
};
const fleet = await startFleetOn(redis, { env });
after(() => fleet.stop().finally(redis.stop).finally(vault.service.stop));
const [a, b] = fleet.nodes;

const FULL = /2097152 bytes .*COS_USER_STORAGE/;
const text = (size) => randomBytes(size / 2).toString("hex");
const used = async (name, node = b) => (await person(node, name).api.getStorage()).used;
const comesTo = (name, least, most) =>
  until(async () => {
    const bytes = await used(name);
    return bytes >= least && bytes <= most;
  }, `${name} to use ${least} to ${most} bytes`);
const settled = () =>
  until(async () => !(await redis.cli("keys", "cos:sizes:due:*")), "all to be measured");

/** What Redis holds under a gadget's hash tag, whatever the keys are called. */
async function realSize(id) {
  let bytes = 0;
  for (const key of (await redis.cli("keys", `cos:{g:${id}}:*`)).split("\n"))
    bytes += Number(await redis.cli("memory", "usage", key, "samples", "0"));
  return bytes;
}

test("each kind of thing counts at about its real size", async () => {
  const ann = person(a, "ann");
  let before = 0;
  async function adds(what, bytes, step) {
    await step();
    await until(async () => (await used("ann", a)) - before > bytes * 0.95, `${what} to count`);
    const now = await used("ann", a);
    assert.ok(now - before < bytes * 1.5 + 8000, `${what} took ${now - before} bytes`);
    before = now;
  }
  let id, gadget, stub;
  await adds("code", 100_000, async () => {
    ({ id, gadget } = await ann.create({ ...HOARD, "a.txt": text(100_000) }));
    ({ stub } = await ann.join(id));
  });
  await adds("data", 100_000, () => stub.put("k", 100_000));
  await adds("logs", 96_000, () => stub.log(12));
  await adds("a version", 100_000, () => gadget.changeFiles({ "a.txt": text(100_000) }));
  await adds("an action, which holds its value three times", 180_000, async () => {
    await gadget.bind("NOTES", "kv://notes");
    await (await ann.join(id)).stub.note("k", 60_000);
  });
  const real = await realSize(id);
  assert.ok(Math.abs(before - real) < real * 0.15, `${before} counted, of ${real}`);
  await adds("a namespace", 60_000, () => gadget.approveActions([1]));
  await adds("a blueprint", 100_000, () => gadget.publishBlueprint());
  await adds("an agent", 1000, () => ann.api.createAgent("helper"));

  const { largest, gadgets, limit } = await ann.api.getStorage();
  assert.deepEqual([largest.map((each) => each.id), gadgets, limit], [[id], 1, 2 * MIB]);
  assert.match(await a.cosd.ctl("--as", "ann", "storage"), RegExp(`of 2097152 bytes used\n${id}`));
  const [listed] = JSON.parse(await b.cosd.ctl("--json", "admin", "users", "ann"));
  assert.equal(listed.storage, await used("ann"));
});

test("nothing grows past the cap, but its user can still make room", async () => {
  const [ben, builder] = [person(a, "ben"), person(a, "builder")];
  const files = { ...HOARD, "a.txt": text(200_000) };
  const { id, gadget } = await ben.create(files);
  await gadget.bind("NOTES", "kv://notes");
  await ben.api.setReaders("kv://notes", ["builder"]);
  await gadget.share({ user: "builder", role: "build" });
  const blueprint = await gadget.publishBlueprint();
  let { stub } = await ben.join(id);
  assert.match((await untilRefused(() => stub.add(50_000))).message, FULL);

  const shared = builder.api.openGadget(id);
  await refused(ben.create(files), FULL);
  await refused(shared.changeFiles({ "a.txt": text(200_000) }), FULL);
  await refused(gadget.publishBlueprint(), FULL);
  const bindings = { NOTES: "kv://notes" };
  await refused(ben.api.openBlueprint(blueprint.id).createGadget({ bindings }), FULL);
  await refused(stub.note("k", 60_000), FULL);
  await stub.log(60);
  await shared.appendLogs(Array(60).fill({ level: "log", text: text(8000) }));
  await until(async () => (await gadget.getLogs()).length <= 20, "the log to stay short");
  assert.ok((await gadget.getLogs()).every((entry) => entry.text.length <= 400));
  // For longer than a node's key lasts.
  for (const end = Date.now() + 4500; Date.now() < end; await sleep(250)) {
    await refused(ben.create(files), FULL);
    await stub.log(5);
    assert.ok((await a.healthy()) && (await b.healthy()));
  }
  assert.ok((await used("ben", a)) < 2.02 * MIB);
  const real = await realSize(id);
  assert.ok(real < 2.25 * MIB, `${real} bytes`);

  await gadget.setFiles({ ...files, "a.txt": `${files["a.txt"]}, mended` });
  assert.ok((await used("ben", a)) > 2 * MIB);
  const error = await untilRefused((n) => gadget.changeFiles({ [`${n}.txt`]: text(16_000) }), 30);
  assert.match(error.message, FULL);
  ({ stub } = await ben.join(id));
  await stub.clear();
  await ben.create(files);
});

test("tracked strings count, and reads that track stop a little past the cap", async () => {
  const hal = await member(a, "hal");
  const { id, gadget } = await hal.create(HOARD);
  await gadget.bind("ROOM", vault.newRoom("hal").url, { gatekeeper: "vault" });
  const { stub } = await hal.join(id);
  await untilRefused(() => stub.add(60_000));
  const error = await untilRefused(async () => {
    await stub.observe(Array.from({ length: 100 }, () => text(400)));
    await hal.api.getStorage();
  }, 20);
  assert.match(error.message, FULL);
  assert.ok((await used("hal", a)) > 2.25 * MIB);
  await stub.observe([]);
});

test("a gadget that runs on another node hears that the room is gone", async () => {
  const [here, there] = [person(a, "cat"), person(b, "cat")];
  const [first, second] = [await here.create(HOARD), await here.create(HOARD)];
  const { stub } = await there.join(second.id);
  await (await here.join(first.id)).stub.put("k", 1_500_000);
  await settled();
  await sleep(100);
  await refused(stub.put("k", 1_500_000), FULL);
  await there.api.openGadget(first.id).delete();
  await stub.put("k", 1_500_000);
});

test("a transfer, a deletion and a restore move the sums", async () => {
  const dan = person(a, "dan");
  const { id } = await dan.create(HOARD);
  await (await dan.join(id)).stub.put("k", 500_000);
  await person(a, "eve").api.whoami();
  await b.cosd.ctl("admin", "transfer", "dan", "eve");
  await comesTo("dan", 0, 0);
  await comesTo("eve", 500_000, 600_000);
  const eve = person(a, "eve");
  await refused((await eve.join(id)).stub.put("more", 1_700_000), FULL);

  const file = join(tempFolder(), "backup.gz");
  await a.cosd.ctl("backup", file, id);
  await eve.api.openGadget(id).delete();
  await comesTo("eve", 0, 0);
  await b.cosd.ctl("restore", file, id);
  await comesTo("eve", 500_000, 600_000);
});

test("what a node wrote just before kill -9 is counted by another", async () => {
  await settled();
  const cut = a.toRedis.cutBefore("MEMORY");
  await person(a, "fay").create({ ...HOARD, "a.txt": text(500_000) });
  await cut;
  await a.kill();
  assert.equal(await used("fay"), 0);
  await comesTo("fay", 500_000, 700_000);
  a.toRedis.mend();
  await a.start();
});

test("data that has no sizes, as from an earlier release or a backup, is counted once", async () => {
  await settled();
  const sums = async () => JSON.parse(await b.cosd.ctl("--json", "admin", "users"));
  const before = await sums();
  const same = async () =>
    (await sums().catch(() => [])).filter(
      ({ storage }, i) => Math.abs(storage - before[i].storage) <= before[i].storage / 5 + 500,
    ).length === before.length;
  await a.stop();
  await redis.cli("del", ...(await redis.cli("keys", "cos:sizes:*")).split("\n"));
  assert.ok(!(await same()));
  await a.start();
  await until(same, "the sums to come back");

  const file = join(tempFolder(), "backup.gz");
  await a.cosd.ctl("backup", file);
  await a.cosd.ctl("restore", file, "--force");
  await until(same, "the sums to be restored");
  await until(async () => (await redis.cli("exists", "cos:sizes:counted")) === "1", "the end");
  await settled();
  await a.stop();
  const measured = await figure(redis.cli, "cmdstat_memory");
  await a.start();
  await sleep(1000);
  assert.equal(await figure(redis.cli, "cmdstat_memory"), measured);
});

test("a start, a creation and a commit cost the same however many gadgets there are", async () => {
  const [gil, elsewhere] = [person(a, "gil"), person(b, "gil")];
  // Each gadget that was looked at would take one of these; heartbeats take only a GET a second.
  const reads = async () => {
    const counts = ["get", "mget", "hget", "memory"].map((n) =>
      figure(redis.cli, `cmdstat_${n}\\b`),
    );
    return (await Promise.all(counts)).reduce((sum, count) => sum + count);
  };
  async function cost(step) {
    await settled();
    const before = await reads();
    await step();
    await settled();
    return (await reads()) - before;
  }
  const ids = [];
  while (ids.length < 299) ids.push(await gil.api.createGadget({ files: { "server.js": "" } }));
  assert.ok((await cost(async () => ids.push((await gil.create(HOARD)).id))) < 60);
  assert.ok((await cost(() => refused(elsewhere.create(HOARD), /COS_USER_GADGETS/))) < 60);
  let stub;
  assert.ok((await cost(async () => ({ stub } = await gil.join(ids.at(-1))))) < 60);
  assert.ok((await cost(() => sleep(5000))) < 60);

  const extras = async () =>
    (await figure(redis.cli, "cmdstat_memory")) + (await figure(redis.cli, "cmdstat_hmget"));
  const before = await extras();
  for (let size = 1; size <= 300; size++) await stub.put("k", size);
  assert.ok((await extras()) - before < 60);

  await gil.api.openGadget(ids[0]).delete();
  await elsewhere.create(HOARD);
  await refused(gil.create(HOARD), /COS_USER_GADGETS/);
});
