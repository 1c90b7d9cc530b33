// cosctl backup, restore and rotate-key. cosd has only the rights that docs/redis.md lists.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { cleanEnv, root } from "../support/cos.mjs";
import { health, startCosd, startRedis } from "../support/daemon.mjs";
import { Link } from "../support/frames.mjs";
import { readKeys } from "../support/keys.mjs";
import { holdNextWrite, NOTES_GADGET, startNotes } from "../support/notes.mjs";
import { leastRights } from "../support/sentinel.mjs";
import { tempFolder, until } from "../support/util.mjs";

const service = await startNotes();
const redis = await startRedis();
await redis.cli("acl", "setuser", ...leastRights("secret").server.split(" ").slice(1));
const KEYS = ["a", "b", "c"].map((letter) => letter.repeat(32));
const settings = {
  ...service.env,
  COS_REDIS: redis.url.replace("unix:", "unix://cos:secret@"),
  COS_SECRET_KEY: KEYS[0],
};
const node = await startCosd(settings);
after(async () => {
  service.stop();
  const refusals = await redis.cli("acl", "log");
  await node.stop().finally(redis.stop);
  assert.equal(refusals, "");
});

const CUT = "cosctl: the backup was cut short, and";
const alice = (...args) => node.ctl("--as", "alice", ...args);
const call = async (id, method, ...args) =>
  JSON.parse(await node.ctl("call", id, method, ...args.map((arg) => JSON.stringify(arg))));
const newFile = (bytes) => {
  const path = join(tempFolder(), "backup.gz");
  if (bytes) writeFileSync(path, bytes);
  return path;
};
async function backUp(...args) {
  const path = newFile();
  await node.ctl("backup", path, ...args);
  return path;
}
async function gadgetWith(value) {
  const id = await node.push({ "client.js": "" });
  await call(id, "write", "k", value);
  return id;
}
async function startElsewhere(t, more, ...options) {
  const redis = await startRedis(...options);
  const node = await startCosd({ COS_REDIS: redis.url, ...more });
  t.after(() => node.stop().finally(redis.stop));
  return { redis, ...node };
}

test("a damaged, truncated or newer file is refused, and nothing changes", async () => {
  const id = await gadgetWith("old");
  const path = await backUp();
  assert.equal(statSync(path).mode & 0o777, 0o600);
  await call(id, "write", "k", "new");
  const whole = readFileSync(path);
  const plain = gunzipSync(whole);
  const edited = (from, to) => Buffer.from(plain.toString("latin1").replace(from, to), "latin1");
  const flipped = Buffer.from(whole);
  flipped[whole.length - 6] ^= 1;
  const files = [
    [Buffer.alloc(0), /not a backup/],
    [Buffer.from("a page of something else altogether"), /not a backup/],
    [whole.subarray(0, whole.length >> 1), /truncated/],
    [whole.subarray(0, -1), /truncated/],
    [flipped, /damaged/],
    [gzipSync(plain.subarray(0, -37)), /truncated/],
    [gzipSync(edited("old", "odd")), /checksum/],
    [gzipSync(Buffer.concat([plain, Buffer.from("x")])), /after its end/],
    [gzipSync(edited('"format":1', '"format":2')), /has format 2/],
  ];
  const stored = async () => (await readKeys(redis)).filter(([, key]) => !/audit|sizes:/.test(key));
  const before = await stored();
  for (const [bytes, message] of files)
    for (const which of [[], [id]])
      await assert.rejects(node.ctl("restore", newFile(bytes), ...which, "--force"), message);
  await assert.rejects(node.ctl("restore", path), /here already.*--force/);
  await assert.rejects(node.ctl("restore", path, id), /exists.*--force/);
  await assert.rejects(node.ctl("restore", path, "0".repeat(32)), /has no gadget/);
  for (const args of [["backup", newFile()], ["restore", path, "--force"], ["rotate-key"]])
    await assert.rejects(alice(...args), /Only the operator/);
  const link = await Link.connect(node.linkPath);
  assert.equal((await link.open("/maintenance", { identity: "alice", upgrade: "" })).status, "404");
  link.socket.destroy();
  assert.deepEqual(await stored(), before);

  await assert.rejects(node.ctl("backup", path, "0".repeat(32)));
  assert.deepEqual([readFileSync(path), readdirSync(join(path, ".."))], [whole, ["backup.gz"]]);
});

