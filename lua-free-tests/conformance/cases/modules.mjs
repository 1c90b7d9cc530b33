// Modules and `using`, which the compiler turns into what a script can say.

const LOG = `globalThis.seen ??= [];
  globalThis.attempt = (f) => { try { return f(); } catch (error) { return error.name; } };`;

/** Imports each of `names` in turn, and gives what they have added to `seen`. */
const running = (modules, names = ["a"]) => ({
  top: LOG,
  modules,
  body: `async test() {
    for (const name of ${JSON.stringify(names)})
      await import("./" + name + ".js").catch((error) => seen.push(name + " " + error.name));
    return seen;
  }`,
});

const COUNTER = `export let n = 0, f = function () { return this; }, C = class { a = 1; };
  export function add() { n++; f = f; C = C; }`;

const RESOURCES = `const seen = [];
  const held = (name, fails) => ({ [Symbol.dispose]() { seen.push(name); if (fails) throw name; } });
  const slow = (name, fails) => ({
    async [Symbol.asyncDispose]() { await 0; seen.push(name); if (fails) throw name; } });
  const tree = (e) => e instanceof SuppressedError ? [tree(e.error), tree(e.suppressed)] : e?.name ?? e;`;
const using = (text) => ({ top: RESOURCES, body: `async test() { ${text}; return seen; }` });

