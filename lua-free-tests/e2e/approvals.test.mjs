// The life of an action, against a service that counts its writes.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { boundGadget, holdNextWrite, startNotes } from "../support/notes.mjs";

const service = await startNotes();
const cos = await startCos({ env: service.env });
after(async () => {
  service.stop();
  await cos.stop();
});

const setUp = () => boundGadget(cos, service);
const refused = (call, pattern) => assert.rejects(async () => await call, pattern);
const alice = (...args) => cos.ctl("--as", "alice", ...args);
const statesOf = (actions) => actions.map(({ id, state }) => `${id} ${state}`);

async function pages(list) {
  const all = [];
  for (let cursor; cursor !== null; ) {
    const page = await list({ cursor });
    all.push(page.actions);
    cursor = page.cursor;
  }
  return all;
}

test("actions are simulated, then applied in order by one approval", async () => {
  const { id, gadget, board, states } = await setUp();
  const parent = await gadget.board("add", "a\n\x1b[2J");
  await gadget.board("add", "b", { parent });
  assert.deepEqual(await gadget.board("list"), ["a\n\x1b[2J~1", "b~2"]);
  assert.deepEqual(board.writes, []);

  const [first, second] = JSON.parse(await alice("--json", "actions", id));
  assert.deepEqual([first.id, first.title, first.state], [1, "Add a  [2J", "pending"]);
  assert.deepEqual(second.requests, [
    { method: "POST", url: `${board.api}/{}/replies`, body: "b" },
  ]);
  assert.match(await alice("actions", id), /sends +POST \S+\n +body +a\n +body +\\u001b\[2J\n2\t/);

  await alice("approve", id, "--all");
  assert.deepEqual(board.writes, ["POST /notes a\n\x1b[2J", "POST /notes/101/replies b"]);
  assert.deepEqual(await states(), ["applied", "applied"]);
  assert.deepEqual(await gadget.board("list"), ["a\n\x1b[2J", "b"]);
  await until(async () => (await cos.redis("keys", "*work")) === "", "the hint to go");
});

test("an approval covers the ids given, and cannot jump the queue of its binding", async () => {
  const { gadget, api, board, states } = await setUp();
  const other = service.newBoard();
  await api.bind("OTHER", other.url);
  await gadget.addMany(3);
  await gadget.via("OTHER", "add", "elsewhere");
  await refused(api.approveActions([1, 3]), /Action 2 is ahead of action 3/);
  await refused(api.approveActions([1, 9]), /no action 9/);
  assert.deepEqual(board.writes, []);
  assert.deepEqual(statesOf(await api.approveActions([4])), ["4 applied"]);
  await api.approveActions([2, 1, 2]);
  assert.deepEqual(board.writes, ["POST /notes n0", "POST /notes n1"]);
  assert.deepEqual(await states(), ["applied", "applied", "pending", "applied"]);
});

test("only the person whose account it is decides, or sets rules", async () => {
  const { id, gadget, board, states } = await setUp();
  await gadget.board("add", "a", { consent: true });
  const commands = ["approve", "reject", "retry", "revert"].map((name) => [name, id, "1"]);
  for (const command of [...commands, ["rules", id, "BOARD", "add", "on"]]) {
    await assert.rejects(cos.ctl(...command), /Only alice/);
    await assert.rejects(cos.ctl("--as", "bob", ...command), /no such gadget/);
  }
  const token = await cos.ctl("token", "alice", "--agent", "helper");
  const agent = cos.api({ Authorization: `Bearer ${token}` }).authenticate();
  await refused(agent.openGadget(id).approveActions([1]), /no such gadget/);
  await refused(agent.listPendingActions(), /agent/);
  assert.equal(await cos.ctl("--as", "bob", "--json", "actions"), "[]");
  assert.deepEqual([await states(), board.writes], [["pending"], []]);
});

test("approving from many tabs, and again, sends one write", async () => {
  const { id, gadget, api, board } = await setUp();
  await gadget.addMany(2);
  const tabs = Array.from({ length: 5 }, () => cos.api().authenticate().openGadget(id));
  for (const answer of await Promise.all(tabs.map((tab) => tab.approveActions([1, 2])))) {
    assert.deepEqual(statesOf(answer), ["1 applied", "2 applied"]);
  }
  await api.approveActions([1]);
  assert.deepEqual(statesOf(await api.rejectActions([1])), ["1 applied"]);
  await refused(api.retryAction(1), /is applied/);
  assert.deepEqual(board.writes, ["POST /notes n0", "POST /notes n1"]);
});

test("a rejection rolls the simulation back and takes dependents with it", async () => {
  const { id, gadget, api, board } = await setUp();
  await gadget.board("add", "a");
  await gadget.board("add", "b", { parent: 1 });
  await gadget.board("add", "c");
  await gadget.board("add", "d", { parent: 2 });
  const gone = ["1 rejected", "2 rejected", "4 rejected"];
  assert.deepEqual(statesOf(await api.rejectActions([1])), gone);
  assert.deepEqual(await gadget.board("list"), ["c~3"]);
  await refused(gadget.board("add", "e", { parent: 2 }), /was rejected/);
  await assert.rejects(alice("approve", id, "1"), /action 1 is rejected/);
  await alice("reject", id, "--all");
  assert.deepEqual([await gadget.board("list"), board.writes], [[], []]);
});

test("a failure stops those behind it, until it is retried or discarded", async () => {
  const { id, gadget, api, board, states } = await setUp();
  await gadget.addMany(3);
  board.next.push(429);
  await assert.rejects(alice("approve", id, "--all"), /action 1 is failed: .* answered 429/);
  const { actions } = await api.listActions({ open: true });
  assert.deepEqual(statesOf(actions), ["1 failed", "2 pending", "3 pending"]);
  assert.equal(actions[1].approved, true);
  await api.approveActions([1]);
  assert.deepEqual(board.writes, []);

  board.next.push(undefined, 422);
  await alice("retry", id, "1");
  assert.deepEqual(await states(), ["applied", "failed", "pending"]);
  await alice("reject", id, "2");
  assert.deepEqual(await states(), ["applied", "rejected", "applied"]);
  assert.deepEqual(board.writes, ["POST /notes n0", "POST /notes n2"]);
});

test("a retry repeats only the requests that did not succeed", async () => {
  const { gadget, api, board } = await setUp();
  const sends = ["a", "b"].map((body) => [board.api, { method: "POST", body }]);
  const requests = sends.map(([url]) => ({ method: "POST", url }));
  await gadget.board("submit", { title: "Two", requests, data: { sends, thenThrow: true } });
  board.next.push(undefined, 409);
  assert.match((await api.approveActions([1]))[0].error, /Part of it has been carried out/);
  assert.equal((await api.retryAction(1)).state, "applied");
  assert.deepEqual(board.writes, ["POST /notes a", "POST /notes b"]);
  assert.equal((await gadget.board("getAction", 1)).result[0], '201 {"id":101,"text":"a"}');
});

test("a write with no answer is unknown, and its person is told", async () => {
  const { id, gadget, api, user, board, states } = await setUp();
  await gadget.board("add", "a", { look: true });
  await gadget.board("add", "b");
  board.next.push("drop");
  await api.approveActions([1, 2]);
  assert.deepEqual(await states(), ["unknown", "pending"]);
  const inbox = (await user.listPendingActions()).actions.filter((each) => each.gadget === id);
  assert.deepEqual(statesOf(inbox), ["1 unknown"]);
  assert.match(inbox[0].error, /may or may not/);
  assert.equal(inbox[0].gadgetTitle, "Jotter");

  await api.retryAction(1);
  assert.deepEqual(await states(), ["applied", "applied"]);
  assert.deepEqual(board.writes, ["POST /notes a", "POST /notes b"]);
});

test("an applied action is reverted once, where that is possible", async () => {
  const { id, gadget, api, board, states } = await setUp();
  await gadget.board("add", "a");
  await gadget.board("submit", { title: "Final", requests: [], data: { sends: [] } });
  await gadget.board("add", "b", { parent: 1 });
  await refused(api.revertAction(1), /is pending/);
  await api.approveActions([1, 2]);
  await refused(api.revertAction(2), /cannot be reverted/);
  await refused(api.revertAction(1), /Action 3 builds on action 1/);
  await api.rejectActions([3]);
  await gadget.board("add", "undecided");

  board.next.push(403, 502);
  await assert.rejects(alice("revert", id, "1"), /action 1 is applied: .* answered 403/);
  await assert.rejects(alice("revert", id, "1"), /action 1 is unknown: .* 502\. .* may or may not/);
  assert.equal((await api.rejectActions([1]))[0].revertedBy, undefined);
  assert.match(await alice("revert", id, "1"), /^1\treverted\t.*\n +note +Deleted\.$/);
  assert.deepEqual((await api.revertAction(1)).revertedBy, { user: "alice", operator: true });
  assert.deepEqual(board.writes, ["POST /notes a", "DELETE /notes/101"]);
  assert.deepEqual(await states(), ["reverted", "applied", "rejected", "pending"]);
});

test("a rule needs the gatekeeper's consent too, and never jumps a pending action", async () => {
  const { id, gadget, api, board, states } = await setUp();
  await gadget.board("add", "a", { consent: true });
  await gadget.board("add", "b");
  await gadget.board("add", "c", { consent: true });
  assert.deepEqual(board.writes, []);
  await refused(api.setRule("BOARD", "nonsense", true), /no kind of action/);
  assert.equal(await alice("rules", id, "BOARD", "add", "on"), "BOARD\tadd\ton\tAdd notes");
  assert.deepEqual(await states(), ["applied", "pending", "pending"]);
  await api.rejectActions([2]);
  await gadget.board("add", "d", { consent: true });
  await until(async () => (await states())[3] === "applied");

  await api.setRule("BOARD", "add", false);
  await gadget.board("add", "e", { consent: true });
  await api.approveActions([4]);
  assert.deepEqual(await gadget.board("list"), ["a", "c", "d", "e~5"]);
});

test("a slow service holds up only its own binding, and slows a gadget that outruns it", async () => {
  const { gadget, api, board, states } = await setUp();
  await api.bind("OTHER", service.newBoard().url);
  await api.setRule("BOARD", "add", true);
  const held = holdNextWrite(board);
  const adding = gadget.addMany(30, { consent: true }).then(() => {});
  const release = await held;
  await until(async () => (await states()).length === 17);
  await api.approveActions([await gadget.via("OTHER", "add", "a")]);
  assert.equal((await states()).length, 18);
  release();
  await adding;
  await until(() => board.writes.length === 30);
  assert.ok(board.writes.every((write, i) => write === `POST /notes n${i}`));
});

test("lists come in pages, with open and closed actions in order", async () => {
  const { id, gadget, api, user } = await setUp();
  await gadget.addMany(110);
  await api.rejectActions([2, 100, 101]);
  const all = await pages((options) => api.listActions(options));
  assert.equal(all.length, 2);
  const ids = Array.from({ length: 110 }, (_, i) => i + 1);
  assert.deepEqual(
    all.flat().map((action) => action.id),
    ids,
  );
  const inbox = (await pages((options) => user.listPendingActions(options))).flat();
  assert.equal(inbox.filter((action) => action.gadget === id).length, 107);
  await refused(api.listActions({ cursor: "x" }), /not a cursor/);
  await alice("reject", id, "--all");
});

test("the oldest closed actions are forgotten once the history is full", async () => {
  const { id, gadget, api } = await setUp();
  await gadget.addMany(4);
  await api.rejectActions([2]);
  const key = await cos.redis("keys", `*${id}}:ledger`);
  const state = JSON.parse(await cos.redis("get", key));
  assert.equal(state.kept, 1);
  await cos.redis("set", key, JSON.stringify({ ...state, kept: 10_000 }));
  await api.rejectActions([3]);
  assert.deepEqual(statesOf((await api.listActions()).actions), ["1 pending", "4 pending"]);
  const fields = await cos.redis("hkeys", key.replace(/ledger$/, "actions"));
  assert.deepEqual(fields.split("\n").sort(), ["1:data", "1:plan", "4:data", "4:plan"]);
});

test("a hint whose change never committed is dropped when it is read", async () => {
  const { id, gadget, user } = await setUp();
  await gadget.addMany(1);
  const inbox = await cos.redis("keys", "*:inbox");
  const work = inbox.replace(/\{.*/, "work");
  for (const key of [inbox, work]) await cos.redis("zadd", key, "0", `${id}:stale`);
  const waiting = (await pages((options) => user.listPendingActions(options))).flat();
  assert.equal(waiting.filter((action) => action.gadget === id).length, 1);
  const hints = async (key) => (await cos.redis("zrange", key, "0", "-1")).split("\n");
  for (const key of [inbox, work])
    await until(async () => !(await hints(key)).includes(`${id}:stale`));
  assert.ok((await hints(inbox)).some((hint) => hint.startsWith(id)));
});

test("a stored action keeps members that cosd does not know, and a damaged one is refused", async () => {
  const { id, gadget, board, api, states } = await setUp();
  await gadget.board("add", "a");
  const key = `cos:{g:${id}}:open-actions`;
  const stored = JSON.parse(await cos.redis("hget", key, "1"));
  let revision = 0;
  // As another node would, with a new revision of the ledger.
  async function store(members) {
    await cos.redis("hset", key, "1", JSON.stringify({ ...stored, ...members }));
    const ledger = JSON.parse(await cos.redis("get", `cos:{g:${id}}:ledger`));
    ledger.revision = String(++revision).padStart(16, "0");
    await cos.redis("set", `cos:{g:${id}}:ledger`, JSON.stringify(ledger));
  }

  await store({ approved: "no" });
  await refused(api.approveActions([1]), /stored action is damaged: its approved/);

  await store({ approved: false, later: { kept: [1] } });
  await gadget.board("add", "b");
  await refused(api.approveActions([2]), /Action 1 is ahead/);
  assert.deepEqual(board.writes, []);
  await api.approveActions([1]);
  assert.deepEqual(await states(), ["applied", "pending"]);
  const closed = JSON.parse(await cos.redis("hget", `cos:{g:${id}}:actions`, "1"));
  assert.deepEqual(closed.later, { kept: [1] });
});