test("a backup's last line says that it is whole, and only if it is", async (t) => {
  const other = await startElsewhere(t);
  const id = await other.push({ "client.js": "", "noise.txt": randomBytes(2e6).toString("hex") });
  await other.ctl("token", "bob");
  const env = { ...cleanEnv, COS_DATA: other.data };
  function sh(command, ...args) {
    const cosctl = join(root, "build/asan/bin/cosctl");
    const { status, stdout, stderr } = spawnSync("sh", ["-c", command, cosctl, ...args], {
      env,
      maxBuffer: Infinity,
    });
    return { status, stdout, last: stderr.toString().trimEnd().split("\n").at(-1) };
  }
  const WHOLE = /^The backup is whole: 1 gadget and 3 users\.$/;
  const saved = sh('"$0" backup "$1"', newFile());
  assert.match(saved.last, WHOLE);
  assert.equal(saved.stdout.length, 0);
  assert.match(sh('"$0" backup "$1" "$2"', newFile(), id).last, /whole: 1 gadget and 0 users/);
  const piped = sh('"$0" --json backup - | cat');
  assert.match(piped.last, WHOLE);
  assert.equal(gunzipSync(piped.stdout).at(-37), "E".charCodeAt());
  const restored = sh('"$0" restore "$1" --force', newFile(piped.stdout));
  assert.equal(restored.last, "The backup is restored: 1 gadget.");

  const full = sh('"$0" backup - >/dev/full');
  assert.deepEqual([full.status, full.last], [1, `${CUT} cannot be restored`]);
  assert.equal(sh('"$0" backup "$1" "$2"', newFile(), "0".repeat(32)).last, `${CUT} is not kept`);
  assert.doesNotMatch(sh('"$0" backup - | head -c 100').last, /whole/);

  // Redis refuses what only the audit log's unit needs, so the gadget has been written by then.
  await other.redis.cli("acl", "setuser", "default", "-lrange");
  const cut = sh('"$0" backup -');
  await other.redis.cli("acl", "setuser", "default", "+lrange");
  assert.equal(cut.last, `${CUT} cannot be restored`);
  assert.ok(cut.stdout.length > 1e6);
  assert.throws(() => gunzipSync(cut.stdout), /unexpected end/);
  await assert.rejects(other.ctl("restore", newFile(cut.stdout), "--force"), /truncated/);
});

test("a gadget that is being written is saved as it was at one moment", async (t) => {
  const id = await node.push({
    "server.js": `
      import { DurableObject } from "cloudflare:workers";
      export class Gadget extends DurableObject {
        step() {
          const { kv } = this.ctx.storage;
          const n = (kv.get("0") ?? 0) + 1;
          for (let i = 0; i < 20; i++) kv.put(String(i), n);
          return n;
        }
        start() {
          for (let i = 0; i < 30; i++) this.ctx.storage.kv.put("pad" + i, "x".repeat(100_000));
          this.timer = setInterval(() => this.step(), 10);
          return this.step();
        }
        stop() { clearInterval(this.timer); }
        check() {
          const values = [...this.ctx.storage.kv.list()].map(([, value]) => value);
          return [values.length, new Set(values).size];
        }
      }`,
  });
  await alice("share", id, "bob", "use");
  await call(id, "start");
  const copies = async () => /cmdstat_copy/.test(await redis.cli("info", "commandstats"));
  const path = await until(async () => {
    const made = await backUp(id);
    return (await copies()) && made;
  }, "a backup that meets a write");
  await call(id, "stop");
  await until(async () => (await redis.cli("keys", "*:staged:*")) === "", "the copies to go");

  // In another deployment it goes to the user of its owner's name, and is shared with nobody.
  const other = await startElsewhere(t);
  await other.ctl("restore", path);
  assert.equal(await other.ctl("--as", "alice", "call", id, "check"), "[50,2]");
  assert.equal(await other.ctl("--as", "bob", "--json", "list"), "[]");
  assert.equal(JSON.parse(await other.ctl("--as", "alice", "--json", "list"))[0].id, id);
});

