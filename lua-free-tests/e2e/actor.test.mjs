// What a gadget's server does that workerd cannot be asked about, or does differently.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";

const { newHttpBatchRpcSession } = await import("capnweb");

const cos = await startCos();
after(() => cos.stop());

const server = (
  body,
  top = "",
) => `import { DurableObject, RpcTarget } from "cloudflare:workers";${top}
export class Gadget extends DurableObject {
${body}
}`;
const push = (body, top, more) => cos.push("gadget", { "server.js": server(body, top), ...more });
const open = async (...source) => cos.connect(await push(...source));
const rejects = (promise, pattern) => assert.rejects(async () => await promise, pattern);
const logged = (id, pattern) => until(async () => pattern.test(await cos.ctl("logs", id)), pattern);
const batch = (id) =>
  newHttpBatchRpcSession(new Request(`${cos.origin}/g/${id}/rpc`, { headers: cos.headers }));

test("a gadget with no server.js gets the default one", async () => {
  const id = await cos.push("plain", { "client.js": "" });
  const gadget = cos.connect(id);
  assert.equal(await gadget.read("a"), undefined);
  await gadget.write("a", { at: new Date(1) });
  assert.deepEqual({ ...(await cos.connect(id).read("a")) }, { at: new Date(1) });
  await rejects(gadget.invoke("fetchUrl", ["http://127.0.0.1/"]), /^Error: Action not permitted$/);
});

