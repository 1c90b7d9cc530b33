// Sharing a gadget that reads a real service through `http`: its replies vary, tokens expire, and
// pages go.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { searchAudit } from "../support/audit.mjs";
import { startCos, until } from "../support/cos.mjs";
import { ageVerdicts, observersOf, refused, withSso } from "../support/people.mjs";
import { startWiki } from "../support/wiki.mjs";

const wiki = await startWiki();
const env = { COS_FETCH_ALLOW: wiki.service.pair, COS_ADMINS: "alice", COS_VERIFY_TIMEOUT: "6s" };
const cos = await startCos({ nginx: withSso, env });
after(async () => {
  wiki.service.stop();
  await cos.stop();
});
const [alice, bob, carol] = await Promise.all(
  ["alice", "bob", "carol"].map((n) => wiki.member(cos, n)),
);
const open = (user, id) => user.api.openGadget(id);
const admin = alice.api.getAdminApi();

test("with the same rights he gets in, and the owner reads on past 200 addresses", async () => {
  const { id, gadget, space, get, readPages } = await wiki.gadgetOf(alice, bob);
  await readPages(195);
  const { stub } = await bob.join(id);
  for (let page = 195; page < 230; page++) assert.match(await get(page), /^200/);
  assert.equal((await stub.stored()).length, 230);

  await gadget.share({ user: "carol", role: "use" });
  space.readers.push("carol");
  space.secrets[220] = ["alice", "bob"];
  assert.equal(await carol.status(id), 403);
  space.secrets[220].push("carol");
  assert.equal(await carol.status(id), 200);
});

let count = 0;
const PERSONAL = {
  me: (user) => user,
  counted: (user) => `${user}-${count++}`,
  balance: (user) => (user === "alice" ? 5_000_000 : 7_000_000) + count++,
  unread: (user) => (user === "alice" ? 4 : 4000) + count++,
  inbox: (user) => [`Mail ${count++} for ${user}`],
  growing: (user) => Array(++count).fill(user),
  long: () => randomBytes(100).toString("hex"),
  many: () => Array.from({ length: 40 }, () => randomBytes(8).toString("hex")),
  words: () => ["Salaries", "Lunch", "Offer", "Merger", "Holiday"][count++ % 5],
};

test("an answer that depends on who asks keeps him out, however fast it changes", async () => {
  for (const [page, answer] of Object.entries(PERSONAL)) {
    const before = await wiki.gadgetOf(alice, bob);
    before.space.answers[page] = answer;
    await before.get(page);
    assert.equal(await bob.status(before.id), 403, page);

    const { id, space, get } = await wiki.gadgetOf(alice, bob);
    space.answers[page] = answer;
    const { stub } = await bob.join(id);
    await get(page).catch((error) => assert.match(error.message, /was blocked/));
    assert.deepEqual(await stub.stored().catch(() => []), [], page);
  }
});

test("a definite no blocks the read, and says whom it concerns", async () => {
  const { id, gadget, space, get } = await wiki.gadgetOf(alice, bob, carol);
  for (const user of [bob, carol]) await user.join(id);
  space.secrets.salaries = ["alice", "carol"];
  await assert.rejects(
    get("salaries"),
    /not permitted to see it \(bob\)\. alice can remove them.*name them/,
  );
  const [{ id: source, blocking }] = await gadget.listSources();
  assert.deepEqual(blocking, ["bob"]);
  const [seen] = await open(carol, id).listSources();
  assert.deepEqual([seen.user, seen.url, seen.blocking, seen.readers], ["alice", ...Array(3)]);

  await refused(open(bob, id).setReaders(source, ["bob"]), { code: "not-found" });
  await gadget.setReaders(source, ["Bob"]);
  assert.match(await get("salaries"), /^200/);
  assert.deepEqual((await gadget.listSources())[0].blocking, []);
  assert.equal(await bob.status(id), 200);

  const session = await bob.join(id);
  await gadget.setReaders(source, []);
  assert.equal((await session.closed).code, 4428);
  assert.equal(await bob.status(id), 403);
});

const DOUBTS = {
  "his token expires": [/no longer accepts your sign-in/, () => 401],
  "the service fails him": [/is unreachable/, () => 503],
  "he is sent to sign in": [/reconnect your account/, () => 302],
  "it never answers him": [/timed out/, () => new Promise(() => {})],
};

