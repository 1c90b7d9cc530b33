// How many outside requests verifying takes, on two nodes.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { until } from "../support/cos.mjs";
import { startRedis } from "../support/daemon.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { person } from "../support/people.mjs";
import { startWiki } from "../support/wiki.mjs";

const wiki = await startWiki({ latency: 5 });
const redis = await startRedis();
const fleet = await startFleetOn(redis, { env: { COS_FETCH_ALLOW: wiki.service.pair } });
after(async () => {
  wiki.service.stop();
  await fleet.stop();
  await redis.stop();
});
const [a, b] = fleet.nodes;
const [alice, bob] = [await wiki.member(a, "alice"), await wiki.member(a, "bob")];
const bobAtB = person(b, "bob");
const open = (user, id) => user.api.openGadget(id);

/** All that a browser asks for. */
const loadPage = (user, id) =>
  Promise.all([
    user.status(id),
    user.join(id),
    open(user, id).getUiBundle(),
    open(user, id).listPresent(),
  ]);

for (const [steady, each] of [
  [true, 2],
  [false, 3],
]) {
  test(`a first open costs ${each} for each past read, on however many nodes, and the next none`, async () => {
    const { id, space, readPages } = await wiki.gadgetOf(alice, bob);
    space.steady = steady;
    assert.equal(await space.cost(() => readPages(50)), 50);
    const cost = await space.cost(() => Promise.all([loadPage(bob, id), loadPage(bobAtB, id)]));
    // One in many thousands of request ids begins as the one before it did, and is looked at again.
    assert.ok(cost >= 50 * each && cost <= 50 * each + (steady ? 0 : 2), `${cost} requests`);
    assert.equal(await space.cost(() => Promise.all([loadPage(bob, id), loadPage(bobAtB, id)])), 0);
    assert.equal(await space.cost(() => open(bob, id).getVerification()), 4 * each);
  });
}

test("a repeated read costs one, and a new one is checked once for each observer", async () => {
  const crowd = await Promise.all(Array.from({ length: 30 }, (_, n) => wiki.member(a, `user${n}`)));
  const { id, space, get } = await wiki.gadgetOf(alice, ...crowd);
  space.steady = true;
  await get("plan");
  for (const status of await Promise.all(crowd.map((user) => user.status(id))))
    assert.equal(status, 200);
  assert.equal(await space.cost(() => get("plan")), 1);
  assert.equal(
    await space.cost(() => Promise.all([get("menu"), get("menu"), get("menu")])),
    3 + 30,
  );
});

test("being refused again costs one comparison, and passing goes on from there", async () => {
  const { id, space, get, readPages } = await wiki.gadgetOf(alice, bob);
  space.steady = true;
  await readPages(100);
  space.secrets.salaries = ["alice"];
  await get("salaries");
  assert.equal(await bob.status(id), 403);
  assert.equal(await space.cost(() => bobAtB.status(id)), 3);
  space.secrets.salaries.push("bob");
  const cost = await space.cost(async () => assert.equal(await bob.status(id), 200));
  assert.ok(cost < 2 * 101, `${cost} requests`);
});

test("one user has 16 requests out to an origin, and checks take none of another's turns", async () => {
  const { get, readPages } = await wiki.gadgetOf(alice);
  const others = await Promise.all([1, 2, 3].map(() => wiki.gadgetOf(alice, bob)));
  for (const other of others) await other.readPages(16);
  let release;
  let held = 0;
  const gate = new Promise((go) => (release = go));
  for (const other of others) {
    other.space.before = () => {
      held++;
      return gate;
    };
  }

  const statuses = Promise.all(others.map((other) => bob.status(other.id)));
  await until(() => held >= 16);
  await readPages(40);
  assert.match(await get("plan"), /^200/);
  assert.equal(held, 16);
  release();
  assert.deepEqual(await statuses, [200, 200, 200]);
});
