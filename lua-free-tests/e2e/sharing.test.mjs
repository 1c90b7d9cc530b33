// Grants, groups and links, and what becomes of those who lose them.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { batch, handshake } from "../support/http.mjs";
import { keyOf, person, refused, withSso } from "../support/people.mjs";

const cos = await startCos({ nginx: withSso, env: { COS_ADMINS: "root" } });
after(() => cos.stop());

let made = 0;
const someone = (groups) => person(cos, `user${++made}`, groups);
const people = (count) => Array.from({ length: count }, () => someone());
const closeCode = async (session) => (await session.closed).code;
const listed = async (user) => (await user.api.listGadgets()).gadgets.map((g) => [g.id, g.role]);
const root = person(cos, "root");

async function audit(...args) {
  return (await cos.ctl("audit", ...args)).split("\n").map((line) => JSON.parse(line));
}

test("cosctl shares with someone who has never signed in, previews and unshares", async () => {
  const id = await cos.push("page", { "client.js": "" });
  const as = (user, command, ...args) => cos.ctl("--as", user, command, id, ...args);
  assert.equal(await as("alice", "share", " Bob ", "build"), "");
  await as("bob", "share", "carol", "use");
  await as("alice", "share", "--group", "Design", "use");
  const url = await as("bob", "link", "use", "--uses", "3", "--expires", "2h");
  const carol = person(cos, "carol");
  assert.deepEqual(await listed(carol), [[id, "use"]]);
  assert.equal(await carol.status(id), 200);

  const { links } = JSON.parse(await as("alice", "shares", "--json"));
  assert.ok(Math.abs(Date.parse(links[0].expires) - Date.now() - 7_200_000) < 60_000);
  assert.deepEqual((await as("alice", "shares")).split("\n"), [
    "user\tbob\tbuild\tby alice",
    "user\tcarol\tuse\tby bob",
    "group\tdesign\tuse\tby alice",
    `link\t${links[0].id}\tuse\tby bob, used 0 of 3, expires ${links[0].expires}`,
    "access\talice\towner\talice",
    "access\tbob\tbuild\talice > bob",
    "access\tcarol\tuse\talice > bob > carol",
  ]);

  const cutOff = "bob\tbuild\tnone\ncarol\tuse\tnone";
  assert.equal(await as("alice", "unshare", "bob", "--preview"), cutOff);
  assert.equal(await carol.status(id), 200);
  assert.equal(await as("alice", "unshare", "bob"), cutOff);
  assert.deepEqual([await carol.status(id), await listed(carol)], [404, []]);
  assert.match(await as("alice", "shares"), /carol\tuse\tby bob, who has no access/);
  await refused(carol.api.redeemShareLink(keyOf({ url })), { code: "not-found" });

  await cos.ctl("share", id, "bob", "use");
  await as("carol", "unshare", "Carol");
  await as("alice", "unshare", "--group", "design");
  await as("alice", "unshare", "--link", links[0].id);
  await assert.rejects(as("alice", "unshare", "carol"), /not shared with carol/);
  assert.deepEqual(
    (await audit(id)).slice(1).map((e) => [e.event, e.user, e.target ?? e.group, e.cutOff].join()),
    [
      "share.add,alice,bob,",
      "share.add,bob,carol,",
      "share.add,alice,design,",
      "share.add,bob,,",
      "share.remove,alice,bob,2",
      "share.add,operator,bob,",
      "share.remove,carol,carol,1",
      "share.remove,alice,design,",
      "share.remove,alice,,",
    ],
  );
  for (const bad of [
    ["--uses", "0"],
    ["--uses", "x"],
    ["--expires", "7"],
    ["--expires", "d"],
  ])
    assert.equal((await cos.tryCtl(["link", id, "use", ...bad])).status, 2);
});

