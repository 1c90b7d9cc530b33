// Actors' memory and CPU: the node's budget, and each user's share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { getPriority, totalmem } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos, tempFolder, until } from "../support/cos.mjs";
import { startCosd } from "../support/daemon.mjs";
import { person, refused, withSso } from "../support/people.mjs";
import { ownMemoryOf, processInfo } from "../support/processes.mjs";
import { openResumable } from "../support/resumable.mjs";

// The release build, since the sanitizers' own memory would drown what is measured.
const cos = await startCos({
  nginx: withSso,
  sanitized: false,
  env: {
    COS_NODE_MEMORY: "160m",
    COS_USER_MEMORY: "100m",
    COS_NODE_ACTORS: "24",
    COS_ACTOR_CPU: "10m",
    COS_IDLE_TIMEOUT: "1h",
  },
});
after(() => cos.stop());

const PAST_HEARTBEAT_MS = 4500;
const FILES = {
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      #life = crypto.randomUUID();
      life() { return this.#life; }
      hold(mib) { this.held = new Uint8Array(mib << 20).fill(1); }
      holdSoon(mib) { setTimeout(() => this.hold(mib), 200); }
      hang() { for (;;); }
      spin(on) {
        clearInterval(this.timer);
        if (on) this.timer = setInterval(() => { for (const end = Date.now() + 50; Date.now() < end; ); }, 0);
      }
    }`,
};

/** A running gadget with one session, which is deleted when the test ends. */
async function open(t, name) {
  const user = person(cos, name);
  const { id, gadget } = await user.create(FILES);
  const { stub, socket } = user.socket(`/g/${id}/rpc`);
  t.after(() => gadget.delete());
  const life = await stub.life();
  async function leave() {
    socket.close();
    await until(async () => (await running()).get(id).sessions === 0, "the session to end");
  }
  const lives = async () => assert.equal(await stub.life(), life);
  return { id, gadget, stub, leave, lives };
}

async function openMany(t, name, count) {
  const all = [];
  while (all.length < count) all.push(await open(t, name));
  return all;
}

async function running() {
  const rows = JSON.parse(await cos.ctl("--json", "admin", "running"));
  return new Map(rows.map((row) => [row.id, row]));
}

const stopped = ({ id }) => until(async () => !(await running()).has(id), "the gadget to stop");

test("many that grow at once, by timers, are held to their owner's share", async (t) => {
  const neighbour = await open(t, "neighbour");
  const [small, ...large] = await openMany(t, "ann", 11);
  await Promise.all(large.map(({ stub }) => stub.holdSoon(30)));
  await until(async () => (await running()).size <= 5, "seven of the ten to be stopped");
  await sleep(PAST_HEARTBEAT_MS);
  const { actors, spawner } = cos.pids();
  const kib = actors.reduce((sum, pid) => sum + ownMemoryOf(pid) - ownMemoryOf(spawner), 0);
  assert.ok(kib > 50 * 1024 && kib < 100 * 1024, `${kib} KiB`);
  const left = await running();
  const victim = large.find(({ id }) => !left.has(id));
  await refused(victim.stub.life(), /100 MiB of memory \(COS_USER_MEMORY\)/);
  await small.lives();
  await neighbour.lives();
  assert.doesNotMatch(cos.log(), /cut-off/);
});

test("a full node stops the idle first, then the largest of whoever holds most", async (t) => {
  const [idle, lone] = [await open(t, "ben"), await open(t, "cat")];
  const [lesser, greater] = await openMany(t, "dan", 2);
  await idle.stub.hold(30);
  await idle.leave();
  await lone.stub.hold(60);
  await lesser.stub.hold(35);
  await greater.stub.hold(45);
  await stopped(idle);
  await greater.lives();

  const newcomer = await open(t, "eve");
  await newcomer.stub.hold(30);
  await stopped(greater);
  await refused(greater.stub.life(), /160 MiB of memory for gadgets \(COS_NODE_MEMORY\)/);
  for (const gadget of [lone, lesser, newcomer]) await gadget.lives();
});

test("calls that wait in cosd count as their gadget's, whose users hear why it stops", async (t) => {
  const { id, stub } = await open(t, "deaf");
  await stub.hold(80);
  const sessions = Array.from({ length: 120 }, () => person(cos, "deaf").socket(`/g/${id}/rpc`));
  await Promise.all(sessions.map((session) => session.stub.life()));
  const hung = assert.rejects(async () => await stub.hang(), /COS_USER_MEMORY/);
  for (const session of sessions) session.stub.life("x".repeat(250_000)).catch(() => {});
  await hung;
  const told = [];
  const url = `${cos.origin.replace("http", "ws")}/sso/g/${id}/rpc`;
  const page = openResumable(url, { "X-User": "deaf" }, { onLimit: (name) => told.push(name) });
  t.after(() => page.socket.close());
  await until(() => told.includes("owner-memory"), "the notice");
});

test("code that is being tried counts for whoever saves it", async (t) => {
  const held = await open(t, "fay");
  await held.stub.hold(40);
  const { gadget } = await open(t, "fay");
  const hog = "const held = new Uint8Array(70 << 20).fill(1); for (;;);";
  await refused(gadget.setFiles({ "server.js": hog }), /COS_USER_MEMORY/);
  await held.lives();
});

test("one who holds all of the node's actors gives way to another", async (t) => {
  await openMany(t, "gil", 24);
  const { id } = await person(cos, "gil").create(FILES);
  await refused(cos.ctl("call", id, "life"), /COS_NODE_ACTORS/);
  await (await open(t, "neighbour")).lives();
  const owners = [...(await running()).values()].map(({ owner }) => owner);
  assert.equal(owners.filter((owner) => owner === "gil").length, 23);
});

test("the kernel is to kill actors first, and to schedule them apart from cosd", async (t) => {
  await open(t, "hal");
  const { actors, spawner, cosd } = cos.pids();
  const score = (pid) => Number(readFileSync(`/proc/${pid}/oom_score_adj`, "utf8"));
  assert.deepEqual(actors.map(score), [1000]);
  assert.deepEqual([spawner, cosd].map(score), [score("self"), score("self")]);
  const session = (pid) => /^NSsid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
  assert.notEqual(session(actors[0]), session(cosd));
});

test("a user's many busy gadgets get about as much CPU as another's one", async (t) => {
  const lone = await open(t, "ivy");
  const [lonePid] = cos.pids().actors;
  const many = await openMany(t, "jan", 16);
  const pids = cos.pids().actors.filter((pid) => pid !== lonePid);
  // On one core, the scheduler's weights alone decide.
  const [core] = /(?<=Cpus_allowed_list:\s+)\d+/.exec(readFileSync("/proc/self/status", "utf8"));
  for (const pid of [lonePid, ...pids]) execFileSync("taskset", ["-pc", core, `${pid}`]);
  await Promise.all([lone, ...many].map(({ stub }) => stub.spin(true)));
  await until(() => pids.every((pid) => getPriority(pid) >= getPriority() + 10), "lower priority");

  const ticks = (some) => some.reduce((sum, pid) => sum + processInfo(pid).ticks, 0);
  const before = [ticks([lonePid]), ticks(pids)];
  await sleep(PAST_HEARTBEAT_MS);
  const [hers, theirs] = [ticks([lonePid]) - before[0], ticks(pids) - before[1]];
  assert.ok(theirs < 3 * hers && hers < 3 * theirs, `${hers} and ${theirs} ticks`);
  assert.equal(getPriority(lonePid), getPriority());
  assert.doesNotMatch(cos.log(), /cut-off/);

  if (process.getuid() !== 0) return; // raising it again takes root, or LimitNICE
  await Promise.all(many.map(({ stub }) => stub.spin(false)));
  await until(async () => {
    await many[0].lives();
    return pids.some((pid) => getPriority(pid) === getPriority());
  }, "normal priority");
});

/** The doctor's finding for a cosd that sees these files in place of the machine's cgroups. */
async function memoryFinding(cgroup, files, env) {
  const bin = tempFolder();
  const writes = Object.entries(files).map(
    ([path, text]) => `mkdir -p $(dirname ${path}); echo ${text} >${path};`,
  );
  writeFileSync(join(bin, "cgroup"), `${cgroup}\n`);
  writeFileSync(
    join(bin, "cosd"),
    `#!/bin/sh
     exec unshare -m sh -ec 'mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; ${writes.join(" ")}
       mount --bind ${bin}/cgroup /proc/$$/cgroup; exec ${cos.bin}/cosd'`,
  );
  chmodSync(join(bin, "cosd"), 0o755);
  const redis = { COS_REDIS: `unix:${cos.redisSocket}`, COS_REDIS_PREFIX: "other:" };
  const cosd = await startCosd({ ...redis, ...env }, bin);
  const findings = await cosd.ctl("--json", "doctor").catch((error) => error.stdout);
  await cosd.stop();
  const { level, message } = JSON.parse(findings).find(({ check }) => check === "memory");
  return `${level}: ${message}`;
}

const skip = process.getuid() !== 0 && "it takes root";

test("the budget follows the cgroup or the machine, and doctor checks it", { skip }, async () => {
  const v2 = ["0::/a/b", { "a/b/memory.max": "max", "a/memory.max": 600 << 20 }];
  const v1 = ["4:memory:/hidden", { "memory/memory.limit_in_bytes": 400 << 20 }];
  assert.match(await memoryFinding(...v2), /^ok: .* 300 MiB of cosd's limit of 600 MiB/);
  assert.match(await memoryFinding(...v1), /^ok: .* 200 MiB of cosd's limit of 400 MiB/);
  assert.match(await memoryFinding(...v1, { COS_NODE_MEMORY: "390m" }), /^problem: .* too little/);
  assert.match(await memoryFinding(...v1, { COS_ACTOR_MEMORY: "1g" }), /^warning: No gadget/);
  const unlimited = await memoryFinding("0::/", {});
  assert.match(unlimited, /^warning: .* no limit/);
  assert.ok(Math.abs(/\d+/.exec(unlimited) / (totalmem() / 2 ** 20) - 0.4) < 0.01, unlimited);
});
