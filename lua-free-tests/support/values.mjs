// The stored encoding of docs/values.md. These bytes are in people's databases: never change one.

const text = (string) =>
  `08 ${string.length.toString(16).padStart(2, "0")} ${Buffer.from(string).toString("hex")}`;

/** A value as source text, and its bytes. */
export const FIXTURES = [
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
