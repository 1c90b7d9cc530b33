// What a collector and a JIT must not change, and WebAssembly, which workerd cannot be asked about.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { processTree, startCos, until } from "../support/cos.mjs";

const cos = await startCos({ env: { COS_MAX_EXPORTS: "400" } });
after(() => cos.stop());

let count = 0;
async function open(body) {
  const server = `import { DurableObject, RpcTarget } from "cloudflare:workers";
    export class Gadget extends DurableObject { ${body} }`;
  return cos.connect(await cos.push(`engine-${count++}`, { "server.js": server }));
}

/** A callback that says when it has been let go of. */
function watched() {
  const callback = Object.assign(() => 1, { released: false });
  callback[Symbol.dispose] = () => {
    callback.released = true;
  };
  return callback;
}

test("a stub that is dropped, new or old, is released with no further call", async () => {
  const gadget = await open(`drop(f) { f.dup(); }
    keep(f) { this.kept = f.dup(); for (let i = 0; i < 2e6; i++) this.last = [i]; }
    forget() { this.kept = undefined; }`);
  const [young, old] = [watched(), watched()];
  await gadget.keep(old);
  await gadget.drop(young);
  await until(() => young.released, "the new stub's release");
  assert.equal(old.released, false);
  await gadget.forget();
  await until(() => old.released, "the old stub's release");
});

test("a stub in an awaited result is released as soon as it is disposed of", async () => {
  const gadget = await open(`async use(make, released) {
      this.promise = make();
      (await this.promise)[Symbol.dispose]();
      await scheduler.wait(1);
      return await released();
    }`);
  const made = watched();
  assert.equal(
    await gadget.use(
      () => made,
      () => made.released,
    ),
    true,
  );
});

test("results that nobody awaits do not use up a session", async () => {
  const gadget = await open(`listen(f) { this.f = f.dup(); }
    shout(n) { for (let i = 0; i < n; i++) this.f(i); }`);
  let heard = 0;
  await gadget.listen(() => heard++);
  for (let i = 0; i < 40; i++) await gadget.shout(50);
  await until(() => heard === 2000, "every call");
});

test("a cursor that was dropped midway locks no table", async () => {
  const gadget = await open(`test() {
      const { sql } = this.ctx.storage;
      sql.exec("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2), (3)");
      for (const row of sql.exec("SELECT n FROM t")) break;
      sql.exec("SELECT n FROM t").next();
      const kept = sql.exec("SELECT n FROM t");
      kept.next();
      sql.exec("DROP TABLE t");
      return [kept.toArray(), sql.exec("SELECT name FROM sqlite_master WHERE name = 't'").toArray()];
    }
    begin() { this.ctx.storage.sql.exec("CREATE TABLE u (n); INSERT INTO u VALUES (1), (2); SELECT n FROM u"); }
    drop() { this.ctx.storage.sql.exec("DROP TABLE u"); }`);
  assert.deepEqual(await gadget.test(), [[{ n: 2 }, { n: 3 }], []]);
  await gadget.begin();
  await gadget.drop();
});

test("cursors that are dropped midway do not add up to the memory limit", async () => {
  const gadget = await open(`test() {
      const { sql } = this.ctx.storage;
      sql.exec("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)");
      const long = "x".repeat(2e6);
      for (let i = 0; i < 250; i++) sql.exec("SELECT n FROM t WHERE n != ?", long).next();
      return "done";
    }`);
  assert.equal(await gadget.test(), "done");
});

test("a promise can be used after it was awaited, whatever has become of its value", async () => {
  const gadget = await open(`async test(make, fail) {
      const promise = make(), value = await promise;
      value.other[Symbol.dispose]();
      value.pattern = /x/;
      const failed = fail();
      await failed.catch(() => {});
      return [await promise.name, await promise.twice(2), await new Response(value.body).text(),
        await failed.name.catch((error) => error.message), await promise.name().catch((error) => error.name)];
    }`);
  const body = () => new Blob(["hello"]).stream();
  const make = () => ({ name: "n", twice: (n) => 2 * n, other: () => {}, body: body() });
  const fail = () => Promise.reject(new Error("no"));
  assert.deepEqual(await gadget.test(make, fail), ["n", 4, "hello", "no", "TypeError"]);
});

test("an error keeps the line and column that it was given, and no others", async () => {
  const gadget =
    await open(`given() { throw Object.assign(new Error("cell"), { line: 700, column: 3 }); }
    plain() { null.x; }
    async relay(f) { try { await f(); } catch (error) { return { ...error, seen: error.line }; } }`);
  const fields = (promise) => promise.catch((error) => ({ ...error }));
  assert.deepEqual(await fields(gadget.given()), { line: 700, column: 3 });
  assert.deepEqual(await fields(gadget.plain()), {});
  const thrower = (fields) => () => Promise.reject(Object.assign(new Error("x"), fields));
  assert.deepEqual(await gadget.relay(thrower({ line: 7 })), { line: 7, seen: 7 });
  assert.deepEqual(await gadget.relay(thrower({})), { seen: undefined });
});

