// What an operator watches: the log, the metrics and `cosctl doctor`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { freePort, root, startCos, until, writeFolder } from "../support/cos.mjs";
import { binWithActor, launchCosd, startCosd, startRedis } from "../support/daemon.mjs";

const SECRET_KEY = "a-key-that-must-never-be-printed-anywhere";
const port = await freePort();
const cos = await startCos({
  env: { COS_METRICS_LISTEN: `127.0.0.1:${port}`, COS_ADMINS: "ann", COS_SECRET_KEY: SECRET_KEY },
});
after(() => cos.stop());

const manual = readFileSync(join(root, "docs/monitoring.md"), "utf8");
const gadgetOf = (body) => ({
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject { ${body} }`,
});

/** Fails on a line that is not NAME=VALUE pairs. */
function entriesOf(log) {
  const PAIR = /(\w+)=([\w.:-]+|"(?:[^"\\]|\\.)*")(?: |$)/gy;
  return log
    .trimEnd()
    .split(/[\n\r\u0085\u2028\u2029]/)
    .map((line) => {
      const pairs = [...line.matchAll(PAIR)];
      assert.equal(pairs.map(([text]) => text).join(""), line);
      return Object.fromEntries(
        pairs.map(([, name, value]) => [name, value[0] === '"' ? JSON.parse(value) : value]),
      );
    });
}

const scrape = async () => (await fetch(`http://127.0.0.1:${port}/metrics`)).text();

async function metrics() {
  const samples = [...(await scrape()).matchAll(/^([^#\s]+) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

/** { CHECK: finding }, and cosctl's exit status. */
async function doctor({ data } = cos) {
  const env = { ...cos.env, COS_DATA: data };
  const { status, stdout } = await cos.tryCtl(["--json", "doctor"], { env });
  const findings = JSON.parse(stdout);
  for (const { check, level, fix } of findings) {
    assert.equal(level === "ok", !fix, `${check} has a fix if, and only if, it needs one`);
    assert.ok(manual.includes(`\`${check}\``), `the manual has ${check}`);
  }
  return { status, ...Object.fromEntries(findings.map((each) => [each.check, each])) };
}

test("text that reaches the log cannot forge an entry or a field", async () => {
  const name =
    'a" level=error\ntime=2030-01-01T00:00:00.000Z level=info event=forged\u2028\x1b[2J\\';
  const redis = await startRedis("--appendonly", "yes");
  const blueprints = writeFolder("blueprints", { [`${name}/readme.txt`]: "" });
  const cosd = await startCosd({ COS_REDIS: redis.url, COS_BLUEPRINTS: blueprints });
  await cosd.stop().finally(redis.stop);
  const entries = entriesOf(cosd.log());
  assert.equal(entries.find(({ msg }) => msg?.includes(name)).level, "warn");
  assert.ok(!cosd.log().includes("\x1b"));
  assert.ok(!entries.some(({ event, level }) => event === "forged" || level === "error"));
  assert.match(entries.find(({ event }) => event === "started").version, /^\d+\.\d+/);
  assert.ok(entries.some(({ event }) => event === "stopping"));
  for (const { time } of entries) assert.ok(Math.abs(Date.parse(time) - Date.now()) < 600_000);
});

test("a failed gadget is logged by its id, without its words or any credential", async () => {
  const id = await cos.push("broken", { "server.js": 'throw new Error("private words");' });
  const before = await metrics();
  await assert.rejects(cos.ctl("call", id, "anything"), /private words/);
  await fetch(`${cos.origin}/g/${id}`, { headers: { Authorization: "Bearer cos_mistyped" } });
  await until(() => cos.log().includes(`event=gadget.failed gadget=${id}\n`));
  assert.equal((await metrics()).cos_gadget_failures_total, before.cos_gadget_failures_total + 1);
  const shown = cos.log() + (await scrape()) + JSON.stringify(await doctor());
  for (const secret of ["private words", "cos_mistyped", SECRET_KEY])
    assert.ok(!shown.includes(secret), secret);
  assert.ok(!shown.includes(cos.headers.Authorization.slice("Bearer ".length)));
});

test("a flood of warnings is cut short, and counted", async () => {
  const redis = await startRedis("--appendonly", "yes");
  const cosd = await startCosd({ COS_REDIS: redis.url });
  const warnings = async () => Number(/level="warn"} (\d+)/.exec(await cosd.ctl("metrics"))[1]);
  const misbehave = () => once(connect(cosd.linkPath).end("not a link frame").resume(), "close");
  await until(async () => {
    for (let i = 0; i < 12; i++) await Promise.all(Array.from({ length: 100 }, misbehave));
    return (await warnings()) > entriesOf(cosd.log()).length + 100;
  });
  await cosd.stop().finally(redis.stop);
  assert.match(cosd.log(), /event=stopping/);
});

test("promtool accepts the metrics, and the manual lists each one", async () => {
  await cos.redis("config", "set", "maxmemory", "1gb");
  const text = await scrape();
  await cos.redis("config", "set", "maxmemory", "0");
  execFileSync("promtool", ["check", "metrics"], { input: text });
  const namesIn = (exposition) => exposition.match(/(?<=^# TYPE )\w+/gm);
  for (const name of namesIn(text)) assert.ok(manual.includes(`\`${name}\``), name);
  const alerts = readFileSync(join(root, "deploy/prometheus/alerts.yml"), "utf8");
  for (const name of alerts.match(/\b(cos|process)_\w+/g))
    assert.ok(namesIn(text).includes(name), name);
  assert.ok(namesIn(await cos.ctl("metrics")).includes("cos_actors"));
});

test("each example alert fires for its fault", () => {
  execFileSync("promtool", ["test", "rules", join(root, "lua-free-tests/e2e/alerts.yml")]);
});

test("the metrics follow what happens", async () => {
  const id = await cos.push("keeper", gadgetOf("put(v) { return this.ctx.storage.put('k', v); }"));
  const before = await metrics();
  const { stub, socket } = cos.session(id);
  await stub.put("x".repeat(5000));
  await fetch(`${cos.origin}/nowhere`);
  const during = await metrics();
  const rise = (name) => during[name] - before[name];
  assert.equal(rise("cos_websockets"), 1);
  assert.equal(rise("cos_actors"), 1);
  assert.equal(rise("cos_actor_starts_total"), 1);
  assert.equal(rise('cos_commits_total{outcome="ok"}'), 1);
  assert.equal(rise('cos_responses_total{code="1xx"}'), 1);
  assert.equal(rise('cos_responses_total{code="4xx"}'), 1);
  assert.ok(rise("cos_received_bytes_total") > 5000);
  socket.close();
  await cos.ctl("admin", "stop", id);
  await until(async () => {
    const now = await metrics();
    return now.cos_websockets === before.cos_websockets && now.cos_actors === before.cos_actors;
  });
});

test("the metrics and the checks are the operator's alone", async () => {
  const headers = await cos.bearer("ann");
  for (const name of ["metrics", "doctor"]) {
    assert.equal((await fetch(`${cos.origin}/${name}`, { headers })).status, 404);
    await assert.rejects(cos.ctl("--as", "ann", name), /Only the operator/);
  }
  assert.equal((await fetch(`http://127.0.0.1:${port}/doctor`)).status, 404);
});

test("idle connections do not keep a scrape out", async () => {
  const idle = Array.from({ length: 100 }, () => connect(port, "127.0.0.1").on("error", () => {}));
  await Promise.all(idle.map((socket) => once(socket, "connect")));
  assert.equal((await metrics()).cos_redis_up, 1);
  for (const socket of idle) socket.destroy();
});

test("doctor passes a sound deployment", async () => {
  const found = await doctor();
  assert.equal(found.status, 0);
  for (const check of ["redis", "redis-persistence", "settings", "nginx", "origin", "permissions"])
    assert.equal(found[check].level, "ok", found[check].message);
  assert.match(await cos.ctl("doctor"), /^ok +nginx +http:\S+\/healthz answers/m);
});

test("doctor names what is wrong with Redis and with the socket", async () => {
  const link = join(cos.data, "link.sock");
  const configure = (...pair) => cos.redis("config", "set", ...pair);
  chmodSync(link, 0o666);
  await configure("appendfsync", "everysec");
  const loose = await doctor();
  chmodSync(link, 0o660);
  await configure("appendfsync", "always");
  assert.equal(loose.status, 1);
  assert.match(loose.permissions.message, /link\.sock/);
  assert.match(loose["redis-persistence"].message, /everysec/);

  await configure("maxmemory", "1");
  const [full, { cos_redis_up, cos_redis_writable }] = [await doctor(), await metrics()];
  await configure("maxmemory", "0");
  assert.equal(full.redis.level, "problem");
  assert.deepEqual([cos_redis_up, cos_redis_writable], [1, 0]);
});

test("doctor names wrong settings, and works without Redis", async () => {
  const closed = `127.0.0.1:${await freePort()}`;
  const bin = binWithActor(join(cos.bin, "cos-actor"));
  const cosd = launchCosd(
    {
      COS_REDIS: `redis://:hunter2@${closed}`,
      COS_PUBLIC_URL: `http://${closed}`,
      COS_ADMIN: "ann",
      COS_NODE_ACTORS: "1000000",
    },
    bin,
  );
  await until(() => cosd.ctl("metrics").catch(() => false));
  rmSync(join(bin, "cosd"));
  const found = await doctor(cosd);
  assert.match(await cosd.ctl("metrics"), /^cos_redis_up 0$/m);
  await cosd.stop();
  assert.equal(found.status, 1);
  assert.match(found.version.fix, /Restart/);
  const [, limit] = /open (\d+)/.exec(found.descriptors.message);
  assert.equal(found.descriptors.level, limit < 2_001_024 ? "warning" : "ok");
  assert.match(found.settings.message, /: COS_ADMIN\.$/);
  const levels = ["redis", "nginx", "admins", "secret-key"].map((check) => found[check].level);
  assert.deepEqual(levels, ["problem", "problem", "warning", "warning"]);
  assert.doesNotMatch(JSON.stringify(found) + cosd.log(), /hunter2/);
});

test("doctor finds a careless Redis, and a key that all can read", async () => {
  const redisPort = String(await freePort());
  const redis = await startRedis("--bind", "127.0.0.1", "--port", redisPort);
  const key = join(writeFolder("keys", { "link.key": "k".repeat(64) }), "link.key");
  chmodSync(key, 0o644);
  const cosd = await startCosd({
    COS_REDIS: `redis://127.0.0.1:${redisPort}`,
    COS_LINK_KEY_FILE: key,
  });
  const found = await doctor(cosd);
  await redis.cli("config", "set", "maxmemory-policy", "allkeys-lru");
  const evicting = Object.values(await doctor(cosd)).filter(({ level }) => level === "problem");
  await cosd.stop().finally(redis.stop);
  assert.match(found["redis-access"].message, /no password/);
  assert.match(found["redis-persistence"].message, /no append-only file/);
  assert.match(found.permissions.message, /link\.key/);
  assert.match(found["public-url"].message, /not set/);
  assert.match(JSON.stringify(evicting), /noeviction/);
});

test("doctor sees that nginx and cosd disagree on the public address", async (t) => {
  const nginx = (text) => text.replace("cos_pass", "cos_public_url https://apps.test; cos_pass");
  const other = await startCos({ nginx });
  t.after(() => other.stop());
  assert.match((await doctor(other)).origin.fix, /cos_public_url/);
});
