// Memory and descriptors stay flat while clients and actors come and go.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { until } from "../support/cos.mjs";
import { ownMemoryOf } from "../support/processes.mjs";
import { each, FULL, withStack } from "./stack.mjs";

const VISITS = FULL ? 20_000 : 500; // in each round
const ROUNDS = 5;
const GROWTH_KIB_MAX = 512;
/** An actor's size moves with its garbage and its JIT, so a small limit watches what it keeps. */
const ACTOR = { COS_ACTOR_MEMORY: "2m" };
const ACTOR_GROWTH_KIB_MAX = 6144;
/** cosd opens each of its connections for transactions when it first needs that many at once. */
const LATE_DESCRIPTORS = [8, 0];

test("a soak", (t) =>
  withStack({ COS_IDLE_TIMEOUT: "1ms", ...ACTOR }, async ({ cos, create, open }) => {
    const [resident, ...passing] = await create(9);
    const speaker = await open(resident);
    await speaker("echo", "0");
    const { cosd, workers, spawner, actors, redis } = cos.pids();
    const watched = { cosd, nginx: workers[0], spawner, actor: actors[0], redis };
    const descriptors = () =>
      [cosd, workers[0]].map((pid) => readdirSync(`/proc/${pid}/fd`).length);

    async function visit(i) {
      const call = await open(i % 10 ? resident : passing[(i / 10) % passing.length]);
      await call("listen", '["export",-1]');
      await Promise.all([call("bump"), call("shout", "100")]);
      if (i % 2) call("bump"); // and leaves before the answer
      if (i % 3) call.socket.end();
      else call.socket.resetAndDestroy();
    }

    const samples = [];
    let usual;
    for (let round = 0; round < ROUNDS; round++) {
      await each(VISITS, visit, 8);
      await until(async () => (await speaker("shout", "1")) === "0", "the listeners to go");
      await until(() => cos.pids().actors.length === 1, "the idle actors to stop");
      usual ??= descriptors().map((count, i) => count + LATE_DESCRIPTORS[i]);
      await until(() => descriptors().every((n, i) => n <= usual[i]), "descriptors to be closed");
      samples.push(Object.values(watched).map(ownMemoryOf));
    }
    for (const [i, name] of Object.keys(watched).entries()) {
      const sizes = samples.map((sample) => sample[i]);
      t.diagnostic(`${name}, after each ${VISITS} visits: ${sizes.join(", ")} KiB`);
      const most = name === "actor" ? ACTOR_GROWTH_KIB_MAX : GROWTH_KIB_MAX;
      // Redis gives memory back when it chooses to.
      if (name !== "redis") assert.ok(sizes.at(-1) - sizes[1] < most, `${name} grew`);
    }
  }));
