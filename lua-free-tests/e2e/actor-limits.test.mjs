// A gadget past a limit gets an error that names it; its data is intact, and others do not notice.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";

const SERVER = `import { DurableObject, RpcTarget } from "cloudflare:workers";
export class Gadget extends DurableObject {
  calls = 0;
  count() { return ++this.calls; }
  echo(value) { return value; }
  length(text) { return text.length; }
  text(length) { return "x".repeat(length); }
  put(value) { return this.ctx.storage.put("v", value); }
  get() { return this.ctx.storage.get("v"); }
  async spoil(source) { this.ctx.storage.put("v", "unacknowledged"); await (0, eval)(source); }
  run(source) { return (0, eval)(source); }
  sql(text) { return this.ctx.storage.sql.exec(text).toArray(); }
  hang() { return new Promise(() => {}); }
  targets(count) { return Array.from({ length: count }, () => new RpcTarget()); }
  async sumLater(stream) {
    await scheduler.wait(200);
    return (await Array.fromAsync(stream)).reduce((a, b) => a + b);
  }
  listeners = [];
  listen(listener) { this.listeners.push(listener.dup()); }
  shout(length) { for (const hear of this.listeners) hear("x".repeat(length)); }
}`;
const MIB = 1024 * 1024;

// The release programs, since the sanitizers' own address space rules out the real memory limit.
const tight = await startCos({
  sanitized: false,
  env: {
    COS_ACTOR_CPU: "400ms",
    COS_ACTOR_MEMORY: "32m",
    COS_MAX_MESSAGE: "1m",
    COS_MAX_DEPTH: "20",
    COS_MAX_EXPORTS: "300",
    COS_MAX_CALLS: "50",
  },
});
const usual = await startCos({ sanitized: false });
const small = await startCos({ sanitized: false, env: { COS_ACTOR_MEMORY: "32m" } });
after(() => Promise.all([tight.stop(), usual.stop(), small.stop()]));

const id = await tight.push("subject", { "server.js": SERVER });
const rejects = (promise, pattern) => assert.rejects(async () => await promise, pattern);

/** `spin()` loops for ever, and `grow()` adds memory for as long as it can. */
const WASM = `new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.fromHex(
  "0061736d01000000010401600000030302000005030100" + "01070f02047370696e00000467726f770001" +
  "0a1602070003400c000b0b0c000340411040001a0c000b0b"))).exports`;
const ENDLESS = {
  WebAssembly: `${WASM}.spin()`,
  "a loop": "for (;;);",
  "a loop that catches": "for (;;) try { for (;;); } catch {}",
  "promise jobs": "(async () => { for (;;) await null; })()",
  "a native loop": "Array(2 ** 32 - 1).indexOf(1)",
  "a regular expression": "/a*a*a*a*b/.test('a'.repeat(5000))",
};
const GREEDY = {
  "small objects": "const all = []; for (;;) try { all.push({ n: 'x'.repeat(500) }); } catch {}",
  "WebAssembly's memory": `${WASM}.grow()`,
  "a call that keeps too much, and ends":
    "globalThis.all = [1, 2, 3].map(() => new Uint8Array(15e6))",
  "objects of ever new shapes": "const all = []; for (let i = 0; ; i++) all.push({ ['k' + i]: 1 })",
  "one buffer": "new Uint8Array(200 * 1024 * 1024)",
};
for (const [kinds, error, cos] of [
  [ENDLESS, /CPU limit of 400 ms without yielding/, tight],
  [GREEDY, /memory limit of 32 MiB/, small],
]) {
  for (const [name, source] of Object.entries(kinds)) {
    test(`a gadget is stopped at its limit, and harms nothing: ${name}`, async () => {
      const id = await cos.push("victim", { "server.js": SERVER });
      const neighbour = cos.connect(await cos.push("bystander", { "server.js": SERVER }));
      const gadget = cos.connect(id);
      await gadget.put(name);
      const before = await neighbour.count();
      await rejects(gadget.spoil(source), error);
      assert.equal(await neighbour.count(), before + 1);
      assert.equal(await cos.connect(id).get(), name);
      assert.match(await cos.ctl("logs", id), error);
    });
  }
}

