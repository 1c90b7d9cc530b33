// What an agent has read follows it into gadgets, and what they have read follows it out.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { startCos, until } from "../support/cos.mjs";
import { handshake } from "../support/http.mjs";
import { refused, withSso } from "../support/people.mjs";
import { KEEPER, keeperOf, member, startVault } from "../support/vault.mjs";

const vault = await startVault();
const cos = await startCos({ nginx: withSso, env: vault.env });
after(async () => {
  vault.service.stop();
  await cos.stop();
});
const [alice, bob, carol] = await Promise.all(["alice", "bob", "carol"].map((n) => member(cos, n)));
const VAULT = { gatekeeper: "vault" };
const UNVERIFIED = { code: "unverified" };
const READ = (paper) => `return await env.ROOM.read("${paper}");`;

/** An agent of alice's with `room` as env.ROOM, from which it has read `papers`. */
async function readerOf(room, ...papers) {
  const agent = await agentOf(cos, alice);
  await agent.give("ROOM", room.url, VAULT);
  for (const paper of papers) await agent.run(READ(paper));
  return agent;
}

/** One of alice's gadgets, which `agent` builds and `users` use. */
async function gadgetFor(agent, users = [], rooms = {}) {
  const made = await keeperOf(alice, rooms);
  for (const { name } of users) await made.gadget.share({ user: name, role: "use" });
  const { envName } = await agent.control.introduceGadget(made.id, "build");
  return { ...made, envName };
}

/** How many times agents have this gadget open. */
const linksOf = async (id) =>
  Object.keys(JSON.parse(await cos.redis("get", `cos:{g:${id}}:meta`)).links ?? {}).length;

async function leave({ socket, closed }, id) {
  socket.close();
  await closed;
  await until(async () => (await linksOf(id)) === 0);
}

test("each way into a gadget is refused, with the reason, if a collaborator may not see", async () => {
  const room = vault.newRoom("alice");
  const agent = await readerOf(room, "plan");
  const own = vault.newRoom("alice", "bob");
  const { id, gadget, envName, call } = await gadgetFor(agent, [bob], { OWN: own });
  await call("OWN", "read", "a");
  const reason = /bob, who has access to "Untitled", may not see .* Vault, since they cannot read/;

  assert.match(await agent.failure(`await env.${envName}.stored();`), reason);
  assert.equal((await handshake(cos.rpcUrl(id), agent.headers)).status, 403);
  const batch = await fetch(`${cos.origin}/g/${id}/rpc`, {
    method: "POST",
    headers: agent.headers,
  });
  assert.match(await batch.text(), reason);
  const stub = await agent.api.openGadget(id);
  for (const [method, ...args] of [
    ...["getFiles", "getLogs", "getTypes", "listVersions", "checkCode"].map((name) => [name]),
    ...[["listBindings"], ["listActions"], ["getBindingTypes", "OWN"], ["setTitle", "Secret"]],
    ...[
      ["setFiles", KEEPER],
      ["changeFiles", { "client.js": "secret" }],
      ["rollBack", 1],
    ],
  ]) {
    await refused(stub[method](...args), { ...UNVERIFIED, message: reason });
  }
  assert.equal((await gadget.getMetadata()).version, 1);
  assert.deepEqual(await agent.sources(), [room.url], "a refusal changes neither side");
  assert.equal(await bob.status(id), 200);

  room.readers.push("bob");
  await stub.getFiles();
  assert.deepEqual(await agent.sources(), [room.url, own.url].sort());
});

test("the reason names nobody in another's gadget, and says when an account is missing", async () => {
  const agent = await readerOf(vault.newRoom("alice", "bob"), "plan");
  const { id, gadget } = await keeperOf(bob);
  await gadget.share({ user: "alice", role: "build" });
  await gadget.share({ user: "stranger", role: "use" });
  await agent.control.introduceGadget(id, "build");
  await refused(
    agent.api.openGadget(id).getFiles(),
    /: a collaborator on an open gadget may not see .* no working account/,
  );
});

