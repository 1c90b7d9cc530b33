// The parts of a gadget's global scope whose answers cannot simply be compared with workerd's.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { openSession, startCos, until } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { startWorkerd } from "../support/workerd.mjs";

const cos = await startCos({ env: { COS_ACTOR_MEMORY: "32m" } });
after(() => cos.stop());

/** A gadget whose `run` method is `work`, which is sent as source. */
const filesFor = (work) => ({
  "server.js": serverOf(`run(...args) { return (${work})(...args); }`),
});
const run = async (work, ...args) => cos.connect(await cos.push("g", filesFor(work))).run(...args);

/** The entries that `work` logs, as "level: text". */
async function logOf(work) {
  const id = await cos.push(
    "g",
    filesFor(`async () => { await (${work})(); console.log("end"); }`),
  );
  await cos.connect(id).run();
  const gadget = cos.api().authenticate().openGadget(id);
  await until(async () => (await gadget.getLogs()).at(-1)?.text === "end");
  return (await gadget.getLogs()).slice(0, -1).map(({ level, text }) => `${level}: ${text}`);
}

function listGlobals() {
  const namesOf = (value) =>
    Object(value) !== value || value === Object.prototype || value === Function.prototype
      ? []
      : [...Object.getOwnPropertyNames(value), ...namesOf(Object.getPrototypeOf(value))];
  const roots = [
    ...namesOf(globalThis).map((name) => [name, globalThis[name]]),
    ...namesOf(Intl).map((name) => [`Intl.${name}`, Intl[name]]),
  ];
  return roots.flatMap(([path, value]) => [
    path,
    ...(value === globalThis ? [] : [...namesOf(value), ...namesOf(value?.prototype)])
      .filter((name) => !["constructor", "prototype", "arguments", "caller"].includes(name))
      .map((name) => `${path}.${name}`),
  ]);
}

test("every global of workerd's exists, with every member but the documented few", async (t) => {
  const oracle = await startWorkerd();
  const { stub, socket } = openSession(await oracle.install("names", filesFor(listGlobals)));
  t.after(() => {
    socket.terminate();
    return oracle.stop();
  });
  const [theirs, ours] = [await stub.run(), new Set(await run(listGlobals))];
  const refusing =
    /^(WebSocket\w*|EventSource|HTMLRewriter|Cache\w*|\w*GlobalScope|(Extendable|Fetch|PromiseRejection|Scheduled|Tail|Trace)Event)\./;
  assert.ok(theirs.length > 1000);
  assert.deepEqual(
    [...new Set(theirs)]
      .filter(
        (name) => !ours.has(name) && !refusing.test(name) && !/^constructor|v8Break/.test(name),
      )
      .sort(),
    [
      "Atomics.waitAsync",
      "ReadableStreamBYOBRequest.atLeast",
      "WebAssembly.SuspendError",
      "WebAssembly.Suspending",
      "WebAssembly.promising",
    ],
  );
});

test("what a gadget cannot have says why", async () => {
  for (const [work, expected] of [
    [() => fetch("http://127.0.0.1:9/"), /no network.*binding.*this\.env\.NAME/],
    [() => new WebSocket("ws://127.0.0.1:9/"), /WebSocket is not available.*binding/],
    [() => new HTMLRewriter(), /HTMLRewriter is not available/],
    [() => caches.open("a"), /no HTTP cache/],
    [() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0), /cannot be called/],
    [() => new CompressionStream("brotli"), /must be 'deflate', 'deflate-raw' or 'gzip'/],
    [() => new TextDecoder("iso-2022-kr"), /"iso-2022-kr" is not a valid encoding/],
    [() => new TextDecoder("iso-8859-16"), /"iso-8859-16" is not a valid encoding/],
    [() => crypto.subtle.generateKey("Ed448", true, ["sign"]), /Ed448 is not supported.*HMAC/],
    [() => new Date().toLocaleString("en", { timeZone: "Paris" }), /time zone: Paris/],
  ]) {
    await assert.rejects(run(work), expected);
  }
});

