// No write happens twice, and approved work is not forgotten, whenever cosd dies or is paused.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { Transform } from "node:stream";
import { after, test } from "node:test";
import { startCosd, startRedis } from "../support/daemon.mjs";
import { holdNextWrite, NOTES_GADGET, startNotes } from "../support/notes.mjs";
import { tempFolder, until } from "../support/util.mjs";

const service = await startNotes();
const redis = await startRedis();

// Between cosd and Redis. `onCommit` may end cosd once a write has been sent, or hold the write up.
let onCommit;
const relayPath = join(tempFolder(), "relay.sock");
const relay = createServer((client) => {
  const upstream = connect(redis.url.slice("unix:".length));
  const gate = new Transform({
    async transform(chunk, _, pass) {
      const wait = chunk.includes("\r\nEXEC\r\n") && chunk.includes("HSET") && onCommit?.();
      if (wait instanceof Promise) await wait;
      pass(null, chunk);
    },
  });
  client.pipe(gate).pipe(upstream).pipe(client);
  client.on("error", () => upstream.end());
  upstream.on("error", () => client.destroy());
});
await once(relay.listen(relayPath), "listening");

const common = { ...service.env, COS_REDIS: redis.url };
const settings = { ...common, COS_REDIS: `unix:${relayPath}`, COS_DATA: tempFolder() };
let cosd = await startCosd(settings);
after(async () => {
  service.stop();
  await cosd.stop();
  relay.close();
  await redis.stop();
});

const alice = (...args) => cosd.ctl("--as", "alice", ...args);
const call = async (id, ...args) =>
  JSON.parse(await alice("call", id, "board", ...args.map((arg) => JSON.stringify(arg))));
const actions = async (id, node = cosd) => JSON.parse(await node.ctl("--json", "actions", id));
const kill = () => process.kill(cosd.pid, "SIGKILL");

async function setUp() {
  const board = service.newBoard();
  const id = await cosd.push(NOTES_GADGET);
  await alice("bind", id, "BOARD", board.url);
  return { id, board };
}

async function restart() {
  await cosd.exited;
  cosd = await startCosd(settings);
}

/** Resolves to the last action, once cosd has nothing left to do for it. */
const settled = (id, node) =>
  until(async () => {
    const last = (await actions(id, node)).at(-1);
    return !last.approved && (!last.reverting || last.state === "unknown") && last;
  }, "the action to settle");

/** Runs a command with cosd killed at its `step`th commit. False if there are fewer. */
async function killedAt(step, ...command) {
  let left = step;
  onCommit = () => --left === 0 && kill();
  await alice(...command).catch((error) => assert.ok(left <= 0, error));
  onCommit = undefined;
  if (left <= 0) await restart();
  return left <= 0;
}

/** Kills at each step in turn, and resolves to the states that the action came to by itself. */
async function atEachStep(prepare, verify) {
  const states = [];
  for (let step = 1, killed = true; killed; step++) {
    const { id, command } = await prepare(step);
    killed = await killedAt(step, ...command);
    const action = await settled(id);
    if (killed) states.push(action.state);
    await verify(step, action);
  }
  return states;
}

// Approve, claim, journal the request, journal its reply, record the outcome.
test("a kill at each step of applying sends one write", async () => {
  const { id, board } = await setUp();
  const states = await atEachStep(
    async (step) => ({ id, command: ["approve", id, `${await call(id, "add", `n${step}`)}`] }),
    async (step, action) => {
      if (action.state === "unknown") {
        assert.equal(board.writes.length, step - 1);
        await alice("retry", id, `${action.id}`);
      }
      assert.deepEqual(board.writes.slice(step - 1), [`POST /notes n${step}`]);
    },
  );
  assert.deepEqual(states, ["applied", "applied", "unknown", "applied", "applied"]);
});

test("a kill at each step of reverting sends one write", async () => {
  const { id, board } = await setUp();
  const states = await atEachStep(
    async () => {
      const action = `${await call(id, "add", "a")}`;
      await alice("approve", id, action);
      return { id, command: ["revert", id, action] };
    },
    async (step, action) => {
      if (action.state === "unknown") await alice("retry", id, `${action.id}`);
      assert.deepEqual([board.writes.length, board.notes], [2 * step, []]);
    },
  );
  assert.deepEqual(states, ["reverted", "reverted", "unknown", "reverted", "reverted"]);
});

