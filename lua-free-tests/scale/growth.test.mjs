// Ten times the sockets, or the gadgets, all answer, and cost no more each.
import assert from "node:assert/strict";
import { test } from "node:test";
import { cpuOf, memoryOf } from "../support/processes.mjs";
import { each, FULL, withStack } from "./stack.mjs";

/** What each of `count` sockets costs, to open and to call twice. */
const measure = (count, gadgets, running) =>
  withStack({ COS_USER_ACTORS: "4000" }, async ({ cos, create, open }) => {
    const used = () => memoryOf(cos.pid, "Pss_Anon");
    const ids = await create(gadgets);
    await each(running, async (i) => (await open(ids[i]))("echo", "0"));
    const [memory, cpu, began] = [used(), cpuOf(cos.pid), performance.now()];
    const calls = await each(count, (i) => open(ids[i % gadgets]));
    await each(count, async (i) => assert.equal(await calls[i]("echo", `${i}`), `${i}`));
    const counts = await each(count, async (i) => Number(await calls[i]("bump")));
    const ms = (performance.now() - began) / count;
    assert.equal(Math.max(...counts), count / gadgets);
    assert.equal(cos.pids().actors.length, gadgets);
    const kib = (used() - memory) / count;
    return { count, kib, ms, cpuMs: (cpuOf(cos.pid) - cpu) / 1000 / count };
  });

function compare(t, usual, large) {
  for (const { count, kib, ms, cpuMs } of [usual, large]) {
    const [memory, time, cpu] = [kib, ms, cpuMs].map((figure) => figure.toFixed(2));
    t.diagnostic(`${count}: each ${memory} KiB, ${time} ms, ${cpu} ms of CPU`);
  }
  // A few sockets fit in the room that the programs' heaps have to spare.
  assert.ok(large.kib <= Math.max(usual.kib, 16) * 1.5, "memory grew faster than the job");
}

test("open sockets", async (t) => {
  const count = FULL ? 10_000 : 2000;
  compare(t, await measure(count / 10, 10, 10), await measure(count, 10, 10));
});

test("running gadgets", async (t) => {
  const count = FULL ? 2000 : 200;
  compare(t, await measure(count / 10, count / 10, 0), await measure(count, count, 0));
});