test("nothing but a class's methods and getters can be reached", async () => {
  const id = await push(
    `field = "secret"; method() {} get visible() { return 1; } make() { return new Thing(); }`,
    `class Thing extends RpcTarget { own = "secret"; method() {} } Thing.prototype.data = "secret";`,
  );
  const names = ["field", "own", "data", "ctx", "env", "dup"];
  const paths = [...names, ...Object.getOwnPropertyNames(Object.prototype)].map((name) => [name]);
  paths.push(["method", "constructor"], ["method", "__proto__"], ["method", "call"]);
  paths.push(["method", "name"], ["__proto__", "method"], ["constructor", "prototype"]);
  // The official client will not send such names, so this speaks the protocol itself.
  const ask = async (target, path) => {
    const body = [
      ["push", ["pipeline", 0, ["make"], []]],
      ["push", ["pipeline", target, path]],
      ["pull", 2],
    ].map((message) => JSON.stringify(message));
    const url = `${cos.origin}/g/${id}/rpc`;
    return (
      await fetch(url, { method: "POST", headers: cos.headers, body: body.join("\n") })
    ).text();
  };
  assert.equal(await ask(0, ["visible"]), '["resolve",2,1]');
  for (const target of [0, 1]) {
    for (const path of paths) {
      const refusal = /^\["reject",2,\["error","TypeError"|^\["resolve",2,\["undefined"\]\]$/;
      assert.match(await ask(target, path), refusal, String(path));
    }
  }
});

test("ctx and env stay out of reach even as getters", async () => {
  const id = await cos.push("getters", {
    "server.js": "export class Gadget { get ctx() { return 1; } get env() { return 1; } }",
  });
  await rejects(cos.connect(id).ctx, /does not implement the method "ctx"/);
  await rejects(cos.connect(id).env, /does not implement the method "env"/);
});

test("onRpcBroken tells the gadget when a client has gone, and only then", async () => {
  const id = await push(`broken = []; seen() { return this.broken; }
    watch(stub, name) { stub.dup().onRpcBroken(() => this.broken.push(name)); }
    forget(stub) { const kept = stub.dup(); kept.onRpcBroken(() => this.broken.push("no")); kept[Symbol.dispose](); }`);
  const [stays, leaves] = [cos.session(id), cos.session(id)];
  await stays.stub.watch(() => {}, "stays");
  await leaves.stub.watch(() => {}, "leaves");
  await leaves.stub.forget(() => {});
  assert.deepEqual(await stays.stub.seen(), []);
  leaves.socket.terminate();
  await until(async () => (await stays.stub.seen()).length);
  assert.deepEqual(await stays.stub.seen(), ["leaves"]);
});

test("a call sent just before the socket closes still runs", async () => {
  const id = await push("n = 0; add() { this.n++; } get count() { return this.n; }");
  const [watcher, { stub, socket }] = [cos.connect(id), cos.session(id)];
  await stub.add();
  stub.add();
  socket.close();
  await until(async () => (await watcher.count) === 2);
});

test("a stub can be passed back to the gadget that made it", async () => {
  const gadget = await open("adder(n) { return (m) => n + m; } use(add) { return add(100); }");
  assert.equal(await gadget.use(await gadget.adder(1)), 101);
  assert.equal(await gadget.use(gadget.adder(2)), 102);
});

test("a gadget can pipeline and map over a client's promise", async () => {
  const gadget = await open("use(list, twice) { return list().map((n) => ({ n: twice(n) })); }");
  const result = await gadget.use(
    () => [1, 2],
    (n) => 2 * n,
  );
  assert.deepEqual([...result], [{ n: 2 }, { n: 4 }]);
});

test("an error keeps its properties and leaves its stack behind", async () => {
  const gadget = await open(
    `fail() { throw Object.assign(new RangeError("no", { cause: 1 }), { code: "E", f() {}, s: new Set() }); }`,
  );
  const error = await gadget.fail().catch((caught) => caught);
  assert.deepEqual(
    [error.name, error.message, { ...error }],
    ["RangeError", "no", { code: "E", cause: 1 }],
  );
  assert.doesNotMatch(error.stack, /server\.js/);
});

test("a thrown object becomes an error with its properties", async () => {
  const gadget = await open(`fail() { throw { message: "no", status: 404 }; }`);
  await rejects(gadget.fail(), { name: "Error", message: "no", status: 404 });
});

test("a gadget that alters the built-ins gets errors, and keeps running", async () => {
  const id = await push(`n = 0; count() { return ++this.n; } take() {}
    add() { Object.prototype.added = () => 1; }
    forge(text) { const headers = new Headers(); Array.prototype.join = () => text; return headers; }
    endless() { let asked = 0; const p = new Proxy({}, { getPrototypeOf: () => (asked++ % 1e9 ? p : RpcTarget.prototype) });
      return Object.setPrototypeOf(new RpcTarget(), p); }
    spoil() { delete Object.defineProperty; delete Object.defineProperties; }`);
  const gadget = cos.connect(id);
  await gadget.count();
  await gadget.add();
  await rejects(gadget.added(), /does not implement/);
  await rejects(gadget.endless().method(), TypeError);
  for (const text of ["\x01", "\n", "]"]) await rejects(gadget.forge(text), /altered a built-in/);
  await gadget.spoil();
  await rejects(gadget.take(new ReadableStream()), /could not receive a stream/);
  assert.equal(await cos.connect(id).count(), 2);
});

test("errors reach the log with their file and line", async () => {
  const id = await push(
    `call() { boom(); }\ntimer() { setTimeout(() => null.x); }\nstray() { Promise.reject(new Error("stray")); }`,
    `import { boom } from "./lib/é b.js";`,
    { "lib/é b.js": `\n\nexport function boom() { throw new Error("boom"); }` },
  );
  const gadget = cos.connect(id);
  await rejects(gadget.call(), /boom/);
  await gadget.timer();
  await gadget.stray();
  await logged(id, /Error: boom\s+at boom \(lib\/é b\.js:3\b[\s\S]*\(server\.js:3\b/);
  await logged(id, /Uncaught TypeError.*\s+at .*\(server\.js:4\b/);
  await logged(id, /Unhandled promise rejection: Error: stray\s+at stray \(server\.js:5\b/);
});

for (const [name, source, error] of [
  ["a syntax error", "\nlet = = 1;", /SyntaxError[\s\S]*server\.js:2/],
  ["a missing module", `import "node:fs";`, /No such module "node:fs"/],
  ["the runtime's own libraries", `import "lib:gadget";`, /No such module "lib:gadget"/],
  ["no class", "export default {};", /export class Gadget/],
  [
    "a constructor that throws",
    server("constructor() { throw Error('early'); }"),
    /early[\s\S]*server\.js:3/,
  ],
]) {
  test(`a failure to start reaches callers and the log: ${name}`, async () => {
    const id = await cos.push("broken", { "server.js": source });
    await rejects(cos.connect(id).any(), error);
    await logged(id, error);
  });
}

test("a failure inside blockConcurrencyWhile resets the gadget", async () => {
  const id = await push(`n = 0; add() { return ++this.n; }
    fail() { return this.ctx.blockConcurrencyWhile(() => { throw new Error("inside"); }); }`);
  const gadget = cos.connect(id);
  await gadget.add();
  await rejects(gadget.fail(), /blockConcurrencyWhile\(\) threw Error: inside/);
  assert.equal(await cos.connect(id).add(), 1);
});

test("a gadget can import its JSON files", async () => {
  const gadget = await open("get() { return data; }", `import data from "./data/a.json";`, {
    "data/a.json": '{ "é": [1, "\\n"] }',
  });
  assert.deepEqual({ ...(await gadget.get()) }, { é: [1, "\n"] });
});

test("cosctl prints a Response and Headers", async () => {
  const id = await push(`get() {
    const headers = { a: "1", b: "2" };
    return [new Headers(headers), new Response(new TextEncoder().encode("é"), { status: 201, headers })];
  }`);
  const headers = [
    ["a", "1"],
    ["b", "2"],
  ];
  assert.deepEqual(JSON.parse(await cos.ctl("--json", "call", id, "get")), [
    headers,
    { status: 201, statusText: "", headers, text: "é" },
  ]);
});

test("ctx.restore() says that it is not supported", async () => {
  const gadget = await open(
    "[restore]() {} test() { return this.ctx.restore({}); }",
    `import { restore } from "cloudflare:workers";`,
  );
  await rejects(gadget.test(), /ctx\.restore\(\) is not supported/);
});

test("gadgets do not share their random numbers", async () => {
  const body = "draw() { return [Math.random(), crypto.randomUUID()]; }";
  const [a, b] = [await (await open(body)).draw(), await (await open(body)).draw()];
  assert.notEqual(a[0], b[0]);
  assert.notEqual(a[1], b[1]);
});

test("a running actor is confined", async () => {
  await (await open("ping() {}")).ping();
  const pid = cos.pids().actors.at(-1);
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const threads = readdirSync(`/proc/${pid}/task`);
  assert.equal(threads.length, 2);
  for (const thread of threads) {
    assert.match(readFileSync(`/proc/${pid}/task/${thread}/status`, "utf8"), /^Seccomp:\s+2$/m);
  }
  assert.match(status, /^NoNewPrivs:\s+1$/m);
  assert.match(status, /^CapEff:\s+0+$/m);
  assert.equal(readFileSync(`/proc/${pid}/environ`, "utf8"), "LD_BIND_NOW=1\0");
  // Descriptor 2 is kept only in this build, for the sanitizers' reports.
  assert.deepEqual(readdirSync(`/proc/${pid}/fd`), ["2", "3", "4"]);
  if (/namespace/.test(cos.log())) return; // this host refuses them, and cosd said so
  assert.deepEqual(readdirSync(`/proc/${pid}/root`), []);
  for (const kind of ["net", "pid", "user", "ipc"]) {
    assert.notEqual(readlinkSync(`/proc/${pid}/ns/${kind}`), readlinkSync(`/proc/self/ns/${kind}`));
  }
});

test("an HTTP batch pipelines, and cannot be called back", async () => {
  const id = await push(`async user() { await scheduler.wait(5); return { id: 7 }; }
    twice(n) { return 2 * n; } async ask(f) { return await f(); }`);
  const gadget = batch(id);
  const [doubled, asked] = await Promise.allSettled([
    gadget.twice(gadget.user().id),
    gadget.ask(() => 1),
  ]);
  assert.equal(doubled.value, 14);
  assert.match(asked.reason.message, /HTTP batch/);
});

test("an HTTP batch carries streams, and one that it leaves open is an error", async () => {
  const id = await push(`async shout(stream) {
    return new Response((await new Response(stream).text()).toUpperCase()).body; }`);
  const hello = (then) =>
    new ReadableStream({
      start(controller) {
        controller.enqueue(new TextEncoder().encode("hello"));
        then(controller);
      },
    });
  const reply = await batch(id).shout(hello((controller) => controller.close()));
  assert.equal(await new Response(reply).text(), "HELLO");
  await rejects(batch(id).shout(hello(() => {})), /without closing it/);
});

test("URLs and Blobs pass both ways", async () => {
  const gadget = await open(`async describe(url, { blob }) {
    return [new URL("b", url), blob.size, new Blob([await blob.text(), "!"], { type: blob.type })];
  }`);
  const text = "é".repeat(200_000);
  const [url, size, blob] = await gadget.describe(new URL("https://example.test/a"), {
    blob: new Blob([text], { type: "text/plain" }),
  });
  assert.deepEqual([url.href, size, blob.type], ["https://example.test/b", 400_000, "text/plain"]);
  assert.equal(await blob.text(), `${text}!`);
});

test("a stream is made no faster than it is read, and stops when cancelled", async () => {
  const gadget =
    await open(`made = 0; cancelled = false; state() { return [this.made, this.cancelled]; }
    down() { return new ReadableStream({ pull: (c) => c.enqueue({ n: this.made++, pad: "x".repeat(10000) }), cancel: () => { this.cancelled = true; } }); }`);
  const reader = (await gadget.down()).getReader();
  for (let n = 0; n < 100; n++) assert.equal((await reader.read()).value.n, n);
  for (let turns = 0; turns < 50; turns++) assert.ok((await gadget.state())[0] < 200);
  await reader.cancel();
  await until(async () => (await gadget.state())[1]);
});

test("a stream can be read inside blockConcurrencyWhile, and only from inside", async () => {
  const gadget = await open(`log = []; seen() { return this.log; }
    async outside(stream) { await new Response(stream).text(); this.log.push("outside"); }
    inside(stream, release) {
      return this.ctx.blockConcurrencyWhile(async () => {
        await release();
        this.log.push(await new Response(stream).text());
      });
    }`);
  const ends = [];
  const stream = () => new ReadableStream({ start: (controller) => ends.push(controller) });
  const release = () => {
    ends[0].close();
    setTimeout(() => {
      ends[1].enqueue(new TextEncoder().encode("inside"));
      ends[1].close();
    }, 100);
  };
  await Promise.all([gadget.outside(stream()), gadget.inside(stream(), release)]);
  assert.deepEqual(await gadget.seen(), ["inside", "outside"]);
});

test("an upload that is cut short is an error, not an end", async () => {
  const id =
    await push(`take(stream) { new Response(stream).text().then(() => (this.end = "whole"), () => (this.end = "cut")); }
    outcome() { return this.end; }`);
  const [watcher, { stub, socket }] = [cos.connect(id), cos.session(id)];
  await stub.take(new ReadableStream({ start: (c) => c.enqueue(new Uint8Array(1)) }));
  socket.terminate();
  assert.equal(await until(() => watcher.outcome()), "cut");
});
