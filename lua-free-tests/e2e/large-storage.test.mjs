// Gadgets that store far more than they may hold in memory.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { LARGE, storageGadget, traffic } from "../support/storage.mjs";

// The sanitized actor has no limit on its address space, so only the release one can show this.
const cos = await startCos({ sanitized: false, env: { COS_ACTOR_MEMORY: "48m" } });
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
    await gadget.run((s) => s.deleteAll());
    assert.deepEqual(await gadget.fieldNames(), []);
  });
}

test("SQL that needs more memory than the limit ends by that name", async () => {
  const gadget = await storageGadget(cos);
  const sort = (s) =>
    s.sql.exec(`WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 1000)
      SELECT randomblob(1000000) AS b FROM c ORDER BY b`);
  await assert.rejects(gadget.run(sort), /memory limit of 48 MiB/);
});
