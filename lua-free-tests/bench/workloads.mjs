// What the benchmark measures. Every reply is checked.
import { cpuOf, memoryOf } from "../support/processes.mjs";
import { connect } from "./client.mjs";

export const SECONDS = Number(process.env.SECONDS_EACH ?? 2);

export const SERVER = `import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  listeners = [];
  echo(value) { return value; }
  async bump() {
    const count = ((await this.ctx.storage.get("count")) ?? 0) + 1;
    await this.ctx.storage.put("count", count);
    return count;
  }
  listen(listener) { this.listeners.push(listener.dup()); }
  async shout(text) { return (await Promise.all(this.listeners.map((hear) => hear(text)))).length; }
  spin(n) { let sum = 0; for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0; return typeof sum; }
}`;

// About 15 KB of code that differs per gadget, the size of a real server.js.
export const bulk = (seed) =>
  Array.from(
    { length: 120 },
    (_, i) =>
      `function f${i}(rows) { return rows.filter((row) => row.k${seed} > ${i}).map((row) => ({ ...row, n: String(row.v).trim() })); }`,
  ).join("\n");

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const range = (n) => Array.from({ length: n }, (_, i) => i);

export function check(actual, expected) {
  if (actual !== expected) throw new Error(`expected ${expected}, got ${actual}`);
}

async function clients(server, gadgets, each) {
  const all = [];
  for (const i of range(gadgets)) {
    const url = await server.install(`g${i}`, { "server.js": SERVER });
    for (const _ of range(each)) all.push(await connect(server, url));
  }
  return all;
}

/** Steps per second over all clients, after a warm-up of one second. */
async function rate(calls, step) {
  const run = async (seconds) => {
    const start = performance.now();
    let done = 0;
    await Promise.all(
      calls.map(async (call) => {
        for (; performance.now() - start < seconds * 1000; done++) await step(call);
      }),
    );
    return (done * 1000) / (performance.now() - start);
  };
  await run(1);
  return run(SECONDS);
}

/** Installs gadgets that have never run, then opens each: per-gadget time and memory. */
async function openMany(server, count) {
  const urls = [];
  for (const i of range(count))
    urls.push(await server.install(`g${i}`, { "server.js": `${SERVER}\n${bulk(i)}` }));
  const before = memoryOf(server.pid),
    times = [];
  for (const url of urls) {
    const start = performance.now();
    check(await (await connect(server, url))("echo", "1"), "1");
    times.push(performance.now() - start);
  }
  return { ms: median(times), kib: (memoryOf(server.pid) - before) / count };
}

const echo = async (call) => check(await call("echo", '"hello"'), '"hello"');
export const rows = (count) =>
  range(count).map((id) => ({ id, name: `row ${id}`, done: false, score: id * 1.5 }));
const ROWS = JSON.stringify([rows(100)]);

export const WORKLOADS = {
  latency: {
    unit: "µs per call, 1 client",
    lowerWins: true,
    bare: true,
    run: async (server) => 1e6 / (await rate(await clients(server, 1, 1), echo)),
  },
  calls: {
    unit: "calls/s, 16 gadgets x 4 clients",
    bare: true,
    run: async (server) => rate(await clients(server, 16, 4), echo),
  },
  cpu: {
    unit: "µs of server CPU per call, same load",
    lowerWins: true,
    bare: true,
    async run(server) {
      const calls = await clients(server, 16, 4);
      await rate(calls, echo);
      const before = cpuOf(server.pid);
      let done = 0;
      await rate(calls, (call) => {
        done++;
        return echo(call);
      });
      return (cpuOf(server.pid) - before) / done;
    },
  },
  rows: {
    unit: "calls/s, 100 rows each way",
    bare: true,
    run: async (server) =>
      rate(await clients(server, 16, 1), async (call) => check(await call("echo", ROWS), ROWS)),
  },
  writes: {
    unit: "durable writes/s, 16 gadgets x 4 clients",
    run: async (server) =>
      rate(await clients(server, 16, 4), async (call) => check((await call("bump")) > 0, true)),
  },
  fanout: {
    unit: "callbacks/s, 100 listeners",
    bare: true,
    async run(server) {
      const [speaker, ...listeners] = await clients(server, 1, 101);
      for (const call of listeners) await call("listen", '["export",-1]');
      let shouts = 0;
      const perSecond = await rate([speaker], async (call) => {
        shouts++;
        check(await call("shout", '"hi"'), "100");
      });
      for (const call of listeners) check(call.callbacks(), shouts);
      return 100 * perSecond;
    },
  },
  cold: {
    unit: "ms from connect to a cold gadget's first reply",
    lowerWins: true,
    run: async (server) => (await openMany(server, 50)).ms,
  },
  memory: {
    unit: "KiB per open gadget, 200 gadgets",
    lowerWins: true,
    run: async (server) => (await openMany(server, 200)).kib,
  },
  compute: {
    unit: "million loop steps/s in gadget code",
    run: async (server) =>
      rate(await clients(server, 1, 1), async (call) =>
        check(await call("spin", "1000000"), '"number"'),
      ),
  },
};
