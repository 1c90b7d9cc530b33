// Alarms are shared fairly between users, and a suspended user's do not ring.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos, until } from "../support/cos.mjs";
import { person, withSso } from "../support/people.mjs";
import { RINGER, ringsOf } from "../support/ringer.mjs";

const RATE = 10;
const cos = await startCos({ nginx: withSso, env: { COS_USER_ALARMS: `${RATE}` } });
after(() => cos.stop());

const PAST_HEARTBEAT_MS = 4500;
const HELD = "8700000000000000";

async function ringer(t, name) {
  const user = person(cos, name);
  const { id, gadget } = await user.create(RINGER);
  t.after(() => gadget.delete().catch(() => {}));
  return { id, gadget, stub: user.socket(`/g/${id}/rpc`).stub, rings: () => ringsOf(cos, id) };
}

const total = async (all) =>
  (await Promise.all(all.map(({ stub }) => stub.count()))).reduce((sum, each) => sum + each);
const stat = async (name) =>
  Number(RegExp(`${name}\\D*(\\d+)`).exec(await cos.redis("INFO", "all"))[1]);
const held = async () => Number(await cos.redis("ZCOUNT", "cos:alarms", HELD, "+inf"));

/** Copies of a gadget's record, each of which is due in the index. They cannot start. */
async function dueCopies(t, id, count) {
  const record = JSON.parse(await cos.redis("GET", `cos:{g:${id}}:meta`));
  const ids = Array.from({ length: count }, () => crypto.randomUUID().replaceAll("-", ""));
  for (let at = 0; at < count; at += 500) {
    const pair = (id) => [`cos:{g:${id}}:meta`, JSON.stringify({ ...record, id })];
    await cos.redis("MSET", ...ids.slice(at, at + 500).flatMap(pair));
  }
  t.after(() => cos.redis("ZREM", "cos:alarms", ...ids));
  return ids.flatMap((each) => ["1", each]);
}

test("alarms that re-arm at once get their owner's rate, and large writes cost more", async (t) => {
  const loops = await Promise.all(Array.from({ length: 12 }, () => ringer(t, "ann")));
  const [writer, neighbour] = [await ringer(t, "ben"), await ringer(t, "neighbour")];
  const began = Date.now();
  await Promise.all([...loops.map(({ stub }) => stub.loop(0)), writer.stub.loop(10 << 17)]);
  await sleep(PAST_HEARTBEAT_MS);
  await neighbour.stub.once();
  await until(async () => (await neighbour.rings()) === 1, "the neighbour's alarm");
  for (const loop of loops) await until(async () => (await loop.stub.count()) >= 2, "each to ring");
  const [rings, writes] = [await total(loops), await total([writer])];
  const turns = ((Date.now() - began) / 1000 + 1) * RATE + 1;
  assert.ok(rings <= turns, `${rings} rings in ${turns} turns`);
  assert.ok(writes >= 2 && writes <= turns / 11 + 1, `${writes} writes in ${turns} turns`);
  assert.doesNotMatch(cos.log(), /cut-off/);
});

test("an alarm does not wait for another user's backlog, which is kept", async (t) => {
  const [hog, neighbour] = [await ringer(t, "cat"), await person(cos, "neighbour").create(RINGER)];
  const entries = await dueCopies(t, hog.id, 3000);
  const monitor = connect(cos.redisSocket).setEncoding("utf8");
  t.after(() => monitor.destroy());
  monitor.write("MONITOR\r\n");
  await once(monitor, "data");
  let seen = "";
  monitor.on("data", (text) => (seen += text));
  await cos.redis("ZADD", "cos:alarms", ...entries, `${Date.now() - 1}`, neighbour.id);
  const start = `"WATCH" "cos:{g:${neighbour.id}}:lease"`;
  await until(() => seen.includes(start), "the neighbour to start");
  const ahead =
    seen.slice(0, seen.indexOf(`{g:${neighbour.id}}:meta`)).match(/"GET" \S+:meta/g) ?? [];
  assert.ok(ahead.length < 100, `${ahead.length} were looked at first`);
  const due = () => cos.redis("ZCOUNT", "cos:alarms", "0", `${Date.now()}`);
  await until(async () => Number(await due()) < 10, "the backlog to be moved on");
  assert.ok(Number(await cos.redis("ZCARD", "cos:alarms")) > 2000);
});

test("a suspended user's alarms cost nothing, and ring once she is restored", async (t) => {
  const [loop, shared] = [await ringer(t, "dan"), await ringer(t, "dan")];
  await cos.ctl("--as", "dan", "share", shared.id, "eve", "use");
  await loop.stub.loop(0);
  await until(loop.rings, "a ring");
  await cos.ctl("admin", "suspend", "dan");
  const rings = await loop.rings();
  const guest = person(cos, "eve").socket(`/g/${shared.id}/rpc`).stub;
  await guest.once();
  await cos.redis("ZADD", "cos:alarms", ...(await dueCopies(t, loop.id, 1000)));
  await until(async () => (await held()) === 1002, "all to be held");

  const names = ["total_commands_processed", "total_net_output_bytes"];
  const [began, before] = [Date.now(), await Promise.all(names.map(stat))];
  await sleep(PAST_HEARTBEAT_MS);
  const now = await Promise.all(names.map(stat));
  const [commands, bytes] = now.map((n, i) => (n - before[i]) / ((Date.now() - began) / 1000));
  assert.ok(commands < 50 && bytes < 20_000, `${commands} commands and ${bytes} bytes a second`);
  assert.deepEqual([await loop.rings(), await guest.count()], [rings, 0]);

  const copies = (await cos.redis("ZRANGE", "cos:alarms", HELD, "+inf", "BYSCORE")).split("\n");
  await cos.redis(
    "ZREM",
    "cos:alarms",
    ...copies.filter((id) => id !== loop.id && id !== shared.id),
  );
  await cos.ctl("admin", "restore", "dan");
  await guest.rung();
  await until(async () => (await loop.rings()) > rings, "the loop to go on");
  await person(cos, "dan").api.openGadget(loop.id).delete();
});

test("a suspension ends a running handler, which the next owner's alarm tries again", async (t) => {
  const slow = await ringer(t, "fay");
  await person(cos, "gil").api.whoami();
  await slow.stub.hang();
  await until(slow.rings, "a ring");
  await cos.ctl("admin", "suspend", "fay");
  assert.doesNotMatch(await cos.ctl("admin", "running"), RegExp(slow.id));
  await until(async () => (await held()) === 1, "it to be held");
  await cos.ctl("admin", "transfer", "fay", "gil");
  await until(async () => (await slow.rings()) === 2, "the retry");
});

test("a hold that a crash left behind is released at the next start", async (t) => {
  const { id, rings } = await ringer(t, "hal");
  await cos.ctl("admin", "suspend", "hal");
  await cos.ctl("call", id, "once");
  await until(async () => (await held()) === 1, "it to be held");
  await cos.redis("DEL", "cos:{c:admin}:suspended");
  await cos.kill("cosd");
  await until(rings, "the alarm");
});
