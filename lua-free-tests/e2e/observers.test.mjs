// Who is verified, against what, and what follows when they fail or leave.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { searchAudit } from "../support/audit.mjs";
import { startCos, until } from "../support/cos.mjs";
import { handshake } from "../support/http.mjs";
import { ageVerdicts, keyOf, observersOf, person, refused, withSso } from "../support/people.mjs";
import { signal } from "../support/processes.mjs";
import { keeperOf, member, startVault } from "../support/vault.mjs";

const vault = await startVault();
const cos = await startCos({ nginx: withSso, env: { ...vault.env, COS_ADMINS: "alice" } });
after(async () => {
  vault.service.stop();
  await cos.stop();
});
const [alice, bob, carol] = await Promise.all(["alice", "bob", "carol"].map((n) => member(cos, n)));
const VAULT = { gatekeeper: "vault" };
const UNVERIFIED = { code: "unverified" };
const BLOCKED = /read was blocked: a collaborator/;

const open = (user, id) => user.api.openGadget(id);
const states = async (user, id) => (await open(user, id).getVerification()).map((c) => c.state);
const records = async (id) => (await observersOf(cos, id))[0].map(({ name }) => name);
const age = (id) => ageVerdicts(cos, id);

/** alice's gadget with one room as A, which she and bob can read, shared with him. */
async function sharedWithBob(role = "use") {
  const room = vault.newRoom("alice", "bob");
  const made = await keeperOf(alice, { A: room });
  await made.gadget.share({ user: "bob", role });
  return { ...made, room };
}

test("every route needs a verdict that stands", async () => {
  const { id, room, call } = await sharedWithBob("build");
  await call("A", "write", "x");
  const http = async (path, init) => {
    const reply = await fetch(`${bob.base}/g/${id}${path}`, { ...init, headers: bob.headers });
    return [reply.status, await reply.text()];
  };
  const batch = { method: "POST", body: '["push",["pipeline",0,["stored"],[]]]\n["pull",1]' };
  const routes = [() => http(""), () => http("/rpc", batch), () => http("/export/csv")];
  const upgrade = () => handshake(`${bob.base.replace("http", "ws")}/g/${id}/rpc`, bob.headers);
  const stub = await open(bob, id);
  const views = [
    ...["getUiBundle", "getExportFormats", "getFiles", "getLogs", "listActions", "listBindings"],
    ...["listRules", "publishBlueprint", "exportArchive"],
  ];
  const upload = await stub.beginImport();
  await upload.write(await stub.exportArchive());

  for (const route of routes) assert.equal((await route())[0], 200);
  assert.equal((await upgrade()).status, 101);
  for (const method of views) await stub[method]();
  assert.equal(room.entered.length, 1);

  room.readers = ["alice"];
  await age(id);
  for (const route of routes) {
    const [status, text] = await route();
    assert.equal(status, 403);
    assert.match(text, /Vault refused/);
    assert.doesNotMatch(text, /rooms/, "the gatekeeper's own words may tell what was read");
  }
  assert.equal((await upgrade()).status, 403);
  for (const method of views) await refused(stub[method](), UNVERIFIED);
  await refused(upload.finish(), UNVERIFIED);
});

test("a throw, or a service that is down or disabled, denies, says which, and rolls back", async (t) => {
  const [first, second] = [vault.newRoom("alice", "bob"), vault.newRoom("alice")];
  const { id, gadget } = await keeperOf(alice, { A: first });
  for (const user of [alice, bob]) {
    await user.api.connectAccount({ gatekeeper: "annex", token: user.name });
  }
  await gadget.bind("B", second.url, { gatekeeper: "annex" });
  await gadget.share({ user: "bob", role: "use" });
  for (const [status, message] of [
    [undefined, /Annex refused/],
    [503, /Annex is unreachable/],
  ]) {
    second.before = () => status;
    await refused(open(bob, id).getUiBundle(), message);
    await until(() => first.left.includes(first.entered.at(-1)));
    assert.deepEqual(await records(id), []);
  }
  assert.deepEqual((await states(bob, id)).sort(), ["unreachable", "verified"]);

  t.after(() => cos.ctl("admin", "mode", "annex", "optional"));
  await cos.ctl("admin", "mode", "annex", "disabled");
  await refused(
    open(bob, id).getUiBundle(),
    /Annex is unreachable, since its gatekeeper is disabled/,
  );
});

