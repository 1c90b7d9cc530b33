// Gadgets that store far more than they may hold in memory.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { storageGadget, traffic } from "../support/storage.mjs";

// The sanitized actor has no limit on its address space, so only the release one can show this.
const cos = await startCos({ sanitized: false, env: { COS_ACTOR_MEMORY: "48m" } });
after(() => cos.stop());

const KINDS = {
  "key-value entries": {
    add: (s, from, count) => {
      for (let n = from; n < from + count; n++) s.kv.put(n, `${n}`.padEnd(10_000));
    },
    one: (s) => s.kv.get(5000).trim(),
    total: (s) => s.kv.list().reduce((sum, [, text]) => sum + text.length, 0),
  },
  "SQL rows": {
    add: (s, from, count) => {
      s.sql.exec("CREATE TABLE IF NOT EXISTS t (n INTEGER PRIMARY KEY, text)");
      for (let n = from; n < from + count; n++) {
        s.sql.exec("INSERT INTO t VALUES (?, ?)", n, `${n}`.padEnd(10_000));
      }
    },
    one: (s) => s.sql.exec("SELECT trim(text) AS text FROM t WHERE n = 5000").one().text,
    total: (s) => s.sql.exec("SELECT sum(length(text)) AS sum FROM t").one().sum,
  },
};

for (const [kind, { add, one, total }] of Object.entries(KINDS)) {
  test(`100 MB of ${kind}: the first call reads little, and a scan fits in 48 MiB`, async () => {
    const gadget = await storageGadget(cos);
    for (let from = 0; from < 10_000; from += 500) await gadget.run(add, from, 500);
    await gadget.restart();
    const first = await traffic(cos, async () => assert.equal(await gadget.run(one), "5000"));
    assert.ok(first.bytesRead < 100_000, `${first.bytesRead} bytes`);
    assert.equal(await gadget.run(total), 100_000_000);
    await gadget.run((s) => s.deleteAll());
    assert.deepEqual(await gadget.fieldNames(), []);
  });
}
