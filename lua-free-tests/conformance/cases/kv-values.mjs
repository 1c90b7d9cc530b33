// Structured-clone values, as stored and as structuredClone() copies them.
import { probes } from "../probes.mjs";

// Spells out a value's whole graph, since much of it cannot cross RPC.
const SHOW = `function show(value, seen = []) {
  if (typeof value === "string") return [...value].map((c) => c.codePointAt(0)).join(" ");
  if (Object(value) !== value) return typeof value + " " + (Object.is(value, -0) ? "-0" : String(value));
  if (seen.includes(value)) return "again " + seen.indexOf(value);
  seen.push(value);
  const inner = value instanceof Map || value instanceof Set ? [...value].flat()
    : value instanceof ArrayBuffer ? [value.resizable, value.maxByteLength, new Uint8Array(value).join()]
    : ArrayBuffer.isView(value) ? [value.buffer, value.byteOffset, value.byteLength]
    : value instanceof RegExp ? [value.source, value.flags, value.lastIndex]
    : value instanceof Error ? [value.name, value.message, "cause" in value, value.cause]
    : Array.isArray(value) ? [value.length] : value.valueOf === Object.prototype.valueOf ? [] : [value.valueOf()];
  const own = value instanceof DOMException ? [] : Object.entries(value).flat();
  return [Object.getPrototypeOf(value).constructor.name, [...inner, ...own].map((part) => show(part, seen))];
}
const tie = (value, knot) => (knot(value), value);
class Point { x = 1; #hidden = 2; get y() { return 3; } }
class Tagged { a = 1; get [Symbol.toStringTag]() { return "Tagged"; } }`;

const VALUES = String.raw`
  [null, undefined, true, false, 0, -0, 1, -1, 63, 64, -65, 2 ** 31 - 1, -(2 ** 31), 2 ** 31, 0.1, NaN, -Infinity, 5e-324]
  [0n, -1n, 2n ** 64n, -(7n ** 200n)]
  ["", "a\0b", "é", "Ã©", "😀", "\ud800", "x\udc00\ud800y", "\ufeff\uffff"]
  ({ b: 1, a: 2, 7: 3, "": 4, "é": 5, "Ã©": 6, "\ud800": 7, [Symbol()]: 8 })
  JSON.parse('{"__proto__": {"a": 1}, "constructor": 2}')
  Object.assign(Object.create(null), { a: 1 })
  Object.defineProperty({ get a() { return 1; } }, "hidden", { value: 2 })
  ({ get a() { delete this.b; return 1; }, b: 2, c: undefined })
  [new Point(), new Tagged(), new (class extends Array {})(1, 2), new (class extends Map {})([[1, 2]])]
  [[], [1, , 3], new Array(5), [, undefined], Object.assign([1], { extra: 2 }), Object.assign([], { 4000000000: 1 })]
  tie({}, (o) => { o.self = o; o.list = [o, o]; })
  tie(new Map(), (m) => m.set(m, new Set([m, NaN, "x"])).set(undefined, null))
  [{}, new Date(1), /a/, Object(1), new Error("e"), new Uint8Array(1)].flatMap((o) => [o, o])
  [new Date(0), new Date(-8.64e15), new Date(NaN), Object.assign(new Date(5), { lost: 1 })]
  [/a\/b\n/gimsuy, new RegExp(""), /(?<n>x)/d, tie(/a/g, (r) => r.exec("aa"))]
  [Object(false), Object(-0), Object("ab"), Object(3n)]
  [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError].map((Kind) => new Kind("m"))
  [new Error(), new AggregateError([1], "m"), new (class Mine extends TypeError {})("m"), Object.assign(new TypeError("m"), { name: "Mine", code: 1 })]
  [new Error("m", { cause: { a: 1 } }), new Error("m", { cause: undefined })]
  new DOMException("m", "AbortError")
  [new ArrayBuffer(0), tie(new ArrayBuffer(2, { maxByteLength: 8 }), (b) => new Uint8Array(b).fill(7))]
  [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array].map((View) => View.of(1, -2.5))
  [BigInt64Array.of(-1n), BigUint64Array.of(1n)]
  ((b) => [new Uint16Array(b, 2, 2), new DataView(b, 1, 3), b])(Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8).buffer)
`.trim();

const REFUSED = `
  ({ f() {} }).f
  Symbol("x")
  Object(Symbol("x"))
  [new WeakMap()]
  ({ a: new WeakSet() })
  new WeakRef({})
  Promise.resolve()
  new Proxy({}, {})
  [].values()
  (function* () {})()
  (function () { return arguments; })()
  new TextEncoder()
  new RpcTarget()
  new (class Mine extends RpcTarget {})()
  this
  s
  s.sql.exec("SELECT 1")
  tie(new ArrayBuffer(1), (b) => b.transfer())
  ({ get a() { throw new SyntaxError("from a getter"); } })
`.trim();

const each = (lines, wrap) => probes(lines.split("\n").map(wrap).join("\n"), SHOW);

export const cases = {
  "kv/stored-values": each(VALUES, (value) => `(s.kv.put("v", ${value}), show(s.kv.get("v")))`),
  "kv/cloned-values": each(VALUES, (value) => `show(structuredClone(${value}))`),
  "kv/unstorable-values": each(REFUSED, (value) => `s.put("v", ${value})`),
  "kv/unclonable-values": each(REFUSED, (value) => `structuredClone(${value})`),
  "kv/clone-details": probes(
    `structuredClone()
    structuredClone(undefined)
    structuredClone(1, 1)
    structuredClone(1, { transfer: 1 })
    structuredClone(1, { transfer: [1] })
    structuredClone(1, { transfer: [{}] })
    ((b) => [show(structuredClone({ b }, { transfer: [b] })), b.detached])(Uint8Array.of(1, 2).buffer)
    ((b) => [caught(() => structuredClone([b, Symbol()], { transfer: [b] })), b.detached])(new ArrayBuffer(1))
    ((error) => structuredClone(error).stack === error.stack)(new Error("m"))
    ((copy) => copy.cause === copy)(structuredClone(tie(new Error("m"), (e) => { e.cause = e; })))
    structuredClone(new Set(Array(200000).keys())).size
    caught(() => structuredClone(Array(1000).fill().reduce((inner) => ({ inner }), 0)))
    caught(() => structuredClone(Array(100000).fill().reduce((inner) => [inner], 0)))`,
    SHOW,
  ),
  "web/stored-classes": probes(`
    s.put("v", new URL("http://example.test/"))
    s.put("v", new Blob(["é"], { type: "a/b" })).then(() => s.get("v")).then(async (b) => [b.type, await b.text()])
    s.put("v", new File(["a"], "name"))
    s.put("v", new Headers({ a: "1", b: "2" })).then(() => [...s.kv.get("v")])
  `),
};