test("one gadget comes back alone, and without the access that was removed since", async (t) => {
  const [id, bystander] = [await gadgetWith("old"), await gadgetWith("old")];
  await alice("share", id, "bob", "use");
  await alice("bind", id, "STORE", "kv://gone");
  const path = await backUp();
  for (const each of [id, bystander]) await call(each, "write", "k", "new");
  await alice("unshare", id, "bob");
  await alice("unbind", id, "STORE");
  await redis.cli("set", `cos:{g:${id}}:later`, "x");

  // The gadget runs on `node`, which must not go on answering from its cache.
  const second = await startCosd(settings);
  t.after(second.stop);
  await second.ctl("restore", path, id, "--force");
  assert.deepEqual(
    [await call(id, "read", "k"), await call(bystander, "read", "k")],
    ["old", "new"],
  );
  await assert.rejects(node.ctl("--as", "bob", "call", id, "read", '"k"'));
  assert.equal(await alice("bindings", id), "");
  assert.equal(await redis.cli("exists", `cos:{g:${id}}:later`), "0");
});

test("a damaged gadget spoils no list, and a restore mends it", async () => {
  const carols = async () =>
    (await node.ctl("--as", "carol", "list")).match(/\b[0-9a-f]{32}\b/g).sort();
  const ids = [await node.push(NOTES_GADGET), await node.push(NOTES_GADGET)];
  for (const id of ids) {
    await alice("share", id, "carol", "use");
    await alice("bind", id, "BOARD", service.newBoard().url);
    await call(id, "board", "add", "a");
  }
  const [damaged, sound] = ids;
  const inbox = async () =>
    JSON.parse(await alice("--json", "actions")).map(({ gadget }) => gadget);
  const path = await backUp();
  await redis.cli("set", `cos:{g:${damaged}}:shares`, '{"grants":7}');
  await redis.cli("hset", `cos:{g:${damaged}}:bindings`, "BOARD", '{"name":7}');
  await assert.rejects(alice("actions", damaged), /stored binding is damaged/);
  assert.deepEqual(await inbox(), [sound]);
  assert.deepEqual(await carols(), [sound]);

  await node.ctl("restore", path, damaged, "--force");
  assert.deepEqual((await inbox()).sort(), ids.toSorted());
  assert.deepEqual(await carols(), [sound]);
  await alice("share", damaged, "carol", "use");
  assert.deepEqual(await carols(), ids.toSorted());
  for (const id of ids) await alice("reject", id, "1");
});

test("after a restore no action is sent until its person says so", async () => {
  const board = service.newBoard();
  const id = await node.push(NOTES_GADGET);
  await alice("bind", id, "BOARD", board.url);
  await alice("rules", id, "BOARD", "add", "on");
  const held = holdNextWrite(board);
  await call(id, "board", "add", "under way", { consent: true });
  const release = await held;
  await call(id, "board", "add", "by the rule", { consent: true });
  await call(id, "board", "add", "undecided");
  const path = await backUp();
  release();
  await alice("approve", id, "3");
  assert.equal(board.writes.length, 3);

  const states = async () =>
    JSON.parse(await alice("--json", "actions", id)).map(({ state }) => state);
  for (const [round, which] of [[id], []].entries()) {
    const result = JSON.parse(await node.ctl("--json", "restore", path, ...which, "--force"));
    assert.deepEqual([result.actions, result.rules], [3, 1]);
    assert.deepEqual(await states(), ["unknown", "unknown", "unknown"]);
    assert.equal(JSON.parse(await alice("--json", "actions")).length, 3);
    assert.match(await alice("rules", id), /\boff\b/);
    await alice("reject", id, "1", "2");
    await alice("retry", id, "3");
    assert.deepEqual(board.writes.slice(3), Array(round + 1).fill("POST /notes undecided"));
  }
});