test("a gadget keeps the agent's sources, paper by paper, after the agent has gone", async () => {
  const room = vault.newRoom("alice", "bob", "carol");
  room.secrets.plan = ["alice", "bob"];
  const agent = await readerOf(room, "plan");
  const touched = (await gadgetFor(agent)).id;
  await agent.api.openGadget(touched).getLogs();
  const made = await agent.api.createGadget({ files: KEEPER });
  const untouched = (await gadgetFor(agent)).id;
  await agent.control.delete();

  for (const [id, status] of [
    [touched, 403],
    [made, 403],
    [untouched, 200],
  ]) {
    for (const user of ["bob", "carol"])
      await alice.api.openGadget(id).share({ user, role: "use" });
    assert.deepEqual([await bob.status(id), await carol.status(id)], [200, status]);
  }
});

test("what one gadget has read cannot be carried to another by way of the agent", async () => {
  const agent = await agentOf(cos, alice);
  const room = vault.newRoom("alice");
  const from = await gadgetFor(agent, [], { A: room });
  const to = await gadgetFor(agent, [bob]);
  await from.call("A", "read", "plan");
  await agent.run(`await env.${to.envName}.stored();`);
  await agent.api.openGadget(from.id).getLogs();
  assert.deepEqual(await agent.sources(), [room.url]);
  assert.match(await agent.failure(`await env.${to.envName}.stored();`), /bob, who has access/);
});

test("a later read is checked against every gadget that the agent has open", async () => {
  const room = vault.newRoom("alice", "bob", "carol");
  room.secrets = { plan: ["alice", "bob"], budget: ["alice", "carol"] };
  const agent = await readerOf(room);
  const [first, second] = [await gadgetFor(agent, [bob]), await gadgetFor(agent, [carol])];
  const sessions = [await agent.join(first.id), await agent.join(second.id)];
  const watching = await bob.join(first.id);
  await agent.run(`await env.ROOM.peek(); ${READ("news")}`);
  assert.match(await agent.failure(READ("plan")), /read was blocked: carol, who has access/);
  assert.match(await agent.failure(READ("budget")), /read was blocked: bob, who has access/);
  await agent.run(READ("menu")); // neither gadget has kept the read that the other blocked
  assert.equal(await watching.stub.hanging(), 0, "someone who passes is not disturbed");
  assert.equal(await carol.status(second.id), 200);

  await leave(sessions[1], second.id);
  await agent.run(READ("plan"));
  assert.equal((await handshake(cos.rpcUrl(second.id), agent.headers)).status, 403);
  await first.gadget.share({ user: "carol", role: "use" });
  assert.equal(await carol.status(first.id), 403, "the open gadget has the later read too");
});

test("that holds within one piece of code, and for a first request or action", async () => {
  const room = vault.newRoom("alice");
  const agent = await readerOf(room);
  const { envName } = await gadgetFor(agent, [bob]);
  const after = (call) => agent.failure(`await env.${envName}.stored(); ${call}`);
  assert.match(await after(READ("plan")), /blocked: bob/);
  assert.match(await after("await env.ROOM.write('x');"), /blocked: bob/);
  assert.match(await after("throw Error(await env.ROOM.peek());"), /blocked: bob/);
  assert.deepEqual(await agent.sources(), []);
});

test("an open gadget's own read is checked against the agent's other gadgets", async () => {
  const agent = await agentOf(cos, alice);
  const [closed, open] = [vault.newRoom("alice"), vault.newRoom("alice", "bob")];
  const reading = await gadgetFor(agent, [], { CLOSED: closed, OPEN: open });
  const shared = await gadgetFor(agent, [bob]);
  const [, session] = [await agent.join(reading.id), await agent.join(shared.id)];
  await refused(reading.call("CLOSED", "read", "plan"), /blocked: a collaborator on an open/);
  await reading.call("OPEN", "peek");
  await reading.call("OPEN", "read", "news");
  assert.deepEqual(await agent.sources(), [open.url]);
  await shared.gadget.share({ user: "carol", role: "use" });
  assert.equal(await carol.status(shared.id), 403);

  await leave(session, shared.id);
  await reading.call("CLOSED", "read", "plan");
  assert.deepEqual(await agent.sources(), [closed.url, open.url].sort());
});