test("a gatekeeper that crashes in addObserver() is unreachable, and ends no verdict", async () => {
  const { id, room, call } = await sharedWithBob();
  const session = await bob.join(id);
  const audited = async (event) =>
    (await searchAudit(alice.api.getAdminApi(), { gadget: id, event })).entries.length;

  // Each addObserver() has a new process, which is waiting for this answer.
  const others = cos.pids().actors;
  room.before = (user) => {
    if (user !== "bob") return;
    const fresh = cos.pids().actors.filter((pid) => !others.includes(pid));
    signal(fresh, "SIGKILL");
    return new Promise(() => {});
  };
  assert.deepEqual(await states(bob, id), ["unreachable"]);
  room.before = undefined;

  const paper = await call("A", "read", "news");
  assert.deepEqual(await session.stub.stored(), [paper]);
  assert.deepEqual([await records(id), room.left], [["bob"], []]);
  assert.deepEqual(await states(bob, id), ["verified"]);
  // Had he lapsed, that check would have admitted him a second time.
  assert.deepEqual([await audited("observer.add"), await audited("observer.refuse")], [1, 0]);

  room.readers = ["alice"];
  await age(id);
  await refused(open(bob, id).getUiBundle(), /Vault refused/);
  await until(() => audited("observer.refuse"));
});

test("a collaborator needs an account of that vendor and site, and chooses among several", async () => {
  const room = vault.newRoom("alice", "dave-at-work");
  const { id, gadget } = await keeperOf(alice, { A: room });
  const dave = person(cos, "dave");
  await gadget.share({ user: "dave", role: "use" });
  const connect = (token, more) => dave.api.connectAccount({ ...VAULT, token, ...more });
  const strays = [
    await connect("dave-at-work", { gatekeeper: "annex" }),
    await connect("dave-at-work", { url: `http://localhost:${vault.service.port}` }),
    alice.account,
  ];
  const [{ source, ...check }] = await open(dave, id).getVerification();
  assert.equal(check.state, "needs-account");
  assert.doesNotMatch(JSON.stringify(check), /rooms/);
  for (const stray of strays) {
    await refused(open(dave, id).chooseAccount(source, stray.id), { code: "not-found" });
  }
  assert.deepEqual(room.entered, []);

  const [home, work] = [await connect("dave"), await connect("dave-at-work")];
  await refused(open(dave, id).getUiBundle(), /several accounts with Vault/);
  await open(dave, id).chooseAccount(source, home.id);
  assert.deepEqual(await states(dave, id), ["refused"]);
  await open(dave, id).chooseAccount(source, work.id);
  assert.equal(await dave.status(id), 200);
});

test("a verifier makes only the resource's reads, and ends with its observer", async () => {
  const { id, gadget, room, call } = await sharedWithBob();
  await bob.join(id);
  await call("A", "keepVerifier");
  const use = (...args) => call("A", "useVerifier", ...args);
  assert.equal(await use(`${room.url}/papers/own`), 200);
  const sent = vault.service.requests.length;
  assert.equal(vault.service.requests.at(-1).headers.authorization, "Bearer bob");
  assert.match(await use(`${room.url}/papers/new`, { method: "POST", body: "x" }), /POST/);
  assert.match(await use(`${vault.newRoom("bob").url}/door`), /GET/);
  assert.equal(vault.service.requests.length, sent);
  await gadget.unshare({ user: "bob" });
  await until(() => room.left.length);
  assert.match(await use(`${room.url}/door`), /not the verifier of a present observer/);
});

test("an observer's id is steady, and differs between gadgets and after a removal", async () => {
  const [one, two] = [await sharedWithBob(), await sharedWithBob()];
  for (const { id } of [one, one, two]) await states(bob, id);
  await one.gadget.unshare({ user: "bob" });
  await one.gadget.share({ user: "bob", role: "use" });
  await bob.status(one.id);
  const [first, again, later] = one.room.entered;
  assert.equal(first, again);
  assert.equal(new Set([first, later, two.room.entered[0]]).size, 3);
});