test("a write to a store is never unknown, and is not made again over a later one", async () => {
  const { id, board } = await setUp();
  const other = await cosd.push(NOTES_GADGET);
  await alice("bind", other, "BOARD", board.url);
  const put = async (gadget, body) => {
    const data = { sends: [["store:/key", { method: "PUT", body }]], thenThrow: true };
    const requests = [{ method: "PUT", url: "store:/key" }];
    return `${await call(gadget, "submit", { title: "Put", requests, data })}`;
  };
  const states = await atEachStep(
    async (step) => ({ id, command: ["approve", id, await put(id, `v${step}`)] }),
    async (step) => assert.equal(await call(id, "fetch", "store:/key"), `200 v${step}`),
  );
  assert.deepEqual(states, Array(6).fill("applied"));

  // The fourth commit is the store's own.
  const action = await put(id, "early");
  let left = 4;
  onCommit = () => --left === 0 && kill();
  await assert.rejects(alice("approve", id, action));
  onCommit = undefined;
  const key = await redis.cli("keys", "*:store:*:data");
  await until(async () => (await redis.cli("hget", key, "key")) === "early");
  await redis.cli("hset", key, "key", "later");
  await restart();
  assert.equal((await settled(id)).state, "applied");
  assert.equal(await call(other, "fetch", "store:/key"), "200 later");
});

test("killed while the service has the write, a gatekeeper finds it or says unknown", async () => {
  const { id, board } = await setUp();
  for (const [look, state] of [
    [true, "applied"],
    [false, "unknown"],
  ]) {
    const action = await call(id, "add", `${look}`, { look });
    board.next.push(kill);
    await assert.rejects(alice("approve", id, `${action}`));
    await restart();
    assert.equal((await settled(id)).state, state);
  }
  assert.deepEqual(board.writes, ["POST /notes true", "POST /notes false"]);
});

test("an orderly stop lets the write that is out finish, and the next start goes on", async () => {
  const { id, board } = await setUp();
  await alice("call", id, "addMany", "2");
  const held = holdNextWrite(board);
  const approval = assert.rejects(alice("approve", id, "--all"));
  const release = await held;
  const stopping = cosd.stop();
  await until(() => cosd.ctl("list").then(() => false, Boolean), "cosd to stop listening");
  release();
  await Promise.all([stopping, approval]);
  assert.equal(board.writes.length, 1);
  await restart();
  assert.equal((await settled(id)).state, "applied");
  assert.deepEqual(board.writes, ["POST /notes n0", "POST /notes n1"]);
});

test("a decision that another node overtakes is made again on the new state", async (t) => {
  const second = await startCosd(common);
  t.after(() => second.stop());
  const { id, board } = await setUp();
  await call(id, "add", "a");
  onCommit = () => {
    onCommit = undefined;
    return second.ctl("--as", "alice", "reject", id, "1");
  };
  await assert.rejects(alice("approve", id, "1"), /action 1 is rejected/);
  assert.deepEqual(board.writes, []);
});

test("two nodes send one write, even if one is paused and wakes up", async (t) => {
  const second = await startCosd(common);
  t.after(() => second.stop());
  const { id, board } = await setUp();
  await alice("call", id, "addMany", "3");
  await Promise.all(
    [cosd, second].map((node) => node.ctl("--as", "alice", "approve", id, "--all")),
  );
  assert.equal(board.writes.length, 3);

  // The second node must not be the one that claims it.
  await call(id, "add", "slow", { look: true });
  await call(id, "add", "behind");
  const held = holdNextWrite(board);
  process.kill(second.pid, "SIGSTOP");
  const approval = alice("approve", id, "--all");
  const release = await held;
  process.kill(cosd.pid, "SIGSTOP");
  process.kill(second.pid, "SIGCONT");
  assert.equal((await settled(id, second)).state, "applied");
  release();
  process.kill(cosd.pid, "SIGCONT");
  await approval;
  assert.deepEqual(board.writes.slice(3), ["POST /notes slow", "POST /notes behind"]);

  // A binding that another node removes stops working here too.
  await second.ctl("--as", "alice", "unbind", id, "BOARD");
  assert.equal(await alice("call", id, "names"), "[]");
});
