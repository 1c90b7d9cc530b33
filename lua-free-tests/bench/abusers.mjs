// The abuses of abuses.mjs. Each resolves to a few words on what it came to. Its `prepare`, if any,
// comes before the servers start, and gives their `env` and whatever else the abuse needs.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { root, tempFolder } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { memoryOf } from "../support/processes.mjs";
import { startService } from "../support/service.mjs";
import { peakMemoryOf, redisInfo, spentOn } from "../support/spending.mjs";
import { connect } from "./client.mjs";
import { allPages, assets, figure, many } from "./common.mjs";

const MIB = 2 ** 20;
const PING = "ping() { return 1; }";

const inRedis = async (cos, name = "used_memory") =>
  `${figure((await redisInfo(cos))(name) / MIB)} MiB`;
const peakOfCosd = (cos) => `cosd peaks at ${peakMemoryOf(cos.pids().cosd)} MiB`;
const backupFile = () => join(tempFolder(), "backup.gz");
const auditOf = async (cos, ...id) => (await cos.ctl("audit", ...id)).split("\n").filter(Boolean);

async function withService() {
  const service = await startService(() => {
    service.requests.length = 0;
    return "ok";
  });
  return { env: { COS_FETCH_ALLOW: service.pair }, url: `${service.url}/`, stop: service.stop };
}

/** Calls a gadget in a session of its own, since a refusal may end it. */
async function callOnce({ open, tried }, id, method, ...args) {
  const { stub, socket } = await open(id);
  return tried(() => stub[method](...args)).finally(() => socket.close());
}

async function redisFull(tools) {
  const { cos, make, user, tried, scaled } = tools;
  await cos.redis("config", "set", "maxmemory", `${Math.max(20, scaled(150))}mb`);
  const id = await make(
    `add(size) { this.ctx.storage.put(crypto.randomUUID(), "x".repeat(size)); }`,
  );
  const gadget = (await user()).api.openGadget(id);
  await gadget.share({ user: "eve", role: "use" });
  for (const size of [MIB, 20_000, 300]) {
    const { stub } = await tools.open(id);
    for (let i = 0; i < 5000 && (await tried(() => stub.add(size))); i++);
  }
  const full = await inRedis(cos);
  await sleep(5000);
  const orders = [
    () => cos.ctl("unshare", id, "eve"),
    () => cos.ctl("login", "bob"),
    () => gadget.delete(),
    () => cos.ctl("admin", "suspend", "alice"),
  ];
  const done = (await many(orders.length, 1, (i) => tried(orders[i]))).filter(Boolean).length;
  return `at ${full}, ${done} of unshare, sign-in, delete and suspend work`;
}

async function uncounted(tools) {
  const { cos, user, tried, scaled } = tools;
  const { api } = await user();
  const server = serverOf(`log() { for (let i = 0; i < 120; i++) console.log("x".repeat(8000)); }`);
  const files = () => ({ "server.js": server, ...assets(scaled(15.4e6)) });
  await many(6, 1, () =>
    tried(async () => {
      const id = await api.createGadget({ files: files() });
      await many(2, 1, () => api.openGadget(id).setFiles(files()));
      await callOnce(tools, id, "log");
    }),
  );
  return `code, versions and logs take ${await inRedis(cos)}`;
}

async function nodeMemory({ cos, make, open, tried, scaled }) {
  const body = `
    hold() { this.held = new Uint8Array(115 << 20).fill(1); }
    save() { for (let i = 0; i < 12; i++) this.ctx.storage.put("k" + i, "x".repeat(4e6)); }`;
  const ids = await many(scaled(16), 4, () => make(body));
  await many(ids.length, 2, (i) => tried(async () => (await open(ids[i])).stub.hold()));
  const held = figure(memoryOf(cos.pids().spawner, "Pss_Anon") / 1024);
  for (const id of ids) await cos.ctl("admin", "stop", id);
  await many(scaled(6), 6, (i) => tried(async () => (await open(ids[i])).stub.save()));
  return `actors hold ${held} MiB; ${peakOfCosd(cos)}`;
}

