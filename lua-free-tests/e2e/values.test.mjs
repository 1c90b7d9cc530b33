// The stored encoding of docs/values.md. These bytes are in people's databases: never change one.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { seededRandom, storageGadget } from "../support/storage.mjs";

const cos = await startCos();
after(() => cos.stop());

const text = (string) =>
  `08 ${string.length.toString(16).padStart(2, "0")} ${Buffer.from(string).toString("hex")}`;

const FIXTURES = [
  ["undefined", "01"],
  ["[null, false, true]", "11 03 02 03 04 00"],
  ["[0, -1, 64, -(2 ** 31)]", "11 04 0500 0501 058001 05ffffffff0f 00"],
  ["[-0, 1.5, NaN]", "11 03 068000000000000000 063ff8000000000000 067ff8000000000000 00"],
  ["-12n", "07 03 2d3132"],
  [String.raw`"é😀\ud800"`, "08 09 c3a9 f09f9880 eda080"],
  ["({ b: 1, 2: 3 })", `10 ${text("2")} 0506 ${text("b")} 0502 00`],
  ["Object.assign([1], { a: 2 })", `11 01 0502 ${text("a")} 0504 00`],
  ["[, 1, ,]", `12 03 ${text("1")} 0502 00`],
  ["((o) => [o, (o.a = o)])({})", `11 02 10 ${text("a")} 0901 00 0901 00`],
  ["Uint8Array.of(1, 2).buffer", "13 02 0102"],
  ["new Map([[1, new Set([2])]])", "20 0502 21 0504 00 00"],
  [
    'Object.assign(new TypeError("m", { cause: 1 }), { stack: "s" })',
    `22 ${text("TypeError")} ${text("m")} ${text("s")} 0502 00`,
  ],
  ["new Date(1e12)", "23 06426d1a94a2000000 00"],
  ["/a/gi", `24 ${text("a")} ${text("gi")} 00`],
  ["Object(1)", "25 0502 00"],
  ["Uint16Array.of(1, 258).subarray(1)", `26 ${text("Uint16Array")} 13 04 01000201 0504 0504 00`],
  ["new ArrayBuffer(1, { maxByteLength: 2 })", "27 13 01 00 0504 00"],
  [
    'Object.assign(new DOMException("m", "AbortError"), { stack: "s" })',
    `28 ${text("AbortError")} ${text("m")} ${text("s")} 00`,
  ],
  ['new Headers({ A: "b" })', `29 ${text("a")} ${text("b")} 00`],
  ['new Blob(["a"], { type: "b" })', `2a ${text("b")} 13 01 61 00`],
].map(([source, hex]) => [source, Buffer.from(`01${hex}`.replaceAll(" ", ""), "hex")]);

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
