// No collaborator, agent or transfer costs an owner her gadget.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { searchAudit } from "../support/audit.mjs";
import { startCos, until } from "../support/cos.mjs";
import { ageVerdicts, keyOf, refused, withSso } from "../support/people.mjs";
import { KEEPER, keeperOf, member, startVault } from "../support/vault.mjs";

const vault = await startVault();
const cos = await startCos({ nginx: withSso, env: { ...vault.env, COS_ADMINS: "alice" } });
after(async () => {
  vault.service.stop();
  await cos.stop();
});
const [alice, bob, carol] = await Promise.all(["alice", "bob", "carol"].map((n) => member(cos, n)));
const open = (user, id) => user.api.openGadget(id);
const admin = alice.api.getAdminApi();

async function builtWithBob() {
  const made = await keeperOf(alice);
  await made.gadget.share({ user: "bob", role: "build" });
  return { ...made, his: await open(bob, made.id) };
}

test("a builder's source is held until the owner passes, and she is in all along", async () => {
  const { id, gadget, call, his } = await builtWithBob();
  const room = vault.newRoom("bob");
  await his.bind("KV", "kv://mine");
  await his.bind("ROOM", room.url, { gatekeeper: "vault" });
  await assert.rejects(call("KV", "get", "key"), /KV is held until alice.*not been named/);
  await assert.rejects(call("KV", "put", "key", 1), /KV is held until alice/);
  await assert.rejects(call("ROOM", "read", "diary"), /ROOM is held.*cannot read it/);
  assert.deepEqual(vault.service.sent(`${new URL(room.url).pathname}/papers/diary`), []);
  assert.equal(await alice.status(id), 200);
  assert.ok((await gadget.exportArchive()).length);
  assert.deepEqual(
    (await gadget.listSources()).map(({ held }) => held),
    [true, true],
  );
  const titles = async (api) => (await api.listBindings()).bindings.map(({ title }) => title);
  assert.deepEqual(
    [await titles(gadget), await titles(his)],
    [
      ["kv://mine", room.url],
      ["mine", "A room"],
    ],
  );

  await bob.api.setReaders("kv://mine", ["alice"]);
  room.readers.push("alice");
  assert.equal(await call("KV", "get", "key"), undefined);
  assert.match(await call("ROOM", "read", "diary"), /diary/);
});

test("a verdict of the owner's that has aged does not do for a first read", async () => {
  const { id, gadget, call, his } = await builtWithBob();
  const room = vault.newRoom("alice", "bob");
  await his.bind("ROOM", room.url, { gatekeeper: "vault" });
  assert.equal((await gadget.getVerification())[0].state, "verified");
  room.readers = ["bob"];
  await ageVerdicts(cos, id);
  assert.match(await call("ROOM", "peek"), /held/);
  assert.equal(await alice.status(id), 200);
});

test("a user's agent cannot bring in what shuts the owner out, then or later", async () => {
  const { id, gadget } = await keeperOf(alice);
  await gadget.share({ user: "carol", role: "use" });
  const agent = await agentOf(cos, carol);
  await agent.give("KV", "kv://private");
  await agent.run(`await env.KV.get("key")`);
  await agent.control.introduceGadget(id, "use");
  await refused(agent.api.openGadget(id).getTypes(), /cannot open this gadget/);
  assert.equal(await alice.status(id), 200);

  await carol.api.setReaders("kv://private", ["alice"]);
  await agent.api.openGadget(id).getTypes();
  await carol.api.setReaders("kv://private", []);
  await ageVerdicts(cos, id);
  assert.equal(await alice.status(id), 200);
  // She keeps what she was given, for her own agents too, and is given no more.
  await refused(agent.api.openGadget(id).getTypes(), /cannot open this gadget/);
  const hers = await agentOf(cos, alice);
  await hers.control.introduceGadget(id, "use");
  await hers.api.openGadget(id).getTypes();
  await gadget.share({ user: "bob", role: "use" });
  assert.equal(await bob.status(id), 403);

  // Nor does a binding to it change that, until she can pass for what it would read.
  await gadget.share({ user: "carol", role: "build" });
  await open(carol, id).bind("KV", "kv://private");
  const { stub } = await alice.join(id);
  await refused(stub.call("KV", "get", "key"), /KV is held until alice/);
  assert.equal(await alice.status(id), 200);
  await carol.api.setReaders("kv://private", ["alice"]);
  await stub.call("KV", "get", "key");
  await carol.api.setReaders("kv://private", []);
  assert.equal(await alice.status(id), 403);
});

test("nor can it while she is suspended", async (t) => {
  const dave = await member(cos, "dave");
  const { id, gadget } = await keeperOf(dave);
  await gadget.share({ user: "carol", role: "use" });
  const link = await gadget.createShareLink({ role: "build" });
  const agent = await agentOf(cos, carol);
  await agent.give("KV", "kv://unshared");
  await agent.run(`await env.KV.get("key")`);
  await agent.control.introduceGadget(id, "use");
  await admin.suspendUser("dave");
  await refused(agent.api.openGadget(id).getTypes(), /cannot open this gadget/);

  await t.test("and her share link admits nobody meanwhile", async () => {
    await refused(bob.api.redeemShareLink(keyOf(link)), /has been suspended/);
    await admin.restoreUser("dave");
    assert.equal(await bob.api.redeemShareLink(keyOf(link)), id);
  });
  assert.equal(await dave.status(id), 200);
});

