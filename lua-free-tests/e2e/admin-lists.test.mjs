// What the Admin Panel lists: featured blueprints, users, running gadgets and audit entries.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fillAudit, searchAudit } from "../support/audit.mjs";
import { startCos, until, writeFolder } from "../support/cos.mjs";
import { startCosd } from "../support/daemon.mjs";
import { refused } from "../support/people.mjs";

const env = {
  COS_ADMINS: "root",
  COS_BLUEPRINTS: writeFolder("blueprints", { "one/client.js": "", "two/client.js": "" }),
};
const cos = await startCos({ env });
after(() => cos.stop());

const apiOf = async (user) => cos.api(await cos.bearer(user)).authenticate();
const [root, alice, bob] = await Promise.all(["root", "alice", "bob"].map(apiOf));
const admin = await root.getAdminApi();
const logged = async (event) => (await admin.listAudit({ event })).entries;

test("a featured blueprint comes first in everyone's list, once, until it is taken off", async () => {
  const gadget = alice.openGadget(await cos.push("board", { "client.js": "" }));
  const { id } = await gadget.publishBlueprint();
  const listed = async (api) =>
    (await api.listBlueprints()).blueprints.map((each) => each.id + (each.featured ? "*" : ""));
  assert.deepEqual(await listed(bob), ["one", "two"]);

  await refused(cos.ctl("--as", "alice", "admin", "feature", id), /not in COS_ADMINS/);
  await refused(admin.setFeatured("three", true), /no such blueprint/);
  await cos.ctl("admin", "feature", "two");
  await admin.setFeatured(id, true);
  await admin.setFeatured("two", true);
  assert.deepEqual(await listed(bob), ["two*", `${id}*`, "one"]);
  assert.deepEqual(await listed(alice), ["two*", `${id}*`, "one"]);
  assert.deepEqual(
    (await logged("blueprint.feature")).map(({ title }) => title),
    ["two", "board"],
  );

  await cos.ctl("admin", "unfeature", "two");
  assert.deepEqual(await listed(bob), [`${id}*`, "one", "two"]);
  await alice.openBlueprint(id).delete();
  assert.deepEqual(await listed(bob), ["one", "two"]);
});

test("no more than 100 are featured", async () => {
  const gone = Array.from({ length: 100 }, (_, n) => [`gone-${n}`, `{"id":"gone-${n}"}`]);
  await cos.redis("HSET", "cos:{c:admin}:featured", ...gone.flat());
  await refused(admin.setFeatured("one", true), /At most 100/);
  await admin.setFeatured("gone-0", false);
  await admin.setFeatured("one", true);
  assert.equal((await bob.listBlueprints()).blueprints.length, 2);
});

test("users are listed by name, in pages, with their standing, and can be searched", async () => {
  const names = Array.from({ length: 120 }, (_, n) => `member${n + 100}`);
  await Promise.all(names.map((name) => admin.restoreUser(name)));
  await admin.suspendUser("Member150");
  const first = await admin.listUsers();
  const second = await admin.listUsers({ cursor: first.cursor });
  assert.deepEqual([first.users.length, second.cursor], [100, null]);
  const all = [...first.users, ...second.users].map(({ name }) => name);
  assert.deepEqual(
    all.filter((name) => name !== "operator"),
    ["alice", "bob", ...names, "root"],
  );
  assert.deepEqual((await admin.listUsers({ query: " BER15" })).users.slice(0, 2), [
    { name: "member150", admin: false, suspended: true, storage: 0 },
    { name: "member151", admin: false, suspended: false, storage: 0 },
  ]);
  assert.equal(await cos.ctl("admin", "users", "roo"), "admin\troot");
  assert.equal((await cos.ctl("admin", "users", "member")).split("\n").length, 120);
});

const HOG = {
  "server.js": `export class Gadget {
    constructor(ctx) { this.ctx = ctx; }
    count = 0;
    add() { return ++this.count; }
    hold() { this.held = new Uint8Array(30e6).fill(1); }
    spin() { for (const end = Date.now() + 300; Date.now() < end; ); }
    keep() { this.ctx.storage.kv.put("k", "x".repeat(100000)); }
  }`,
};

