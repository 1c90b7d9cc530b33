// Introductions, and what cosd holds a gatekeeper to, whatever the gatekeeper does.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { boundGadget, holdNextWrite, NOTES_GADGET, startNotes } from "../support/notes.mjs";

const service = await startNotes();
const cos = await startCos({ env: { ...service.env, COS_ADMINS: "alice" } });
after(async () => {
  service.stop();
  await cos.stop();
});

const setUp = () => boundGadget(cos, service);
const refused = (call, pattern) => assert.rejects(async () => await call, pattern);
const post = (body) => ({ method: "POST", body });

/** Submits and approves an action whose gatekeeper then sends `sends`; resolves to their fates. */
async function sendUnder({ gadget, api }, requests, sends) {
  const id = await gadget.board("submit", { title: "Script", requests, data: { sends } });
  await api.approveActions([id]);
  return (await gadget.board("getAction", id)).result;
}

test("a binding appears in a running gadget's env, and in the next one's", async () => {
  const id = await cos.push("jotter", NOTES_GADGET);
  const gadget = cos.connect(id);
  assert.deepEqual(await gadget.names(), []);
  const { url } = service.newBoard();
  await cos.ctl("--as", "alice", "bind", id, "BOARD", `${url}/?tab=1#top`);
  assert.deepEqual(await gadget.names(), ["BOARD"]);
  assert.deepEqual(await gadget.board("list"), []);

  const [listed] = JSON.parse(await cos.ctl("--as", "alice", "--json", "bindings", id));
  assert.deepEqual([listed.url, listed.gatekeeper, listed.user], [url, "notes", "alice"]);
  assert.match(listed.title, /^Board \d+$/);
  const api = cos.api().authenticate().openGadget(id);
  assert.equal(await api.getBindingTypes("BOARD"), "interface Board {}");
  await api.setFiles(NOTES_GADGET);
  assert.equal(await cos.ctl("call", id, "names"), '["BOARD"]');
});

test("invoke() reaches a binding from a gadget that has no server", async () => {
  const id = await cos.push("page", { "client.js": "" });
  await cos.ctl("--as", "alice", "bind", id, "BOARD", service.newBoard().url);
  const gadget = cos.connect(id);
  assert.equal(await gadget.invoke("BOARD.add", ["a"]), 1);
  assert.deepEqual(await gadget.invoke("BOARD.list", []), ["a~1"]);
  await refused(gadget.invoke("OTHER.list", []), /not permitted/);
});

test("a read that cannot be logged does not reach the gadget", async () => {
  const { gadget, board } = await setUp();
  await gadget.board("list");
  await cos.redis("config", "set", "maxmemory", "1");
  await refused(gadget.board("list"), /OOM/).finally(() =>
    cos.redis("config", "set", "maxmemory", "0"),
  );
  assert.equal(board.reads, 2);
});

