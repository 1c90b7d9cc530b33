// Growth is refused before Redis is full; and what still works if it is full all the same.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos, tempFolder, until } from "../support/cos.mjs";
import { startRedis } from "../support/daemon.mjs";
import { figure, HOARD, MIB, untilRefused } from "../support/hoard.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { person, refused, withSso } from "../support/people.mjs";
import { openResumable } from "../support/resumable.mjs";

// Longer than a node's key in Redis lasts.
const HELD_MS = 5000;

async function signIn({ origin }, link) {
  const reply = await fetch(`${origin}/login`, { method: "POST", body: link.split("#")[1] });
  assert.ok(reply.ok, await reply.text());
}

async function defaultsFollow(t) {
  const cos = await startCos({ nginx: withSso });
  t.after(() => cos.stop());
  const ann = person(cos, "ann");
  const open = async () => (await ann.join((await ann.create(HOARD)).id)).stub;
  const stubs = [await open(), await open(), await open()];
  const lives = () => Promise.all(stubs.map((stub) => stub.hanging()));
  const before = await lives();

  await cos.redis("config", "set", "maxmemory", "64mb");
  const first = await untilRefused(() => stubs[0].add(MIB));
  assert.match(first.message, /8388608 bytes \(COS_STORAGE_QUOTA\)/);
  await untilRefused(() => stubs[1].add(MIB));
  const last = await untilRefused(() => stubs[2].add(MIB));
  assert.match(last.message, /16777216 bytes .*COS_USER_STORAGE.* uses 1[56]\.\d MiB.* delete/);
  assert.deepEqual(await lives(), before);
  await until(async () => (await cos.redis("strlen", "cos:ballast")) < 3 * MIB, "less ballast");

  await cos.redis("config", "set", "maxmemory", "128mb");
  await until(async () => (await ann.api.getStorage()).limit === 32 * MIB, "the cap to rise");
  await stubs[0].add(2 * MIB);

  const finding = async () =>
    JSON.parse((await cos.tryCtl(["--json", "doctor"])).stdout).find(
      ({ check }) => check === "redis-memory",
    );
  assert.equal((await finding()).level, "ok");
  // The ballast follows maxmemory a moment later, so it is left out, and the vast limit comes last.
  const ballast = Number(await cos.redis("strlen", "cos:ballast"));
  const used = (await figure(cos.redis, "used_memory:")) - ballast;
  for (const [limit, expected] of [
    [Math.round(used * 1.35), /Growth is refused/],
    [0, /no maxmemory/],
    ["9000gb", /of its machine's/],
  ]) {
    await cos.redis("config", "set", "maxmemory", limit);
    // With none, doctor goes by the capacity, which cosd follows within a second.
    if (!limit)
      await until(async () => (await ann.api.getStorage()).limit > 32 * MIB, "the capacity");
    const { level, message } = await finding();
    assert.deepEqual([level, expected.test(message)], ["warning", true], message);
  }
}

async function largeSettings(t) {
  const redis = await startRedis("--maxmemory", "64mb");
  const env = { COS_USER_STORAGE: "10g", COS_STORAGE_QUOTA: "1g" };
  const fleet = await startFleetOn(redis, { env });
  t.after(() => fleet.stop().finally(redis.stop));
  const [a, b] = fleet.nodes;
  const users = [person(a, "ann"), person(b, "ben"), person(b, "cat"), person(a, "small")];
  const made = await Promise.all(users.map((user) => user.create(HOARD)));
  const stopped = await users[3].create(HOARD);
  await made[0].gadget.share({ user: "eve", role: "use" });
  const hogs = await Promise.all(users.map(async (user, i) => (await user.join(made[i].id)).stub));
  const small = hogs.pop();

  // A refusal can be caught while what the others write meanwhile is under a 64th of Redis.
  for (const size of [MIB / 4, 20_000]) {
    const fill = async (stub) => {
      const life = await stub.hanging();
      assert.match((await untilRefused(() => stub.add(size))).message, /too full.*maxmemory/);
      assert.equal(await stub.hanging(), life);
    };
    await Promise.all(hogs.map(fill));
  }
  const told = [];
  const url = `${a.origin.replace("http", "ws")}/sso/g/${made[0].id}/rpc`;
  const page = openResumable(url, { "X-User": "eve" }, { onLimit: (name) => told.push(name) });
  await refused(page.stub.add(4 * MIB), /too full/);
  await until(() => told.includes("server-storage"), "the notice");
  page.socket.close();
  await refused(users[0].create({ ...HOARD, big: "x".repeat(8 * MIB) }), /too full.*maxmemory/);
  for (const end = Date.now() + HELD_MS; Date.now() < end; await sleep(250)) {
    for (const stub of hogs) await stub.add(200_000).catch(() => {});
    await small.add(1000);
    assert.ok((await a.healthy()) && (await b.healthy()));
  }
  const used = await figure(redis.cli, "used_memory:");
  assert.ok(used > 32 * MIB && used < 54 * MIB, `${used} bytes`);

  await users[3].join(stopped.id);
  await made[0].gadget.unshare({ user: "eve" });
  await signIn(a, await a.cosd.ctl("login", "eve"));
  await a.cosd.ctl("backup", join(tempFolder(), "backup.gz"));
  await hogs[1].clear();
  await made[2].gadget.delete();
  await until(
    () =>
      hogs[1]
        .add(MIB)
        .then(Boolean, () => true)
        .then((failed) => !failed),
    "room",
  );
  await a.cosd.ctl("admin", "suspend", "ann");
  assert.equal(await figure(redis.cli, "errorstat_OOM"), 0);
  for (const node of fleet.nodes) assert.doesNotMatch(node.log(), /node\.cut-off/);
}

async function filledByAnother(t) {
  const cos = await startCos({ nginx: withSso });
  t.after(() => cos.stop());
  const ann = person(cos, "ann");
  const [kept, doomed, stopped] = await Promise.all([1, 2, 3].map(() => ann.create(HOARD)));
  await kept.gadget.share({ user: "eve", role: "use" });
  await doomed.gadget.bind("NOTES", "kv://notes");
  const { stub } = await ann.join(kept.id);
  await stub.put("k", 5);
  await (await ann.join(doomed.id)).stub.put("k", MIB);
  await until(async () => !(await cos.redis("keys", "cos:sizes:due:*")), "all to be measured");

  const exceed = async (by) =>
    cos.redis("config", "set", "maxmemory", (await figure(cos.redis, "used_memory:")) - by);
  await until(async () => (await cos.redis("exists", "cos:ballast")) === "1", "the ballast");
  await exceed(4 * MIB);
  for (const end = Date.now() + HELD_MS; Date.now() < end; await sleep(250)) {
    assert.equal(await stub.size("k"), 5);
    assert.ok(await cos.healthy());
  }
  assert.match(await cos.redis("set", "other", "1"), /OOM/);
  await refused(stub.put("k", 100_000), /Redis is full/);
  await cos.ctl("admin", "pause", doomed.id);
  assert.match(await cos.ctl("admin", "paused"), RegExp(doomed.id));
  await cos.ctl("admin", "suspend", "eve");
  await kept.gadget.unshare({ user: "eve" });
  await signIn(cos, await cos.ctl("login", "ann"));
  await ann.join(stopped.id);

  await cos.redis("config", "set", "maxmemory", "1");
  await refused(cos.ctl("delete", doomed.id), /add --force/);
  await cos.ctl("delete", doomed.id, "--force");
  assert.equal(await cos.redis("keys", `cos:{g:${doomed.id}}:[^a]*`), "");
  assert.deepEqual(await kept.gadget.getFiles({ version: 1 }), HOARD);
  assert.equal(await stub.size("k"), 5);
  await cos.redis("config", "set", "maxmemory", "1gb");
  await until(async () => /gadget\.delete/.test(await cos.ctl("audit")), "the audit entry");
  await cos.redis("config", "set", "maxmemory", "1");
  await cos.kill("cosd");
  assert.match(await cos.ctl("list"), RegExp(kept.id));

  await cos.redis("config", "set", "maxmemory", "1gb");
  await until(async () => (await person(cos, "ann").api.getStorage()).gadgets === 2, "the count");
  await until(async () => (await cos.redis("exists", "cos:ballast")) === "1", "a new ballast");
}

async function manyUnmeasured(t) {
  const cos = await startCos({ nginx: withSso });
  t.after(() => cos.stop());
  const ann = person(cos, "ann");
  for (let n = 0; n < 40; n++) await ann.create({ "client.js": "" });
  await cos.redis("del", "cos:sizes:counted");
  await cos.redis("config", "set", "maxmemory", "1");
  await cos.kill("cosd");
  const before = await figure(cos.redis, "total_commands_processed:");
  for (const end = Date.now() + HELD_MS; Date.now() < end; await sleep(250))
    assert.ok(await cos.healthy());
  const commands = (await figure(cos.redis, "total_commands_processed:")) - before;
  assert.ok(commands < 10_000, `${commands} commands`);
}

async function claimsInVain(t) {
  const cos = await startCos({ nginx: withSso, sanitized: false });
  t.after(() => cos.stop());
  await cos.redis("config", "set", "maxmemory", "64mb");
  const [ann, small] = [person(cos, "ann"), person(cos, "small")];
  const { gadget } = await ann.create(HOARD);
  const { stub } = await small.join((await small.create(HOARD)).id);
  const free = async () => (await small.api.getStorage()).free;
  await until(async () => (await free()) > 15 * MIB && (await free()) <= 16 * MIB, "the limit");
  // Each is admitted, and then found to be wrong. Together they are more than Redis has.
  for (let n = 0; n < 20; n++) {
    await refused(gadget.share({ user: "x".repeat(4 * MIB), role: "use" }), /name/);
    await ann.api.getStorage();
    assert.ok((await free()) > 8 * MIB, `after ${n + 1}`);
  }
  await stub.add(7 * MIB);
}

test("room in Redis", { concurrency: true }, async (t) => {
  await Promise.all([
    t.test("the default limits follow maxmemory, and refusals can be caught", defaultsFollow),
    t.test("with limits larger than Redis, the largest users are stopped in time", largeSettings),
    t.test("when something else has filled it, the operator is still in control", filledByAnother),
    t.test("a node that has much to measure on a full Redis waits for room", manyUnmeasured),
    t.test("calls that store nothing take no room from others", claimsInVain),
  ]);
});