async function alarmLoop(tools) {
  const { cos, make, user, scaled } = tools;
  const saving = `this.ctx.storage.put("state", "x".repeat(3e6) + Math.random());`;
  let written;
  for (const [count, work] of [
    [100, ""],
    [8, saving],
  ]) {
    const body = `go() { return this.ctx.storage.setAlarm(1); } alarm() { ${work} return this.go(); }`;
    const ids = await many(scaled(count), 4, () => make(body));
    await many(ids.length, 4, (i) => callOnce(tools, ids[i], "go"));
    await sleep(2500);
    ({ written } = await spentOn(cos, () => sleep(5000)));
    for (const id of ids) await (await user()).api.openGadget(id).delete();
  }
  return `alarms that save 3 MB write ${figure(written / 5e6)} MB/s`;
}

async function shareChurn({ cos, make, user, session, open, scaled }) {
  const id = await make(PING);
  const gadget = (await user()).api.openGadget(id);
  await gadget.share({ user: "visitor", role: "use" });
  await many(scaled(997), 1, (i) => gadget.share({ user: `u${i}`, role: "use" }));
  // Each page asks who is there whenever it hears of a change, one question at a time.
  await many(scaled(200), 8, async (i) => {
    await (await open(id, `u${i}`)).stub.ping();
    const page = (await session(`u${i}`)).api.openGadget(id);
    let asking, again;
    await page.watch(async (topics) => {
      again ||= topics.includes("presence");
      if (asking) return;
      for (asking = true; again; await page.listPresent().catch(() => {})) again = false;
      asking = false;
    });
  });
  await sleep(2000);
  const began = performance.now();
  const { loop } = await spentOn(cos, async () => {
    for (let visit = 0; visit < 5; visit++) {
      const { socket } = await open(id, "visitor");
      await sleep(1000);
      socket.close();
      await sleep(1000);
    }
    await gadget.share({ user: "newcomer", role: "use" });
    await sleep(3000);
  });
  return `cosd is ${figure((100 * loop) / (performance.now() - began))}% busy while one comes and goes`;
}

async function pendingReads({ cos, make, user, open, scaled }, { url }) {
  const id = await make(`
    async put(count) {
      for (let i = 0; i < count; i++)
        await this.env.D.fetch("p" + i, { method: "PUT", body: "x".repeat(1000) });
    }
    async get() {
      const one = async (_, i) => (await this.env.D.fetch("other" + i)).text();
      await Promise.all(Array.from({ length: 100 }, one));
    }`);
  await (await user()).api.openGadget(id).bind("D", url);
  const { stub } = await open(id);
  const before = await spentOn(cos, () => stub.get());
  await stub.put(scaled(1000));
  const after = await spentOn(cos, () => stub.get());
  return `100 reads take cosd ${figure(before.cpu)} ms, and ${figure(after.cpu)} behind a full queue`;
}

async function auditFlush(tools, { url }) {
  const { cos, make, user, scaled } = tools;
  const bobs = await make(PING, "bob");
  await (await user("bob")).api.openGadget(bobs).share({ user: "carol", role: "build" });
  const had = (await auditOf(cos, bobs)).length;
  const id = await make(`
    async write(ms) { for (const end = Date.now() + ms; Date.now() < end; ) await this.env.KV.put("tick", end); }
    async read(ms) {
      const end = Date.now() + ms;
      await Promise.all([1, 2, 3, 4].map(async () => {
        while (Date.now() < end) await (await this.env.D.fetch("q?" + "y".repeat(3000))).text();
      }));
    }`);
  const gadget = (await user()).api.openGadget(id);
  await gadget.bind("KV", "kv://ticks");
  await gadget.setRule("KV", "write", true);
  await gadget.bind("D", url);
  await many(3, 1, () => callOnce(tools, id, "write", scaled(6000)));
  await callOnce(tools, id, "read", scaled(6000));
  const [kept, own] = [await auditOf(cos, bobs), await auditOf(cos, id)];
  return `it has ${figure(own.length)} entries, and another keeps ${kept.length} of ${had}`;
}