test("a wrong introduction is refused with its cause, and binds nothing", async () => {
  const { id, api, board } = await setUp();
  for (const name of ["", "__proto__", "a.b", "A\0B", "x".repeat(65)]) {
    await refused(api.bind(name, board.url), /binding's name/);
  }
  await refused(api.bind("BOARD", service.newBoard().url), /already bound/);
  await refused(api.bind("B", board.url.replace(/\d+$/, "missing")), /no such board/);
  await refused(api.unbind("B"), /no binding B/);
  await assert.rejects(cos.ctl("--as", "bob", "bind", id, "B", board.url), /no such gadget/);
  await api.bind("BOARD", board.url);
  assert.equal((await api.listBindings()).bindings.length, 1);
});

test("unbinding breaks the stubs handed out, for good, and rejects what is open", async () => {
  const { gadget, api, board, states } = await setUp();
  await gadget.keep();
  assert.equal(await gadget.useKept("note", "ping"), "pong");
  await gadget.board("add", "a");
  await api.unbind("BOARD");
  assert.deepEqual(await gadget.names(), []);
  assert.deepEqual(await states(), ["rejected"]);

  await api.bind("BOARD", board.url);
  await refused(gadget.useKept("note", "ping"), /removed/);
  await refused(gadget.useKept("board", "list"), /removed/);
  assert.deepEqual(await gadget.board("list"), []);
  assert.equal(await gadget.board("getAction", 1), null);
  await api.approveActions([1]);
  assert.deepEqual(board.writes, []);
});

test("unbinding under a write does not call it rejected", async () => {
  const { id, gadget, api, board, states } = await setUp();
  await gadget.addMany(2);
  const held = holdNextWrite(board);
  const approval = cos.tryCtl(["--as", "alice", "approve", id, "--all"]);
  const release = await held;
  await refused(api.rejectActions([1]), /already being applied/);
  await api.unbind("BOARD");
  release();
  assert.equal((await approval).status, 1);
  assert.deepEqual(await states(), ["unknown", "rejected"]);
  await refused(api.retryAction(1), /has been removed/);
  assert.equal(board.writes.length, 1);
});

test("disabling a gatekeeper stops its bindings at once, and loses nothing", async (t) => {
  const { gadget, api, board, states } = await setUp();
  const setMode = (mode) => cos.ctl("--as", "alice", "admin", "mode", "notes", mode);
  t.after(() => setMode("optional"));
  await gadget.keep();
  await gadget.addMany(1);
  await setMode("disabled");
  await refused(gadget.useKept("note", "ping"), /disabled/);
  await refused(gadget.board("list"), /disabled/);
  await refused(api.approveActions([1]), /disabled/);
  await refused(api.bind("OTHER", board.url), /disabled/);
  assert.deepEqual([await states(), board.reads, board.writes], [["pending"], 0, []]);

  await setMode("optional");
  assert.deepEqual(await gadget.board("list"), ["n0~1"]);
  await api.approveActions([1]);
  assert.equal(board.writes.length, 1);
});

test("the audit log says who did what", async () => {
  const { id, gadget, api } = await setUp();
  await gadget.board("list");
  await gadget.board("add", "a");
  await gadget.board("add", "b", { parent: 1 });
  await gadget.board("add", "c", { consent: true });
  await refused(api.approveActions([1, 3]), /ahead/);
  await api.rejectActions([1]);
  await api.setRule("BOARD", "add", true);
  await cos.ctl("--as", "alice", "revert", id, "3");
  await api.unbind("BOARD");
  const entries = (await cos.ctl("audit", id)).split("\n").map((line) => JSON.parse(line));
  const brief = ({ event, action, user, operator, rule }) =>
    [event, action, user, operator && "operator", rule].filter(Boolean).join(" ");
  assert.deepEqual(entries.filter((entry) => entry.binding === "BOARD").map(brief), [
    "binding.add alice",
    "read",
    "observation",
    ...["action.submit 1", "action.submit 2", "action.submit 3"],
    ...["action.reject 1 alice", "action.reject 2 alice"],
    ...["rule.set alice", "action.approve 3 add", "action.applied 3"],
    ...["action.revert 3 alice operator", "action.reverted 3"],
    "binding.remove alice",
  ]);
  const read = entries.find(({ event }) => event === "observation");
  assert.deepEqual([read.title, read.accountOf], ["List the notes", "alice"]);
});

test("deleting a gadget stops its gatekeepers and removes its ledger and hints", async () => {
  const { id, gadget, api, user } = await setUp();
  await gadget.addMany(2);
  await api.approveActions([1]);
  const { actors } = cos.pids();
  await api.delete();
  await until(() => actors.filter((pid) => !cos.pids().actors.includes(pid)).length >= 2);
  assert.doesNotMatch(await cos.redis("keys", `*${id}*`), /ledger|bindings|actions|history/);
  assert.ok((await user.listPendingActions()).actions.every((action) => action.gadget !== id));
  const inbox = await cos.redis("keys", "*:inbox");
  await until(async () => !(await cos.redis("zrange", inbox, "0", "-1")).includes(id));
});

test("without a grant a gatekeeper has only the reads of its own resource", async () => {
  const { gadget, board } = await setUp();
  const other = service.newBoard();
  assert.equal(await gadget.board("fetch", board.api), "200 []");
  for (const [url, init] of [
    [board.api, post("x")],
    [`${board.api}/101`, { method: "DELETE" }],
    [board.api, { headers: { "X-HTTP-Method-Override": "POST" } }],
    [other.api],
    [`${board.api}/%2e%2e/%2e%2e/${other.url.split("/").at(-1)}/notes`],
    ["store:/key", { method: "PUT", body: "x" }],
  ]) {
    assert.doesNotMatch(await gadget.board("fetch", url, init), /^\d/, url);
  }
  assert.deepEqual([board.reads, other.reads, board.writes], [1, 0, []]);
  assert.equal(await gadget.board("fetch", "store:/key"), "404 ");
});

test("a grant sends what was approved, once, during its own action", async () => {
  const world = await setUp();
  const { gadget, board } = world;
  const url = board.api;
  const approved = [{ method: "POST", url, body: "yes" }];
  const fates = await sendUnder(world, approved, [
    [url, post("no")],
    [url, { method: "PUT", body: "yes" }],
    [`${url}?extra=1`, post("yes")],
    [`${url}/101`, post("yes")],
    [url, post("yes")],
    [url, post("yes")],
  ]);
  assert.match(fates.splice(4, 1)[0], /^201/);
  for (const fate of fates) assert.match(fate, /not approved, or has been sent already/);

  assert.match(await gadget.board("useOldGrant", url, post("yes")), /needs the grant/);
  const [withOld] = await sendUnder(world, approved, [[url, post("yes"), "old"]]);
  assert.match(withOld, /needs the grant/);
  assert.match(await gadget.board("useOldGrant", url, post("yes")), /needs the grant/);
  assert.deepEqual(board.writes, ["POST /notes yes"]);
});

test("a wrong action is refused when it is submitted", async () => {
  const { gadget, api, board, states } = await setUp();
  const other = service.newBoard();
  await api.bind("OTHER", other.url);
  const foreign = await gadget.via("OTHER", "add", "a");
  const good = { title: "T", requests: [{ method: "POST", url: board.api }] };
  for (const [wrong, pattern] of [
    [{ requests: [{ method: "POST", url: other.api }] }, /POST/],
    [{ requests: [{ method: "POST", url: board.api.replace(/\d+\/notes$/, "{}/notes") }] }, /POST/],
    [{ requests: Array(33).fill(good.requests[0]) }, /at most 32/],
    [{ title: " \n" }, /needs a title/],
    [{ data: { when: [new Date()] } }, /plain JSON/],
    [{ data: "x".repeat(4 << 20) }, /size limit/],
    [{ actionKind: "other" }, /no action kind/],
    [{ dependsOn: [foreign] }, /no action 1/],
    [{ approved: true }, /unknown property/],
  ]) {
    await refused(gadget.board("submit", { ...good, ...wrong }), pattern);
  }
  assert.deepEqual(await states(), ["pending"]);
  assert.equal(await gadget.board("getAction", foreign), null);
});

test("a resource's store is shared by its user's gadgets, and no one else's", async () => {
  const world = await setUp();
  const put = (key, body) => [`store:/${encodeURIComponent(key)}`, { method: "PUT", body }];
  const sends = [put("a/1", "x"), put("a/é", "y"), put("a", ""), put("b", "z")];
  sends.push(["store:/b", { method: "DELETE" }]);
  const requests = sends.map(([url, init]) => ({ url, ...init }));
  assert.deepEqual(await sendUnder(world, requests, sends), Array(5).fill("204 "));

  const twin = await setUp();
  await twin.api.bind("SAME", world.board.url);
  const read = (url) => twin.gadget.via("SAME", "fetch", url);
  assert.equal(await read("store:/a%2F%C3%A9"), "200 y");
  assert.equal(await read("store:/?prefix=&after=&limit="), '200 ["a","a/1","a/é"]');
  assert.equal(await read("store:/?prefix=a&limit=2"), '200 ["a","a/1"]');
  assert.equal(await read("store:/?prefix=a%2F&after=a%2F1"), '200 ["a/é"]');
  assert.match(await read("store:/%FF"), /UTF-8/);
  assert.equal(await twin.gadget.board("fetch", "store:/a"), "404 ");
  const bobs = await cos.push("jotter", NOTES_GADGET, "bob");
  await cos.ctl("--as", "bob", "bind", bobs, "BOARD", world.board.url);
  assert.equal(await cos.ctl("call", bobs, "board", '"fetch"', '"store:/a"'), '"404 "');

  await cos.redis("incrby", await cos.redis("keys", "*:store-used"), String(64 << 20));
  const [full, freed] = await sendUnder(
    world,
    [requests[3], { method: "DELETE", url: "store:/a" }],
    [sends[3], ["store:/a", { method: "DELETE" }]],
  );
  assert.match(full, /quota is 64 MiB/);
  assert.equal(freed, "204 ");
});
