// No acknowledged write is lost, whatever is killed; and a paused node cannot overwrite its successor.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCos, until } from "../support/cos.mjs";
import { signal } from "../support/processes.mjs";

const cos = await startCos();
after(() => cos.stop());

// Each entry is two keys and a count, written together: a torn commit would show.
const LEDGER = {
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      add(name) {
        const { kv } = this.ctx.storage;
        kv.put("left:" + name, name);
        kv.put("count", (kv.get("count") ?? 0) + 1);
        kv.put("right:" + name, name);
      }
      audit() {
        const { kv } = this.ctx.storage;
        const names = (prefix) => [...kv.list({ prefix })].map(([, name]) => name);
        return { left: names("left:"), right: names("right:"), count: kv.get("count") ?? 0 };
      }
      async set(value) { await this.ctx.storage.put("value", value); }
      get() { return this.ctx.storage.get("value"); }
      setLater(value) {
        return new Promise((resolve) => setTimeout(resolve, 2500)).then(() => this.set(value));
      }
    }`,
};

test("cosd, the actors and Redis are killed in turn under write load", async () => {
  const gadgets = [];
  for (const name of ["a", "b"]) gadgets.push({ id: await cos.push(name, LEDGER), saved: [] });
  let writing = true;
  let next = 0;
  let failures = 0;

  async function writer({ id, saved }) {
    while (writing) {
      const { stub, socket } = cos.session(id);
      try {
        while (writing) {
          const name = `entry ${next++}`;
          await stub.add(name);
          saved.push(name);
        }
      } catch {
        failures++;
        await sleep(20);
      }
      socket.terminate();
    }
  }
  const writers = gadgets.flatMap((gadget) => Array.from({ length: 4 }, () => writer(gadget)));
  const progress = () => {
    const before = gadgets.map(({ saved }) => saved.length);
    return until(() => gadgets.every(({ saved }, i) => saved.length > before[i] + 30), "writes");
  };

  const blows = [
    () => cos.kill("cosd"),
    () => signal(cos.pids().actors, "SIGKILL"),
    () => cos.kill("redis"),
    // Redis dies holding commits that it has been sent and has not run.
    async () => {
      signal([cos.pids().redis], "SIGSTOP");
      await sleep(200);
      await cos.kill("redis");
    },
  ];
  try {
    for (const blow of [...blows, ...blows, () => cos.restart()]) {
      await progress();
      const before = failures;
      await blow();
      await until(() => failures > before, "a writer to notice");
    }
    await progress();
  } finally {
    writing = false;
    await Promise.all(writers);
  }

  await cos.restart();
  for (const { id, saved } of gadgets) {
    const { left, right, count } = await cos.connect(id).audit();
    const stored = new Set(left);
    assert.deepEqual(
      saved.filter((name) => !stored.has(name)),
      [],
    );
    assert.deepEqual([right, count], [left, left.length]);
  }
});

test("a paused cosd cannot overwrite its successor", async (t) => {
  const other = await startCos({ env: { COS_REDIS: `unix:${cos.redisSocket}` } });
  t.after(() => other.stop());
  const id = await cos.push("shared", LEDGER);
  const first = cos.connect(id);
  await first.get();
  const node = readFileSync(join(cos.data, "node"), "utf8").trim();

  // The actor goes on, so its commit is the first thing that the paused cosd finds on waking. It
  // writes a new key, so that only the sentinel can tell that the write went astray.
  const late = first.setLater("stale").then(
    () => "acknowledged",
    (error) => error.message,
  );
  await first.get();
  const paused = cos.pids().cosd;
  process.kill(paused, "SIGSTOP");
  try {
    // As if its clock were slow: it wakes with no reason to doubt its lease.
    await cos.redis("del", `cos:node:{${node}}`);
    await other.connect(id).set("successor");
  } finally {
    process.kill(paused, "SIGCONT");
  }
  const outcome = await late;

  // After a kill -9 the same node takes its lease back at once, and reads from Redis.
  await other.kill("cosd");
  assert.equal(await other.connect(id).get(), "successor");
  assert.match(outcome, /moved to another node/);
  const epoch = await cos.redis("get", `cos:{g:${id}}:lease`);
  const orphans = async () =>
    (await cos.redis("keys", `cos:{g:${id}}:*:*`))
      .split("\n")
      .filter((key) => !key.includes(epoch));
  await until(async () => (await orphans()).length === 0, "the orphans to go");
});
