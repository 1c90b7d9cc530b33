// Access checks against time: round trips, removals that overlap an open, and expiring groups.
// cosd reaches Redis through a relay that can hold back a query or its answer.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { startRedis } from "../support/daemon.mjs";
import { handshake } from "../support/http.mjs";
import { person, withSso } from "../support/people.mjs";

const redis = await startRedis();
const sent = [];
const traps = new Set();
const relay = createServer((client) => {
  const server = connect(redis.url.slice("unix:".length));
  for (const socket of [client, server])
    socket.on("error", () => {}).on("close", () => [client, server].map((each) => each.destroy()));
  server.on("data", (bytes) => client.write(bytes));
  client.setNoDelay().on("data", (bytes) => {
    sent.push(String(bytes));
    for (const trap of traps)
      if (trap.pattern.test(bytes) && traps.delete(trap))
        trap.spring({ query: server, answer: client });
    server.write(bytes);
  });
});
await once(relay.listen(0, "127.0.0.1"), "listening");

/** Holds the next matching "query", or its "answer". Resolves to the socket, to uncork(). */
const hold = (which, pattern) =>
  new Promise((resolve) =>
    traps.add({
      pattern,
      spring(sockets) {
        sockets[which].cork();
        resolve(sockets[which]);
      },
    }),
  );

// Not just any: an earlier test's audit entry may still be on its way to the log.
const removalFrom = (id) => new RegExp(`${id}.*share\\.remove`, "s");

const env = { COS_REDIS: `redis://127.0.0.1:${relay.address().port}`, COS_GROUP_LIFETIME: "4s" };
const cos = await startCos({ nginx: withSso, env });
after(async () => {
  await cos.stop();
  relay.close();
  await redis.stop();
});
const [alice, bob] = [person(cos, "alice"), person(cos, "bob")];
const upgrade = (user, id) =>
  handshake(`${user.base.replace("http", "ws")}/g/${id}/rpc`, user.headers);

async function sharedWithBob() {
  const made = await alice.create();
  await made.gadget.share({ user: "bob", role: "use" });
  return made;
}

test("an owner's open takes one round trip for who they are, and one for the gadget", async () => {
  const { id } = await alice.create();
  for (const [base, headers] of [
    [cos.origin, cos.headers],
    [alice.base, alice.headers],
  ]) {
    sent.length = 0;
    assert.equal((await fetch(`${base}/g/${id}`, { headers })).status, 200);
    const trips = sent.filter((text) => /suspended|token:|name:|groups|:meta|:shares/.test(text));
    assert.equal(trips.length, 2, trips.join("---\n"));
  }
});

test("a removal that lands while an open's answer is on its way is not missed", async () => {
  const { id, gadget } = await sharedWithBob();
  const committing = hold("query", removalFrom(id));
  const removed = gadget.unshare({ user: "bob" }).then(() => {});
  const commit = await committing;
  const answering = hold("answer", /HMGET\r\n\S+\r\n\S+suspended/);
  const opened = upgrade(bob, id);
  const answer = await answering;
  sent.length = 0;
  commit.uncork();
  await until(() => sent.some((text) => text.includes("XADD")), "cosd to act on the removal");
  answer.uncork();
  await removed;
  assert.equal((await opened).status, 404);
});

test("nor is one that lands while the gadget is starting", async () => {
  const { id, gadget } = await sharedWithBob();
  const starting = hold("query", new RegExp(`WATCH\\s+\\S+\\s+\\S+${id}}:lease`));
  const opened = upgrade(bob, id);
  const start = await starting;
  await gadget.unshare({ user: "bob" });
  start.uncork();
  assert.equal((await opened).status, 403);
});

test("a removal whose answer is lost still ends the session", async () => {
  const { id, gadget } = await sharedWithBob();
  const [owners, session] = [await alice.join(id), await bob.join(id)];
  const answering = hold("answer", removalFrom(id));
  const failed = gadget.unshare({ user: "bob" }).catch((error) => error.code);
  const answer = await answering;
  await until(async () => (await redis.cli("exists", `cos:{g:${id}}:shares`)) === "0");
  answer.destroy();
  assert.equal(await failed, "unavailable");
  assert.equal((await session.closed).code, 1012);
  assert.equal(await bob.status(id), 404);
  assert.equal(await owners.stub.add(), 1);
});

test("membership expires unless it is seen again, and takes its sessions with it", async () => {
  const [idle, active] = [person(cos, "idle", "eng"), person(cos, "active", "eng")];
  const [{ id, gadget }, unopened] = [await alice.create(), await alice.create()];
  for (const each of [gadget, unopened.gadget]) await each.share({ group: "eng", role: "build" });
  const token = await cos.bearer("idle");
  const kept = await active.join(id);
  let running = true;
  const renewing = until(async () => (await active.status(id)) !== 200 || !running);

  assert.equal(await idle.status(unopened.id), 200);
  await idle.api.openGadget(id).share({ user: "bob", role: "use" });
  const sessions = [await bob.join(id), await idle.join(id)];
  assert.equal((await handshake(cos.rpcUrl(id), token)).status, 101);
  for (const session of sessions) assert.equal((await session.closed).code, 4403);
  assert.equal(await kept.stub.add(), 1);
  running = false;
  await renewing;
  assert.equal((await handshake(cos.rpcUrl(id), token)).status, 404);
  await until(async () => /"share.review".*"cutOff":1/.test(await cos.ctl("audit", unopened.id)));
  assert.deepEqual(
    [await bob.status(id), await idle.status(id), await bob.status(id)],
    [404, 200, 200],
  );
});
