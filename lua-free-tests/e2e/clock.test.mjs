// The machine's clock is wrong for a while, for cosd and Redis alike.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fillAudit } from "../support/audit.mjs";
import { root, startCos, tempFolder, until } from "../support/cos.mjs";

const DAY = 86_400;
const LONGER_THAN_A_HEARTBEAT = 4500;

const folder = tempFolder();
const library = join(folder, "clock.so");
const source = join(root, "lua-free-tests/support/shifted-clock.c");
execFileSync("cc", ["-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library, source]);

/** Each is written in place, so that no program finds it empty. */
function shift(seconds, programs = ["cosd", "redis-server"], flag = "r+") {
  for (const name of programs) writeFileSync(join(folder, name), `${seconds}`.padEnd(20), { flag });
}
shift(0, undefined, "w");

const cos = await startCos({
  env: {
    LD_PRELOAD: library,
    CLOCK_SHIFTS: folder,
    ASAN_OPTIONS: `${process.env.ASAN_OPTIONS ?? ""}:verify_asan_link_order=0`,
  },
  nginx: (text) =>
    text.replace(
      "location / {",
      `location /sso/ { cos_pass @LINK@; cos_identity $http_x_user; cos_groups $http_x_groups; }
       location / {`,
    ),
});
after(() => cos.stop());

const id = await cos.push("sleeper", {
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      arm(ms) { return this.ctx.storage.setAlarm(Date.now() + ms); }
      alarm() { console.log("rang"); }
    }`,
});

const audit = async () => (await cos.ctl("audit")).split("\n").map((line) => JSON.parse(line));
const titles = async () => (await audit()).map(({ title }) => title);
const status = async (headers) => (await fetch(`${cos.origin}/g/${id}`, { headers })).status;
const newLink = async () => (await cos.ctl("login", "alice")).split("#")[1];
const redeem = (body) =>
  fetch(`${cos.origin}/login`, { method: "POST", body, headers: { Origin: cos.origin } });
const signIn = async () => ({
  Cookie: (await redeem(await newLink())).headers.get("set-cookie").split(";")[0],
});

test("a jump forwards deletes nothing, even across a restart", async () => {
  const [cookie, link] = [await signIn(), await newLink()];
  const member = { "X-User": "bob", "X-Groups": "staff" };
  await (await fetch(`${cos.origin}/sso/g/${id}`, { headers: member })).arrayBuffer();
  await until(async () => (await cos.redis("zcard", "cos:reviews")) === "1", "the first review");
  const before = await audit();

  shift(100 * DAY);
  assert.deepEqual([await status(cos.headers), await status(cookie)], [401, 401]);
  assert.equal((await redeem(link)).status, 401);
  await cos.ctl("rename", id, "first");
  await sleep(LONGER_THAN_A_HEARTBEAT);
  assert.ok(await cos.healthy());
  await cos.kill("cosd");
  await cos.ctl("token", "alice");
  await newLink();
  await cos.ctl("rename", id, "second");
  assert.deepEqual((await audit()).slice(0, before.length), before);
  assert.match(cos.log(), /the clock is 864\d{4} s ahead of/);

  shift(0);
  await cos.ctl("rename", id, "third");
  const entries = await audit();
  assert.deepEqual(entries.slice(0, before.length), before);
  assert.deepEqual(
    entries.slice(before.length).map(({ title }) => title),
    ["first", undefined, "second", "third"],
  );
  assert.ok(entries.every(({ time }) => Date.parse(time) <= Date.now() + 60_000));
  assert.ok(Date.parse(entries.at(-2).clock) > Date.now() + 99 * DAY * 1000);
  assert.deepEqual([await status(cos.headers), await status(cookie)], [200, 200]);
  assert.equal((await redeem(link)).status, 200);
  assert.match(await cos.redis("get", await cos.redis("keys", "*:groups")), /staff/);
  assert.equal(await cos.redis("zcard", "cos:reviews"), "1");
});

test("what is made while the clock is behind is not old once it is right", async () => {
  const before = await titles();
  shift(-400 * DAY);
  await cos.kill("cosd");
  await cos.ctl("rename", id, "behind");
  const [token, cookie] = [await cos.bearer("alice"), await signIn()];
  await audit();
  shift(0);
  const now = await titles();
  assert.deepEqual(now.filter((title) => title !== "behind").slice(0, before.length), before);
  assert.ok(now.includes("behind"));
  assert.deepEqual([await status(token), await status(cookie)], [200, 200]);
});

test("a short jump does not wake a gadget for its alarm", async () => {
  await cos.ctl("call", id, "arm", String(3600_000));
  await cos.ctl("admin", "stop", id);
  const starts = async () => /^cos_actor_starts_total (\d+)/m.exec(await cos.ctl("metrics"))[1];
  const before = await starts();
  shift(7200);
  await sleep(LONGER_THAN_A_HEARTBEAT);
  assert.equal(await starts(), before);
  shift(0);
});

test("a clock that has been ahead for a day is believed, as far as it was all day", async () => {
  fillAudit(cos, 1200, () => ({ event: "old" }), Date.now() - 85 * DAY * 1000);
  const count = { time: Date.now(), gap: 10 * DAY * 1000, doubted: DAY * 1000 };
  process.kill(cos.pids().cosd, "SIGSTOP");
  await cos.redis("hset", "cos:node:clock", ...Object.entries(count).flat().map(String));
  shift(100 * DAY, ["cosd"]);
  await cos.kill("cosd");
  await until(async () => (await audit()).every(({ event }) => event !== "old"), "their age");
  assert.ok((await titles()).includes("third"));

  // The links last a day, and the sessions thirty.
  await newLink();
  const left = async (kind) => (await cos.redis("keys", `cos:${kind}:*`)).split("\n").length;
  await until(async () => (await left("login")) === 2, "the old link to go");
  assert.equal(await left("session"), 3);
});
