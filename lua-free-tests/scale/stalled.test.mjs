// Clients that stop reading are dropped before they use much memory, and hold up nobody else.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/cos.mjs";
import { ownMemoryOf } from "../support/processes.mjs";
import { each, FULL, withStack } from "./stack.mjs";

// So many that none is far behind by the time that together they are too much for the actor.
const STALLED = FULL ? 1000 : 100;
const KIB_EACH_MAX = 1024; // a channel's window is 256 KiB

for (const length of [100, 30_000]) {
  test(`clients that stop reading messages of ${length} bytes`, (t) =>
    withStack({}, async ({ cos, create, open }) => {
      const [id] = await create(1);
      const [speaker, reader, ...stalled] = await each(STALLED + 2, () => open(id));
      for (const call of [reader, ...stalled]) await call("listen", '["export",-1]');
      for (const call of stalled) call.socket.pause();

      const { cosd, workers, actors } = cos.pids();
      const relays = () => ownMemoryOf(cosd) + ownMemoryOf(workers[0]);
      const before = relays();
      let [shouts, listeners, relaysPeak, actorPeak] = [0, Infinity, 0, 0];
      for (; listeners > STALLED / 2; shouts++) {
        assert.ok(shouts < 2000, "those that stopped reading were kept");
        listeners = Number(await speaker("shout", length));
        relaysPeak = Math.max(relaysPeak, relays() - before);
        actorPeak = Math.max(actorPeak, ownMemoryOf(actors[0]));
      }
      await until(() => reader.callbacks() === shouts, "the reader to hear every shout");
      assert.deepEqual(cos.pids().actors, actors);
      t.diagnostic(
        `${STALLED} clients, half dropped after ${shouts} shouts; at most ${relaysPeak} KiB more ` +
          `in nginx and cosd, and ${actorPeak} KiB in the actor`,
      );
      assert.ok(relaysPeak < STALLED * KIB_EACH_MAX);
    }));
}