test("a read that a gadget's own collaborator blocks leaves its agent as it was", async () => {
  const agent = await agentOf(cos, alice);
  const room = vault.newRoom("alice", "bob");
  room.secrets.plan = ["alice"];
  const { id, call } = await gadgetFor(agent, [bob], { A: room });
  await Promise.all([bob.join(id), agent.join(id)]);
  await refused(call("A", "read", "plan"), /blocked: a collaborator/);
  await refused(call("A", "observe", { prohibitAllSharing: true }), /must not be shared/);
  assert.equal((await agent.context.listSources()).prohibited, false);
  await agent.api.openGadget(id).getLogs();
});

test("the http gatekeeper asks the collaborators of an open gadget about each read", async () => {
  const room = vault.newRoom("alice", "bob");
  room.secrets.plan = ["alice"];
  for (const { api, name } of [alice, bob]) {
    await api.connectAccount({ gatekeeper: "http", url: vault.service.url, token: name });
  }
  const agent = await agentOf(cos, alice);
  await agent.give("SITE", room.url, { gatekeeper: "http" });
  const { envName } = await gadgetFor(agent, [bob]);
  const get = (paper) =>
    `await env.${envName}.stored(); return (await env.SITE.fetch("papers/${paper}")).status;`;
  assert.match(await agent.failure(get("plan")), /blocked: bob/);
  assert.equal(await agent.run(get("menu")), 200);
});

test("two agents with one gadget open are checked against each other's gadgets", async () => {
  const reader = await readerOf(vault.newRoom("alice"));
  const other = await agentOf(cos, alice);
  const [between, shared] = [await gadgetFor(reader), await gadgetFor(other, [bob])];
  await other.control.introduceGadget(between.id, "use");
  await Promise.all([reader.join(between.id), other.join(between.id), other.join(shared.id)]);
  assert.match(await reader.failure(READ("plan")), /blocked: bob/);
});

test("an agent sees no more of a gadget than its user could", async () => {
  const room = vault.newRoom("alice");
  const { id, gadget, call } = await keeperOf(alice, { A: room });
  await call("A", "read", "plan");
  await gadget.share({ user: "bob", role: "build" });
  const agent = await agentOf(cos, bob);
  await agent.control.introduceGadget(id, "build");
  await refused(agent.api.openGadget(id).getLogs(), /Vault refused/);

  room.readers.push("bob");
  await agent.join(id);
  assert.deepEqual(await agent.sources(), [room.url]);
  room.secrets.budget = ["alice"];
  await refused(call("A", "read", "budget"), /blocked/);
});

test("a read that races an opening never ends with both", async () => {
  for (let round = 0; round < 8; round++) {
    const agent = await readerOf(vault.newRoom("alice"));
    const { envName } = await gadgetFor(agent, [bob]);
    const outcomes = await agent.run(`
      const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
      let read = false;
      const reading = wait(${round * 3}).then(() => env.ROOM.read("plan")).then(() => (read = true));
      await Promise.allSettled([reading, wait(10).then(() => env.${envName}.stored())]);
      return [read, await env.${envName}.stored().then(() => true, () => false)];`);
    assert.notDeepEqual(outcomes, [true, true]);
  }
});

test("code can open many gadgets at once, and all come to have each other's sources", async () => {
  const agent = await agentOf(cos, alice);
  const rooms = Array.from({ length: 10 }, () => vault.newRoom("alice"));
  const gadgets = [];
  for (const room of rooms) {
    gadgets.push(await gadgetFor(agent, [], { A: room }));
    await gadgets.at(-1).call("A", "peek");
  }
  const code = "return (await Promise.all(Object.values(env).map((g) => g.stored()))).length;";
  for (let round = 0; round < 2; round++) assert.equal(await agent.run(code), rooms.length);
  assert.deepEqual(await agent.sources(), rooms.map(({ url }) => url).sort());
  for (const { id } of gadgets)
    assert.equal(await cos.redis("hlen", `cos:{g:${id}}:sources`), "10");
});