test("where nobody can tell", { concurrency: true }, async (t) => {
  const cases = Object.entries(DOUBTS).map(([name, [message, trouble]]) =>
    t.test(`${name}: the read goes on, and he is out until he passes on it`, async () => {
      const { id, space, get } = await wiki.gadgetOf(alice, bob);
      await get("plan");
      const session = await bob.join(id);
      space.before = (user) => (user === "bob" ? trouble() : undefined);
      space.secrets.salaries = ["alice"];
      assert.match(await get("menu"), /^200/);
      assert.equal((await session.closed).code, 4428);
      assert.equal(await space.cost(() => get("salaries")), 1);
      await refused(open(bob, id).getUiBundle(), message);

      space.before = undefined;
      await refused(open(bob, id).getUiBundle(), /Web address refused/);
      space.secrets.salaries.push("bob");
      assert.equal(await bob.status(id), 200);
    }),
  );
  await Promise.all(cases);
});

test("the service's bad minute shuts nobody out, and its words reach nobody", async () => {
  const { id, gadget, space, get } = await wiki.gadgetOf(alice, bob);
  await get("plan");
  const { stub } = await bob.join(id);
  for (const status of [503, 401]) {
    space.before = () => status;
    assert.equal(await get("plan"), `${status} `);
  }
  const troubles = async () =>
    Promise.all(
      [gadget, open(bob, id)].map(async (api) => (await api.listSources())[0].accountTrouble),
    );
  assert.deepEqual(await troubles(), ["refused", "refused"]);
  space.before = undefined;
  await get("plan");
  assert.deepEqual(await troubles(), [undefined, undefined]);
  assert.equal((await stub.stored()).length, 4);
});

test("a page that has gone ends no verdict, and a newcomer can be named unless an admin forbids it", async (t) => {
  const { id, gadget, space, get } = await wiki.gadgetOf(alice, bob, carol);
  await get("draft");
  assert.equal(await bob.status(id), 200);
  space.gone.add("draft");
  await ageVerdicts(cos, id);
  assert.equal(await bob.status(id), 200);
  await refused(open(carol, id).getUiBundle(), /has gone.*alice can also name you as a reader/);

  await cos.ctl("--as", "alice", "readers", space.url, "add", "carol");
  const session = await carol.join(id);
  const { entries } = await searchAudit(admin, { event: "readers.set" });
  assert.deepEqual([entries.at(-1).user, entries.at(-1).readers], ["alice", ["carol"]]);

  t.after(() => cos.ctl("admin", "set", "namedReaders", "on"));
  await cos.ctl("admin", "set", "namedReaders", "off");
  assert.equal((await session.closed).code, 4428);
  await refused(open(carol, id).getUiBundle(), /An admin can allow/);
  const [{ id: source }] = await gadget.listSources();
  await refused(gadget.setReaders(source, ["bob"]), /An admin has forbidden/);
  assert.deepEqual(await gadget.setReaders(source, ["carol"]), ["carol"]);
  assert.deepEqual(await alice.api.setReaders("kv://notes", ["bob"]), ["bob"]);
});

test("past what can be tracked, those who are in stay in, and newcomers must be named", async () => {
  const { id, gadget, space, call } = await wiki.gadgetOf(alice, bob, carol);
  const { stub } = await bob.join(id);
  // The cap on bytes, which takes fewer reads to reach than that on their number.
  const read = (page) =>
    call("WIKI", "fetch", page, { headers: { "x-padding": "x".repeat(7800) } });
  for (let page = 0; page < 140; page++) await read(String(page));
  space.secrets.salaries = ["alice"];
  await assert.rejects(read("salaries"), /was blocked/);
  await ageVerdicts(cos, id);
  assert.equal(await bob.status(id), 200);
  assert.equal((await stub.stored()).length, 140);
  await refused(open(carol, id).getUiBundle(), /more than can be checked.*name you/);
  await gadget.setReaders((await gadget.listSources())[0].id, ["carol"]);
  assert.equal(await carol.status(id), 200);
});

test("the binding's own account going ends no verdict, and newcomers are told whose it is", async () => {
  const dave = await wiki.member(cos, "dave");
  const { id, get } = await wiki.gadgetOf(dave, bob, carol);
  await get("plan");
  assert.equal(await bob.status(id), 200);
  await dave.api.openAccount(dave.account.id).disconnect();
  await ageVerdicts(cos, id);
  assert.equal(await bob.status(id), 200);
  await refused(
    open(carol, id).getUiBundle(),
    /the account of dave has expired or been disconnected/,
  );
  assert.equal((await open(bob, id).listSources())[0].accountTrouble, "disconnected");
});