test("an owner who is shut out all the same starts afresh from code that she may see", async () => {
  const { id, gadget, call, his } = await builtWithBob();
  const save = (api, text) => api.changeFiles({ "client.js": `// ${text}` });
  await save(his, "his, from before");
  await his.bind("KV", "kv://lent");
  await bob.api.setReaders("kv://lent", ["alice"]);
  await (await bob.join(id)).stub.call("KV", "get", "key");
  await save(his, "the secret");
  await bob.api.setReaders("kv://lent", []);
  assert.equal(await alice.status(id), 403);
  await assert.rejects(call("KV", "get", "key"));
  await refused(his.startAfresh(), { code: "denied" });

  async function afresh() {
    const fresh = await gadget.startAfresh();
    assert.deepEqual(await (await alice.join(fresh.id)).stub.stored(), []);
    assert.deepEqual(await open(alice, fresh.id).listSources(), []);
    return (await open(alice, fresh.id).getFiles())["client.js"];
  }
  assert.equal(await afresh(), "// his, from before");

  await bob.api.setReaders("kv://lent", ["alice"]);
  await save(gadget, "hers");
  await save(his, "another secret");
  await bob.api.setReaders("kv://lent", []);
  assert.equal(await afresh(), "// hers");
  await gadget.delete();
});

test("a transfer says beforehand what will not open, and takes the namespaces along", async () => {
  const [erin, frank] = [await member(cos, "erin"), await member(cos, "frank")];
  const closed = await keeperOf(erin, { A: vault.newRoom("erin") });
  await closed.call("A", "read", "plan");
  await (await keeperOf(erin, { A: vault.newRoom("erin", "frank") })).call("A", "read", "plan");

  const [notes, twin, own] = [await keeperOf(erin), await keeperOf(erin), await keeperOf(frank)];
  for (const { gadget } of [notes, twin, own]) await gadget.bind("KV", "kv://notes");
  for (const { gadget } of [notes, own]) await gadget.setRule("KV", "write", true);
  await own.call("KV", "put", "k0", "frank's");
  await own.gadget.bind("EMPTY", "kv://notes-2");
  for (let n = 0; n < 70; n++) await notes.call("KV", "put", `k${n}`, n);
  await until(async () => (await twin.call("KV", "list")).length === 70);
  await twin.call("KV", "put", "waiting", true);
  await notes.gadget.share({ user: "bob", role: "use" });
  await erin.api.setReaders("kv://notes", ["bob"]);
  const session = await bob.join(notes.id);

  const preview = await admin.previewTransfer("erin", "frank");
  assert.deepEqual(preview.namespaces, [{ from: "kv://notes", to: "kv://notes-3" }]);
  assert.deepEqual(
    preview.willNotOpen.map(({ id, service, user }) => [id, service, user]),
    [[closed.id, "Vault", "erin"]],
  );
  const { stderr } = await cos.tryCtl(["admin", "transfer", "erin", "frank", "--preview"]);
  assert.match(stderr, new RegExp(`cannot open ${closed.id}.*Vault.*cannot read it`));
  assert.equal(await erin.role(closed.id), "owner");

  assert.deepEqual(await admin.transferGadgets("erin", "frank"), preview);
  for (const id of preview.transferred) {
    assert.equal(await frank.status(id), id === closed.id ? 403 : 200);
  }
  const [one, other] = [await frank.join(notes.id), await frank.join(twin.id)];
  assert.equal((await one.stub.call("KV", "list")).length, 70);
  assert.deepEqual(
    [await session.stub.call("KV", "get", "k0"), await own.call("KV", "get", "k0")],
    [0, "frank's"],
  );
  await one.stub.call("KV", "put", "by rule", 1);
  await until(() => other.stub.call("KV", "get", "by rule"));
  const [waiting] = (await frank.api.listPendingActions()).actions;
  await open(frank, twin.id).approveActions([waiting.id]);
  assert.equal(await one.stub.call("KV", "get", "waiting"), true);

  const id = await cos.ctl("--as", "frank", "afresh", closed.id);
  assert.deepEqual(await open(frank, id).getFiles(), KEEPER);
});

test("cosd records a read that its gatekeeper does not announce", async () => {
  const room = vault.newRoom("alice");
  const { id, call } = await keeperOf(alice, { A: room });
  await call("A", "peek");
  const { entries } = await searchAudit(admin, { gadget: id, event: "read" });
  assert.deepEqual(
    entries.map(({ binding, accountOf, title }) => [binding, accountOf, title]),
    [["A", "alice", `GET ${room.url}/door`]],
  );
});

test("a builder who is lowered keeps the say over his account in cosctl", async () => {
  const { id, gadget, call, his } = await builtWithBob();
  const room = vault.newRoom("alice", "bob");
  await gadget.bind("HERS", room.url, { gatekeeper: "vault" });
  await his.bind("HIS", room.url, { gatekeeper: "vault" });
  for (const name of ["HERS", "HIS"]) await call(name, "write", name);
  await gadget.share({ user: "bob", role: "use" });
  const listed = async (what) => JSON.parse(await cos.ctl("--as", "bob", "--json", what, id));
  assert.deepEqual(
    (await listed("bindings")).map(({ name }) => name),
    ["HIS"],
  );
  assert.deepEqual(
    (await listed("actions")).map(({ title }) => title),
    ["Write HIS"],
  );
  await cos.ctl("--as", "bob", "approve", id, "--all");
  assert.deepEqual(room.writes, ["bob: HIS"]);
});
