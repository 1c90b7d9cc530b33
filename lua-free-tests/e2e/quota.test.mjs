// The storage quota as a gadget meets it: an error that it can catch, and a way back under.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { storageGadget } from "../support/storage.mjs";

const QUOTA = 1024 * 1024;
const FULL = /storage quota of 1048576 bytes \(COS_STORAGE_QUOTA\)/;

const cos = await startCos({ env: { COS_STORAGE_QUOTA: "1m" } });
after(() => cos.stop());

const putBytes = (s, key, size) => s.put(key, new ArrayBuffer(size));

// The field's name twice, the value's version, tag and length, and the charge for a key.
const FILLS_IT = QUOTA - 4 - 5 - 176;

test("a refused write that is not awaited fails its call, unless it is caught", async () => {
  const gadget = await storageGadget(cos);
  const unawaited = [
    (s) => void s.put("a", new ArrayBuffer(1_100_000)),
    async (s) => {
      for (let i = 0; i < 50; i++) s.put({ a: new ArrayBuffer(1_100_000) });
      await new Promise((resolve) => setTimeout(resolve, 1));
    },
  ];
  for (const script of unawaited) await assert.rejects(gadget.run(script), FULL);
  await gadget.run((s) => void s.put("a", new ArrayBuffer(1_100_000)).catch(() => {}));
  await gadget.run((s) => void s.put("a", 1));
});

test("the quota is exact, through rollbacks and restarts", async () => {
  const gadget = await storageGadget(cos);
  await assert.rejects(gadget.run(putBytes, "a", FILLS_IT + 1), FULL);
  await gadget.run(putBytes, "a", FILLS_IT);
  await gadget.run((s) => s.transaction((txn) => txn.delete("a").then(() => txn.rollback())));
  await assert.rejects(gadget.run(putBytes, "a", FILLS_IT + 1), FULL);
  await gadget.restart();
  await assert.rejects(gadget.run(putBytes, "b", 0), FULL);
  await assert.rejects(
    gadget.run((s) => s.sql.exec("CREATE TABLE t (n)")),
    FULL,
  );
  await gadget.run((s) => s.delete("a"));
  await gadget.run(putBytes, "b", FILLS_IT);
  await gadget.run((s) => s.deleteAll());
  await gadget.run(putBytes, "c", FILLS_IT);
});

test("a put of many keys that does not fit writes none", async () => {
  const gadget = await storageGadget(cos);
  const call = gadget.run((s) => s.put({ ...Array(3).fill(new ArrayBuffer(400_000)) }));
  await assert.rejects(call, FULL);
  assert.deepEqual(await gadget.fieldNames(), []);
});

for (const table of ["TABLE t (text)", "VIRTUAL TABLE t USING fts5 (text)"]) {
  test(`SQL that does not fit fails alone, and deleting makes room: ${table}`, async () => {
    const gadget = await storageGadget(cos);
    const [count, ...messages] = await gadget.run((s, definition) => {
      s.sql.exec(`CREATE ${definition}`);
      let rows = 0;
      try {
        for (; ; rows++) s.sql.exec("INSERT INTO t VALUES (hex(randomblob(10000)))");
      } catch (first) {
        try {
          s.kv.put("k", new ArrayBuffer(500_000));
        } catch (second) {
          return [rows, first.message, second.message];
        }
      }
    }, table);
    for (const message of messages) assert.match(message, FULL);
    assert.ok(count > 10);
    await gadget.restart();
    assert.equal(await gadget.run((s) => s.sql.exec("SELECT count(*) n FROM t").one().n), count);
    await gadget.run((s) => void s.sql.exec("DROP TABLE t"));
    await gadget.run(putBytes, "k", QUOTA - 25_000);
  });
}

test("a gadget over a quota that was lowered can read and shrink", async () => {
  const gadget = await storageGadget(cos);
  await gadget.run((s) => {
    s.sql.exec("CREATE TABLE t (b); INSERT INTO t VALUES (zeroblob(240000)), (zeroblob(240000))");
    return s.put({ a: new ArrayBuffer(200_000), b: new ArrayBuffer(200_000) });
  });
  await cos.stop();
  cos.env.COS_STORAGE_QUOTA = "100k";
  await cos.start();
  await gadget.disconnect();
  await assert.rejects(gadget.run(putBytes, "a", 200_001), /quota of 102400 bytes/);
  await gadget.run(putBytes, "a", 150_000);
  await gadget.run((s) => s.delete("b"));
  await gadget.run((s) => void s.sql.exec("DELETE FROM t WHERE rowid = 1"));
  await gadget.run((s) => s.delete("a").then(() => void s.sql.exec("DELETE FROM t")));
  await gadget.run(putBytes, "c", 50_000);
});

test("what is counted is about what Redis spends, and is made so for data of format 1", async () => {
  await cos.stop();
  cos.env.COS_STORAGE_QUOTA = "100m";
  await cos.start();
  for (const [fill, count] of [
    [(s, n) => s.kv.put(`e${n}`, n), 20_000],
    [(s, n) => s.kv.put(`${n}`.padEnd(1000), n), 800],
    [(s, n) => s.kv.put(n, "x".repeat(3000)), 1000],
    [
      (s) => s.sql.exec("CREATE TABLE IF NOT EXISTS t (b); INSERT INTO t VALUES (zeroblob(9e4))"),
      40,
    ],
  ]) {
    const gadget = await storageGadget(cos);
    await gadget.run(`(s, count) => { for (let n = 0; n < count; n++) (${fill})(s, n) }`, count);
    const key = async (kind) => await cos.redis("KEYS", `*{g:${gadget.id}}:*:${kind}`);
    const spent = async (kind) =>
      Number(await cos.redis("MEMORY", "USAGE", await key(kind), "SAMPLES", "0"));
    const used = async () => Number(await cos.redis("HGET", await key("state"), "used"));
    const [real, counted] = [(await spent("data")) + (await spent("index")), await used()];
    assert.ok(counted > 0.85 * real && counted < 1.25 * real, `${counted} for ${real}: ${fill}`);

    // Format 1 began by counting a field's name, its value and 64 bytes.
    const names = await gadget.fieldNames();
    const extra = (name) => (name[0] === "k" ? name.length + 112 : 1024);
    const old = names.reduce((sum, name) => sum - extra(name), counted);
    await gadget.restart();
    await cos.redis("HSET", await key("state"), "used", `${old}`);
    await cos.redis("HDEL", await key("state"), "real");
    await gadget.run((s) => s.kv.put("one more", 1));
    const lengths = names.reduce((sum, name) => sum + Math.abs(name.length - 16), 0);
    assert.ok(Math.abs((await used()) - counted) <= 200 + (names[0][0] === "k" ? lengths : 0));
  }
});
