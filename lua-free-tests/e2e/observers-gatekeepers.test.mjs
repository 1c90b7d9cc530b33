// How the http, kv and github gatekeepers decide who may see what they have read.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { startGitHub } from "../support/github.mjs";
import { ageVerdicts, person, refused, withSso } from "../support/people.mjs";
import { keeperOf, startVault } from "../support/vault.mjs";

const [vault, github] = [await startVault(), await startGitHub()];
const env = { COS_FETCH_ALLOW: `${vault.service.pair},${github.pair}` };
const cos = await startCos({ nginx: withSso, env });
after(async () => {
  vault.service.stop();
  await github.stop();
  await cos.stop();
});
const [alice, bob, carol] = ["alice", "bob", "carol"].map((name) => person(cos, name));
for (const { api, name } of [alice, bob, carol]) {
  await api.connectAccount({ gatekeeper: "http", url: vault.service.url, token: name });
}
const asAlice = (...args) => cos.ctl("--as", "alice", ...args);
const BLOCKED = /read was blocked: a collaborator/;

async function gadgetOn(url) {
  const made = await keeperOf(alice);
  await asAlice("bind", made.id, "B", url);
  return { ...made, get: (...args) => made.call("B", "fetch", ...args) };
}

test("Bob is admitted, Carol is refused, and a read that Bob may not see waits for his removal", async () => {
  const room = vault.newRoom("alice", "bob");
  room.secrets.salaries = ["alice"];
  const { id, get } = await gadgetOn(room.url);
  const plan = await get("papers/plan");
  assert.match(plan, /^200 .*plan/);
  await asAlice("share", id, "bob", "use");
  await asAlice("share", id, "carol", "use");

  const session = await bob.join(id);
  assert.deepEqual(await session.stub.stored(), [plan]);
  assert.equal(await carol.status(id), 403);
  await assert.rejects(cos.ctl("--as", "carol", "call", id, "stored"), /Web address refused/);

  const menu = await get("papers/menu");
  await assert.rejects(get("papers/salaries"), BLOCKED);
  assert.deepEqual(await session.stub.stored(), [plan, menu]);
  assert.equal(await bob.status(id), 200, "a blocked read is not tracked");

  await asAlice("unshare", id, "bob");
  assert.match(await get("papers/salaries"), /^200 .*salaries/);
  assert.equal((await session.closed).code, 4403);
  await asAlice("share", id, "bob", "use");
  assert.equal(await bob.status(id), 403);
});

test("http: another body is a no, and so is the same refusal of what once could be read", async () => {
  const room = vault.newRoom("alice", "bob");
  const { id, gadget, get } = await gadgetOn(room.url);
  await get("papers/plan", { headers: { accept: "text/csv" } });
  await gadget.share({ user: "bob", role: "use" });
  assert.equal(await bob.status(id), 200);
  const last = vault.service.requests.slice(-2).map(({ headers: h }) => h.authorization + h.accept);
  assert.deepEqual(last.sort(), ["Bearer alicetext/csv", "Bearer bobtext/csv"]);

  await assert.rejects(get("whoami"), BLOCKED);
  room.readers = [];
  await ageVerdicts(cos, id);
  assert.equal(await bob.status(id), 403);
  room.before = () => 503;
  await refused(bob.api.openGadget(id).getUiBundle(), /Web address is unreachable/);
});

test("http: a binding with no account needs none, and sends no observer's token", async () => {
  const dave = person(cos, "dave");
  const room = vault.newRoom();
  const { id, gadget, call } = await keeperOf(dave);
  await gadget.bind("B", room.url);
  await gadget.share({ user: "bob", role: "use" });
  const sent = vault.service.requests.length;
  await call("B", "fetch", "door");
  await bob.join(id);
  await call("B", "fetch", "door");
  const tokens = vault.service.requests.slice(sent).map(({ headers }) => headers.authorization);
  assert.deepEqual(tokens, [undefined, undefined]);
});

test("kv: the namespace's owner names its readers", async () => {
  const { id, gadget, call } = await gadgetOn("kv://plans");
  await call("B", "get", "key");
  await gadget.share({ user: "bob", role: "build" });
  await bob.api.setReaders("kv://plans", ["bob"]);
  await asAlice("readers", "kv://other", "add", "bob");
  assert.equal(await bob.status(id), 403);
  assert.equal(await asAlice("readers", "kv://plans", "add", "BOB", "carol"), "bob\ncarol");
  await bob.api.openGadget(id).bind("HIS", vault.newRoom().url);
  const [session, own] = [await bob.join(id), await alice.join(id)];

  assert.equal(await asAlice("readers", "kv://plans", "remove", "bob"), "carol");
  assert.equal((await session.closed).code, 4428);
  await refused(own.stub.call("HIS", "fetch", "door"), /HIS is paused until bob/);
  assert.equal(await bob.status(id), 403);
  await assert.rejects(asAlice("readers", "kv://plans", "remove", "bob"), /not among the readers/);
});

test("github: the observer's own token must read the repository, or the issue", async (t) => {
  await github.connect(cos);
  const repo = await github.repo();
  await repo.send("POST", "/issues", { title: "Private" });
  await bob.api.connectAccount({ gatekeeper: "github", url: github.url, token: "token-of-bob" });
  const gadgets = [await gadgetOn(repo.url), await gadgetOn(`${repo.url}/issues/1`)];
  const statuses = () => Promise.all(gadgets.map(({ id }) => bob.status(id)));
  for (const { gadget } of gadgets) await gadget.share({ user: "bob", role: "use" });
  assert.deepEqual(await statuses(), [403, 403]);
  await repo.send("PUT", "/collaborators/bob", { permission: "pull" });
  assert.deepEqual(await statuses(), [200, 200]);
  github.on(t, /\/issues/, () => Response.json({ message: "Not accessible" }, { status: 403 }));
  for (const { id } of gadgets) await ageVerdicts(cos, id);
  assert.deepEqual(await statuses(), [403, 403]);
});