export const cases = {
  "modules/live-bindings": running({
    "counter.js": `${COUNTER}
      export const ways = [() => ([n] = [10]), () => ({ n } = { n: 20 }), () => { for (n of [30]); }];`,
    "via.js": `import { n } from "./counter.js"; export { n as m }; export * from "./counter.js";`,
    "a.js": `import { n, f, C, add, ways } from "./counter.js"; import * as all from "./via.js";
      import { m } from "./via.js";
      for (const way of [add, ...ways]) { way(); seen.push([n, m, all.n, all.m, { n }, typeof n]); }
      seen.push(f(), f?.(), (f)(), f\`\`, new C().a, new C instanceof C)
      f()
      for (const write of [() => n++, () => ({ n } = {}), () => ([n = 1] = []), () => (add = 1)])
        seen.push(attempt(write));`,
  }),
  "modules/shadowed-imports": running({
    "counter.js": COUNTER,
    "a.js": `import { n, add, n as async } from "./counter.js"; add();
      seen.push(((n) => n)(2), (n => n)(3), ((a = n, b) => a)(), (({ n }) => n)({ n: 4 }),
        (function (a = n) { var n = 5; return [a, n]; })(), (function n() { return typeof n; })(),
        (class n { static a = typeof n; }).a, { n: 6 }.n, { n() { return n; } }.n(), { [n]: 7 },
        (() => { { var n = 8; } return n; })(), (() => { return typeof n; function n() {} })(),
        await (async (a) => a + async)(1), new (class { n = n; })().n);
      n: for (const n of [9]) { seen.push(n); continue n; }
      try { throw { n: 10 }; } catch ({ n, m = n }) { seen.push(n, m); }
      switch (n) { case 1: let n = 11; seen.push(n); }
      { const { a = n } = {}; seen.push(a, \`\${n}\`); }`,
  }),
  "modules/cycles": running({
    "a.js": `import { b } from "./b.js"; import { c, late } from "./c.js";
      export function a() { return c(); } export const x = 1; export var v = 2;
      export default function () { return late; }
      seen.push("a", b());`,
    "b.js": `import d, { a, x, v } from "./a.js"; import * as all from "./a.js";
      export const b = () => [x, v, d()];
      seen.push("b", a(), v, d.name, ...[d, () => x, () => typeof x, () => all.x].map(attempt));`,
    "c.js": `export function c() { return "hoisted"; } export const late = 3; seen.push("c");`,
  }),
  "modules/exports": running({
    "b.js": `const a = 1, __proto__ = 2; export { a as "a b", a as same, __proto__, a as clash };
      export const { c, d: [e, ...f] } = { c: 3, d: [4, 5] }; export default 6`,
    "c.js": `export { same } from "./b.js"; export const clash = 7; export * as b from "./b.js";`,
    "d.js": `export * from "./b.js"; export * from "./c.js"; export * from "./d.js";`,
    "a.js": `import * as d from "./d.js"; import six, { "a b" as one, __proto__ as two } from "/b.js";
      seen.push(Object.keys(d), d.b.default, one, two, six, d[Symbol.toStringTag], d.f,
        Object.getPrototypeOf(d), Object.isSealed(d), d === await import("./d.js"),
        attempt(() => (d.c = 1)), attempt(() => delete d.c), attempt(() => (d.other = 1)));`,
  }),
  "modules/default-names": running({
    "1.js": "export default class {}\n[0].at(0)",
    "2.js": "export default () => 1\nseen.push(0)",
    "3.js": "export default\nasync function* /* ( */ (a) {}\n(0)",
    "4.js": "export default (function () {});",
    "5.js": "export default function own() {}",
    "6.js": "export default (0, class { static a = this.name });",
    "a.js": `for (const n of "123456") {
      const { default: value } = await import("./" + n + ".js");
      seen.push(value.name, String(value));
    }`,
  }),
  "modules/not-a-script": running({
    "a.js": `#!/bin/sh
      let a = 2, $_0 = 1, $_1v = 2
      import {} from "./b.js"
      [seen].at(0).push(this, typeof arguments, attempt(() => arguments), a, $_0, $_1v)
      seen.push(attempt(() => (undeclared = 1)), typeof import.meta, import.meta === import
        .meta, (function () { return arguments.length; })(1)) // the end`,
    "b.js": "",
  }),
  "modules/await-order": running({
    "a.js": `import "./b.js"; import "./c.js"; import "./d.js"; import "./e.js"; seen.push("a");`,
    "b.js": `import "./slow.js"; seen.push("b"); await 0; seen.push("b again");`,
    "c.js": `import "./slow.js"; import "./a.js"; seen.push("c");`,
    "d.js": `seen.push("d"); for await (const x of [1]) seen.push("d again");`,
    "e.js": `seen.push("e");`,
    "slow.js": `seen.push("slow"); await 0; await 0; await 0; await 0; await 0; seen.push("slow again");`,
  }),
  "modules/failures-are-kept": running(
    {
      "a.js": `import "./b.js"; seen.push("a");`,
      "b.js": `import "./a.js"; seen.push("b"); await 0; throw new RangeError();`,
      "c.js": `import "./d.js"; import "./e.js"; seen.push("c");`,
      "d.js": `seen.push("d"); throw new URIError();`,
      "e.js": `seen.push("e");`,
      "f.js": `import "./g.js"; import { none } from "./e.js";`,
      "g.js": `seen.push("g");`,
    },
    [..."abaccdefg"],
  ),
  "modules/imported-at-once": running({
    "a.js": `const [b, c] = await Promise.all([import("./b.js"), import("./c.js")]);
      seen.push(b.n, c.n, await import({ toString() { throw 1; } }).catch((e) => e));`,
    "b.js": `export { n } from "./c.js";`,
    "c.js": `seen.push("once"); export const n = await 1;`,
  }),
  "modules/for-await": running({
    "counter.js": "export let list = [1]; list = [2];",
    "a.js": `import { list } from "./counter.js";
      const failing = () => [Promise.resolve(1), Promise.reject("no"), 3];
      async function* each(source) { return yield*source }
      async function drain(source) { for await (const x of(source)) seen.push(x); }
      for (const source of [failing(), new Set(failing()), each(failing()), each(each("ab")), 1, null])
        await drain(source).catch((error) => seen.push(error.name ?? error));
      for await (const x of list) seen.push(x, 2 * x);
      const steps = each([1, 2]);
      seen.push(await steps.next(), await steps.return(5), String(each), String(drain));
      await import("./counter.js", { with: { type: 1 } }).catch((error) => seen.push(error.name));`,
  }),
  "modules/function-text": running({
    "counter.js": COUNTER,
    "a.js": `import { n } from "./counter.js";
      using none = null;
      for (const f of [() => n, () => import("./b.js"), function () { using a = n; return { n }; },
        class { m() { return import.meta; } }, () => 1]) seen.push(String(f));`,
  }),

  "using/blocks": using(`
    { using a = held("a"), none = null, b = held("b")
      seen.push("body"); {using c = held("c");}seen.push("after"); }
    seen.push((() => { using d = held("d"); return hoisted(); function hoisted() { return 1; } })());
    class A { static { using e = held("e"); } }
    function* steps() { using f = held("f"); yield; }
    for (const _ of steps()) break;
    const using = [1]; seen.push(using
      [0])`),
  "using/loops": using(`
    for (using a of [held("a"), held("b")]) { const a = "inner"; seen.push(a); }
    out: for (using c = held("c"), d = held("d"); seen.length < 6; ) { seen.push("turn"); continue out; }
    if (seen) for (using e = held("e");;) for (using f = held("f");;) return seen;`),
  "using/errors": using(`
    for (const f of [
      () => { using a = held("a", true), b = held("b", true); throw "body"; },
      () => { using c = held("c"), d = {}; }, () => { using e = 1; }, () => { using f = slow("f"); },
      () => { using g = held("g"); g = 1; }, () => { using h = held("h"); throw undefined; },
      async () => { await using i = slow("i", true), j = held("j", true); },
    ]) try { await f(); } catch (error) { seen.push(tree(error)); }`),
  "using/await": using(`
    { await using a = slow("a"), b = held("b"); using c = held("c"); seen.push("body"); }
    for (await using d of [slow("d")]) seen.push("turn");
    for await (await using e of [slow("e")]) seen.push("turn");
    const ended = (async () => { { await using none = null; } seen.push("waited"); })();
    seen.push("first");
    await ended`),
  "using/in-a-module": running({
    "b.js": `export const b = 1; export function f() { return b; }
      await using a = { async [Symbol.asyncDispose]() { await 0; seen.push("disposed"); } };
      seen.push("b");`,
    "a.js": `import { f } from "./b.js"; seen.push(f());`,
  }),
};
