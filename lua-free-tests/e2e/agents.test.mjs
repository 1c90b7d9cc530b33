// Agents: their tokens, gadgets, requests and code.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { startCos, until } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { handshake } from "../support/http.mjs";
import { COUNTER, person, refused, withSso } from "../support/people.mjs";
import { member, startVault } from "../support/vault.mjs";

const vault = await startVault();
const cos = await startCos({ nginx: withSso, env: { ...vault.env, COS_ADMINS: "alice" } });
after(async () => {
  vault.service.stop();
  await cos.stop();
});
const [alice, bob] = await Promise.all(["alice", "bob"].map((name) => member(cos, name)));
const VAULT = { gatekeeper: "vault" };
const API = `ws://127.0.0.1:${cos.port}/api`;
const DAY = 86_400_000;
const FOR_EVER = "await new Promise((resolve) => setTimeout(resolve, 3_600_000));";

const bearer = (token) => ({ Authorization: `Bearer ${token}` });
const statusOf = async (token) => (await handshake(API, bearer(token))).status;
const envOf = (agent) => agent.run("return Object.keys(env).sort();");
const audited = async (event, agent) =>
  (await cos.ctl("audit"))
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter((entry) => entry.event === event && entry.agent === agent.name);

/** Resolves, once the agent's code is waiting in a call to a gadget, to its process and its promised error. */
async function startHanging(agent) {
  const id = await agent.api.createGadget({ title: "Slow", files: COUNTER });
  const { stub } = await alice.join(id);
  const earlier = cos.pids().actors;
  const outcome = agent.execute("await env.SLOW.hang();").then(
    (execution) => execution.error,
    (error) => error,
  );
  await until(async () => (await stub.hanging()) === 1);
  return { id, outcome, pid: cos.pids().actors.find((pid) => !earlier.includes(pid)) };
}

test("an agent starts with nothing of its user's", async () => {
  const { id, gadget } = await alice.create();
  await gadget.bind("ROOM", vault.newRoom("alice").url, VAULT);
  await gadget.publishBlueprint();
  const agent = await agentOf(cos, alice);
  assert.deepEqual(await agent.api.whoami(), {
    name: "alice",
    admin: false,
    agent: { id: agent.id, name: agent.name },
  });
  assert.deepEqual((await agent.api.listGadgets()).gadgets, []);
  assert.ok((await agent.api.listBlueprints()).blueprints.every(({ installed }) => installed));
  assert.deepEqual((await agent.context.listBindings()).bindings, []);
  assert.deepEqual(await envOf(agent), []);
  for (const other of [id, agent.id]) {
    await refused(agent.api.openGadget(other), { code: "not-found" });
    assert.equal((await handshake(cos.rpcUrl(other), agent.headers)).status, 404);
  }
  assert.equal(await alice.api.getAgentContext(), null);
});

