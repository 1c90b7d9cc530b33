// Plays random key-value and SQL operations against a model, and kills processes under them. Every
// result must match, and what survives must be the model after some call that is no earlier than
// the last one answered. COS_TEST_SEED picks other seeds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos } from "../support/cos.mjs";
import { seededRandom, storageGadget } from "../support/storage.mjs";

const FIRST_SEED = Number(process.env.COS_TEST_SEED ?? 1);
const ROUNDS = 10;
const VICTIMS = ["actor", "cosd", "actor", "redis", "actor"];

// A value is its label, padded to a size; results carry the label and size only.
const GADGET = `
  async play(number, operations) {
    const s = this.ctx.storage, results = [];
    const make = ([label, size]) => label.padEnd(size), brief = (text) => text && [text.trimEnd(), text.length];
    const pairs = (entries) => Array.from(entries, ([key, text]) => [key, brief(text)]);
    const exec = (...args) => {
      s.sql.exec("CREATE TABLE IF NOT EXISTS t (id INTEGER PRIMARY KEY, label, text); CREATE INDEX IF NOT EXISTS i ON t (label)");
      return s.sql.exec(...args);
    };
    const simple = {
      put: (key, value) => s.kv.put(key, make(value)),
      putMany: (keys, value) => void s.put(Object.fromEntries(keys.map((key) => [key, make(value)]))),
      get: (key) => brief(s.kv.get(key)),
      delete: (key) => s.kv.delete(key),
      list: (options) => pairs(s.kv.list({ prefix: "k", ...options })),
      insert: (id, value) => void exec("INSERT OR REPLACE INTO t VALUES (?, ?, ?)", id, value[0], make(value)),
      deleteRows: (from, to) => exec("DELETE FROM t WHERE id BETWEEN ? AND ? RETURNING id", from, to).toArray().length,
      select: (from, to) => pairs(exec("SELECT id, text FROM t WHERE id BETWEEN ? AND ?", from, to).raw()),
      crowdCache(from) {
        for (let i = from; i < from + 7; i++) s.kv.get("z" + i) ?? s.kv.put("z" + i, new ArrayBuffer(1.15e6));
      },
      check: () => exec("PRAGMA quick_check").one().quick_check,
      sync(inner, keep) {
        try { s.transactionSync(() => { inner.forEach(step); if (!keep) throw "undo"; }); }
        catch (error) { if (error !== "undo") throw error; }
      },
    };
    const step = ([name, ...args]) => results.push(simple[name](...args));
    const slow = {
      getMany: async (keys) => pairs(await s.get(keys)),
      deleteMany: (keys) => s.delete(keys),
      listAll: async (options) => pairs(await s.list({ prefix: "k", ...options })),
      deleteAll: () => s.deleteAll(),
      transaction: (inner, keep, wait) => s.transaction(async (txn) => {
        await steps(inner);
        if (wait) await pause(1);
        if (!keep) txn.rollback();
      }),
    };
    const steps = async (list) => {
      for (const [name, ...args] of list) name in slow ? results.push(await slow[name](...args)) : step([name, ...args]);
    };
    await steps(operations);
    if (number) s.kv.put("last", number);
    return results;
  }`;

/** Applies `operations` to `model`, which is { keys, rows }, and returns their results. */
function predict(model, operations, results = []) {
  const sorted = (map) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));
  const between = (from, to) => sorted(model.rows).filter(([id]) => id >= from && id <= to);
  const list = ({ start = "", startAfter = "", end = "l", reverse, limit }) => {
    const all = sorted(model.keys).filter(([key]) => key >= start && key > startAfter && key < end);
    return (reverse ? all.reverse() : all).slice(0, limit);
  };
  const transaction = (inner, keep) => {
    const before = structuredClone(model);
    predict(model, inner, results);
    if (!keep) Object.assign(model, before);
  };
  const effects = {
    put: (key, value) => void model.keys.set(key, value),
    putMany: (keys, value) => void keys.map((key) => model.keys.set(key, value)),
    get: (key) => model.keys.get(key),
    getMany: (keys) => sorted(model.keys).filter(([key]) => keys.includes(key)),
    delete: (key) => model.keys.delete(key),
    deleteMany: (keys) => keys.filter((key) => model.keys.delete(key)).length,
    list,
    listAll: list,
    insert: (id, value) => void model.rows.set(id, value),
    deleteRows: (from, to) => between(from, to).filter(([id]) => model.rows.delete(id)).length,
    select: between,
    crowdCache: () => {},
    check: () => "ok",
    deleteAll: () => void Object.assign(model, { keys: new Map(), rows: new Map() }),
    sync: transaction,
    transaction,
  };
  for (const [name, ...args] of operations) results.push(effects[name](...args));
  return results;
}

