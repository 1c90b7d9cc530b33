// One of two nodes stops, dies or is cut off. faults/ does all of it at random, under load.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { startRedis } from "../support/daemon.mjs";
import { batch } from "../support/http.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { person, refused } from "../support/people.mjs";
import { until } from "../support/util.mjs";

const redis = await startRedis();
const fleet = await startFleetOn(redis);
const [a, b] = fleet.nodes;
after(async () => {
  await fleet.stop();
  await redis.stop();
});
afterEach(async () => {
  a.toRedis.mend();
  if (!a.running) await a.start();
  await until(a.healthy, "node a");
});

const FILES = {
  "server.js": `
    import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      hanging() {}
      get(key) { return this.ctx.storage.kv.get(key); }
      put(key, value) { this.ctx.storage.kv.put(key, value); }
      remind(ms) { return this.ctx.storage.setAlarm(Date.now() + ms); }
      alarm() { this.put("rung", (this.get("rung") ?? 0) + 1); console.log("rung"); }
    }`,
};

async function onA() {
  const { id } = await person(b, "alice").create(FILES);
  const session = await person(a, "alice").join(id);
  await session.stub.put("k", "first");
  return { id, session };
}

function post(door, id) {
  const { base, headers } = person(door, "alice");
  return batch(`${base}/g/${id}/rpc`, headers);
}

test("on SIGTERM a node gives up its gadgets, and no caller through another is refused", async () => {
  const { id } = await onA();
  const forwarded = await person(b, "alice").join(id);
  const stopping = a.stop();
  assert.equal((await forwarded.closed).code, 1012);
  assert.equal(await post(b, id).get("k"), "first");
  await stopping;
  assert.equal(await redis.cli("exists", `cos:node:{${a.id}}`), "0");
  assert.equal(await post(fleet.any, id).get("k"), "first");
});

test("after kill -9 callers wait for the gadget to move, its alarm rings, and others go on", async () => {
  const [{ id }, sleeper] = [await onA(), await onA()];
  const alice = person(b, "alice");
  const bystander = await alice.join((await alice.create(FILES)).id);
  await sleeper.session.stub.remind(2000);
  await a.kill();
  assert.equal(await post(fleet.any, id).get("k"), "first");
  await until(async () => (await b.cosd.ctl("logs", sleeper.id)).includes("rung"), "the alarm");
  assert.equal(await post(b, sleeper.id).get("rung"), 1);
  await bystander.stub.hanging();
});

test("a node cut off from Redis serves nobody once a removal has returned", async () => {
  const { id } = await onA();
  const gadget = await person(b, "alice").api.openGadget(id);
  await gadget.share({ user: "bob", role: "use" });
  const bobs = await person(a, "bob").join(id);
  a.toRedis.cut();
  await gadget.unshare({ user: "bob" });
  // The actor has this in its cache, and needs no Redis to answer.
  await refused(bobs.stub.get("k"));
  assert.equal((await bobs.closed).code, 1012);

  // nginx asks it first. It declines, so even a POST goes on to the other.
  await post(fleet.any, id).put("k", "second");
  assert.equal(await a.healthy(), false);
  a.toRedis.mend();
  await until(a.healthy, "node a");
  assert.equal(await post(a, id).get("k"), "second");
  assert.equal(await person(a, "bob").status(id), 404);
});

test("a paused node that wakes answers neither from its cache nor to the removed", async (t) => {
  const { id, session } = await onA();
  const other = await onA();
  const gadget = await person(b, "alice").api.openGadget(other.id);
  await gadget.share({ user: "bob", role: "use" });
  const bobs = await person(a, "bob").join(other.id);
  a.signal("SIGSTOP");
  t.after(() => a.signal("SIGCONT"));
  await Promise.all([gadget.unshare({ user: "bob" }), post(b, id).put("k", "second")]);
  const late = [refused(session.stub.get("k")), refused(bobs.stub.get("k"))];
  a.signal("SIGCONT");
  await Promise.all(late);
});