test("console shows values", async () => {
  const log = await logOf(() => {
    const cycle = { list: [1, "it's", -0, 2n, null] };
    cycle.self = cycle;
    console.log("text", cycle);
    console.info(new Map([[{}, new Set([Symbol("s")])]]), new Date(0), /a/g, new Uint8Array(2));
    console.debug(
      new (class Point {
        x = () => {};
      })(),
      Object.create(null),
      new URL("a:b"),
    );
    console.warn({
      get never() {
        throw new Error("called");
      },
      "a-b": [[[[[1]]]]],
    });
    console.error("%s is %d%% %o %c%i", "it", "5", "a", "color: red", 2.5, { more: 1 }, "%s");
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    console.log(proxy, new Headers({ a: "1" }));
    console.log(new Array(1e9).length, new Array(1e9));
  });
  assert.deepEqual(log.slice(0, -1), [
    `log: text { list: [ 1, "it's", -0, 2n, null ], self: [Circular] }`,
    "info: Map(1) { {} => Set(1) { Symbol(s) } } 1970-01-01T00:00:00.000Z /a/g Uint8Array(2) [ 0, 0 ]",
    "debug: Point { x: [Function: x] } [Object: null prototype] {} URL { href: 'a:b' }",
    "warn: { never: [Getter], 'a-b': [ [ [ [ [Array] ] ] ] ] }",
    "error: it is 5% 'a' 2 { more: 1 } %s",
    "log: [unreadable] Headers { 'a' => '1' }",
  ]);
  assert.match(log.at(-1), /\.\.\. 999999900 more items/);
});

test("console shows an error with its place, its cause and its fields", async () => {
  const [entry] = await logOf(() =>
    console.error(
      Object.assign(new TypeError("outer", { cause: new Error("inner") }), { code: 7 }),
    ),
  );
  assert.match(entry, /^error: TypeError: outer\n {4}at .*server\.js:\d+/);
  assert.match(entry, /code: 7,\n\s+\[cause\]: Error: inner\n/);
  assert.doesNotMatch(entry, /lib:/);
});

test("console groups, counts, times and draws tables", async () => {
  const log = await logOf(() => {
    console.group("outer");
    console.count();
    console.count();
    console.groupEnd();
    console.assert(true, "unseen");
    console.assert(false, "%d seen", 1);
    console.table([{ a: 1 }, { a: "long", b: [2] }]);
    console.timeEnd("never started");
    console.time();
    console.timeEnd();
  });
  assert.match(log.pop(), /^log: default: \d+\.\d{3}ms$/);
  assert.deepEqual(log, [
    "log: outer",
    "log:   default: 1",
    "log:   default: 2",
    "error: Assertion failed: 1 seen",
    "log: (index) | a      | b\n0       | 1      |\n1       | 'long' | [ 2 ]",
    "warn: Timer 'never started' does not exist",
  ]);
});

test("errors in timers and microtasks are logged, and the gadget goes on", async () => {
  const log = await logOf(async () => {
    queueMicrotask(() => null.micro);
    setTimeout(() => null.timer);
    await scheduler.wait(20);
  });
  assert.equal(log.length, 2);
  assert.match(log[0], /^error: .*micro/);
  assert.match(log[1], /^error: .*timer/);
});

test("one chunk may decompress to far more than the gadget's memory", async () => {
  const size = 96 * 1024 * 1024;
  const count = async (packed) => {
    const { readable, writable } = new DecompressionStream("gzip");
    const writer = writable.getWriter();
    await writer.write(packed);
    await writer.close();
    let total = 0;
    for await (const chunk of readable) total += chunk.length;
    return total;
  };
  assert.equal(await run(count, new Uint8Array(gzipSync(Buffer.alloc(size)))), size);
});

test("a compression stream that nobody reads stops taking input", async () => {
  const taken = await run(async () => {
    let mebibytes = 0;
    const endless = new ReadableStream({
      pull(controller) {
        mebibytes++;
        controller.enqueue(new Uint8Array(1024 * 1024));
      },
    });
    endless.pipeThrough(new CompressionStream("gzip"));
    await scheduler.wait(1);
    return mebibytes;
  });
  assert.ok(taken >= 4 && taken <= 8, `${taken} MiB`);
});