test("everything comes back, with unknown kinds of keys, their lifetimes, and due alarms", async (t) => {
  const old = await startElsewhere(t, { COS_REDIS_PREFIX: "o[l]d*:" });
  const id = await old.push({
    "server.js": `
      import { DurableObject } from "cloudflare:workers";
      export class Gadget extends DurableObject {
        set() { return this.ctx.storage.setAlarm(Date.now() + 1500); }
        alarm() { console.log("rang"); }
      }`,
  });
  const many = Array.from({ length: 3000 }, (_, i) => `${i}`);
  const made = [
    ["RPUSH", `{g:${id}}:list`, ...many],
    ["SADD", "{new:tag}:set", "a", "b"],
    ["ZADD", "scores", "-1.5", "a", "inf", "b"],
    ["SET", "brief", ""],
  ];
  for (const [command, key, ...rest] of made)
    await old.redis.cli(command, `o[l]d*:${key}`, ...rest);
  await old.redis.cli("expire", "o[l]d*:brief", "1000");
  await old.redis.cli("set", "old:not-ours", "x");
  await old.ctl("call", id, "set");
  // A full Redis can still be saved, and it keeps the alarm from ringing there.
  await old.redis.cli("config", "set", "maxmemory", "1");
  const path = newFile();
  await old.ctl("backup", path);
  await old.redis.cli("config", "set", "maxmemory", "0");

  const fresh = await startElsewhere(t);
  await fresh.ctl("restore", path);
  const found = (await readKeys(fresh.redis)).map(([command, key, ...rest]) => [
    command,
    key.slice(4),
    ...rest,
  ]);
  for (const command of made)
    assert.deepEqual(
      found.find(([, key]) => key === command[1]),
      command,
    );
  assert.ok(!found.some(([, key]) => key.includes("not-ours")));
  assert.ok(Number(await fresh.redis.cli("ttl", "cos:brief")) > 0);
  await until(async () => /rang/.test(await fresh.ctl("logs", id)), "the alarm");

  await fresh.redis.cli("set", "cos:inner:format", "1");
  await assert.rejects(fresh.ctl("restore", path, "--force"), /another deployment/);
});

test("a restore that Redis has no room for is refused before anything is removed", async (t) => {
  const other = await startElsewhere(t);
  const id = await other.push({ "client.js": "", "large.txt": "x".repeat(9e6) });
  const path = newFile();
  await other.ctl("backup", path);
  await other.ctl("delete", id, "--force");
  const kept = await other.push({ "client.js": "" });
  await other.redis.cli("config", "set", "maxmemory", "10mb");
  await assert.rejects(other.ctl("restore", path, "--force"), /needs about 25\.\d MiB.* 10\.0 MiB/);
  assert.match(await other.ctl("--as", "alice", "storage"), RegExp(`\n${kept}\t\\d+\t0\t`));
  await other.redis.cli("config", "set", "maxmemory", "26mb");
  await other.ctl("restore", path, "--force");
});

test("a restore that fails midway keeps every node closed until it is run again", async (t) => {
  const first = await startElsewhere(t);
  const second = await startCosd({ COS_REDIS: first.redis.url });
  const id = await first.push({ "client.js": "" });
  const path = newFile();
  await first.ctl("backup", path);
  await first.redis.cli("acl", "setuser", "default", "-rpush");
  await assert.rejects(first.ctl("restore", path, "--force"), /lacks a right/);
  await first.redis.cli("acl", "setuser", "default", "+rpush");
  for (const each of [first, second]) assert.match(await health(each), /^503 .*being restored/);
  await assert.rejects(second.ctl("backup", newFile()), /being restored/);
  await second.ctl("restore", path);
  for (const each of [first, second]) await until(async () => (await health(each)) === "200");
  await first.ctl("--as", "alice", "call", id, "write", '"k"', "1");
  await second.stop();
});

test("rotation moves every credential to the new key, and spoils none that it cannot open", async () => {
  const token = newFile("a-token");
  for (const [user, site] of [
    ["alice", "a"],
    ["alice", "b"],
    ["bob", "a"],
  ])
    await node.ctl(
      "--as",
      user,
      "connect",
      "http",
      `https://${site}.invalid`,
      "--token-file",
      token,
    );
  async function rotate(COS_SECRET_KEY, COS_SECRET_KEY_FALLBACK = "") {
    const other = await startCosd({ ...settings, COS_SECRET_KEY, COS_SECRET_KEY_FALLBACK });
    const said = await other
      .ctl("rotate-key")
      .catch(({ code, stdout }) => `${code}: ${stdout.trim()}`);
    await other.stop();
    return said;
  }
  assert.equal(await rotate(KEYS[1], KEYS[2]), "1: 0 resealed, 0 current, 0 busy, 3 unreadable");
  assert.equal(await rotate(KEYS[1], KEYS[0]), "3 resealed, 0 current, 0 busy, 0 unreadable");
  assert.equal(await rotate(KEYS[1]), "0 resealed, 3 current, 0 busy, 0 unreadable");
  await assert.rejects(node.ctl("rotate-key"), /open with neither/);
});