test("excludeObservers follows the graph, and not who is online or can still get in", async () => {
  const { id, gadget, room, call } = await sharedWithBob();
  await bob.status(id);
  const exclude = (...ids) => call("A", "observe", { excludeObservers: ids });
  const [observer] = room.entered;
  await exclude("nobody");
  await assert.rejects(exclude(observer), BLOCKED);
  assert.match(
    JSON.stringify(await gadget.getLogs()),
    /blocked, since the gadget is shared with bob/,
  );
  assert.match(await cos.ctl("audit", id), /"blocked": ?true/);
  await assert.rejects(
    call("A", "observe", { checkedObservers: [] }),
    /not been checked for every/,
  );
  room.readers = ["alice"];
  await age(id);
  assert.equal(await bob.status(id), 403);
  await assert.rejects(exclude(observer), BLOCKED);
  await gadget.unshare({ user: "bob" });
  await exclude(observer);
});

test("a source outlives its binding once it has been read, for both roles", async () => {
  const [read, peeked, unread] = [1, 2, 3].map(() => vault.newRoom("alice"));
  const { id, gadget, call } = await keeperOf(alice, { A: read, B: peeked, C: unread });
  await call("A", "read", "plan");
  await call("B", "peek"); // with no authorizeObservation()
  for (const name of "ABC") await gadget.unbind(name);
  for (const [user, role] of [
    [bob, "use"],
    [carol, "build"],
  ]) {
    await gadget.share({ user: user.name, role });
    assert.deepEqual(await states(user, id), ["refused", "refused"]);
    read.readers.push(user.name);
    assert.equal(await user.status(id), 403);
    peeked.readers.push(user.name);
    assert.equal(await user.status(id), 200);
  }
});

test("a new binding ends the sessions of all who have not been verified against it", async () => {
  const { id, gadget, call } = await sharedWithBob();
  const session = await bob.join(id);
  await gadget.bind("B", vault.newRoom("alice").url, VAULT);
  await call("B", "read", "plan");
  await refused(session.stub.stored());
  assert.equal((await session.closed).code, 4428);
  assert.equal(await bob.status(id), 403);
});

/** Starts bob's open, and resolves once its check is at the door, which has said yes. */
async function heldAtDoor(id, room) {
  let status;
  const release = await new Promise((arrived) => {
    room.before = (_user, part) => {
      if (part !== "door") return undefined;
      room.before = undefined;
      return new Promise(arrived);
    };
    status = bob.status(id);
  });
  return () => {
    release();
    return status;
  };
}

test("a binding, a read or a removal during a verification is taken into account", async () => {
  const bound = await sharedWithBob();
  let finish = await heldAtDoor(bound.id, bound.room);
  await bound.gadget.bind("B", vault.newRoom("alice").url, VAULT);
  assert.equal(await finish(), 403);

  const read = await sharedWithBob();
  await read.call("A", "read", "open");
  read.room.secrets.plan = ["alice"];
  finish = await heldAtDoor(read.id, read.room);
  await read.call("A", "read", "plan");
  assert.equal(await finish(), 403);

  const removed = await sharedWithBob();
  finish = await heldAtDoor(removed.id, removed.room);
  await removed.gadget.unshare({ user: "bob" });
  assert.equal(await finish(), 404);
  await until(async () => !(await records(removed.id)).length);
});

test("an answer is withheld if a source is added during its call", async () => {
  const { id, gadget, room } = await sharedWithBob("build");
  await open(bob, id).bind("B", room.url, VAULT);
  await (await bob.join(id)).stub.call("B", "write", "x");
  let release;
  room.before = () =>
    room.writes.length && !release ? new Promise((go) => (release = go)) : undefined;
  const approval = refused(open(bob, id).approveActions([1]), /its answer is withheld/);
  await until(() => release);
  await gadget.bind("C", vault.newRoom("alice").url, VAULT);
  release();
  await approval;
});

