// Backups of data that is too large to copy inside Redis, while it is being written.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos } from "../support/cos.mjs";
import { startCosd, startRedis } from "../support/daemon.mjs";
import { storageGadget } from "../support/storage.mjs";
import { startTap } from "../support/tap.mjs";
import { tempFolder, until } from "../support/util.mjs";

const redis = await startRedis();
const tap = await startTap(redis);
const cos = await startCos({ env: { COS_REDIS: tap.url } });
const spare = await startRedis();
const elsewhere = await startCosd({ COS_REDIS: spare.url });
after(() => Promise.all([cos.stop().finally(redis.stop), elsewhere.stop().finally(spare.stop)]));

/** Each step is a function of its number alone, so check() can tell what should be there. */
const MEMBERS = `
  changes(n) {
    const all = [["key " + (n * 7) % 3000, n], ["key " + (n * 13) % 3000], ["new " + n, n]];
    for (let i = 0; n % 40 === 0 && i < 6000; i++) all.push(["key " + i, n + "x".repeat(600)]);
    return all;
  }
  async step(clears) {
    const { storage } = this.ctx;
    const n = (storage.kv.get("n") ?? -1) + 1;
    if (clears) await storage.deleteAll();
    if (clears) storage.kv.put("since", n);
    for (const [key, value] of this.changes(n))
      value === undefined ? storage.kv.delete(key) : storage.kv.put(key, value);
    storage.kv.put("n", n);
    return n;
  }
  check() {
    const found = new Map(this.ctx.storage.kv.list()), model = new Map();
    const last = found.get("n"), since = found.get("since") ?? 0;
    for (let n = since; n <= last; n++)
      for (const [key, value] of this.changes(n)) model.set(key, value);
    const keys = new Set([...model.keys(), ...found.keys()].filter((key) => key.includes(" ")));
    const isWrong = (key) =>
      found.get(key) !== model.get(key) || this.ctx.storage.kv.get(key) !== model.get(key);
    return [last, [...keys].filter(isWrong).length];
  }`;

/** Calls `meanwhile(n)` before the nth page of data is read. Resolves to the file and the commands. */
async function backUp(which, meanwhile) {
  const path = join(tempFolder(), "backup.gz");
  const commands = [];
  let pages = 0;
  tap.see = ([name, key = ""]) => {
    commands.push(`${name} ${key}`);
    return /^[HZ]SCAN .*:(data|index)$/.test(commands.at(-1)) && meanwhile(pages++).then(() => {});
  };
  await cos.ctl("backup", path, ...which);
  tap.see = undefined;
  assert.deepEqual(
    commands.filter((line) => /^COPY .*:(data|index|state)$/.test(line)),
    [],
  );
  await until(async () => (await redis.cli("keys", "*:trail")) === "", "the trail to go");
  return { path, commands, pages };
}

async function restored(path, id, ...which) {
  await elsewhere.ctl("restore", path, ...which, "--force");
  return JSON.parse(await until(() => elsewhere.ctl("call", id, "check").catch(() => false)));
}