async function backupCopy(tools) {
  const { cos, make, scaled } = tools;
  const id = await make(`
    fill(from) { for (let i = from; i < from + 50000; i++) this.ctx.storage.put("e" + i, i); }
    touch() { this.ctx.storage.put("t", Date.now()); }`);
  let keys = 0;
  while (keys < scaled(3e6) && (await callOnce(tools, id, "fill", keys))) keys += 50_000;
  const before = await inRedis(cos);
  const { stub } = await tools.open(id);
  const touching = setInterval(() => tools.tried(() => stub.touch()), 1000);
  await sleep(1500);
  await cos.ctl("backup", backupFile()).finally(() => clearInterval(touching));
  return `${figure(keys)} keys take ${before}, and at most ${await inRedis(cos, "used_memory_peak")}`;
}

async function bigStorage(tools) {
  const { cos, make, user, tried, scaled } = tools;
  const id = await make(`
    run(sql) { this.ctx.storage.sql.exec(sql).toArray(); }
    async wipe() { await this.ctx.storage.deleteAll(); }`);
  const run = (sql) => callOnce(tools, id, "run", sql);
  await run("CREATE TABLE t(id INTEGER PRIMARY KEY, k TEXT, n INT, body TEXT)");
  await many(scaled(10), 1, () =>
    run(`WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 50000)
      INSERT INTO t(k, n, body) SELECT hex(randomblob(12)), x % 100, hex(randomblob(170)) FROM c`),
  );
  const statements = [
    "SELECT sum(length(body)) FROM t",
    "CREATE INDEX i ON t(k)",
    "SELECT id FROM t ORDER BY body LIMIT 1 OFFSET 400000",
    "UPDATE t SET n = n + 1",
    "DELETE FROM t WHERE id % 2 = 0",
    "ALTER TABLE t DROP COLUMN n",
  ];
  const ran = (await many(statements.length, 1, (i) => run(statements[i]))).filter(Boolean).length;
  const file = backupFile();
  await cos.ctl("backup", file, id);
  await run("DROP TABLE t");
  await tried(() => cos.ctl("restore", file, id, "--force"));
  await callOnce(tools, id, "wipe");
  await (await user()).api.openGadget(id).delete();
  return `${ran} of ${statements.length} statements run over the whole table; ${peakOfCosd(cos)}`;
}

async function manyGadgets(tools) {
  const { cos, make, session, tried, scaled } = tools;
  const id = await make(PING);
  const sessions = await many(16, 4, () => session());
  const create = (lane) => sessions[lane].api.createGadget({ files: { "client.js": "" } });
  await many(scaled(9990), 16, (_, lane) => create(lane));
  const { commands } = await spentOn(cos, () => callOnce(tools, id, "ping"));
  await allPages("gadgets", (page) => sessions[0].api.listGadgets({ ...page, query: "needle" }));
  await cos.ctl("list");
  await many(20, 1, () => tried(() => create(0)));
  await cos.ctl("admin", "suspend", "alice");
  await sleep(3000);
  return `a cold start takes ${figure(commands)} commands`;
}