test("a deleted gadget leaves no record of what it read", async () => {
  const { id, gadget, call } = await sharedWithBob();
  await bob.status(id);
  const track = (...names) => call("A", "observe", { track: names });
  await track(...Array.from({ length: 300 }, (_, n) => String(n)));

  const keys = () => cos.redis("keys", `*${id}*`);
  assert.equal((await keys()).match(/sources|observers|tracked/g).length, 3);
  await gadget.delete();
  assert.doesNotMatch(await keys(), /sources|observers|tracked/);
});

test("the owner is verified for a builder's binding, and neither's binding is a way round", async () => {
  const { id, gadget, call } = await sharedWithBob("build");
  const his = vault.newRoom("alice", "bob");
  await call("A", "write", "early");
  await open(bob, id).bind("B", his.url, VAULT);

  const { stub } = await bob.join(id);
  await stub.call("B", "read", "diary");
  his.readers = ["bob"];
  await age(id);
  assert.equal(await alice.status(id), 403);
  await refused(gadget.getLogs(), UNVERIFIED);
  await refused(stub.call("A", "write", "his diary"), /A is paused until alice/);
  assert.match(await stub.call("A", "peek"), /A is paused until alice/);

  const inbox = async () =>
    (await alice.api.listPendingActions()).actions.filter((action) => action.gadget === id);
  const [waiting] = await inbox();
  assert.equal(waiting.hidden, true);
  await refused(gadget.approveActions([waiting.id]), UNVERIFIED);
  assert.doesNotMatch(JSON.stringify([waiting, await gadget.rejectActions([waiting.id])]), /early/);

  his.readers.push("alice");
  assert.equal(await alice.status(id), 200);
  await stub.call("A", "write", "late");
  assert.equal((await inbox())[0].title, "Write late");
});