test("work that yields may take longer than the CPU limit", async () => {
  const source = `(async () => {
    for (let i = 0; i < 20; i++) {
      for (const start = Date.now(); Date.now() < start + 50; );
      await new Promise((done) => setTimeout(done));
    }
    return "done";
  })()`;
  assert.equal(await tight.connect(id).run(source), "done");
});

// Each is over nine tenths of what fitted in the release before this engine.
for (const [what, count, add] of [
  ["objects", 620_000, "{ id: i, name: 'row ' + i, done: false }"],
  ["short strings", 2_250_000, "'k' + i"],
  ["numbers", 7_500_000, "i + 0.5"],
  ["buffers", 1250, "new Uint8Array(1e5)"],
  ["texts with an accent", 1200, "new TextDecoder().decode(accented)"],
]) {
  test(`the default memory holds ${count} ${what}, call after call`, async () => {
    const id = await usual.push(`holds ${count}`, { "server.js": SERVER });
    const gadget = usual.connect(id);
    await gadget.run(`globalThis.accented = new TextEncoder().encode("é".padEnd(1e5));
      globalThis.all = []; for (let i = 0; i < ${count}; i++) all.push(${add});`);
    const churn = "for (let i = 0; i < 3e6; i++) globalThis.last = { i: [i, 'a' + i] }; all.length";
    assert.equal(await gadget.run(churn), count);
    await gadget.run("all = undefined");
  });
}

test("SQL's cache gives way to the gadget's own data", async () => {
  const gadget = usual.connect(await usual.push("cached", { "server.js": SERVER }));
  await gadget.sql(`CREATE TABLE t AS WITH RECURSIVE c(x) AS
    (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 45000) SELECT randomblob(1000) AS b FROM c`);
  const sum = "SELECT sum(length(hex(b))) AS n FROM t";
  assert.deepEqual(await gadget.sql(sum), [{ n: 9e7 }]);
  await gadget.run(`void (globalThis.live = new Uint8Array(105 * ${MIB}))`);
  assert.deepEqual(await gadget.sql(sum), [{ n: 9e7 }]);
  assert.equal(await gadget.run("live.length"), 105 * MIB);
});

test("the kernel bounds the memory of an actor, whatever runs in it", async () => {
  await small.connect(await small.push("bounded", { "server.js": SERVER })).count();
  const pid = small.pids().actors.at(-1);
  const read = (file, pattern) => Number(pattern.exec(readFileSync(`/proc/${pid}/${file}`))[1]);
  const limit = read("limits", /Max data size\s+\d+\s+(\d+)/);
  assert.ok(limit - read("status", /VmData:\s+(\d+)/) * 1024 < (3 * 32 + 20) * MIB);
  // What is mapped already can be filled too: the JIT's region, the tape and the engine's heap.
  assert.ok(limit < 400 * MIB, `${limit}`);
});

test("a pattern that begins with ^ is tried only there", async () => {
  // The JIT leaves a look-behind to the interpreter, which would pass the CPU limit here.
  const source = `let rest = "word ".repeat(20000), count = 0;
    for (; rest; rest = rest.slice(5)) count += !/^(?<!a)#|^-(?<!b)/.test(rest);
    count`;
  assert.equal(await tight.connect(id).run(source), 20000);
});

test("garbage in cycles is collected before the memory limit", async () => {
  const gadget = usual.connect(await usual.push("cycles", { "server.js": SERVER }));
  const source = `globalThis.live = new Uint8Array(100 * ${MIB});
    for (let i = 0; i < 3000; i++) { const a = { data: new Uint8Array(100000) }; a.a = a; }
    "done"`;
  assert.equal(await gadget.run(source), "done");
});

test("recursion goes 5,000 deep, and past the stack it is an error that can be caught", async () => {
  const gadget = usual.connect(await usual.push("deep", { "server.js": SERVER }));
  assert.equal(await gadget.run("(function f(n) { return n && 1 + f(n - 1); })(5000)"), 5000);
  assert.equal(
    await gadget.run("(function f(n) { return n && [n - 1].map(f)[0] + 1; })(5000)"),
    5000,
  );
  await rejects(gadget.run("(function f() { f(); })()"), {
    name: "RangeError",
    message: /call stack/,
  });
  assert.equal(await gadget.count(), 1);
});