function generator(random) {
  const some = (most, make) => Array.from({ length: 1 + random(most) }, make);
  const maybe = (make) => (random(2) ? make() : undefined);
  const key = () => `k${random(300)}`;
  const keys = () => some(30, key);
  // The large ones overflow SQLite's cache.
  const value = (large = true) => [
    `v${random(1e6)}`,
    10 + random(large && !random(4) ? 600_000 : 3000),
  ];
  const ids = (from = random(200)) => [from, from + random(20)];
  const range = () => ({
    [random(2) ? "start" : "startAfter"]: maybe(key),
    end: maybe(key),
    reverse: !random(2),
    limit: maybe(() => 1 + random(100)),
  });
  const pick = (choices) => choices[random(choices.length)]();
  const simple = (depth) =>
    pick([
      () => ["put", key(), value()],
      () => ["put", key(), value()],
      () => ["put", key(), value()],
      () => ["putMany", keys(), value(false)],
      () => (random(6) ? ["get", key()] : ["crowdCache", random(2)]),
      () => ["delete", key()],
      () => ["list", range()],
      () => ["insert", random(200), value()],
      () => ["insert", random(200), value()],
      () => (random(3) ? ["select", ...ids()] : ["deleteRows", ...ids()]),
      () => (depth ? ["sync", some(5, () => simple(depth - 1)), random(2)] : ["get", key()]),
    ]);
  const transaction = (depth, wait) => [
    "transaction",
    some(6, () => any(depth - 1, wait)),
    random(2),
    wait,
  ];
  const any = (depth, wait) =>
    random(4)
      ? simple(depth)
      : pick([
          () => ["getMany", keys()],
          () => ["deleteMany", some(8, key)],
          () => ["listAll", range()],
          () => (depth ? transaction(depth, wait) : ["get", key()]),
        ]);
  // A call is one commit: writes before a transaction that waits would be another.
  return () => {
    if (!random(5)) return [transaction(2, true), any(1, false)];
    return some(10, () => (random(600) ? any(2, false) : ["deleteAll"]));
  };
}

async function playRounds(cos, seed) {
  const random = seededRandom(seed);
  const nextCall = generator(random);
  const gadget = await storageGadget(cos, GADGET);
  let model = { keys: new Map(), rows: new Map() };
  let number = 0;

  for (let round = 0; round < ROUNDS; round++) {
    const { stub } = gadget;
    const states = new Map();
    let answered;
    const call = async () => {
      const [mine, operations] = [++number, nextCall()];
      const expected = predict(model, operations);
      states.set(mine, structuredClone(model));
      const results = await stub.play(mine, operations).catch((error) => error);
      if (results instanceof Error) return results;
      assert.deepEqual(results, expected, `call ${mine}`);
      answered = mine;
    };
    for (let i = 0; i < 12; i++) assert.ifError(await call());

    const victim = VICTIMS[round % VICTIMS.length];
    const pid = victim === "actor" ? cos.pids().actors[0] : cos.pids()[victim];
    const inFlight = Array.from({ length: 12 }, call);
    await inFlight[random(4)];
    await sleep(random(10));
    await (victim === "actor" ? process.kill(pid, "SIGKILL") : cos.kill(victim));
    await Promise.all(inFlight);
    await gadget.restart();

    const last = await gadget.run((s) => s.kv.get("last"));
    assert.ok(last >= answered, `call ${answered} was answered, but ${last} is the last stored`);
    model = states.get(last);
    const everything = [["listAll", {}], ["select", 0, 1000], ["check"]];
    assert.deepEqual(await gadget.stub.play(0, everything), predict(model, everything));
    if (random(2)) await gadget.restart();
  }
}

// Near its quota, each SQL statement runs under a savepoint of its own.
for (const [index, quota] of ["1g", "60m"].entries()) {
  test(`seed ${FIRST_SEED + index}, with a quota of ${quota}`, async (t) => {
    const cos = await startCos({ env: { COS_STORAGE_QUOTA: quota } });
    t.after(() => cos.stop());
    await playRounds(cos, FIRST_SEED + index);
  });
}
