// Two nodes that are both well: any gadget through either, and changes that act on both.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startRedis } from "../support/daemon.mjs";
import { batch } from "../support/http.mjs";
import { startFleetOn } from "../support/nodes.mjs";
import { COUNTER, person, refused } from "../support/people.mjs";
import { freePort, until, writeFolder } from "../support/util.mjs";
import { keeperOf, member, startVault } from "../support/vault.mjs";

const [redis, vault] = await Promise.all([startRedis(), startVault()]);
const fleet = await startFleetOn(redis, { env: { ...vault.env, COS_ADMINS: "alice" } });
const [a, b] = fleet.nodes;
after(async () => {
  vault.service.stop();
  await fleet.stop();
  await redis.stop();
});
const [alice, aliceOnB] = [await member(a, "alice"), person(b, "alice")];

const server = (methods) => ({
  "server.js": `
    import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject { hanging() {} ${methods} }`,
});

/** A gadget that is running on node a. */
async function onA(files) {
  const made = await alice.create(files);
  return { ...made, session: await alice.join(made.id) };
}

const doctor = (node) => node.cosd.ctl("doctor").catch((error) => error.stdout);

/** By now, and not merely soon: the change's caller has had its answer. */
async function assertEnded(session, code) {
  await refused(session.stub.hanging());
  assert.equal((await session.closed).code, code);
}

/** Runs a change while node b hears from Redis only after a delay. */
function withLag(change) {
  b.toRedis.cut();
  setTimeout(b.toRedis.mend, 300);
  return change();
}

test("sockets, batches and cosctl reach one actor through either node", async () => {
  const { id, session } = await onA();
  assert.equal(await session.stub.add(), 1);
  assert.equal(await (await aliceOnB.join(id)).stub.add(), 2);
  assert.equal(await batch(`${aliceOnB.base}/g/${id}/rpc`, aliceOnB.headers).add(), 3);
  assert.equal(await b.cosd.ctl("call", id, "add"), "4");
  assert.match(await b.cosd.ctl("metrics"), /^cos_forwarded_sessions 1$/m);
  const { gadgets } = await aliceOnB.api.getAdminApi().listRunningGadgets();
  assert.equal(gadgets.find((row) => row.id === id).node, a.id);
});

test("large messages, callbacks, exports and logs cross nodes", async () => {
  const { id } = await onA({
    "server.js": COUNTER["server.js"]
      .replace("add()", "echo(text, back) { console.log('echoed'); return back(text); } add()")
      .replace(/start: .*\)\) \}/, "start(c) { c.enqueue(new Uint8Array(600000)); c.close(); } }"),
  });
  const text = "é".repeat(600_000);
  const { stub } = await aliceOnB.join(id);
  assert.ok((await stub.echo(text, (got) => `${got}!`)) === `${text}!`);
  const reply = await fetch(`${aliceOnB.base}/g/${id}/export/csv`, { headers: aliceOnB.headers });
  assert.equal((await reply.arrayBuffer()).byteLength, 600_000);
  await until(async () => (await b.cosd.ctl("logs", id)).includes("echoed"));
});

test("an agent's code reaches a gadget on another node", async () => {
  const { id, session } = await onA();
  const agent = await alice.api.openAgent((await alice.api.createAgent("caller")).id);
  const { envName } = await agent.introduceGadget(id, "use");
  const headers = { Authorization: `Bearer ${(await agent.createToken()).token}` };
  const context = batch(`${b.origin}/api`, headers).authenticate().getAgentContext();
  await context.executeCode(`export default (self, env) => env.${envName}.add();`);
  assert.equal(await session.stub.add(), 2);
});

test("first calls on both nodes at once start one actor", async () => {
  const { id } = await alice.create();
  const sessions = [alice, aliceOnB, alice, aliceOnB].map((user) => user.socket(`/g/${id}/rpc`));
  const counts = await Promise.all(sessions.map(({ stub }) => stub.add()));
  assert.deepEqual(counts.sort(), [1, 2, 3, 4]);
});

test("new code, a stop and a deletion reach the node that runs the gadget", async () => {
  const { id } = await alice.create(server("version() { return 1; }"));
  let session = await aliceOnB.join(id);
  const folder = writeFolder("next", server("version() { return 2; }"));
  await withLag(() => a.cosd.ctl("push", folder, "--to", id));
  await assertEnded(session, 1012);
  session = await aliceOnB.join(id);
  assert.equal(await session.stub.version(), 2);

  const forwarded = await alice.join(id);
  await alice.api.getAdminApi().stopGadget(id);
  assert.equal((await forwarded.closed).code, 1011);

  session = await aliceOnB.join(id);
  await withLag(() => alice.api.openGadget(id).delete());
  await assertEnded(session, 4403);
});

test("a removal has ended sessions on the other node when it returns, and only theirs", async () => {
  const { id, gadget } = await alice.create();
  const [bob, carol] = ["bob", "carol"].map((name) => person(b, name));
  for (const { name } of [bob, carol]) await gadget.share({ user: name, role: "use" });
  const [removed, kept] = [await bob.join(id), await carol.join(id)];
  await withLag(() => gadget.unshare({ user: "bob" }));
  await assertEnded(removed, 4403);
  assert.equal(await kept.stub.add(), 1);
});

