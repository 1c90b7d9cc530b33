// Commits that are too large for one MULTI, and users who commit all the time.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos } from "../support/cos.mjs";
import { startRedis } from "../support/daemon.mjs";
import { peakMemoryOf } from "../support/spending.mjs";
import { storageGadget } from "../support/storage.mjs";
import { startTap } from "../support/tap.mjs";
import { until } from "../support/util.mjs";

const MIB = 2 ** 20;
const redis = await startRedis();
const tap = await startTap(redis);
const cos = await startCos({ env: { COS_REDIS: tap.url } });
after(() => cos.stop().finally(redis.stop));

const stateOf = async ({ id }) => {
  const epoch = await redis.cli("get", `cos:{g:${id}}:lease`);
  return (await redis.cli("hkeys", `cos:{g:${id}}:${epoch}:state`)).split("\n");
};
const hasPieces = async (gadget) => (await stateOf(gadget)).some((name) => /^(\d|pie)/.test(name));

test("a commit of very many keys reaches Redis a thousand at a time", async () => {
  const gadget = await storageGadget(cos);
  tap.most = {};
  await gadget.run((s) => {
    for (let n = 0; n < 20_000; n++) s.kv.put(`key ${n}`, n);
  });
  assert.ok(tap.most.words < 5000, `${tap.most.words} words`);
  await gadget.restart();
  const sum = (s) => s.kv.list().reduce((total, [, n]) => total + n, 0);
  assert.equal(await gadget.run(sum), 19_999 * 10_000);
  assert.equal(await hasPieces(gadget), false);
});

test("wherever a large commit is cut off, all of it counts or none", async () => {
  const gadget = await storageGadget(cos, "alarm() {}");
  const write = async (s, round) => {
    if (round % 3 === 0) await s.deleteAll();
    s.kv.delete(`only ${round - 1}`);
    s.kv.put(`only ${round}`, round);
    for (let n = 0; n < 6; n++) s.kv.put(`large ${n}`, `${round}`.padEnd(800_000));
    await s.setAlarm(4e12 + round);
  };
  const read = async (s) => [
    [...s.kv.list()].map(([key, value]) => `${key} is ${Number(value)}`),
    await s.getAlarm(),
  ];
  const stateAt = (round) => [
    [0, 1, 2, 3, 4, 5].map((n) => `large ${n} is ${round}`).concat(`only ${round} is ${round}`),
    4e12 + round,
  ];
  let round = 0;
  await gadget.run(write, round);
  const outcomes = [];
  // Each step of staging and of applying has one such command.
  const isStep = (words) => `${words[0]}` === "HSET" && words[1].includes(":state");
  for (let cut = 0; !outcomes.includes("answered"); cut++) {
    let steps = 0;
    tap.see = (words) => isStep(words) && steps++ === cut && "cut";
    const answered = await gadget.run(write, round + 1).then(
      () => true,
      () => false,
    );
    tap.see = undefined;
    await gadget.disconnect();
    const found = await until(() => gadget.run(read).catch(() => false), "the gadget");
    const counted = found[1] !== 4e12 + round;
    round += counted;
    assert.deepEqual(found, stateAt(round), `cut at step ${cut}`);
    assert.equal(await hasPieces(gadget), false);
    assert.ok(Number(await redis.cli("zscore", "cos:alarms", gadget.id)) <= 4e12 + round);
    outcomes.push(answered && counted ? "answered" : counted ? "all" : "none");
  }
  assert.match(outcomes.join(" "), /^(none ){6,}(all ){6,}answered$/);
});

test("a large commit does not go on over a new connection, whose Redis may have less of it", async () => {
  const gadget = await storageGadget(cos);
  await gadget.run((s) => s.put("first", 0));
  // A long trail has it pause after each piece, with no query out.
  const trail = `cos:{g:${gadget.id}}:trail`;
  await redis.cli("rpush", trail, ...Array(200).fill("-"));
  const call = gadget.run((s) => {
    for (let n = 0; n < 6; n++) s.kv.put(n, "x".repeat(800_000));
  });
  const refused = assert.rejects(call);
  await until(
    async () =>
      (await stateOf(gadget)).includes("applied") && !(await stateOf(gadget)).includes("0"),
  );
  const epoch = await redis.cli("get", `cos:{g:${gadget.id}}:lease`);
  await redis.cli("client", "kill", "type", "normal");
  await redis.cli("del", trail);
  let applied = 0;
  tap.see = (words) =>
    void (applied += words[3]?.length > 1000 && words[1].includes(`${epoch}:data`));
  await refused;
  assert.equal(await until(() => gadget.run((s) => [...s.kv.list()].length).catch(() => 0)), 7);
  tap.see = undefined;
  assert.equal(applied, 0);
});