test("agents are named once, are their user's alone, and are not gadgets", async () => {
  const user = person(cos, "namer");
  const agent = await agentOf(cos, user, "Helper");
  assert.equal((await user.api.createAgent(" helper ")).id, agent.id);
  for (const name of ["", " ", "a\nb", "x".repeat(129)]) {
    await refused(user.api.createAgent(name), /agent's name/);
  }
  assert.deepEqual((await user.api.listAgents()).agents, [await agent.control.getMetadata()]);
  await refused(alice.api.openAgent(agent.id), { code: "not-found" });
  await refused(alice.api.openGadget(agent.id), { code: "not-found" });
  await refused(alice.api.revokeToken(agent.token.id), { code: "not-found" });

  assert.deepEqual((await user.api.listGadgets()).gadgets, []);
  assert.equal(await user.status(agent.id), 404);
  assert.equal(await user.status(`${agent.id}/export/csv`), 404);
  const socket = `${user.base.replace("http", "ws")}/g/${agent.id}/rpc`;
  assert.equal((await handshake(socket, user.headers)).status, 404);
  const record = user.api.openGadget(agent.id);
  await refused(record.share({ user: "bob", role: "use" }), /is an agent/);
  await refused(record.setFiles({ "client.js": "" }), /is an agent/);
  await refused(agent.control.introduceGadget(agent.id, "use"), { code: "not-found" });
});

test("tokens are listed without their secrets, and expire", async () => {
  const user = person(cos, "holder");
  const agent = await agentOf(cos, user);
  assert.equal(agent.token.expires - agent.token.created, 90 * DAY);
  const createToken = (expires) => agent.control.createToken({ label: "laptop", expires });
  await refused(createToken(new Date(Date.now() + 91 * DAY)), /at most 90 days/);
  await refused(createToken(new Date(Date.now() - 1)), /in the future/);
  await refused(createToken("tomorrow"), /must be a Date/);

  const { token, ...listed } = await createToken(new Date(Date.now() + DAY));
  assert.deepEqual((await user.api.listTokens()).tokens.at(-1), listed);
  assert.deepEqual([listed.label, listed.agent.name], ["laptop", agent.name]);
  const stored = await cos.redis("hvals", `cos:{u:${token.slice(4, 36)}}:tokens`);
  assert.ok(stored.includes(listed.id) && !stored.includes(token.slice(-32)));
  assert.equal(await statusOf(token), 101);
  assert.equal(await statusOf(token.slice(0, -32) + "0".repeat(32)), 401);

  // On a slow machine a short-lived token can be over before its socket is open.
  let brief;
  let closed;
  for (let life = 500; closed?.code !== 4401; life *= 4) {
    assert.ok(life < 60_000, `the socket closed with ${closed?.code}`);
    brief = await createToken(new Date(Date.now() + life));
    closed = await cos.session(API, bearer(brief.token)).closed;
  }
  await until(async () => (await statusOf(brief.token)) === 401);
  assert.ok(!(await user.api.listTokens()).tokens.some(({ id }) => id === brief.id));
});

test("revoking a token ends its sockets and its code, and no other token", async () => {
  const agent = await agentOf(cos, alice);
  const spare = await agent.control.createToken();
  const { id, outcome, pid } = await startHanging(agent);
  const joined = await agent.join(id);
  const other = cos.session(id, bearer(spare.token));
  await other.stub.hanging();
  assert.ok(cos.pids().actors.includes(pid));

  await alice.api.revokeToken(agent.token.id);
  assert.equal(await statusOf(agent.token.token), 401);
  assert.equal((await joined.closed).code, 4401);
  assert.equal((await agent.session.closed).code, 4401);
  assert.ok(await outcome);
  await until(() => !cos.pids().actors.includes(pid), "the code's actor to end");
  assert.equal(await other.stub.add(), 1);
  assert.equal((await audited("token.revoke", agent)).length, 1);
});

test("a damaged token lets nobody in, and does not stop others from being revoked", async () => {
  const user = person(cos, "dora");
  const { control } = await agentOf(cos, user);
  const [damaged, sound] = [await control.createToken(), await control.createToken()];
  const key = `cos:{u:${damaged.token.slice(4, 36)}}:tokens`;
  const stored = JSON.parse(await cos.redis("hget", key, damaged.id));
  await cos.redis("hset", key, damaged.id, JSON.stringify({ ...stored, expires: "never" }));
  assert.notEqual(await statusOf(damaged.token), 101);
  assert.equal(await statusOf(sound.token), 101);
  await user.api.revokeToken(sound.id);
  assert.equal(await statusOf(sound.token), 401);
});

test("a damaged agent does not hide the others' requests", async () => {
  const user = person(cos, "erin");
  const [damaged, sound] = [await agentOf(cos, user), await agentOf(cos, user)];
  const request = await sound.context.requestIntroduction({ reason: "Work" });
  await cos.redis("hset", `cos:{g:${damaged.id}}:requests`, "1", '{"id":"one"}');
  assert.deepEqual((await user.api.listIntroductionRequests()).requests, [request]);
  await damaged.control.delete();
});

test("deleting an agent ends its tokens and actions, and leaves its gadgets", async () => {
  const agent = await agentOf(cos, alice);
  const room = vault.newRoom("alice");
  await agent.give("ROOM", room.url, VAULT);
  await agent.run("await env.ROOM.write('x');");
  const id = await agent.api.createGadget({ files: COUNTER });
  const inbox = async () =>
    (await alice.api.listPendingActions()).actions.filter(({ gadget }) => gadget === agent.id);
  assert.equal((await inbox()).length, 1);

  await agent.control.delete();
  assert.equal((await agent.session.closed).code, 4401);
  assert.equal(await statusOf(agent.token.token), 401);
  await refused(agent.control.createToken(), { code: "not-found" });
  assert.deepEqual([await inbox(), room.writes], [[], []]);
  assert.equal(await alice.role(id), "owner");
  const again = await agentOf(cos, alice, agent.name);
  assert.deepEqual(await envOf(again), []);
});

test("a suspended user's agent stops with them", async (t) => {
  const user = person(cos, "leaver");
  const agent = await agentOf(cos, user);
  t.after(() => cos.ctl("admin", "restore", "leaver"));
  await agent.api.whoami();
  await cos.ctl("admin", "suspend", "leaver");
  assert.equal((await agent.session.closed).code, 4403);
  assert.equal(await statusOf(agent.token.token), 403);
});

test("an agent builds its own gadgets, and each change is a version in its name", async () => {
  const agent = await agentOf(cos, alice);
  const says = (text) => ({ "server.js": serverOf(`say() { return "${text}"; }`) });
  const id = await agent.api.createGadget({ title: "Team board", files: says("one") });
  await agent.api.createGadget({ title: "Team board!", files: says("other") });
  await agent.api.createGadget({ title: "3 ☃", files: says("third") });
  assert.deepEqual(await envOf(agent), ["GADGET_3", "TEAM_BOARD", "TEAM_BOARD_2"]);
  assert.equal((await agent.api.listGadgets({ query: "board" })).gadgets.length, 2);
  const gadget = await agent.api.openGadget(id);
  const { owner, role, envName } = await gadget.getMetadata();
  assert.deepEqual([owner, role, envName], ["alice", "build", "TEAM_BOARD"]);

  const say = () => agent.run("return await env.TEAM_BOARD.say();");
  await gadget.changeFiles(says("two"));
  await refused(gadget.changeFiles({ "server.js": "\nlet = ;" }), /server\.js:2: /);
  assert.equal(await say(), "two");
  await alice.api.openGadget(id).rollBack(1);
  assert.equal(await say(), "one");
  const byAgent = { user: "alice", agent: agent.name };
  assert.deepEqual(
    (await gadget.listVersions()).versions.map(({ author }) => author),
    [{ user: "alice" }, byAgent, byAgent],
  );
  await alice.api.openGadget(id).share({ user: "bob", role: "use" });

  await alice.api.openGadget(id).delete();
  assert.deepEqual(await envOf(agent), ["GADGET_3", "TEAM_BOARD_2"]);
});

test("an agent makes a gadget from a blueprint, without its user's accounts", async () => {
  const manifest = JSON.stringify({ bindings: { ROOM: VAULT } });
  const { gadget } = await alice.create({ ...COUNTER, "gadget.json": manifest });
  const agent = await agentOf(cos, alice);
  const blueprint = agent.api.openBlueprint((await gadget.publishBlueprint()).id);
  const bindings = { ROOM: vault.newRoom("alice").url };
  await refused(blueprint.createGadget({ bindings }), /cannot bind/);
  const made = agent.api.openGadget(await blueprint.createGadget());
  assert.deepEqual((await made.listBindings()).bindings, []);
});

test("an introduction gives a role no higher than the user's, for as long as both last", async () => {
  const { id, gadget } = await alice.create();
  const agent = await agentOf(cos, bob);
  const files = () => agent.api.openGadget(id).getFiles();
  await refused(agent.control.introduceGadget(id, "use"), { code: "not-found" });
  await gadget.share({ user: "bob", role: "use" });
  await refused(agent.control.introduceGadget(id, "build"), /can have no more/);
  await refused(agent.control.introduceGadget(id, "owner"), /"use" or "build"/);

  await gadget.share({ user: "bob", role: "build" });
  await agent.control.introduceGadget(id, "use");
  await refused(files(), { code: "denied" });
  await agent.control.introduceGadget(id, "build");
  assert.deepEqual(await files(), COUNTER);
  await gadget.share({ user: "bob", role: "use" });
  await refused(files(), { code: "denied" });

  let joined = await agent.join(id);
  await agent.control.withdrawGadget(id);
  assert.equal((await joined.closed).code, 4403);
  await refused(files(), { code: "not-found" });

  await agent.control.introduceGadget(id, "use");
  joined = await agent.join(id);
  await gadget.unshare({ user: "bob" });
  assert.equal((await joined.closed).code, 4403);
  await until(async () => !(await cos.redis("get", `cos:{g:${id}}:meta`)).includes('"envName"'));
  await gadget.share({ user: "bob", role: "use" });
  assert.deepEqual(await envOf(agent), []);
});

test("withdrawing a gadget breaks the stub that running code holds", async () => {
  const agent = await agentOf(cos, alice);
  const { id, outcome } = await startHanging(agent);
  await agent.control.withdrawGadget(id);
  assert.match((await outcome).message, /withdrawn/);
});

test("a request gives nothing until it is granted, and then what the user chose", async () => {
  const user = await member(cos, "granter");
  const told = new Set();
  await user.api.watch((topics) => void topics.forEach((topic) => void told.add(topic)));
  const agent = await agentOf(cos, user);
  await until(() => told.delete("agents"));
  const [asked, chosen] = [vault.newRoom("granter"), vault.newRoom("granter")];
  const wish = { reason: "To read\nthe papers", name: "ROOM", url: asked.url, ...VAULT };
  const calls = vault.service.requests.length;
  told.clear();
  const request = await agent.context.requestIntroduction(wish);
  await until(() => told.has("requests"));
  assert.deepEqual(await agent.context.requestIntroduction(wish), request);
  assert.equal(vault.service.requests.length, calls, "asking uses no account");
  assert.deepEqual((await user.api.listIntroductionRequests()).requests, [request]);
  assert.deepEqual(await envOf(agent), []);

  await refused(agent.control.grantRequest(request.id, { role: "use" }), /does not fit/);
  await refused(agent.control.grantRequest(request.id, { account: alice.account.id }), /account/);
  const granted = await agent.control.grantRequest(request.id, { url: chosen.url });
  assert.deepEqual([granted.state, granted.url], ["granted", chosen.url]);
  assert.deepEqual((await agent.context.listRequests()).requests, [granted]);
  assert.deepEqual((await user.api.listIntroductionRequests()).requests, []);
  await agent.run("await env.ROOM.read('a');");
  assert.deepEqual(await agent.sources(), [chosen.url]);
  await refused(agent.control.denyRequest(request.id), /already been granted/);
  await refused(agent.context.requestIntroduction(wish), /already has env\.ROOM/);

  const second = await agent.context.requestIntroduction({ ...wish, name: "MORE" });
  const denied = await agent.control.denyRequest(second.id, { message: "Not that one" });
  assert.deepEqual([denied.state, denied.message], ["denied", "Not that one"]);
  await refused(agent.control.grantRequest(second.id), /already been denied/);
  await user.api.openGadget(agent.id).unbind("ROOM");
  assert.deepEqual(await envOf(agent), []);
});

test("an agent can ask for a gadget, and for a binding in one that it builds", async () => {
  const agent = await agentOf(cos, alice);
  const { id, gadget } = await alice.create();
  const ask = (more) => agent.context.requestIntroduction({ reason: "Work", ...more });
  const forRoom = { gadget: id, name: "ROOM", url: vault.newRoom("alice").url, ...VAULT };
  assert.equal((await ask({ gadget: "0".repeat(32) })).state, "pending", "it learns nothing");
  await refused(ask(forRoom), { code: "not-found" });

  const described = await ask({ reason: "The counter", role: "use" });
  await refused(agent.control.grantRequest(described.id), /names no gadget/);
  await agent.control.grantRequest(described.id, { gadget: id });
  await refused(ask(forRoom), /may only use/);

  await agent.control.grantRequest((await ask({ gadget: id })).id);
  await agent.control.grantRequest((await ask(forRoom)).id);
  assert.equal((await gadget.listBindings()).bindings[0].name, "ROOM");
  assert.deepEqual(await envOf(agent), ["UNTITLED"]);
  await refused(alice.api.openGadget(agent.id).bind("UNTITLED", "kv://x"), /agent's gadgets/);
});

test("requests are checked and bounded", async () => {
  const agent = await agentOf(cos, alice);
  const ask = (more) => agent.context.requestIntroduction({ reason: "Work", ...more });
  for (const [wrong, message] of [
    [{ reason: " " }, /reason must be/],
    [{ role: "use\0x" }, /role/],
    [{ reason: "x".repeat(2001) }, /2000 bytes/],
    [{ url: "kv://a" }, /a `url` and a `name`/],
    [{ url: "kv://a\n", name: "A" }, /URL/],
    [{ url: "kv://a", name: "not a name" }, /name/],
    [{ url: "kv://a", name: "A", gatekeeper: "none" }, /no gatekeeper/],
    [{ gadget: "board" }, /32 hex/],
    [{ role: "owner" }, /"use" or "build"/],
  ]) {
    await refused(ask(wrong), message);
  }
  for (let n = 1; n <= 20; n++) await ask({ reason: `Gadget ${n}` });
  await refused(ask({}), /at most 20 requests/);
  await agent.control.denyRequest(1);
  assert.equal((await ask({})).id, 21);
});

test("code gives its result, its console and the line of its error", async () => {
  const agent = await agentOf(cos, alice);
  assert.deepEqual(await agent.execute("console.warn('a', { b: 1 }); return [self.user, 2];"), {
    result: '["alice",2]',
    logs: [{ level: "warn", text: "a { b: 1 }" }],
  });
  assert.deepEqual(await agent.execute(""), { logs: [] });
  assert.match((await agent.execute("return new Map([[1, 2n]]);")).result, /1 => 2n/);
  const late = "ctx.waitUntil(new Promise((r) => setTimeout(r, 5)).then(() => console.log('x')));";
  assert.equal((await agent.execute(late)).logs.length, 1);

  const thrown = await agent.execute("console.log('before');\nawait 0;\nnull.field;");
  assert.deepEqual([thrown.error.name, thrown.error.line, thrown.logs.length], ["TypeError", 4, 1]);
  const { error } = await agent.execute("\nlet = ;");
  assert.deepEqual([error.name, error.line], ["SyntaxError", 3]);
  assert.equal(await agent.failure("throw 7;"), "Threw 7");
  assert.match((await agent.context.executeCode("1 + 1")).error.message, /export default/);

  await agent.api.createGadget({ title: "A", files: { "server.js": serverOf("f() { g(); }") } });
  const remote = (await agent.execute("\nawait env.A.f();")).error;
  assert.match(remote.message, /find variable: g/);
  assert.equal(remote.line, 3);
});

test("code means the same whether or not it needs the compiler", async () => {
  const agent = await agentOf(cos, alice);
  for (const [code, expected] of [
    ["export default (self, env) => typeof env; ", '"object"'],
    ["export default async () => 1 // the end", "1"],
    ["export default () => later\nconst later = 2;", "2"],
    ["export default () => typeof this", '"undefined"'],
    ["export default async function () { return f(); }\nfunction f() { return 3; }", "3"],
    [
      "export default async function () { let n; { using a = { [Symbol.dispose]: () => n = 4 }; } return n; }",
      "4",
    ],
    [
      "export default async () => { try { leak = 1; } catch (error) { return error.name; } }",
      '"ReferenceError"',
    ],
  ]) {
    assert.equal((await agent.context.executeCode(code)).result, expected, code);
  }
  const { error } = await agent.context.executeCode("export default () => { throw new Error(); }");
  assert.deepEqual([error.line, error.column], [1, 39]);
});

test("code is fresh each time, has no way out, and is bounded", async () => {
  const agent = await agentOf(cos, alice);
  await agent.run("globalThis.kept = 1;");
  assert.equal(await agent.run("return typeof kept;"), "undefined");
  const calls = vault.service.requests.length;
  await agent.failure(`await fetch("${vault.service.url}/me");`);
  assert.equal(vault.service.requests.length, calls);
  assert.match(
    await agent.failure("const a = []; for (;;) a.push(new Uint8Array(1e7));"),
    /memory/,
  );

  const long = await agent.execute("return 'x'.repeat(1e6);");
  assert.deepEqual([long.result.length, long.truncated], [256 * 1024, true]);
  const chatty = await agent.execute("for (let i = 0; i < 1001; i++) console.log(i);");
  assert.deepEqual([chatty.logs.length, chatty.truncated], [1000, true]);
  await refused(agent.execute(" ".repeat(1 << 20)), { code: "limit" });

  const start = () => cos.api(agent.headers).authenticate().getAgentContext();
  const code = `export default async function () { ${FOR_EVER} }`;
  const runs = Array.from({ length: 9 }, async () => await start().executeCode(code));
  await refused(Promise.race(runs), /at most 8 pieces/);
  await agent.control.clearSources();
  const stopped = (await Promise.allSettled(runs)).filter(({ value }) => value);
  assert.equal(stopped.length, 8);
  assert.match(stopped[0].value.error.message, /cleared its sources/);
});

test("another node applies its own limits to code, and hears of a revocation", async (t) => {
  const limits = { COS_EXECUTE_TIMEOUT: "1s", COS_ACTOR_CPU: "100ms" };
  const other = await startCos({ env: { ...limits, COS_REDIS: `unix:${cos.redisSocket}` } });
  t.after(() => other.stop());
  const agent = await agentOf(other, alice);
  assert.match(await agent.failure(FOR_EVER), /time limit of 1 s/);
  assert.match(await agent.failure("for (;;);"), /CPU|time limit/);

  const id = await agent.api.createGadget({ files: COUNTER });
  const joined = await agent.join(id);
  await agent.control.withdrawGadget(id);
  assert.equal((await joined.closed).code, 4403);
  await alice.api.revokeToken(agent.token.id);
  assert.equal((await agent.session.closed).code, 4401);
});

test("writes are queued and simulated, and wait for the user", async () => {
  const agent = await agentOf(cos, alice);
  await agent.give("NOTES", "kv://agent-notes");
  assert.match(await agent.context.getBindingTypes("NOTES"), /interface KvNamespace/);
  await refused(agent.context.getBindingTypes("OTHER"), { code: "not-found" });
  await agent.run("await env.NOTES.put('a', 1); await env.NOTES.put('b', 2);");
  const keys = () => agent.run("return await env.NOTES.list();");
  assert.deepEqual(await keys(), ["a", "b"]);
  const { actions } = await agent.context.listActions({ open: true });
  assert.deepEqual(
    actions.map((action) => [action.state, action.agent]),
    Array(2).fill(["pending", agent.name]),
  );
  const record = alice.api.openGadget(agent.id);
  await record.approveActions([actions[0].id]);
  await record.rejectActions([actions[1].id]);
  assert.deepEqual(await keys(), ["a"]);
  assert.ok((await audited("observation", agent)).length);

  const files = { "server.js": serverOf("async put() { await this.env.KV.put('k', 1); }") };
  const gadget = await agent.api.createGadget({ title: "Writer", files });
  await agent.give("KV", "kv://agent-notes", { gadget });
  await agent.run("await env.WRITER.put();");
  const [action] = (await agent.api.openGadget(gadget).listActions()).actions;
  assert.deepEqual([action.state, action.agentsPresent], ["pending", [agent.name]]);
});

test("an enabled gatekeeper gives each agent a binding of its own", async (t) => {
  const [first, second] = [await agentOf(cos, alice), await agentOf(cos, alice)];
  t.after(() => cos.ctl("admin", "mode", "kv", "optional"));
  await cos.ctl("admin", "mode", "kv", "enabled");
  assert.deepEqual(await envOf(first), ["KV"]);
  await first.run("await env.KV.put('mine', 1);");
  await alice.api.openGadget(first.id).approveActions([1]);
  assert.deepEqual(await first.run("return await env.KV.list();"), ["mine"]);
  assert.deepEqual(await second.run("return await env.KV.list();"), []);
  await cos.ctl("admin", "mode", "kv", "optional");
  assert.deepEqual(await envOf(first), []);

  await cos.ctl("admin", "set", "agentInstructions", "Be brief.");
  assert.equal(await first.context.getInstructions(), "Be brief.");
});

test("a gadget's types come from its code, and only builders see more than names", async () => {
  const { id, gadget } = await alice.create({
    "server.js": serverOf(`
      /**
       * Adds a card.
       * @param {string} title
       * @param {{ column: string }} [options]
       * @returns {number}
       */
      async add(title, options) {}
      // Moves some.
      move({ from, to }, by = ")", ...ids) {}
      get size() { return 0; }
      alarm() {}
      #hidden() {}`),
  });
  const types = await gadget.getTypes();
  assert.match(types, /\* Adds a card/);
  assert.deepEqual(types.match(/^ {2}\w.*/gm), [
    "  add(title: string, options?: { column: string }): Promise<number>;",
    "  move(arg1: { from?: any; to?: any }, by?: any, ...ids: any[]): Promise<any>;",
    "  readonly size: Promise<any>;",
  ]);
  const agent = await agentOf(cos, alice);
  await agent.control.introduceGadget(id, "use");
  const names = await agent.api.openGadget(id).getTypes();
  assert.match(names, /add\(\.\.\.args: any\[\]\)/);
  assert.doesNotMatch(names, /card|title|Moves/);
});

test("cosctl manages agents, tokens and requests", async () => {
  const user = await member(cos, "terminal");
  const ctl = (...args) => cos.ctl("--as", "terminal", ...args);
  const token = await cos.ctl(
    ...["token", "terminal", "--agent", "Bot", "--label", "laptop", "--expires", "400d"],
  );
  const [{ id: tokenId, expires }] = JSON.parse(await ctl("--json", "tokens"));
  assert.equal(await ctl("tokens"), `${tokenId}\t${expires}\tBot\tlaptop`);
  assert.ok(Date.parse(expires) > Date.now() + 399 * DAY);
  assert.match(await ctl("agent", "list"), /^\w{32}\t\S+\tBot$/);
  await refused(cos.ctl("agent", "show", "Bot"), /no agent 'Bot'; see --as/);

  const { id } = await user.create();
  const { url } = vault.newRoom("terminal");
  const context = cos.api(bearer(token)).authenticate().getAgentContext();
  await context.requestIntroduction({ reason: "Papers\nBot\t9", name: "ROOM", url });
  await context.requestIntroduction({ reason: "The counter" });
  await context.requestIntroduction({ reason: "More" });
  assert.deepEqual((await ctl("requests")).split("\n"), [
    `Bot\t1\tenv.ROOM = ${url}\tPapers\\nBot\\t9`,
    "Bot\t2\tbuild a gadget\tThe counter",
    "Bot\t3\tbuild a gadget\tMore",
  ]);
  await ctl("grant", "bot", "1", "--vendor", "vault");
  await ctl("grant", "bot", "2", id, "use");
  assert.equal(JSON.parse(await ctl("--json", "deny", "bot", "3", "No")).message, "No");
  await context.executeCode("export default (self, env) => env.ROOM.read('a');");
  assert.deepEqual((await ctl("agent", "show", "bot")).split("\n"), [
    `gadget\tUNTITLED\t${id}\tuse\tUntitled`,
    `binding\tROOM\tvault\t${url}`,
    `source\tterminal\tvault\t${url}`,
  ]);
  await ctl("agent", "introduce", "bot", id, "build");
  assert.match(await ctl("agent", "show", "bot"), /\tbuild\t/);
  await ctl("agent", "withdraw", "bot", id);
  await ctl("agent", "clear", "bot");
  assert.match(await ctl("agent", "show", "bot"), /^binding.*$/);

  await ctl("revoke", tokenId);
  assert.equal(await statusOf(token), 401);
  await ctl("agent", "remove", "bot");
  assert.equal(await ctl("agent", "list"), "");
});
