// Gadgets that store far more than they may hold in memory.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { spentOn } from "../support/spending.mjs";
import { LARGE, storageGadget, traffic } from "../support/storage.mjs";
import { until } from "../support/util.mjs";

// The sanitized actor has no limit on its address space, so only the release one can show this.
const cos = await startCos({
  sanitized: false,
  env: { COS_ACTOR_MEMORY: "48m", COS_STORAGE_QUOTA: "160m" },
});
after(() => cos.stop());

for (const [kind, { add, one, total, remove }] of Object.entries(LARGE)) {
  test(`100 MB of ${kind}: the first call reads little, and a scan fits in 48 MiB`, async () => {
    const gadget = await storageGadget(cos);
    for (let from = 0; from < 10_000; from += 500) await gadget.run(add, from, 500);
    await gadget.restart();
    const first = await traffic(cos, async () => assert.equal(await gadget.run(one), "5000"));
    assert.ok(first.bytesRead < 100_000, `${first.bytesRead} bytes`);
    assert.equal(await gadget.run(total), 100_000_000);
    await gadget.run(remove);
    await until(async () => (await gadget.fieldNames()).length < 100, "the room to be given back");
    await gadget.run((s) => s.deleteAll());
    assert.deepEqual(await gadget.fieldNames(), []);
  });
}

test("migrations of a table that is larger than the gadget's memory run, and can be undone", async () => {
  const gadget = await storageGadget(cos);
  const sql = (text) => gadget.run((s, text) => s.sql.exec(text).toArray()[0], text);
  const ROWS = 60_000;
  await sql(`CREATE TABLE t (id INTEGER PRIMARY KEY, n, spare, body);
    WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < ${ROWS})
    INSERT INTO t SELECT x, 0, x, printf('%.900c', 'x') || hex(randomblob(8)) FROM c`);
  const sum = async () => (await sql("SELECT sum(n) AS sum FROM t")).sum;

  const { written } = await spentOn(cos, () => sql("UPDATE t SET n = n + 1"));
  assert.ok(written < 5 * 62e6, `${written} bytes for a table of 62 MB`);
  await gadget.run((s) => {
    s.sql.exec("UPDATE t SET n = n + 10");
    try {
      s.sql.exec("UPDATE t SET n = iif(id < 59000, 1000, abs(-9223372036854775807 - 1))");
    } catch {}
    // While this waits, the first statement commits without it.
    return s.transaction(async (txn) => {
      s.sql.exec("UPDATE t SET n = n + 100 WHERE id > 20000");
      await pause(1);
      txn.rollback();
    });
  });
  assert.equal(await sum(), 11 * ROWS);
  const first = await sql("SELECT id FROM t ORDER BY body DESC");
  assert.deepEqual(first, await sql("SELECT id FROM t WHERE body = (SELECT max(body) FROM t)"));
  await sql("ALTER TABLE t DROP COLUMN spare; CREATE INDEX by_body ON t (body)");
  await until(async () => (await cos.redis("KEYS", "*:spilled")) === "", "the blocks to go");

  await gadget.restart();
  assert.equal(await sum(), 11 * ROWS);
  assert.deepEqual(await sql("PRAGMA quick_check"), { quick_check: "ok" });
  assert.doesNotMatch(cos.log(), /node\.cut-off/);
  await gadget.run((s) => s.deleteAll());
});

test("SQL that has no end is stopped by the name of a limit, and changes nothing", async () => {
  const gadget = await storageGadget(cos);
  const endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c)";
  await gadget.run((s) => void s.sql.exec("CREATE TABLE t (b)"));
  const insert = `${endless} INSERT INTO t SELECT zeroblob(100000) FROM c`;
  await assert.rejects(
    gadget.run((s, text) => s.sql.exec(text), insert),
    /quota .*COS_STORAGE_QUOTA/,
  );
  await gadget.disconnect();
  assert.equal(await gadget.run((s) => s.sql.exec("SELECT count(*) AS n FROM t").one().n), 0);
});