test("a message of nearly 32 MiB passes each way within 128 MiB", async () => {
  const gadget = usual.connect(await usual.push("large", { "server.js": SERVER }));
  const text = "0123456789abcdef".repeat(2 * MIB - 100);
  assert.ok((await gadget.echo(text)) === text);
});

test("a larger message is refused, each way", async () => {
  const { stub, closed } = tight.session(id);
  await rejects(stub.text(MIB), /size limit of 1048576 bytes/);
  assert.equal(await stub.length("x".repeat(MIB - 100)), MIB - 100);
  await rejects(stub.length("x".repeat(MIB)), /COS_MAX_MESSAGE/);
  assert.equal((await closed).code, 1009);
});

test("a value that repeats a large part is refused before it fills the memory", async () => {
  const gadget = tight.connect(id);
  const before = await gadget.count();
  for (const part of ["'x'.repeat(1e5)", "new Uint8Array(1e5)", "{ ['x'.repeat(1e5)]: 1 }"]) {
    await rejects(gadget.run(`Array(1000).fill(${part})`), /size limit of 1048576 bytes/);
  }
  await rejects(gadget.run("Array(2 ** 32 - 1)"), /size limit of 1048576 bytes/);
  assert.equal(await gadget.count(), before + 1);
});

test("results that a client never releases end its session, not the gadget", async () => {
  const [hoarder, other] = [tight.connect(id), tight.connect(id)];
  const before = await other.count();
  for (let i = 0; i < 100; i++) hoarder.text(500_000);
  await rejects(hoarder.echo(1), /bytes of unreleased values/);
  assert.equal(await other.count(), before + 1);
});

test("nesting is limited, each way", async () => {
  const nest = (depth) => (depth ? [nest(depth - 1)] : 0);
  const gadget = tight.connect(id);
  assert.deepEqual(await gadget.echo(nest(15)), nest(15));
  await rejects(gadget.run(JSON.stringify(nest(25))), /depth limit of 20/);
  await rejects(gadget.echo(nest(25)), /depth limit of 20/);
});

test("calls in flight are limited for each session", async () => {
  const gadget = tight.connect(id);
  for (let i = 0; i < 50; i++) gadget.hang();
  await rejects(gadget.echo(1), /limit of 50 calls in flight/);
  assert.equal(await tight.connect(id).echo(1), 1);
});

test("a burst of quick calls is not held to that limit", async () => {
  const gadget = tight.connect(id);
  const numbers = Array.from({ length: 250 }, (_, n) => n);
  assert.deepEqual(await Promise.all(numbers.map((n) => gadget.echo(n))), numbers);
});

test("a stream's chunks are not held to the limits on calls and stubs", async () => {
  let left = 200;
  const pull = (controller) => (left-- ? controller.enqueue(1) : controller.close());
  assert.equal(await tight.connect(id).sumLater(new ReadableStream({ pull })), 200);
  const download = await tight.connect(id).run("ReadableStream.from(Array(900).fill(1))");
  let count = 0;
  for await (const chunk of download) count += chunk;
  assert.equal(count, 900);
});

test("exports are limited, and come back when disposed of", async () => {
  const gadget = tight.connect(id);
  const first = await gadget.targets(200);
  await rejects(gadget.targets(200), /limit of 300 exports/);
  first[Symbol.dispose]();
  assert.equal((await gadget.targets(200)).length, 200);
});

test("timers are limited", async () => {
  const source = "for (let i = 0; i <= 10000; i++) setTimeout(() => {}, 1)";
  await rejects(tight.connect(id).run(source), /limit of 10000 timers/);
});

test("listeners that stop reading are dropped, and the gadget goes on", async () => {
  const own = await tight.push("shouter", { "server.js": SERVER });
  const speaker = tight.connect(own);
  const deaf = [tight.session(own), tight.session(own), tight.session(own)];
  for (const { stub, socket } of deaf) {
    await stub.listen(() => {});
    socket.pause();
  }
  await speaker.count();
  for (let i = 0; i < 150; i++) await speaker.shout(300_000);
  assert.equal(await speaker.count(), 2);
  for (const { socket, closed } of deaf) {
    socket.resume();
    assert.match((await closed).reason, /behind in reading/);
  }
});