test("wrong arguments are refused by name, and change nothing", async () => {
  const owner = someone();
  const { gadget } = await owner.create();
  for (const [method, argument, message] of [
    ["share", { user: "bob", role: "owner" }, /role must be/],
    ["share", { user: "bob", role: "use\0" }, /role must be/],
    ["share", { role: "use" }, /exactly one/],
    ["share", { user: "bob", group: "x", role: "use" }, /exactly one/],
    ["share", { user: " ", role: "use" }, /user's name/],
    ["share", { group: "a,b", role: "use" }, /comma/],
    ["share", { user: owner.name, role: "use" }, /owns this gadget/],
    ["unshare", { user: owner.name }, /owns this gadget/],
    ["unshare", { link: "" }, /not valid/],
    ["createShareLink", { role: "use", uses: 0 }, /at least 1/],
    ["createShareLink", { role: "use", expires: new Date(0) }, /future/],
    ["createShareLink", { role: "use", expires: Date.now() + 1e6 }, /Date/],
    ["createShareLink", { role: "use", expires: new Date(Number.NaN) }, /Date/],
  ])
    await refused(gadget[method](argument), message);
  const { grants, links } = await gadget.listShares();
  assert.deepEqual([grants, links], [[], []]);
});

test("a removal ends exactly the sessions and stubs of those it affects", async () => {
  const [owner, removed, below, lowered, other] = people(5);
  const { id, gadget } = await owner.create();
  await gadget.share({ user: removed.name, role: "build" });
  for (const { name } of [lowered, other]) await gadget.share({ user: name, role: "use" });
  const stub = await removed.api.openGadget(id);
  for (const { name } of [below, lowered]) await stub.share({ user: name, role: "build" });
  await stub.share({ user: other.name, role: "use" });
  const elsewhere = await removed.create();

  const ending = await Promise.all([removed, below, lowered].map((user) => user.join(id)));
  const staying = await Promise.all([owner, other].map((user) => user.join(id)));
  const apart = await removed.join(elsewhere.id);
  const [loweredStub, otherStub] = await Promise.all(
    [lowered, other].map((user) => user.api.openGadget(id)),
  );
  const hung = batch(`${below.base}/g/${id}/rpc`, below.headers).hang().catch(String);
  const download = await fetch(`${below.base}/g/${id}/export/csv`, { headers: below.headers });
  const downloaded = download.arrayBuffer().then(
    () => "whole",
    () => "broken",
  );
  await until(() => staying[0].stub.hanging());
  assert.equal(await staying[0].stub.add(), 1);

  const preview = await gadget.previewUnshare({ user: removed.name });
  assert.deepEqual(preview.affected, [
    { user: removed.name, from: "build", to: null },
    { user: below.name, from: "build", to: null },
    { user: lowered.name, from: "build", to: "use" },
  ]);
  assert.equal(await ending[0].stub.add(), 2);
  assert.deepEqual(await gadget.unshare({ user: removed.name }), preview);

  assert.deepEqual(await Promise.all(ending.map(closeCode)), [4403, 4403, 4403]);
  assert.match(await hung, /403/);
  assert.equal(await downloaded, "broken");
  await refused(stub.getMetadata(), { code: "not-found" });
  await refused(loweredStub.getMetadata(), /lowered/);
  assert.deepEqual([await staying[0].stub.add(), await staying[1].stub.add()], [3, 4]);
  assert.equal((await otherStub.getMetadata()).role, "use");
  assert.equal(await apart.stub.add(), 1);
  assert.equal((await elsewhere.gadget.getMetadata()).role, "owner");
  assert.equal(await (await lowered.join(id)).stub.add(), 5);

  await gadget.share({ user: removed.name, role: "build" });
  await refused(stub.getMetadata(), /has ended/);
  assert.equal(await below.role(id), "build");
});

test("a link is kept as a hash, and its guests go with it", async () => {
  const [owner, guest, barred] = people(3);
  const { id, gadget } = await owner.create();
  const link = await gadget.createShareLink({ role: "use" });
  const [, secret] = new RegExp(`^${cos.origin}/share#${id}\\.([0-9a-f]{32})$`).exec(link.url);
  assert.match(await (await fetch(link.url)).text(), /workshop\.js/);
  assert.equal(await guest.status(id), 404);

  const wrong = [`${id}.${link.id}`, `${link.id}.${secret}`, `${id}.`, secret, ""];
  for (const key of wrong) await refused(guest.api.redeemShareLink(key), /link is not valid/);
  const agent = { Authorization: `Bearer ${await cos.ctl("token", guest.name, "--agent", "a")}` };
  await refused(cos.api(agent).authenticate().redeemShareLink(keyOf(link)), { code: "denied" });
  for (const user of [guest, barred]) assert.equal(await user.api.redeemShareLink(keyOf(link)), id);
  await refused(cos.api(agent).authenticate().openGadget(id), { code: "not-found" });
  await refused(cos.api(agent).authenticate().leaveGadget(id), { code: "denied" });

  const shares = await gadget.listShares();
  assert.deepEqual(shares.people[1].path, [{ by: owner.name, link: link.id }]);
  assert.doesNotMatch(JSON.stringify(shares), /[0-9a-f]{64}/);
  await cos.redis("config", "set", "rdbcompression", "no");
  await cos.redis("save");
  const stored = readFileSync(`${cos.data}/redis/dump.rdb`, "latin1");
  assert.ok(stored.includes(createHash("sha256").update(secret).digest("hex")));
  assert.ok(!stored.includes(secret) && !cos.log().includes(secret));

  await gadget.unshare({ user: barred.name });
  await refused(barred.api.redeemShareLink(keyOf(link)), /link is not valid/);
  const session = await guest.join(id);
  await gadget.unshare({ link: link.id });
  assert.equal(await closeCode(session), 4403);
  await refused(guest.api.redeemShareLink(keyOf(link)), /revoked/);
  assert.equal(await cos.redis("exists", `cos:{g:${id}}:shares`), "0");
});

test("a crowd at a link gets exactly its uses, and nobody gets in after it expires", async () => {
  const { id, gadget } = await someone().create();
  const crowd = people(40);
  await Promise.all(crowd.map((user) => user.api.whoami()));
  const key = keyOf(await gadget.createShareLink({ role: "use", uses: 25 }));
  const answers = await Promise.all(
    crowd.map((user) => user.api.redeemShareLink(key).catch(String)),
  );
  assert.equal(answers.filter((answer) => answer === id).length, 25);
  assert.equal(answers.filter((answer) => /used up/.test(answer)).length, 15);
  const roles = await Promise.all(crowd.map((user) => user.role(id)));
  assert.deepEqual(
    roles,
    answers.map((answer) => (answer === id ? "use" : null)),
  );

  const expires = new Date(Date.now() + 1500);
  const brief = keyOf(await gadget.createShareLink({ role: "build", expires }));
  await until(() => Date.now() > expires);
  await refused(crowd[0].api.redeemShareLink(brief), /expired/);
});

test("a change of groups ends what depended on them, and nothing else", async () => {
  const [owner, below] = people(2);
  const [member, peer, both] = [someone("x, Eng,,y"), someone("eng"), someone("eng")];
  const { id, gadget } = await owner.create();
  await gadget.share({ group: "ENG", role: "build" });
  await gadget.share({ user: both.name, role: "build" });
  assert.deepEqual(await listed(member), [[id, "build"]]);
  assert.equal((await gadget.listShares()).people.length, 2);
  await member.api.openGadget(id).share({ user: below.name, role: "use" });
  assert.deepEqual(await listed(member), [[id, "build"]]);
  assert.deepEqual((await gadget.listShares()).people.at(-1).path, [
    { by: owner.name, group: "eng" },
    { by: member.name, user: below.name },
  ]);
  await refused(member.api.leaveGadget(id), /member of the group eng/);
  const sessions = await Promise.all([member, below, peer, both].map((user) => user.join(id)));

  for (const user of [member, both]) user.setGroups("x");
  assert.deepEqual([await member.status(id), await both.status(id)], [404, 200]);
  assert.deepEqual(await Promise.all(sessions.slice(0, 2).map(closeCode)), [4403, 4403]);
  assert.deepEqual([await sessions[2].stub.add(), await sessions[3].stub.add()], [1, 2]);

  const { affected } = await gadget.unshare({ group: "eng" });
  assert.deepEqual(affected, [{ user: peer.name, from: "build", to: null }]);
  assert.equal(await closeCode(sessions[2]), 4403);
  const seen = (await audit()).filter((e) => e.event === "user.groups" && e.target === member.name);
  assert.deepEqual(
    seen.map((entry) => entry.groups),
    [["x", "eng", "y"], ["x"]],
  );

  member.setGroups(Array.from({ length: 1025 }, (_, i) => i).join());
  assert.equal(await member.status(id), 400);
});

test("a list merges one's own gadgets with those of one's groups, across pages", async () => {
  const [owner, member] = [someone(), someone("p,q")];
  const ids = [];
  for (let i = 0; i < 105; i++) {
    const { id, gadget } = await (i % 5 ? owner : member).create({ "client.js": "" });
    for (const group of ["p", "q"].slice(0, i % 5)) await gadget.share({ group, role: "use" });
    ids.push(id);
  }
  const first = await member.api.listGadgets();
  const second = await member.api.listGadgets({ cursor: first.cursor });
  assert.deepEqual([first.gadgets.length, second.cursor], [100, null]);
  assert.deepEqual([...first.gadgets, ...second.gadgets].map(({ id }) => id).sort(), ids.sort());
  const { transferred } = await root.api.getAdminApi().transferGadgets(owner.name, member.name);
  assert.equal(transferred.length, 84);
  assert.equal(
    (await root.api.getAdminApi().transferGadgets(member.name, "heir")).transferred.length,
    105,
  );
});

test("deleting a shared gadget ends its sessions, and leaves no key or list naming it", async () => {
  const [owner, user] = people(2);
  const { id, gadget } = await owner.create();
  await gadget.share({ user: user.name, role: "use" });
  await gadget.share({ group: "gone", role: "use" });
  const session = await user.join(id);
  const lists = async () => (await cos.redis("keys", "*:gadgets")).split("\n").length;
  const before = await lists();
  await gadget.delete();
  assert.equal(await closeCode(session), 4403);
  await until(async () => (await lists()) === before - 3);
  await until(async () => (await cos.redis("keys", `*${id}*`)) === "");
});

test("a suspended user is refused everywhere, with what hangs from them", async () => {
  const [owner, user, below, guest] = people(4);
  const [{ id, gadget }, own, unopened] = [
    await owner.create(),
    await user.create(),
    await owner.create(),
  ];
  for (const each of [gadget, unopened.gadget])
    await each.share({ user: user.name, role: "build" });
  await user.api.openGadget(id).share({ user: below.name, role: "use" });
  await own.gadget.share({ user: guest.name, role: "use" });
  const login = async () =>
    fetch(`${cos.origin}/login`, {
      method: "POST",
      body: keyOf({ url: await cos.ctl("login", user.name) }),
    });
  const cookie = { Cookie: (await login()).headers.get("set-cookie").split(";")[0] };
  const token = await cos.bearer(user.name);
  const apiSocket = user.socket("/api");
  await apiSocket.stub.authenticate().whoami();
  const ending = [apiSocket, await user.join(id), await user.join(own.id), await below.join(id)];
  const staying = [await owner.join(id), await guest.join(own.id)];

  await assert.rejects(cos.ctl("--as", owner.name, "admin", "suspend", user.name), /COS_ADMINS/);
  for (const name of ["root", "operator"])
    await refused(root.api.getAdminApi().suspendUser(name), /cannot suspend/);
  await cos.ctl("--as", "root", "admin", "suspend", user.name);
  assert.deepEqual(await Promise.all(ending.map(closeCode)), [4403, 4403, 4403, 4403]);
  for (const session of staying) assert.equal(await session.stub.add(), 1);
  assert.deepEqual(
    [await user.status(own.id), await below.status(id), await guest.status(own.id)],
    [403, 404, 200],
  );
  for (const headers of [cookie, token])
    for (const url of [cos.rpcUrl(own.id), `ws://127.0.0.1:${cos.port}/api`])
      assert.equal((await handshake(url, headers)).status, 403);
  assert.equal((await login()).status, 403);
  await assert.rejects(cos.ctl("--as", user.name, "list"), /suspended/);
  await until(
    async () => (await audit(unopened.id)).at(-1).cutOff === 1,
    "a review of the unopened gadget",
  );

  await cos.kill("cosd");
  assert.equal(await user.status(own.id), 403);
  await cos.ctl("admin", "restore", user.name);
  assert.deepEqual([await user.status(id), await below.status(id)], [200, 200]);
});

test("a transfer keeps the collaborators and cuts off the old owner", async () => {
  const [from, to, user, third] = people(4);
  const [shared, plain, secret, theirs] = [
    await from.create(),
    await from.create(),
    await from.create(),
    await third.create(),
  ];
  await theirs.gadget.share({ user: from.name, role: "build" });
  await shared.gadget.share({ user: user.name, role: "use" });
  const link = await shared.gadget.createShareLink({ role: "build" });
  const meta = `cos:{g:${secret.id}}:meta`;
  const record = { ...JSON.parse(await cos.redis("get", meta)), sharingProhibited: true };
  await cos.redis("set", meta, JSON.stringify(record));
  await refused(secret.gadget.share({ user: user.name, role: "use" }), /must not be shared/);
  const sessions = [
    await from.join(shared.id),
    await from.join(plain.id),
    await user.join(shared.id),
  ];

  const { stdout, stderr } = await cos.tryCtl(["admin", "transfer", from.name, to.name]);
  assert.deepEqual(stdout.trim().split("\n").sort(), [shared.id, plain.id].sort());
  assert.match(stderr, new RegExp(`${secret.id} stays`));
  assert.deepEqual(await Promise.all(sessions.slice(0, 2).map(closeCode)), [4403, 4403]);
  assert.equal(await sessions[2].stub.add(), 1);
  await refused(plain.gadget.delete(), { code: "not-found" });
  await refused(from.api.redeemShareLink(keyOf(link)), /not valid/);
  assert.deepEqual(Object.fromEntries(await listed(to)), {
    [shared.id]: "owner",
    [plain.id]: "owner",
  });
  assert.deepEqual(Object.fromEntries(await listed(from)), {
    [secret.id]: "owner",
    [theirs.id]: "build",
  });
  assert.equal((await to.api.openGadget(shared.id).listShares()).grants[0].by, to.name);
  const { event, from: giver, target } = (await audit(plain.id)).at(-1);
  assert.deepEqual([event, giver, target], ["gadget.transfer", from.name, to.name]);
  await assert.rejects(cos.ctl("admin", "transfer", to.name, to.name), /the same/);
});