test("so have a suspension and a sign-out", async () => {
  const dave = person(b, "dave");
  const session = await dave.join((await dave.create()).id);
  await withLag(() => alice.api.getAdminApi().suspendUser("dave"));
  await assertEnded(session, 4403);

  const { id } = await aliceOnB.create();
  const body = (await a.cosd.ctl("login", "alice")).split("#")[1];
  const login = await fetch(`${a.origin}/login`, { method: "POST", body });
  const headers = { Cookie: login.headers.get("set-cookie").split(";")[0] };
  const signedIn = b.session(`ws://127.0.0.1:${b.port}/g/${id}/rpc`, headers);
  await signedIn.stub.hanging();
  await withLag(() => fetch(`${a.origin}/logout`, { method: "POST", headers }));
  await assertEnded(signedIn, 4401);
});

test("so have revoking a token, and taking a gadget from an agent", async () => {
  const { id } = await onA();
  const agent = await alice.api.openAgent((await alice.api.createAgent("helper")).id);
  const made = await agent.createToken();
  async function join() {
    await agent.introduceGadget(id, "use");
    const headers = { Authorization: `Bearer ${made.token}` };
    const session = b.session(`ws://127.0.0.1:${b.port}/g/${id}/rpc`, headers);
    await session.stub.hanging();
    return session;
  }
  let session = await join();
  await withLag(() => agent.withdrawGadget(id));
  await assertEnded(session, 4403);
  session = await join();
  await withLag(() => alice.api.revokeToken(made.id));
  await assertEnded(session, 4401);
});

test("leaving a group, as one node sees it, ends sessions on the other", async () => {
  const { id, gadget } = await onA();
  await gadget.share({ group: "staff", role: "use" });
  const session = await person(b, "erin", "staff").join(id);
  assert.equal(await person(a, "erin").status(id), 404);
  assert.equal((await session.closed).code, 4403);
});

test("a new source sends unverified viewers on the other node away, and enters env there", async () => {
  const frank = await member(b, "frank");
  const { id } = await aliceOnB.create(server("names() { return Object.keys(this.env); }"));
  const gadget = await alice.api.openGadget(id);
  await gadget.share({ user: "frank", role: "use" });
  const [own, viewer] = [await aliceOnB.join(id), await frank.join(id)];
  await withLag(() => gadget.bind("A", vault.newRoom("alice").url, { gatekeeper: "vault" }));
  await assertEnded(viewer, 4428);
  assert.deepEqual(await own.stub.names(), ["A"]);
  assert.equal(await frank.status(id), 403);
  await withLag(() => gadget.unbind("A"));
  assert.deepEqual(await own.stub.names(), []);
});

test("a gatekeeper that an admin disables has stopped on the other node", async (t) => {
  const { call } = await keeperOf(aliceOnB, { A: vault.newRoom("alice") });
  await call("A", "read", "x");
  const admin = alice.api.getAdminApi();
  t.after(() => admin.updateConfig({ gatekeepers: { vault: "optional" } }));
  await withLag(() => admin.updateConfig({ gatekeepers: { vault: "disabled" } }));
  await refused(call("A", "read", "x"), /disabled/);
});

test("a change that was never recalled is found when its node is seen to have died", async () => {
  const { id, gadget } = await aliceOnB.create();
  await gadget.share({ user: "bob", role: "use" });
  const [own, bobs] = [await aliceOnB.join(id), await person(b, "bob").join(id)];
  await redis.cli("del", `cos:{g:${id}}:shares`);
  await redis.cli("sadd", "cos:nodes", "0".repeat(32));
  assert.equal((await bobs.closed).code, 4403);
  assert.equal(await own.stub.add(), 1);
});

test("so is one whose recall has left the log", async () => {
  const { id, gadget } = await aliceOnB.create();
  await gadget.share({ user: "bob", role: "use" });
  const bobs = await person(b, "bob").join(id);
  for (const key of [`cos:{g:${id}}:shares`, "cos:recalls"]) await redis.cli("del", key);
  assert.equal((await bobs.closed).code, 4403);
});

test("a node that comes back as it is being struck off is still waited for", async (t) => {
  const { id, gadget } = await alice.create();
  await gadget.share({ user: "bob", role: "use" });
  const key = `cos:node:{${b.id}}`;
  const hasKey = async () => (await redis.cli("exists", key)) === "1";
  t.after(() => [a, b].map((node) => node.toRedis.mend()));
  await b.toRedis.cutBefore("PEXPIRE");
  const striking = a.toRedis.cutBefore("SREM");
  await redis.cli("del", key);
  await striking;
  b.toRedis.mend();
  await until(hasKey, "its heartbeat");
  const bobs = await person(b, "bob").join(id);
  // Its next heartbeat would put it back.
  await b.toRedis.cutBefore("PEXPIRE");
  a.toRedis.mend();
  setTimeout(b.toRedis.mend, 300);
  await gadget.unshare({ user: "bob" });
  await assertEnded(bobs, 4403);
});

test("a node with another key is not forwarded to", async () => {
  const { id } = await onA();
  await b.stop();
  await b.start({ COS_LINK_KEY_FILE: `${writeFolder("k", { key: "x".repeat(32) })}/key` });
  const attempt = aliceOnB.socket(`/g/${id}/rpc`);
  await until(() => /cannot reach node .*TLS handshake/.test(b.log()), "the complaint");
  attempt.socket.terminate();
  assert.equal(await a.cosd.ctl("call", id, "add"), "1");
});

test("the doctor finds a node that has no address to give", async () => {
  await b.stop();
  await b.start({ COS_NODE_LISTEN: "", COS_NODE_ADDRESS: "" });
  assert.match(await doctor(b), /reach this one at unix:/);
  await b.stop();
  await b.start({ COS_NODE_LISTEN: `0.0.0.0:${await freePort()}`, COS_NODE_ADDRESS: "" });
  assert.match(await doctor(b), /Set COS_NODE_ADDRESS/);
});