test("a FinalizationRegistry's callbacks run, in time to keep the gadget within its memory", async () => {
  const gadget = await open(`cache = new Map();
    registry = new FinalizationRegistry((key) => this.cache.delete(key));
    add(key) { this.cache.set(key, new Uint8Array(1e7)); this.registry.register({}, key); return this.cache.size; }`);
  for (let key = 0; key < 40; key++) assert.ok((await gadget.add(key)) < 20);
});

test("nothing that ran before the fork shows in a gadget", async () => {
  const gadget = await open("test() { return [RegExp.input, RegExp.lastMatch]; }");
  assert.deepEqual(await gadget.test(), ["", ""]);
});

test("a getter may store and call while a value is being stored or sent", async () => {
  const gadget = await open(`async test(echo) {
      const { kv } = this.ctx.storage, long = "é".repeat(200000), calls = [];
      const value = { a: long, get b() { kv.put("in", [long]); calls.push(echo(long)); return 2; }, c: 3 };
      kv.put("out", value);
      const all = [kv.get("out"), await echo(value)].map((v) => v.a === long && v.b + v.c);
      return [all, kv.get("in")[0] === long, (await Promise.all(calls)).map((v) => v === long)];
    }`);
  assert.deepEqual(await gadget.test((value) => value), [[5, 5], true, [true, true]]);
});

test("patterns match what they should, however long the text", async () => {
  const gadget =
    await open(`long() { return /"((?:[^"]|"")*)"/.exec('"' + "a".repeat(2e6) + '"')[1].length; }
    match(source, flags, text) { const r = new RegExp(source, flags); return [text.replace(r, "_"), r.flags]; }`);
  assert.equal(await gadget.long(), 2e6);
  const text = "a|b\n(a) ab[^b";
  for (const source of [
    "^a",
    "^x|b",
    "^x|^a",
    "^(x|a)",
    "^[(]|b",
    "^\\(|b",
    "^x[|]|b",
    "^[\\](]|b",
  ]) {
    for (const flags of ["", "g", "gm", "u"]) {
      const expected = [text.replace(new RegExp(source, flags), "_"), flags];
      assert.deepEqual(await gadget.match(source, flags, text), expected, `/${source}/${flags}`);
    }
  }
  assert.deepEqual(await gadget.match("^b", "m", "a\nb"), ["a\n_", "m"]);
});

test("an error names what is missing, and a call in tail position keeps its frame", async () => {
  const gadget = await open(`inner() { return this.rows.nope(); }
    outer() { return this.inner(); }
    test() { this.rows = []; try { this.outer(); } catch (e) { return [e.message, e.stack]; } }`);
  const [message, stack] = await gadget.test();
  assert.match(message, /this\.rows\.nope is not a function/);
  assert.match(stack, /^inner@server\.js:2:\d+\nouter@server\.js:3:/);
});

test("WebAssembly compiles, calls its imports, and shares its memory", async () => {
  // (import "m" "f" (func (param i32) (result i32))), a memory, and run(n): store f(n) at 0.
  const bytes = Buffer.from(
    "0061736d01000000010a0260017f017f60017f00020701016d01660000030201010503010001" +
      "070d020372756e0001036d656d02000a0d010b004100200010003602000b",
    "hex",
  );
  const gadget = await open(`async test(bytes) {
      const imports = { m: { f: (n) => n + 1 } };
      const { instance, module } = await WebAssembly.instantiate(bytes, imports);
      const again = await WebAssembly.instantiate(await WebAssembly.compile(bytes), imports);
      for (let i = 0; i < 1e5; i++) instance.exports.run(64);
      again.exports.run(1);
      const { mem } = instance.exports, text = new TextDecoder().decode(new Uint8Array(mem.buffer, 0, 1));
      mem.grow(2);
      const failure = await WebAssembly.compile(bytes.slice(0, 19)).catch((error) => error.name);
      return [text, mem.buffer.byteLength, new Uint8Array(mem.buffer)[0], WebAssembly.Module.exports(module).length, failure];
    }`);
  assert.deepEqual(await gadget.test(new Uint8Array(bytes)), ["A", 196608, 65, 2, "CompileError"]);
});

test("gadgets start after the spare process has been killed", async () => {
  const isSpare = (pid) => readFileSync(`/proc/${pid}/comm`, "utf8") === "cos-spare\n";
  const spare = await until(() => processTree(cos.pid).find(isSpare), "a spare");
  process.kill(spare, "SIGKILL");
  await until(() => /\) Z /.test(readFileSync(`/proc/${spare}/stat`, "utf8")), "its end");
  const gadget = cos.connect(await cos.push("plain", { "client.js": "" }));
  await gadget.write("k", 1);
  assert.equal(await gadget.read("k"), 1);
});
