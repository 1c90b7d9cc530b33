// The stored encoding of docs/values.md.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { seededRandom, storageGadget } from "../support/storage.mjs";
import { FIXTURES } from "../support/values.mjs";

const cos = await startCos();
after(() => cos.stop());

/** A gadget that finds `values`, as bytes, under the keys 0, 1, ... */
async function planted(values) {
  const gadget = await storageGadget(cos);
  await gadget.run((s, count) => s.put({ ...Array(count).fill(0) }), values.length);
  await gadget.restart();
  await gadget.writeFields(values.map((bytes, i) => [`k${i}`, bytes]));
  return gadget;
}

const readAll = (s, count) =>
  Promise.all(
    Array.from({ length: count }, (_, i) =>
      s.get(i).then(
        () => "read",
        (error) => error.message,
      ),
    ),
  );

test("each kind of value is written as the fixed bytes", async () => {
  const gadget = await storageGadget(cos);
  for (const [source, bytes] of FIXTURES) {
    await gadget.run(`(s) => s.kv.put("v", ${source})`);
    assert.equal((await gadget.readField("kv")).toString("hex"), bytes.toString("hex"), source);
  }
});

test("the fixed bytes are read as the values that give them", async () => {
  const gadget = await planted(FIXTURES.map(([, bytes]) => bytes));
  for (const [i, [source, bytes]] of FIXTURES.entries()) {
    await gadget.run((s, key) => s.kv.put("v", s.kv.get(key)), i);
    assert.equal((await gadget.readField("kv")).toString("hex"), bytes.toString("hex"), source);
  }
});

test("damage is named, and the entry can still be deleted", async () => {
  const damaged = [
    "01",
    "010101",
    "0100",
    "010f",
    "017f00",
    "0108ffffffff0f",
    "0105ffffffffff01",
    "0111ffffffff0f",
    "010900",
    "0125090000",
    "01070178",
    "0110050000",
    `01${"1101".repeat(100000)}`,
  ];
  const gadget = await planted([...damaged, "0201"].map((hex) => Buffer.from(hex, "hex")));
  assert.deepEqual(await gadget.run(readAll, damaged.length + 1), [
    ...damaged.map(() => "A stored value is damaged."),
    "A stored value is in format 2, which this version cannot read.",
  ]);
  assert.equal(await gadget.run((s) => s.delete("0")), true);
});

test("no cut or changed byte upsets the decoder", async () => {
  const random = seededRandom(1);
  const cut = FIXTURES.flatMap(([, bytes]) =>
    Array.from({ length: bytes.length - 1 }, (_, i) => bytes.subarray(0, i + 1)),
  );
  const changed = Array.from({ length: 3000 }, () => {
    const bytes = Buffer.from(FIXTURES[random(FIXTURES.length)][1]);
    for (let n = 1 + random(2); n--; ) {
      bytes[1 + random(bytes.length - 1)] = random(random(4) ? 44 : 256);
    }
    return bytes;
  });
  const gadget = await planted([...cut, ...changed]);
  const outcomes = await gadget.run(readAll, cut.length + changed.length);
  assert.deepEqual([...new Set(outcomes.slice(0, cut.length))], ["A stored value is damaged."]);
  assert.ok(outcomes.includes("read"));
  cos.checkLog();
});