test("approve --all and reject --all cover the caller's own actions", async () => {
  const { id, room } = await sharedWithBob("build");
  await open(bob, id).bind("B", room.url, VAULT);
  const { stub } = await alice.join(id);
  for (const name of "AB") await stub.call(name, "write", name);
  await assert.rejects(cos.ctl("approve", id, "--all"), /on other people's accounts/);
  await cos.ctl("--as", "bob", "approve", id, "--all");
  await stub.call("B", "write", "later");
  assert.match(await cos.ctl("--as", "alice", "reject", id, "--all"), /Write A/);
  const { actions } = await open(alice, id).listActions();
  assert.deepEqual(
    actions.map(({ state }) => state),
    ["rejected", "applied", "pending"],
  );
  assert.deepEqual(room.writes, ["bob: B"]);
});

test("a removed builder's bindings, rules and actions go, and what they read still counts", async () => {
  const { id, gadget, room } = await sharedWithBob("build");
  const his = vault.newRoom("alice", "bob");
  await open(bob, id).bind("B", his.url, VAULT);
  const { stub } = await alice.join(id);
  await stub.call("B", "read", "diary");
  await stub.call("B", "write", "x");
  await open(bob, id).setRule("B", "write", false);
  await gadget.unshare({ user: "bob" });
  await until(() => room.left.length);
  assert.deepEqual(
    (await gadget.listBindings()).bindings.map(({ name }) => name),
    ["A"],
  );
  assert.deepEqual(
    (await gadget.listRules()).rules.map(({ binding }) => binding),
    ["A"],
  );
  assert.equal((await gadget.listActions()).actions[0].state, "rejected");
  await refused(stub.call("B", "peek"));
  assert.deepEqual(await records(id), ["alice"]);
  his.readers = ["bob"];
  await age(id);
  assert.equal(await alice.status(id), 403);
});

test("guests and group members are verified, and each loss of access dismisses them everywhere", async () => {
  const erin = await member(cos, "erin", "staff");
  const admin = alice.api.getAdminApi();
  const ways = {
    async link(gadget) {
      const link = await gadget.createShareLink({ role: "use" });
      await erin.api.redeemShareLink(keyOf(link));
      return () => gadget.unshare({ link: link.id });
    },
    async group(gadget) {
      await gadget.share({ group: "staff", role: "use" });
      return () => {
        erin.setGroups("");
        return erin.status("none");
      };
    },
    async leaving(gadget, id) {
      await gadget.share({ user: "erin", role: "use" });
      return () => erin.api.leaveGadget(id);
    },
    async suspension(gadget) {
      await gadget.share({ user: "erin", role: "use" });
      return () => admin.suspendUser("erin");
    },
  };
  for (const [way, letIn] of Object.entries(ways)) {
    const [A, B] = [vault.newRoom("alice", "erin"), vault.newRoom("alice")];
    const { id, gadget, call } = await keeperOf(alice, { A, B });
    const cutOff = await letIn(gadget, id);
    assert.equal(await erin.status(id), 403, way);
    await until(() => A.left.length && B.left.length);
    B.readers.push("erin");
    assert.equal(await erin.status(id), 200, way);
    A.secrets.plan = ["alice"];
    await assert.rejects(call("A", "read", "plan"), BLOCKED, way);
    await cutOff();
    await until(() => [A, B].every(({ left }) => left.includes(A.entered.at(-1))), way);
    assert.deepEqual(await records(id), [], way);
    await call("A", "read", "plan");
  }
});

test("a suspended builder's binding is refused, and works again once they are back", async () => {
  const frank = await member(cos, "frank");
  const { id, gadget } = await keeperOf(alice);
  await gadget.share({ user: "frank", role: "build" });
  await open(frank, id).bind("F", vault.newRoom("alice", "frank").url, VAULT);
  const { stub } = await alice.join(id);
  const peek = () => stub.call("F", "peek").catch(String);
  await cos.ctl("admin", "suspend", "frank");
  assert.match(await peek(), /frank, who has no access/);
  await cos.ctl("admin", "restore", "frank");
  assert.equal(await peek(), 200);
});

test("after a transfer, the new owner is verified against what the old one read", async () => {
  const grace = await member(cos, "grace");
  const room = vault.newRoom("grace");
  const { id, call } = await keeperOf(grace, { A: room });
  await call("A", "read", "plan");
  await cos.ctl("admin", "suspend", "grace");
  await cos.ctl("admin", "transfer", "grace", "carol");
  assert.equal(await carol.status(id), 403);
  room.readers.push("carol");
  assert.equal(await carol.status(id), 200);
  assert.deepEqual((await open(carol, id).listBindings()).bindings, []);
});

test("a gatekeeper that takes no observers is for the owner alone", async () => {
  const { id, gadget, room } = await sharedWithBob("build");
  const closet = { gatekeeper: "closet" };
  for (const user of [alice, bob]) await user.api.connectAccount({ ...closet, token: user.name });
  await refused(
    open(bob, id).bind("B", room.url, closet),
    /Only the gadget's owner can bind Closet/,
  );
  await gadget.bind("B", room.url, closet);
  await refused(open(bob, id).getUiBundle(), /Closet refused, since only the person who bound it/);
  await gadget.unbind("B");
  assert.equal(await bob.status(id), 200);
});

test("prohibitAllSharing is refused while shared, and otherwise locks the gadget for good", async () => {
  const { gadget, room, call } = await sharedWithBob();
  await gadget.bind("WEB", room.url, { gatekeeper: "http" });
  const prohibit = () => call("A", "observe", { prohibitAllSharing: true });
  await assert.rejects(prohibit(), /must not be shared, and the gadget is/);
  await gadget.unshare({ user: "bob" });
  const link = await gadget.createShareLink({ role: "use" });
  await assert.rejects(prohibit(), /must not be shared, and the gadget is/);
  await gadget.unshare({ link: link.id });
  await call("WEB", "fetch", "door");
  await prohibit();

  assert.equal(await call("A", "peek"), 200);
  await assert.rejects(call("A", "write", "x"), /can no longer submit actions/);
  await gadget.unbind("A");
  const sent = vault.service.requests.length;
  await assert.rejects(call("WEB", "fetch", "door?secret"), /a request can carry data/);
  assert.equal(vault.service.requests.length, sent);
  await refused(gadget.share({ user: "bob", role: "use" }), { code: "denied" });
  await refused(gadget.createShareLink({ role: "use" }), { code: "denied" });
  await refused(gadget.publishBlueprint(), { code: "denied" });
});