test("running gadgets are listed by what they use, and an admin can stop one", async () => {
  const ids = {};
  for (const method of ["hold", "spin", "keep"]) {
    ids[method] = await cos.push(method, HOG);
    await cos.connect(ids[method])[method]();
  }
  await cos.push("asleep", HOG);
  const top = async (orderBy) => (await admin.listRunningGadgets({ orderBy })).gadgets[0];
  const [memory, cpu, storage] = [await top("memory"), await top("cpu"), await top("storage")];
  assert.deepEqual([memory.title, cpu.title, storage.title], ["hold", "spin", "keep"]);
  assert.ok(memory.memory > storage.memory + 25e6 && cpu.cpu > storage.cpu, JSON.stringify(cpu));
  assert.ok(storage.storage > 100_000 && storage.storage < 101_000);
  assert.deepEqual([cpu.owner, cpu.sessions, cpu.started instanceof Date], ["alice", 1, true]);
  const { nodes } = await admin.listRunningGadgets();
  assert.deepEqual(nodes, [{ id: cpu.node, running: 3 }]);
  await refused(admin.listRunningGadgets({ orderBy: "title" }), /memory, cpu or storage/);

  const session = cos.connect(ids.hold);
  assert.equal(await session.add(), 1);
  await refused(cos.ctl("--as", "alice", "admin", "stop", ids.hold), /not in COS_ADMINS/);
  await admin.stopGadget(ids.hold);
  await refused(session.add(), /An admin stopped the gadget/);
  assert.doesNotMatch(await cos.ctl("admin", "running"), /hold/);
  assert.match(await cos.ctl("--as", "alice", "logs", ids.hold), /An admin stopped/);
  assert.deepEqual((await logged("gadget.stop"))[0].user, "root");
  assert.equal(await cos.connect(ids.hold).add(), 1);
  await refused(admin.stopGadget("0".repeat(32)), { code: "not-found" });
});

test("another node's gadgets are listed and stopped too, and a silent node is named", async () => {
  const other = await startCosd({ COS_REDIS: `unix:${cos.redisSocket}` });
  const id = await other.push(HOG);
  await other.ctl("call", id, "add");
  const find = async () => (await admin.listRunningGadgets()).gadgets.find((row) => row.id === id);
  const row = await until(find);
  assert.equal(row.node, readFileSync(join(other.data, "node"), "utf8"));
  assert.ok(row.memory > 0);
  await admin.stopGadget(id);
  await until(async () => (await other.ctl("call", id, "add")) === "1");
  await other.stop();
  assert.equal((await admin.listRunningGadgets()).nodes.length, 1);

  await cos.redis("SET", "cos:node:{silent}", "run");
  await cos.redis("SADD", "cos:nodes", "silent");
  assert.deepEqual((await admin.listRunningGadgets()).nodes[1], { id: "silent", running: null });
});

test("a search of the audit log finds what a plain filter would, in both directions", async () => {
  const from = Date.now() - 86_400_000;
  const entryAt = (n) => ({
    event: n % 1009 === 0 ? "action.submit" : n % 7 === 0 ? "actions.x" : "observation",
    user: n % 13_001 === 5 ? "carol" : "carolyn",
    title: n % 9973 === 0 ? 'Say "Hé\\llo"' : "carol",
  });
  const all = fillAudit(cos, 32_000, entryAt, from).map((id, n) => ({ id, n, ...entryAt(n) }));
  const range = (since, before) => ({
    since: new Date(from + since),
    before: new Date(from + before),
  });
  for (const [options, wanted] of [
    [{ user: "Carol " }, ({ user }) => user === "carol"],
    [{ event: "action" }, ({ event }) => event === "action.submit"],
    [{ text: '"hé\\L' }, ({ title }) => title !== "carol"],
    [range(700, 1200), ({ n }) => n >= 700 && n < 1200],
    [{ ...range(0, 2000), observations: false }, (e) => e.n < 2000 && e.event !== "observation"],
    [{ ...range(0, 500), text: "title" }, () => false],
  ]) {
    const expected = all.filter(wanted).map(({ id }) => id);
    for (const newestFirst of [false, true]) {
      const { entries } = await searchAudit(admin, { ...options, newestFirst });
      const ids = entries.map(({ id }) => id);
      assert.deepEqual(newestFirst ? ids.toReversed() : ids, expected, JSON.stringify(options));
    }
  }
  assert.equal((await searchAudit(admin, { user: "nobody" })).calls, 2);
  await refused(admin.listAudit({ since: "today" }), /since must be a Date/);
});