test("a long check goes on after its caller has been told how far it is", async () => {
  const { id, space, readPages } = await wiki.gadgetOf(alice, bob);
  await readPages(40);
  let release;
  const gate = new Promise((go) => (release = go));
  const late = space.asked.length + 16 * 3;
  space.before = () => (space.asked.length > late + 2 ? gate : undefined);
  const check = async () => (await open(bob, id).getVerification({ wait: 50 }))[0];
  await until(async () => /16 of 40 reads/.test((await check()).advice));
  assert.equal((await check()).state, "checking");
  release();
  await until(
    async () => (await searchAudit(admin, { gadget: id, event: "observer.add" })).entries.length,
  );
});

test("having been named never comes to count as having passed", async (t) => {
  const { id, gadget, space, get } = await wiki.gadgetOf(alice, bob);
  space.readers = ["alice"];
  await get("salaries");
  await alice.api.setReaders(space.url, ["bob"]);
  assert.equal(await bob.status(id), 200);
  t.after(() => admin.updateConfig({ namedReaders: true }));
  await admin.updateConfig({ namedReaders: false });
  space.before = (user) => (user === "bob" ? 503 : undefined);
  for (const attempt of [1, 2]) assert.equal(await bob.status(id), 403, `attempt ${attempt}`);
  assert.equal((await gadget.listSources())[0].nameable, false);
});

test("what he has passed on stays passed, through a naming and a page that breaks", async () => {
  const { id, space, get } = await wiki.gadgetOf(alice, bob);
  await bob.join(id);
  for (const page of ["draft", "report", "plan"]) await get(page);
  await alice.api.setReaders(space.url, ["bob"]);
  await get("menu");
  await alice.api.setReaders(space.url, []);
  space.gone.add("draft");
  space.before = (_user, page) => (page === "report" ? 500 : undefined);
  assert.equal(await bob.status(id), 200);

  space.before = () => 500;
  await ageVerdicts(cos, id);
  await refused(open(bob, id).getUiBundle(), /is unreachable/);
});

test("a refusal that the last release stored is not undone by a sample", async () => {
  const { id, space, readPages } = await wiki.gadgetOf(alice, bob);
  await readPages(1);
  await readPages(20);
  assert.equal(await bob.status(id), 200);
  space.secrets[0] = ["alice"];
  const [[observer], key] = await observersOf(cos, id);
  const [[source, { ticket, account }]] = Object.entries(observer.entries);
  observer.entries[source] = { ticket, account, admitted: true, lapsed: true };
  await cos.redis("hset", key, observer.user, JSON.stringify(observer));
  assert.equal(await bob.status(id), 403);
});

test("his expired token blocks no read while his agent has the gadget open", async () => {
  const { id, space, get } = await wiki.gadgetOf(alice, bob);
  await get("plan");
  const agent = await agentOf(cos, bob);
  await agent.control.introduceGadget(id, "use");
  const session = await agent.join(id);
  space.before = (user) => (user === "bob" ? 401 : undefined);
  assert.match(await get("menu"), /^200/);
  assert.equal((await session.closed).code, 4428);
});

test("a builder who is away and has lost his rights is sent nothing on an aged verdict", async () => {
  const { id, gadget, space, get, call } = await wiki.gadgetOf(alice, bob);
  await get("plan");
  await gadget.share({ user: "bob", role: "build" });
  const his = wiki.newSpace("alice", "bob");
  await open(bob, id).bind("HIS", his.url);
  await ageVerdicts(cos, id);
  await call("HIS", "fetch", "log");
  assert.equal(await alice.status(id), 200);

  space.readers = ["alice"];
  await ageVerdicts(cos, id);
  await assert.rejects(call("HIS", "fetch", "leak"), /HIS is paused until bob/);
  assert.deepEqual(wiki.service.sent(`${new URL(his.url).pathname}/leak`), []);
});

test("that both are now sent to sign in is no proof, and ends no verdict by itself", async () => {
  const { id, space, get } = await wiki.gadgetOf(alice, bob, carol);
  space.steady = true;
  await get("plan");
  assert.equal(await bob.status(id), 200);
  space.before = (user) => (user === "bob" ? undefined : 302);
  await refused(open(carol, id).getUiBundle(), /has gone, has moved/);
  await ageVerdicts(cos, id);
  assert.equal(await bob.status(id), 200);
});

test("nor is a sign-in form that both now get in place of a page", async () => {
  const { id, space, get } = await wiki.gadgetOf(alice, bob);
  space.type = "text/html";
  await get("salaries");
  space.answers.salaries = () => `${"<p>Welcome.</p>".repeat(50)}<input type=password>`;
  await refused(open(bob, id).getUiBundle(), /has gone, has moved/);
  space.answers.salaries = () => "<p>They have changed.</p>";
  assert.equal(await bob.status(id), 200);
});