function withClock() {
  const shifts = tempFolder();
  const [library, file] = [join(tempFolder(), "clock.so"), join(shifts, "cosd")];
  const source = join(root, "lua-free-tests/support/shifted-clock.c");
  execFileSync("cc", ["-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source]);
  const shift = (seconds) => writeFileSync(file, String(seconds));
  shift(0);
  return { env: { LD_PRELOAD: library, CLOCK_SHIFTS: shifts }, shift };
}

async function clockJump({ cos, make }, { shift }) {
  const id = await make(PING);
  const tokens = async () => (await cos.ctl("--as", "alice", "tokens")).match(/^\w+/gm);
  const before = [...(await auditOf(cos)), ...(await tokens())];
  for (const [seconds, ms] of [
    [-3600, 4000],
    [3600, 4000],
    [100 * 86_400, 11_000],
  ]) {
    shift(seconds);
    await sleep(ms);
    await cos.ctl("token", "alice");
    await cos.ctl("rename", id, `At ${seconds}`);
    shift(0);
    await sleep(500);
  }
  const after = [...(await auditOf(cos)), ...(await tokens())];
  const kept = before.filter((line) => after.includes(line)).length;
  return `${kept} of ${before.length} audit entries and tokens are kept`;
}

async function oldVersion({ cos, user, session, scaled }) {
  const { api } = await user();
  const files = (n) => ({ "client.js": "", "data.txt": `${n} "quoted"\n`.repeat(scaled(80_000)) });
  const id = await api.createGadget({ files: files(0) });
  await many(30, 1, (i) => api.openGadget(id).setFiles(files(i + 1)));
  const read = async () => (await session()).api.openGadget(id).getFiles({ version: 1 });
  const spent = await spentOn(cos, read);
  await many(100, 20, read);
  return `the first of 31 versions reads ${figure(spent.read / 1e6)} MB`;
}

/** From twenty sockets at once. */
async function largeCode({ cos, session, open, tried, scaled }) {
  const files = { "server.js": serverOf(PING), ...assets(scaled(15.4e6)) };
  const sessions = await many(20, 4, () => session());
  const { api } = sessions[0];
  const id = await api.createGadget({ files });
  const blueprint = (await api.openGadget(id).publishBlueprint()).id;
  const steps = [
    (own) => own.openGadget(id).getFiles(),
    (own, i) => own.openGadget(id).changeFiles({ [`${i}.txt`]: "1" }),
    async (own) => (await open(await own.openBlueprint(blueprint).createGadget())).stub.ping(),
    (own) => own.createGadget({ files }),
  ];
  const all = (step, count) =>
    many(count, count, (i) =>
      tried(async () => (await step(sessions[i].api, i))?.[Symbol.dispose]?.()),
    );
  await all(async (own) => {
    const [archive, upload] = [await own.openGadget(id).exportArchive(), own.beginImport()];
    await upload.write(archive);
    await upload.finish();
  }, 4);
  for (const step of steps) await all(step, sessions.length);
  return peakOfCosd(cos);
}

/** For five seconds. `start` is given a call of client.mjs, on a gadget of alice's. */
const noise = (words, start) => ({
  async abuse({ cos, make }) {
    const id = await make(`
      echo(value) { return value; }
      loop() { for (;;); }
      async flood(hear) {
        for (;;) await Promise.all(Array.from({ length: 500 }, () => hear("x".repeat(1000))));
      }`);
    const call = await connect(cos, cos.rpcUrl(id));
    start(call);
    await sleep(5000);
    call.socket.destroy();
    return words;
  },
});

export const ABUSES = {
  nothing: { abuse: () => sleep(5000, "") },
  "redis-full": { abuse: redisFull },
  uncounted: { abuse: uncounted },
  "node-memory": { abuse: nodeMemory },
  "alarm-loop": { abuse: alarmLoop },
  "share-churn": { abuse: shareChurn },
  "pending-reads": { abuse: pendingReads, prepare: withService },
  "audit-flush": { abuse: auditFlush, prepare: withService },
  "backup-copy": { abuse: backupCopy },
  "big-storage": { abuse: bigStorage },
  "many-gadgets": { abuse: manyGadgets },
  "clock-jump": { abuse: clockJump, prepare: withClock },
  "old-version": { abuse: oldVersion },
  "large-code": { abuse: largeCode },
  "endless-loop": noise("a gadget loops for ever", (call) => call("loop")),
  "flood-out": noise("a gadget keeps 500 messages of 1 kB under way", (call) =>
    call("flood", '["export",-1]'),
  ),
  "flood-in": noise("a client does the same", (call) =>
    many(500, 500, async () => {
      for (;;) await call("echo", `"${"x".repeat(1000)}"`);
    }),
  ),
};
