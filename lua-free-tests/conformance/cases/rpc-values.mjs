// What can cross Cap'n Web, and what it looks like on the other side.
import { refused, thrown } from "../outcomes.mjs";

const ECHO = "echo(value) { return value; }";
const each = (values) => (gadget) => Promise.all(values.map((value) => gadget.echo(value)));
const nest = (depth) => (depth ? [nest(depth - 1)] : 0);

export const cases = {
  "rpc/numbers": {
    body: ECHO,
    run: each([
      ...[0, -0, -1, 2 ** 31, -(2 ** 31) - 1, 2 ** 53, 1e15, 123456789012345, 0.1 + 0.2, 1e-7],
      ...[5e-324, Number.MAX_VALUE, -1.5e300, Infinity, 0n, -1n, 10n ** 400n],
    ]),
  },
  "rpc/strings": {
    body: `${ECHO} length(text) { return text.length; }`,
    async run(gadget) {
      const texts = [
        "",
        "\0\x01\x1f\x7f",
        "\\/\b\f\r\t",
        "\u2028\ufeff\uffff",
        "\ud800",
        "a\udc00b",
      ];
      texts.push("\udc00\ud800", "é".repeat(100_000), "😀".repeat(40_001));
      return [await each(texts)(gadget), await Promise.all(texts.map((t) => gadget.length(t)))];
    },
  },
  "rpc/keys": {
    body: `${ECHO} keys(object) { return Object.keys(object); }`,
    async run(gadget) {
      const object = { z: 1, 2: 1, 1: 1, "": 1, "Ã©": 1, é: 2, '"\n': 1, "😀": 1 };
      const hostile = JSON.parse('{"__proto__":{"x":1},"constructor":1,"toJSON":1,"ok":1}');
      return [await gadget.keys(object), await gadget.echo(object), await gadget.keys(hostile)];
    },
  },
  "rpc/bytes": {
    body: `${ECHO}
      kind(value) { return value.constructor.name; }
      parts() { const { buffer } = new Uint8Array([1, 2, 3, 4, 5, 6]); return [new Uint16Array(buffer, 2, 1), new DataView(buffer, 1, 2)]; }`,
    async run(gadget) {
      const { buffer } = new Uint8Array([1, 2, 3, 4, 250, 251, 252, 63]);
      const views = [Int8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array]
        .concat([BigInt64Array, BigUint64Array, Float32Array, DataView])
        .map((View) => new View(buffer));
      const all = [
        buffer,
        ...views,
        ...[0, 1, 2, 3, 70_000].map((n) => new Uint8Array(n).fill(255)),
      ];
      const kinds = await Promise.all(all.map((value) => gadget.kind(value)));
      return [kinds, await each(all)(gadget), await gadget.parts()];
    },
  },
  "rpc/dates": {
    body: `${ECHO} invalid() { return new Date(NaN); }`,
    run: async (gadget) => [
      await each([new Date(0), new Date(-1), new Date(8.64e15)])(gadget),
      (await gadget.invalid()).getTime(),
    ],
  },
  "rpc/shapes": {
    body: `${ECHO} holes() { return [1, , 3]; } getter() { return { get a() { return 1; } }; }
      shared() { const part = { n: 1 }; return [part, part]; } count(...all) { return all.length; }`,
    run: (gadget) =>
      Promise.all([
        gadget.echo(nest(50)),
        gadget.holes(),
        gadget.getter(),
        gadget.shared(),
        gadget.count(),
        gadget.count(undefined, undefined),
      ]),
  },
  "rpc/errors-as-values": {
    body: `${ECHO} kind(error) { return [error instanceof RangeError, error.message]; }`,
    async run(gadget) {
      const errors = [Error, EvalError, ReferenceError, SyntaxError, URIError].map(
        (E) => new E("é"),
      );
      const back = await each(errors)(gadget);
      return [back.map((e) => [e.name, e.message]), await gadget.kind(new RangeError("r"))];
    },
  },
  "rpc/whatever-is-thrown-is-an-error": {
    top: `class Missing extends RangeError { name = "Missing"; } class Plain extends TypeError {}
      const looped = new Error("looped"); looped.a = looped.b = looped;
      const touchy = Object.defineProperty(new Error("touchy"), "a", { enumerable: true, get() { throw 1; } });
      const all = ["text", null, undefined, 4, Symbol("s"), new Missing("m"), new Plain("p"),
        new DOMException("d", "AbortError"), looped, touchy];`,
    body: "count() { return all.length; } fail(n) { throw all[n]; }",
    run: async (gadget) =>
      Promise.all(Array.from({ length: await gadget.count() }, (_, n) => thrown(gadget.fail(n)))),
  },
  "rpc/altered-built-ins": {
    body: `async test(echo) {
      const headers = new Headers({ a: "1" });
      Array.prototype.toJSON = () => "altered";
      Object.prototype.added = () => "altered";
      globalThis.String = () => undefined;
      return [await echo({ added: 1 }), await echo(headers), await echo(new Error("e"))];
    }`,
    async run(gadget) {
      const [object, headers, error] = await gadget.test((value) => value);
      return [object, [...headers], error.message];
    },
  },
  "rpc/imports-that-fail": {
    modules: {
      "a.js": `import "./b.js"; import "./gone.js";`,
      "b.js": `import "./a.js"; import "./c.js";`,
      "c.js": "export default 1;",
    },
    body: `async test() {
      const seen = [];
      for (const name of "ababc") seen.push(await import(name + ".js").then((m) => m.default, () => "failed"));
      return seen;
    }`,
  },
  "rpc/what-cannot-be-passed": {
    body: `set() { return new Set(); } symbol() { return Symbol(); } instance() { return new (class Own {})(); }
      cycle() { const a = {}; a.a = a; return a; } self() { return this; } state() { return this.ctx; }
      storage() { return this.ctx.storage; } regexp() { return /a/; } ok() { return 1; }`,
    async run(gadget) {
      const names = ["set", "symbol", "instance", "cycle", "self", "state", "storage", "regexp"];
      return [await Promise.all(names.map((name) => refused(gadget[name]()))), await gadget.ok()];
    },
  },
  "rpc/results-are-snapshots": {
    body: "list = [1]; get() { return this.list; } grow() { this.list.push(2); }",
    async run(gadget) {
      const before = gadget.get();
      await gadget.grow();
      return [await before, await gadget.get()];
    },
  },
  "rpc/thenables": {
    body: "good() { return { then(done) { done(7); } }; } bad() { return Promise.reject(new URIError('no')); }",
    run: async (gadget) => [await gadget.good(), await thrown(gadget.bad())],
  },
};
