// The caps on a user's gadgets, actors and storage, and on a node's actors.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { person, refused, withSso } from "../support/people.mjs";

const cos = await startCos({
  nginx: withSso,
  env: {
    COS_USER_GADGETS: "4",
    COS_USER_ACTORS: "2",
    COS_NODE_ACTORS: "3",
    COS_USER_STORAGE: "1m",
    COS_IDLE_TIMEOUT: "1h",
  },
});
after(() => cos.stop());

const FULL = /1048576 bytes .* \(COS_USER_STORAGE\)/;
const FILES = {
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      #life = crypto.randomUUID();
      life() { return this.#life; }
      put(key, size) { this.ctx.storage.kv.put(key, new ArrayBuffer(size)); }
      size(key) { return this.ctx.storage.kv.get(key)?.byteLength; }
      remove(key) { this.ctx.storage.kv.delete(key); }
      sql(text) { this.ctx.storage.sql.exec(text); }
      putThenAsk(key, size, ask) {
        return this.ctx.storage.transaction(async () => { this.put(key, size); await ask(); });
      }
    }`,
};

const create = async (user) => await user.api.createGadget({ files: FILES });
const createMany = (user, count) => Promise.all(Array.from({ length: count }, () => create(user)));
const call = (user, id, ...args) => cos.ctl("--as", user.name, "call", id, ...args);

/** A session that lasts until `leave()`, which resolves once cosd has seen it end. */
async function open(t, user, id) {
  const { stub, socket, closed } = user.socket(`/g/${id}/rpc`);
  const life = await stub.life();
  async function leave() {
    if (socket.readyState === socket.CLOSED) return;
    socket.close();
    await closed;
    await until(async () => !(await running()).get(id), "the session to end");
  }
  t.after(leave);
  return { stub, life, leave };
}

/** A Map of the running gadgets' ids to their number of sessions. */
async function running() {
  const listed = JSON.parse(await cos.ctl("--json", "admin", "running"));
  return new Map(listed.map(({ id, sessions }) => [id, sessions]));
}

test("creations that overlap stop at the cap, and deleting makes room", async () => {
  const [ann, ben] = [person(cos, "ann"), person(cos, "ben")];
  await cos.ctl("--as", "ben", "share", await create(ben), "ann", "build");
  const results = await Promise.allSettled(Array.from({ length: 30 }, () => create(ann)));
  const made = results.flatMap(({ value }) => value ?? []);
  assert.equal(made.length, 4);
  for (const { reason } of results.filter(({ reason }) => reason)) {
    assert.equal(reason.code, "limit");
    assert.match(reason.message, /limited to 4 gadgets \(COS_USER_GADGETS\)/);
  }
  await refused(ann.api.openBlueprint("board").createGadget({}), /COS_USER_GADGETS/);
  await refused(cos.push("more", FILES, "ann"), /COS_USER_GADGETS/);
  assert.equal((await ann.api.listGadgets()).gadgets.length, 5);

  await create(ben);
  await ann.api.openGadget(made[0]).delete();
  await create(ann);
  await refused(create(ann), /COS_USER_GADGETS/);
});

test("a user's busy actors stay, and the longest idle one gives way with its data", async (t) => {
  const [cat, dan] = [person(cos, "cat"), person(cos, "dan")];
  const ids = await createMany(cat, 3);
  await cos.ctl("--as", "cat", "share", ids[2], "dan", "use");
  const [first, second] = [await open(t, cat, ids[0]), await open(t, cat, ids[1])];
  await second.stub.put("kept", 7);
  for (const user of [cat, dan]) {
    await refused(call(user, ids[2], "life"), /limited to 2 running .*COS_USER_ACTORS/);
  }
  assert.equal(await first.stub.life(), first.life);

  await second.leave();
  await first.leave();
  await (await open(t, cat, ids[2])).leave();
  assert.equal((await open(t, cat, ids[0])).life, first.life);
  const again = await open(t, cat, ids[1]);
  assert.notEqual(again.life, second.life);
  assert.equal(await again.stub.size("kept"), 7);
});

test("a gatekeeper counts as its user's actor", async (t) => {
  const eve = person(cos, "eve");
  const ids = await createMany(eve, 2);
  const [, second] = [await open(t, eve, ids[0]), await open(t, eve, ids[1])];
  const bind = () => cos.ctl("--as", "eve", "bind", ids[0], "NOTES", "kv://notes");
  await refused(bind(), /COS_USER_ACTORS/);
  await second.leave();
  await bind();
});

test("a full node refuses anyone, until someone's actor is idle", async (t) => {
  const users = ["fay", "gil", "hal", "ivy"].map((name) => person(cos, name));
  const ids = await Promise.all(users.map(create));
  const sessions = [];
  for (const index of [0, 1, 2]) sessions.push(await open(t, users[index], ids[index]));
  await refused(call(users[3], ids[3], "life"), /limit of 3 running .*COS_NODE_ACTORS/);
  const reply = await fetch(`${users[3].base}/g/${ids[3]}/rpc`, {
    method: "POST",
    headers: users[3].headers,
  });
  assert.equal(reply.status, 429);
  assert.match(await reply.text(), /COS_NODE_ACTORS/);

  await sessions[1].leave();
  await open(t, users[3], ids[3]);
  assert.deepEqual(new Set((await running()).keys()), new Set([ids[0], ids[2], ids[3]]));
});

test("a user's gadgets share their room, and give it back at once", async (t) => {
  const [jan, kit] = [person(cos, "jan"), person(cos, "kit")];
  const ids = await createMany(jan, 2);
  const [a, b] = [await open(t, jan, ids[0]), await open(t, jan, ids[1])];
  await a.stub.put("x", 700_000);
  await refused(b.stub.put("x", 700_000), FULL);
  await refused(b.stub.sql("CREATE TABLE t AS SELECT zeroblob(700000)"), FULL);
  assert.equal(await b.stub.life(), b.life);
  await call(kit, await create(kit), "put", '"x"', "700000");

  await a.stub.remove("x");
  await b.stub.put("x", 700_000);
  await refused(a.stub.put("x", 700_000), FULL);
  await jan.api.openGadget(ids[1]).delete();
  await a.stub.put("x", 700_000);
});

test("of two writes that race for the last room, the later commit fails whole", async (t) => {
  const lee = person(cos, "lee");
  const ids = await createMany(lee, 2);
  const [a, b] = [await open(t, lee, ids[0]), await open(t, lee, ids[1])];
  await a.stub.put("kept", 5);
  await refused(
    a.stub.putThenAsk("x", 700_000, () => b.stub.put("x", 700_000)),
    /COS_USER_STORAGE/,
  );
  assert.equal(await call(lee, ids[0], "size", '"kept"'), "5");
  assert.notEqual(await call(lee, ids[0], "size", '"x"'), "700000");
  assert.equal(await b.stub.size("x"), 700_000);
});

test("stopped gadgets count after a restart, and a user over the cap can delete", async (t) => {
  const ids = await createMany(person(cos, "max"), 2);
  const max = person(cos, "max");
  await call(max, ids[0], "put", '"x"', "400000");
  await call(max, ids[1], "put", '"x"', "200000");
  await call(max, ids[1], "sql", '"CREATE TABLE t AS SELECT zeroblob(200000)"');
  await cos.stop();
  Object.assign(cos.env, { COS_USER_STORAGE: "300k", COS_USER_GADGETS: "1" });
  await cos.start();

  const { stub } = await open(t, max, ids[1]);
  assert.equal(await stub.size("x"), 200_000);
  await stub.put("x", 100_000);
  await stub.sql("DELETE FROM t");
  await stub.remove("x");
  await refused(stub.put("y", 1), /307200 bytes .*COS_USER_STORAGE/);
  await call(max, ids[0], "remove", '"x"');
  await stub.put("y", 250_000);
});
