import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { scriptedGadget } from "../support/scripted.mjs";

const cos = await startCos();
after(() => cos.stop());

const get = (kv, key) => kv.get(key);

test("a namespace is shared by one user's gadgets once approved, and never across users", async () => {
  const writer = await scriptedGadget(cos, "kv://shared");
  const reader = await scriptedGadget(cos, "kv:shared");
  const value = { list: [1, null, ["é"]], nested: { ok: true } };
  await writer.run((kv, v) => kv.put("a", v), value);
  assert.deepEqual(await writer.run(get, "a"), value);
  assert.equal(await reader.run(get, "a"), undefined);

  await writer.ctl("approve", "--all");
  assert.deepEqual(await reader.run(get, "a"), value);
  for (const other of [
    await scriptedGadget(cos, "kv://shared", "bob"),
    await scriptedGadget(cos, "kv://another"),
  ]) {
    assert.equal(await other.run(get, "a"), undefined);
    assert.deepEqual(await other.run((kv) => kv.list()), []);
  }
  assert.deepEqual(await writer.observed(), ['Read "a" in shared']);
});

test("list() shows open writes in byte order, before and after they are applied", async () => {
  const gadget = await scriptedGadget(cos, "kv://lists");
  await gadget.run((kv) => Promise.all(["a", "b", "c", "d", "\u{1f600}"].map((k) => kv.put(k, 0))));
  await gadget.ctl("approve", "--all");
  const odd = ["..", "a/b?c=%41 +&#", "nul\0", "\uff5e"];
  await gadget.run(async (kv, keys) => {
    await Promise.all([kv.delete("a"), kv.delete("b"), ...keys.map((key) => kv.put(key, key))]);
  }, odd);

  const look = (kv, keys) =>
    Promise.all([
      kv.list(),
      kv.list({ after: keys[1], limit: 2 }),
      kv.list({ prefix: "a/b?" }),
      kv.list({ limit: 4 }),
      Promise.all(keys.map((key) => kv.get(key))),
    ]);
  const keys = ["..", odd[1], "c", "d", "nul\0", "\uff5e", "\u{1f600}"];
  const expected = [keys, ["c", "d"], [odd[1]], keys.slice(0, 4), odd];
  assert.deepEqual(await gadget.run(look, odd), expected);
  await gadget.ctl("approve", "--all");
  assert.deepEqual(await gadget.run(look, odd), expected);
});

test("a rejection rolls back, and a revert restores only what has not changed since", async () => {
  const gadget = await scriptedGadget(cos, "kv://undo");
  await gadget.run(async (kv) => {
    for (const value of [null, 2, 3]) await kv.put("n", value);
  });
  await gadget.ctl("reject", 3);
  assert.equal(await gadget.run(get, "n"), 2);
  await gadget.ctl("approve", "--all");
  await assert.rejects(gadget.ctl("revert", 1), /has changed since/);
  await gadget.ctl("revert", 2);
  assert.equal(await gadget.run(get, "n"), null);
  await gadget.ctl("revert", 1);
  assert.equal(await gadget.run(get, "n"), undefined);
});

test("with a rule, a read sees the writes ahead of it, and a crash loses none", async () => {
  const gadget = await scriptedGadget(cos, "kv://auto");
  await gadget.ctl("rules", "B", "write", "on");
  const seen = await gadget.run(async (kv) => {
    const values = [];
    for (let n = 0; n < 10; n++) {
      kv.put("n", n);
      values.push(await kv.get("n"));
    }
    await Promise.all(Array.from({ length: 30 }, (_, n) => kv.put(`key${n}`, n)));
    return values;
  });
  await cos.kill("cosd");
  assert.deepEqual(seen, [...Array(10).keys()]);
  await until(async () => (await gadget.states()).every((state) => state === "applied"));
  const reader = await scriptedGadget(cos, "kv://auto");
  assert.equal((await reader.run((kv) => kv.list())).length, 31);
  assert.equal(await reader.run(get, "n"), 9);
});

test("what is not a key or not JSON is refused, and the largest value fits", async () => {
  const gadget = await scriptedGadget(cos, "kv://limits");
  for (const [script, error] of [
    [(kv) => kv.put("", 1), /cannot be empty/],
    [(kv) => kv.get(7), /key must be a string/],
    [(kv) => kv.put("é".repeat(513), 1), /at most 1024 bytes/],
    [(kv) => kv.put("a"), /must be JSON/],
    [(kv) => kv.put("a", { when: new Date() }), /must be JSON/],
    [(kv) => kv.put("a", [NaN]), /must be JSON/],
    [(kv) => kv.put("a", () => {}), /must be JSON/],
    [(kv) => kv.put("a", "x".repeat(2 ** 20)), /limited to 1 MiB/],
    [(kv) => kv.list({ limit: 0 }), /options.limit must be/],
  ]) {
    await assert.rejects(gadget.run(script), error);
  }
  assert.deepEqual(await gadget.actions(), []);
  await gadget.run((kv) => kv.put("a", '"'.repeat(2 ** 19 - 1)));
  await gadget.ctl("approve", "--all");
  assert.equal(await gadget.run(async (kv) => (await kv.get("a")).length), 2 ** 19 - 1);
});

test("a binding can be awaited inside blockConcurrencyWhile() and a transaction", async () => {
  const gadget = await scriptedGadget(cos, "kv://sections");
  const result = await gadget.run(async function (kv) {
    await kv.put("n", 1);
    const blocked = await this.ctx.blockConcurrencyWhile(() => kv.get("n"));
    await this.ctx.storage.transaction(async (txn) => {
      await txn.put("before", true);
      await txn.put("copy", await kv.get("n"));
    });
    return [blocked, await this.ctx.storage.get("copy")];
  });
  assert.deepEqual(result, [1, 1]);
});
