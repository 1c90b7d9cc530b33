// For tests of a gadget's storage: gadgets that run the test's functions, and a view into Redis.
import { execFileSync } from "node:child_process";
import { connect } from "node:net";
import { isRunning, signal } from "./processes.mjs";
import { until } from "./util.mjs";

/**
 * Pushes a gadget. run(f, ...args) calls `f(ctx.storage, ...args)` inside it, with the gadget as
 * `this`; so `f` can use nothing else from the test's scope. `members` adds to its class.
 */
export async function storageGadget(cos, members = "") {
  const id = await cos.push("storage", {
    "server.js": `import { DurableObject } from "cloudflare:workers";
      globalThis.pause = (ms) => new Promise((done) => setTimeout(done, ms));
      export class Gadget extends DurableObject {
        run(code, ...args) { return (0, eval)(code).call(this, this.ctx.storage, ...args); }
        ${members}
      }`,
  });
  let session;
  const dataKey = () => cos.redis("KEYS", `*{g:${id}}:*:data`);
  const cli = (args, input) =>
    execFileSync("redis-cli", ["-s", cos.redisSocket, ...args], { input });
  const gadget = {
    id,
    /** Connects again if the last session has ended. */
    get stub() {
      if (!session || session.socket.readyState > session.socket.OPEN) session = cos.session(id);
      return session.stub;
    },
    run: async (f, ...args) => await gadget.stub.run(`(${f})`, ...args),
    async disconnect() {
      session?.socket.terminate();
      await session?.closed;
    },
    /** Kills every actor, so that the next call finds nothing cached. */
    async restart() {
      const { actors } = cos.pids();
      signal(actors, "SIGKILL");
      await until(() => !actors.some(isRunning), "the actors to end");
      await session?.closed;
    },
    isRunning: async () =>
      (await cos.redis("HEXISTS", await cos.redis("KEYS", `*{g:${id}}:*:state`), "node")) === "1",
    fieldNames: async () => (await cos.redis("HKEYS", await dataKey())).split("\n").filter(Boolean),
    readField: async (name) => cli(["HGET", await dataKey(), name]).subarray(0, -1),
    /** Overwrites fields, given as [name, bytes], behind the gadget's back. */
    async writeFields(fields) {
      const key = await dataKey();
      const quoted = (bytes) => `"${bytes.toString("hex").replace(/../g, "\\x$&")}"`;
      const pairs = fields.map(([name, bytes]) => `${name} ${quoted(bytes)}`);
      cli([], `HSET ${key} ${pairs.join(" ")}\n`);
    },
  };
  return gadget;
}

/** What Redis did for gadgets' data while `work` ran: { reads, bytesRead, bytesWritten }. */
export async function traffic(cos, work) {
  const MARK = '"INFO" "stats"';
  const output = async () =>
    Number((await cos.redis("INFO", "stats")).match(/total_net_output_bytes:(\d+)/)[1]);
  // cosd has other business with Redis, so commands are told apart by their keys.
  const monitor = connect(cos.redisSocket).setEncoding("latin1");
  let seen = "";
  monitor.on("data", (text) => (seen += text)).write("MONITOR\r\n");
  try {
    await until(() => seen);
    const before = await output();
    await work();
    const after = await output();
    await until(() => seen.split(MARK).length === 3);
    const during = seen.split(MARK)[1];
    const commands = during.match(/"\w+" "[^"]*:(data|index)".*/g) ?? [];
    return {
      reads: commands.filter((command) => /^"(HMGET|Z(REV)?RANGEBYLEX)"/.test(command)).length,
      bytesRead: after - before - during.length,
      bytesWritten: commands.join("").replace(/\\(x..|.)/g, ".").length,
    };
  } finally {
    monitor.destroy();
  }
}

/** What doctor says of the actors' SQLite, with `version` as "3.46.1" and `release` as 3.46. */
export async function sqliteOf(cos) {
  const { stdout } = await cos.tryCtl(["--json", "doctor"]);
  const finding = JSON.parse(stdout).find(({ check }) => check === "sqlite");
  const [version] = /3\.\d+\.\d+/.exec(finding.message);
  return { ...finding, version, release: Number.parseFloat(version) };
}

/** A seeded source of integers from 0 up to, not including, its argument. */
export function seededRandom(seed) {
  let state = BigInt(seed);
  return (bound) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 33n) % bound;
  };
}

/** Ways to store 10,000 texts of 10 kB, and to use them, as functions for run(). */
export const LARGE = {
  "key-value entries": {
    add: (s, from, count) => {
      for (let n = from; n < from + count; n++) s.kv.put(n, `${n}`.padEnd(10_000));
    },
    one: (s) => s.kv.get(5000).trim(),
    total: (s) => s.kv.list().reduce((sum, [, text]) => sum + text.length, 0),
    remove: (s) => s.delete([...Array(10_000).keys()]),
  },
  "SQL rows": {
    add: (s, from, count) => {
      s.sql.exec("CREATE TABLE IF NOT EXISTS t (n INTEGER PRIMARY KEY, text)");
      for (let n = from; n < from + count; n++) {
        s.sql.exec("INSERT INTO t VALUES (?, ?)", n, `${n}`.padEnd(10_000));
      }
    },
    one: (s) => s.sql.exec("SELECT trim(text) AS text FROM t WHERE n = 5000").one().text,
    total: (s) => s.sql.exec("SELECT sum(length(text)) AS sum FROM t").one().sum,
    remove: (s) => void s.sql.exec("DROP TABLE t"),
  },
};