test("a large gadget is saved at one moment, through restarts, large commits and deleteAll()", async () => {
  const gadget = await storageGadget(cos, MEMBERS);
  let last = await gadget.stub.step();
  const { path, commands } = await backUp([], async (page) => {
    if (page % 9 === 4) await gadget.restart();
    // The pause lets this outlast a node's key.
    await sleep(page === 1 ? 4500 : 0);
    for (let i = 0; i < 3; i++) last = await gadget.stub.step(last === 38);
  });
  assert.ok(last > 41, `${last} steps`);
  const starts = commands.filter((line) => /^RPUSH .*\{g:.*:trail$/.test(line));
  assert.equal(starts.length, 1, "it is read once");
  assert.deepEqual(await restored(path, gadget.id), [last, 0]);
  assert.deepEqual(await restored(path, gadget.id, gadget.id), [last, 0]);
});

test("a gadget that never rests is saved too, and whole", async () => {
  const gadget = await storageGadget(cos, MEMBERS);
  const first = await gadget.stub.step();
  let resting = false;
  const writing = (async () => {
    while (!resting) await gadget.stub.step();
  })();
  const { path } = await backUp([gadget.id], () => sleep(20));
  resting = true;
  await writing;
  const [last, wrong] = await restored(path, gadget.id);
  assert.ok(last > first);
  assert.equal(wrong, 0);
});

test("so is one whose first write during the backup is a large one", async () => {
  const gadget = await storageGadget(cos, MEMBERS);
  let last;
  for (let n = 0; n < 40; n++) await gadget.stub.step();
  const { path } = await backUp([gadget.id], async (page) => {
    if (page === 12) last = await gadget.stub.step();
  });
  assert.deepEqual(await restored(path, gadget.id), [last, 0]);
});

test("so is one whose code is saved all the time", async () => {
  const gadget = await storageGadget(cos, MEMBERS);
  const last = await gadget.stub.step();
  const owner = cos.api().authenticate().openGadget(gadget.id);
  let saves = 0;
  const { path } = await backUp([gadget.id], async (page) => {
    if (page % 8 === 0) await owner.changeFiles({ "notes.md": `${saves++}` });
  });
  assert.deepEqual(await restored(path, gadget.id), [last, 0]);
});

test("a trail that has been lost, or has a stranger's writes, spoils no backup", async () => {
  const gadget = await storageGadget(cos, MEMBERS);
  const trail = `cos:{g:${gadget.id}}:trail`;
  let last = await gadget.stub.step();
  // What a node that has lost the lease would add: a CLEAR, under an epoch that is past.
  const orphan = Buffer.from(`${"0".repeat(16)}:data\n${"\0".repeat(12)}`);
  const { path } = await backUp([gadget.id], async (page) => {
    if (page < 6) last = await gadget.stub.step();
    if (page === 3) await redis.cli("del", trail);
    if (page === 12) await redis.cli("--quoted-input", "rpushx", trail, quoted(orphan));
  });
  assert.deepEqual(await restored(path, gadget.id), [last, 0]);
});
const quoted = (bytes) => `"${bytes.toString("hex").replace(/../g, "\\x$&")}"`;

test("a commit that was left half applied is finished after a restore", async () => {
  const gadget = await storageGadget(cos, MEMBERS);
  for (let n = 0; n < 40; n++) await gadget.stub.step();
  tap.see = (words) => words.join(" ").endsWith("applied 3") && "cut";
  await assert.rejects(async () => await gadget.stub.step());
  tap.see = undefined;
  await until(cos.healthy);
  const { path } = await backUp([gadget.id], async () => {});
  assert.deepEqual(await restored(path, gadget.id), [40, 0]);
});

test("a user's namespace that is being written is not copied either", async () => {
  const gadget = await storageGadget(
    cos,
    `async check() {
      const keys = await this.env.KV.list();
      return Promise.all(keys.map(async (key) => key + "=" + await this.env.KV.get(key)));
    }`,
  );
  const alice = (...args) => cos.ctl("--as", "alice", ...args);
  await alice("bind", gadget.id, "KV", "kv://moving");
  await alice("rules", gadget.id, "KV", "write", "on");
  const applied = (count) =>
    until(async () => {
      const key = await redis.cli("keys", "*:store:*:index");
      return key && (await redis.cli("zrange", key, "0", "-1")) === `k${count}`;
    }, "the write");
  let count = 0;
  const move = async () => {
    await gadget.run(async function (_, n) {
      await this.env.KV.put(`k${n}`, n);
      await this.env.KV.delete(`k${n - 1}`);
    }, ++count);
    await applied(count);
  };
  await move();
  let scans = 0;
  const path = join(tempFolder(), "backup.gz");
  tap.see = ([name, key = ""]) => {
    assert.ok(!/^COPY .*:store:/.test(`${name} ${key}`));
    return /^[HZ]SCAN .*:store:/.test(`${name} ${key}`) && ++scans && move();
  };
  await cos.ctl("backup", path);
  tap.see = undefined;
  assert.equal(scans, 4);
  assert.deepEqual(await restored(path, gadget.id), [`k${count}=${count}`]);
});