test("data that must not be shared stays so, wherever the agent takes it", async () => {
  const agent = await readerOf(vault.newRoom("alice", "bob"));
  const [own, shared] = [await gadgetFor(agent), await gadgetFor(agent, [bob])];
  const PROHIBIT = "await env.ROOM.observe({ prohibitAllSharing: true });";
  const session = await agent.join(shared.id);
  assert.match(await agent.failure(PROHIBIT), /must not be shared, and "Untitled" is shared/);
  await leave(session, shared.id);
  await agent.run(PROHIBIT);
  assert.equal((await agent.context.listSources()).prohibited, true);

  await refused(agent.api.openGadget(shared.id).getFiles(), /must not be shared/);
  assert.match(await agent.failure("await env.ROOM.write('x');"), /no longer submit/);
  await agent.api.openGadget(own.id).getFiles();
  for (const id of [own.id, await agent.api.createGadget({ files: KEEPER })]) {
    await refused(alice.api.openGadget(id).share({ user: "bob", role: "use" }), { code: "denied" });
  }
  await agent.control.clearSources();
  await agent.api.openGadget(shared.id).getFiles();
});

test("a token that is revoked while collaborators are being asked gets nothing", async () => {
  const room = vault.newRoom("alice", "bob");
  const agent = await readerOf(room, "plan");
  const { id, gadget, envName } = await gadgetFor(agent, [bob]);
  const held = [];
  room.before = () => new Promise((resolve) => held.push(resolve));
  const other = cos.api(agent.headers).authenticate();
  const calls = Promise.allSettled([
    agent.execute(`await env.${envName}.stored();`),
    other.openGadget(id).changeFiles({ "client.js": "late" }),
  ]);
  await until(async () => held.length && (await linksOf(id)) === 2);
  await alice.api.revokeToken(agent.token.id);
  room.before = undefined;
  for (const resolve of held) resolve();
  assert.ok((await calls).every(({ reason }) => reason));
  await until(async () => (await linksOf(id)) === 0);
  assert.equal((await gadget.getMetadata()).version, 1);
});

test("an opening on a node whose clock is far behind still counts", async () => {
  const room = vault.newRoom("alice");
  const agent = await readerOf(room);
  const { id, call } = await gadgetFor(agent, [], { OWN: room });
  for (const [own, peer] of [
    [id, agent.id],
    [agent.id, id],
  ]) {
    const key = `cos:{g:${own}}:meta`;
    const links = { ["a".repeat(32)]: { peer, agent: agent.name, node: "b".repeat(32), until: 1 } };
    await cos.redis(
      "set",
      key,
      JSON.stringify({ ...JSON.parse(await cos.redis("get", key)), links }),
    );
  }
  await alice.api.openGadget(agent.id).unbind("ROOM");
  await call("OWN", "read", "plan");
  assert.deepEqual(await agent.sources(), [room.url]);
  await refused(agent.control.clearSources(), /still has a gadget open/);
});

test("only the user clears an agent's sources; a new token or a restart does not", async () => {
  const room = vault.newRoom("alice");
  const agent = await readerOf(room, "plan");
  const [own, shared] = [await gadgetFor(agent), await gadgetFor(agent, [bob])];
  const session = await agent.join(own.id);
  await refused(agent.api.openAgent(agent.id).clearSources(), { code: "denied" });
  await refused(bob.api.openAgent(agent.id).clearSources(), { code: "not-found" });
  await alice.api.openGadget(agent.id).unbind("ROOM");
  const twin = await agentOf(cos, alice, agent.name);
  await refused(twin.api.openGadget(shared.id).getFiles(), UNVERIFIED);

  await agent.control.clearSources();
  assert.equal((await session.closed).code, 1012);
  assert.deepEqual(await agent.sources(), []);
  await agent.api.openGadget(shared.id).getFiles();
  await agent.join(own.id);
  assert.deepEqual(await agent.sources(), [room.url], "the gadget that it wrote to still has them");

  await cos.restart();
  const api = cos.api(agent.headers).authenticate();
  await refused(api.openGadget(shared.id).getFiles(), UNVERIFIED);
  await cos.api().authenticate().openAgent(agent.id).clearSources();
  await api.openGadget(shared.id).getFiles();
});