test("an actor that dies in the middle of a large commit leaves nothing of it", async () => {
  const gadget = await storageGadget(cos);
  const call = gadget.run((s) => {
    for (let n = 0; n < 8; n++) s.kv.put(n, "x".repeat(1e6));
    return s.transaction(() => {
      for (;;);
    });
  });
  call.catch(() => {});
  await until(() => hasPieces(gadget), "the pieces");
  await gadget.restart();
  await until(async () => !(await stateOf(gadget)).includes("node"), "the lease to be given up");
  assert.equal(await hasPieces(gadget), false);
  assert.equal(await gadget.run((s) => [...s.kv.list()].length), 0);
});

/** A gadget of `user`'s that stores `size` bytes at each call of save(). */
async function saver(user, size) {
  const id = await cos.push(
    "saver",
    {
      "server.js": `import { DurableObject } from "cloudflare:workers";
        export class Gadget extends DurableObject {
          n = 0;
          save() { this.ctx.storage.put("state", String(++this.n).padEnd(${size})); return this.n; }
        }`,
    },
    user,
  );
  return { id, stub: cos.connect(id, await cos.bearer(user)) };
}

test("a user's many large commits go one at a time, in turn with another user's", async () => {
  const greedy = await Promise.all(Array.from({ length: 8 }, () => saver("greedy", 2 * MIB)));
  const [modest, small] = [await saver("modest", 2 * MIB), await saver("small", 10)];
  const all = [...greedy, modest, small];
  await Promise.all(all.map(({ stub }) => stub.save()));
  const run = () => redis.cli("keys", "cos:node:*").then((key) => redis.cli("get", key));
  const [before, end] = [await run(), performance.now() + 4500];
  tap.most = {};
  const counts = await Promise.all(
    all.map(async ({ stub }) => {
      let count = 0;
      while (performance.now() < end) count = await stub.save();
      return count - 1;
    }),
  );
  assert.ok(tap.most.unanswered < 3 * MIB, `${tap.most.unanswered} bytes ahead of anyone`);
  const [ofSmall, ofModest] = [counts.pop(), counts.pop()];
  const ofGreedy = counts.reduce((sum, count) => sum + count);
  assert.ok(ofGreedy < 4 * ofModest + 8, `${ofGreedy} commits to ${ofModest}`);
  assert.ok(ofSmall > ofModest && ofModest > 1, `${ofSmall} and ${ofModest}`);
  assert.equal(await run(), before);
});

test("one user's gadgets cannot all fetch a large value at once", async () => {
  const gadgets = await Promise.all(Array.from({ length: 6 }, () => storageGadget(cos)));
  for (const gadget of gadgets) await gadget.run((s) => s.put("large", "x".repeat(2e6)));
  await gadgets[0].restart();
  for (const gadget of gadgets) await gadget.disconnect().then(() => gadget.run(() => {}));
  const asked = [];
  const held = sleep(500);
  tap.see = (words) =>
    words.at(-1)?.equals(Buffer.from("klarge")) && asked.push(`${words[0]}`) && held;
  await Promise.all(gadgets.map((gadget) => gadget.run((s) => s.kv.get("large").length)));
  tap.see = undefined;
  assert.ok(asked.filter((name) => name === "HSTRLEN").length >= 4, asked.join(" "));
});

test("cosd holds little of the large commits that are under way", async (t) => {
  const plain = await startCos({ sanitized: false });
  t.after(() => plain.stop());
  const gadgets = await Promise.all([1, 2, 3].map(() => storageGadget(plain)));
  const save = (s) => {
    for (let n = 0; n < 12; n++) s.kv.put(n, "x".repeat(4e6));
  };
  await Promise.all(gadgets.map((gadget) => gadget.run(save)));
  const peak = peakMemoryOf(plain.pids().cosd);
  assert.ok(peak < 100, `${peak} MiB for 137`);
});
