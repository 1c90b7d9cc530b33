// The test plays the actor: storage and the output gate as cosd keeps them, and every abuse.
import assert from "node:assert/strict";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { binWithActor, startCosd, startRedis } from "../support/daemon.mjs";
import { fieldsOf, frame, items, itemsOf, Link, Peer, u16, u32 } from "../support/frames.mjs";
import { root, until } from "../support/util.mjs";

const MIB = 2 ** 20;
const bin = binWithActor(join(root, "build/puppet"));
const arrivals = [];
const stage = createServer((socket) => arrivals.push(new Peer(socket.unref())));
stage.listen(join(bin, "puppet.sock")).unref();

const redis = await startRedis();
const settings = { COS_REDIS: redis.url, COS_STORAGE_QUOTA: "10m", COS_MAX_MESSAGE: "200k" };
const cosd = await startCosd(settings, bin);
const link = await Link.connect(cosd.linkPath);
after(() => cosd.stop().finally(redis.stop));

const FILES = { "client.js": "page", "server.js": "code", "lib/a.js": "a", "README.md": "words" };
const COMMIT = frame("COMMIT");
const write = (field, value, oldLength = 0) =>
  frame("WRITE", 0, items(field, value), u32(oldLength));
const cost = (name, size) => size + (name[0] === "k" ? 2 * name.length + 176 : name.length + 1088);
const openSession = (id) => link.open(`/g/${id}/rpc`, { identity: "alice", upgrade: "" });
const arrived = (channel) => link.frames.filter((found) => found.channel === channel);

async function nextActor() {
  await until(() => arrivals.length >= 2, "the actor's sockets");
  return arrivals.splice(0, 2);
}

/** Makes a gadget. The actor that is to compile it sends `frames`, and exits. */
async function push(...frames) {
  const id = cosd.push(FILES);
  const [main] = await nextActor();
  main.send(...frames);
  main.socket.end();
  return id;
}

/** Starts a gadget's actor, with one session: `channel` on the link, `inner` in the actor. */
async function start(id) {
  id ??= await push();
  const { channel } = await openSession(id);
  const [main, answer] = await nextActor();
  const started = fieldsOf((await main.take("START")).payload);
  const inner = (await main.take("OPEN")).channel;
  const ask = async (...frames) => {
    main.send(...frames);
    return itemsOf((await answer.take("ANSWER")).payload);
  };
  const say = (text) => frame("MESSAGE", inner, text);
  const get = (...names) => ask(frame("GET", 0, items(...names)));
  const exit = () => {
    main.socket.end();
    return link.closure(channel);
  };
  return { id, channel, inner, main, answer, started, ask, say, get, exit };
}

async function assertKilled(actor, reason) {
  const closure = await link.closure(actor.channel);
  assert.equal(closure.code, 1011);
  assert.match(closure.reason, reason);
  await actor.main.closed;
}

/** Runs `during` while Redis takes no writes. */
async function whileRedisWaits(during) {
  await redis.cli("client", "pause", "60000", "write");
  await during().finally(() => redis.cli("client", "unpause"));
}

test("an actor gets the server's modules, and reads what it has committed", async () => {
  const actor = await start();
  const names = actor.main.frames.map(({ payload }) => itemsOf(payload)[0]);
  assert.deepEqual(names.sort(), ["lib/a.js", "server.js"]);
  assert.deepEqual([actor.started.used, actor.started.quota], ["0", `${10 * MIB}`]);

  actor.main.send(write("ka", "1"), write("kb", "22"), write("kc", "3"), write("p1", "x"), COMMIT);
  actor.main.send(write("kb", "", 2), write("kd", "4"), COMMIT, write("ke", "open"));
  assert.deepEqual(await actor.get("ka", "kb", "kd", "ke", "p1"), ["1", "", "4", "", "x"]);
  const list = (from, to, limit, reverse) =>
    actor.ask(frame("LIST", 0, items(from, to), u32(limit), u32(reverse)));
  assert.deepEqual(await list("", "", 9, 0), ["ka", "kc", "kd"]);
  assert.deepEqual(await list("ka", "kd", 9, 1), ["kc", "ka"]);
  assert.deepEqual(await list("kb", "", 1, 0), ["kc"]);
  await actor.exit();

  const next = await start(actor.id);
  assert.equal(next.started.used, `${3 * cost("ka", 1) + cost("p1", 1)}`);
  next.main.send(frame("CLEAR"), write("kz", "z"), COMMIT);
  assert.deepEqual(await next.get("ka", "ke", "p1", "kz"), ["", "", "", "z"]);
  await next.exit();
  assert.equal((await start(actor.id)).started.used, `${cost("kz", 1)}`);
  const epoch = await redis.cli("get", `cos:{g:${actor.id}}:lease`);
  const leased = (await redis.cli("keys", `*${actor.id}}:????????????????:*`)).split("\n");
  assert.deepEqual(
    leased.map((key) => key.split("}:")[1]).sort(),
    ["data", "index", "state"].map((name) => `${epoch}:${name}`),
  );
});

test("only what an actor first says that it has compiled is kept", async () => {
  const actor = await start(await push(frame("COMPILED", 0, "one"), frame("COMPILED", 0, "two")));
  const files = Object.fromEntries(actor.main.frames.map(({ payload }) => itemsOf(payload)));
  assert.equal(files["/compiled"], "one");
});

test("an answer stops near 4 MiB, however much is asked for", async () => {
  const actor = await start();
  actor.main.send(write("kbig", "x".repeat(1.5 * MIB)), COMMIT);
  assert.equal((await actor.get(...Array(1024).fill("kbig"))).length, 2);
});

test("output waits for the commit before it, and outlives the actor", async () => {
  const actor = await start();
  await whileRedisWaits(async () => {
    actor.main.send(actor.say("early"), write("k", "1"), COMMIT, actor.say("first"));
    actor.main.send(write("k", "2", 1), COMMIT, actor.say("second"));
    assert.equal(await link.text(actor.channel), "early");
    await link.settle();
    assert.deepEqual(arrived(actor.channel), []);
    actor.main.socket.end();
    await actor.answer.closed;
    await link.settle();
    assert.deepEqual(arrived(actor.channel), []);
  });
  await assertKilled(actor, /ended unexpectedly/);
  const said = arrived(actor.channel).map(({ payload }) => String(payload).slice(0, 8));
  assert.deepEqual(said, ["first", "second", '["abort"']);
  assert.deepEqual(await (await start(actor.id)).get("k"), ["2"]);
});

test("after a refused commit, nothing is acknowledged and no later commit goes in", async () => {
  const actor = await start();
  actor.main.send(write("kold", "1"), COMMIT);
  await actor.get("kold");
  await redis.cli("config", "set", "maxmemory", "1");
  actor.main.send(write("knew", "1"), COMMIT, actor.say("saved"), write("kold", "", 1), COMMIT);
  await assertKilled(actor, /Redis refused: OOM/).finally(() =>
    redis.cli("config", "set", "maxmemory", "0"),
  );
  assert.match(await link.text(actor.channel), /^\["abort"/);
  assert.deepEqual(await (await start(actor.id)).get("kold", "knew"), ["1", ""]);
});

test("last words reach callers and the log as text", async () => {
  const actor = await start();
  actor.answer.send(frame("FATAL", 0, 'Out of "memory"\n', [0xff], "x".repeat(MIB)));
  const [, [, , message]] = JSON.parse(await link.text(actor.channel));
  assert.match(message, /^Out of "memory"\n\ufffdx{2031}$/);
  await assertKilled(actor, /Out of "memory"/);
  assert.match(await cosd.ctl("logs", actor.id), /Out of "memory"/);
});

test("lying about a length gains no quota", async () => {
  const actor = await start();
  actor.main.send(write("ka", "x".repeat(1000)), COMMIT, write("kb", "y".repeat(1000), 1000));
  actor.main.send(COMMIT, actor.say("saved"));
  await assertKilled(actor, /misstated/);
  assert.match(await link.text(actor.channel), /^\["abort"/);
  assert.equal((await start(actor.id)).started.used, `${2 * cost("ka", 1000)}`);

  for (const value of ["replaced", ""]) {
    const other = await start();
    other.main.send(write("k", "there"), COMMIT, write("k", value, 0), COMMIT);
    await assertKilled(other, /misstated/);
  }
});

test("a lie in a large commit gains no quota either, and the commit is whole", async () => {
  const actor = await start();
  const value = "x".repeat(2 * MIB);
  actor.main.send(write("ka", value), write("kb", value, value.length), write("kc", value), COMMIT);
  await assertKilled(actor, /misstated/);
  const next = await start(actor.id);
  assert.ok(Number(next.started.used) >= 3 * cost("ka", value.length));
  assert.deepEqual(await next.get("kc"), [value]);
});

test("blocks that an actor has spilled are its own, are bounded, and go when it does", async () => {
  const [actor, other] = [await start(), await start()];
  const spill = (...pairs) => frame("SPILL", 0, items(...pairs));
  const unspill = frame("UNSPILL", 0, items("1", "2"));
  await actor.ask(spill("1", "one", "2", "two"));
  await actor.ask(spill("1", ""));
  assert.deepEqual(await actor.ask(unspill), ["", "two"]);
  assert.deepEqual(await other.ask(unspill), ["", ""]);
  const batch = (n) => spill(...Array.from({ length: 500 }, (_, i) => [`${n}.${i}`, "x"]).flat());
  // The limit is for all of the owner's gadgets.
  actor.main.send(...[1, 2, 3].map((n) => write(`k${n}`, "x".repeat(2 * MIB))));
  for (let n = 0; n < 35; n++) await (n % 2 ? actor : other).ask(batch(n));
  actor.main.send(batch(35));
  await assertKilled(actor, /limit of 94.0 MiB/);
  await other.exit();
  await until(async () => (await redis.cli("keys", "*:spilled")) === "", "the blocks to go");
  // So do the pieces of the commit that it had begun.
  const state = await redis.cli("keys", `*${actor.id}*:state`);
  assert.ok(Number(await redis.cli("memory", "usage", state, "samples", "0")) < MIB);
});

test("a liar that is over its quota can only delete", async () => {
  const big = "x".repeat(3 * MIB);
  const lies = (names) => [...names].map((name) => write(`k${name}`, big, 4 * MIB)).concat(COMMIT);
  const first = await start();
  first.main.send(...lies("abcd"));
  await assertKilled(first, /misstated/);
  const second = await start(first.id);
  second.main.send(...lies("e"));
  await assertKilled(second, /storage quota/);
  const third = await start(first.id);
  third.main.send(write("ka", "", big.length), COMMIT);
  assert.deepEqual(await third.get("ka", "ke"), ["", ""]);
});

test("random commits leave what a model says they should", async () => {
  const actor = await start();
  const model = new Map();
  const names = Array.from({ length: 200 }, (_, i) => `${i % 4 ? "k" : "p"}${i}`);
  let seed = 7;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const step = () => {
    if (!below(700)) return model.clear() ?? frame("CLEAR");
    const [name, value] = [names[below(names.length)], "v".repeat(below(4))];
    const old = model.get(name) ?? "";
    model.set(name, value);
    return below(50)
      ? write(name, value, old.length)
      : [...write(name, value, old.length), ...COMMIT];
  };
  const present = () => names.filter((name) => model.get(name));
  for (let round = 0; round < 20; round++) {
    actor.main.send(...Array.from({ length: 200 }, step), COMMIT);
    assert.deepEqual(
      await actor.get(...names),
      names.map((name) => model.get(name) ?? ""),
    );
    const keys = await actor.ask(frame("LIST", 0, items("", ""), u32(1024), u32(0)));
    assert.deepEqual(
      keys,
      present()
        .filter((name) => name[0] === "k")
        .sort(),
    );
  }
  await actor.exit();
  const used = present().reduce((sum, name) => sum + cost(name, model.get(name).length), 0);
  assert.equal((await start(actor.id)).started.used, `${used}`);
});

test("a holder that loses its lease while correcting the index of alarms leaves a wake", async () => {
  const actor = await start();
  const state = await redis.cli("keys", `*${actor.id}*:state`);
  const blocked = (count) =>
    until(async () => (await redis.cli("info", "clients")).includes(`blocked_clients:${count}`));
  let takeover;
  await whileRedisWaits(async () => {
    actor.main.send(write("a", "8".repeat(16)), COMMIT);
    await blocked(1);
    takeover = redis.cli("hdel", state, "sentinel"); // runs between the commit and the correction
    await blocked(2);
  });
  await takeover;
  await actor.main.take("ALARM");
  await redis.cli("del", await redis.cli("keys", "*alarms"));
  await actor.exit();
});

test("each breach kills the actor", async () => {
  const big = "x".repeat(3 * MIB);
  const [protocol, malformed] = [/broke the protocol/, /malformed storage request/];
  const id = await push();
  for (const [frames, reason] of [
    [() => [u32(8 * MIB + 1)], protocol],
    [() => [frame(200)], /out of place/],
    [() => [frame("OPEN", 5)], protocol],
    [() => [frame("COMPILED"), frame("COMPILED", 0, "{}")], protocol],
    [() => [frame("COMPILED", 0, "x".repeat(MIB + 1))], protocol],
    [() => [frame("COMPILED", 0, [0xff])], protocol],
    [() => [frame("LOG", 0, items("shout", "x"))], protocol],
    [() => [frame("LOG", 0, u32(9))], protocol],
    [(inner) => [frame("MESSAGE", inner, "x".repeat(65537))], protocol],
    [(inner) => Array(5).fill(frame("MESSAGE", inner, "x".repeat(65536))), protocol],
    [(inner) => [COMMIT, frame("CREDIT", inner, u32(1))], protocol],
    [(inner) => [frame("CLOSE", inner, "x")], protocol],
    [() => [frame("GET")], malformed],
    [() => [frame("GET", 0, items(...Array(1025).fill("k")))], malformed],
    [() => [frame("LIST", 0, items("", ""), u32(1025), u32(0))], malformed],
    [() => [write("sentinel", "1")], malformed],
    [() => [write("", "1")], malformed],
    [() => [write("a", "soon")], malformed],
    [() => [write("a", "1".repeat(65))], malformed],
    [() => [frame("ALARM")], /alarm that it was not given/],
    [() => [write("k".repeat(4001), "1")], malformed],
    [() => [frame("WRITE", 0, items("k", "v"))], malformed],
    [() => [..."abcd"].map((name) => write(`k${name}`, big)).concat(COMMIT), /storage quota/],
    [
      () => Array(32).fill(write("k", big)),
      /limit of 94.0 MiB, which follows from COS_STORAGE_QUOTA/,
    ],
    [() => [frame("SPILL")], malformed],
    [() => [frame("SPILL", 0, items("1"))], malformed],
    [() => [frame("SPILL", 0, items("1", "x".repeat(4097)))], malformed],
    [() => [frame("UNSPILL", 0, items(...Array(1025).fill("1")))], malformed],
  ]) {
    const actor = await start(id);
    assert.equal(actor.started.used, "0");
    actor.main.send(...frames(actor.inner));
    await assertKilled(actor, reason);
  }
  const actor = await start(id);
  actor.answer.send(frame("GET", 0, items("k")));
  await assertKilled(actor, protocol);
});

test("an actor can name only a limit of its own", async () => {
  for (const number of [13, 2 ** 31]) {
    const actor = await start();
    actor.answer.send(frame("LIMIT", number));
    await assertKilled(actor, /broke the protocol/);
  }
});

test("an actor that asks without reading the answers is killed", async () => {
  const actor = await start();
  actor.answer.socket.pause();
  actor.main.send(
    write("k", "x".repeat(MIB)),
    COMMIT,
    ...Array(50).fill(frame("GET", 0, items("k"))),
  );
  await assertKilled(actor, /broke the protocol/);
  actor.answer.socket.destroy();
});

test("an actor reaches only its own sessions, and cannot speak for the kernel", async () => {
  const [victim, actor] = [await start(), await start()];
  for (let channel = 2; channel <= victim.channel + 2; channel++)
    actor.main.send(frame("MESSAGE", channel, "forged"));
  actor.main.send(frame("CLOSE", actor.inner, u16(4401), [0xc3]));
  assert.deepEqual(await link.closure(actor.channel), { code: 1008, reason: "\ufffd" });
  assert.deepEqual([...arrived(victim.channel), ...arrived(actor.channel)], []);
});

test("an oversized message ends only its session", async () => {
  const actor = await start();
  const other = await openSession(actor.id);
  const { channel: otherInner } = await actor.main.take("OPEN");
  actor.main.send(...Array(4).fill(frame("PART", actor.inner, "x".repeat(60_000))));
  assert.equal((await link.closure(actor.channel)).code, 1009);
  await actor.main.take("CLOSE", actor.inner);
  actor.main.send(frame("MESSAGE", otherInner, "fine"));
  assert.equal(await link.text(other.channel), "fine");
});

test("credit is passed on, in steps", async () => {
  const actor = await start();
  link.send(...Array(2).fill(frame("MESSAGE", actor.channel, "x".repeat(40_000))));
  await actor.main.take("MESSAGE");
  await actor.main.take("MESSAGE");
  actor.main.send(...Array(70_000).fill(frame("CREDIT", actor.inner, u32(1))), actor.say("done"));
  await link.text(actor.channel);
  assert.deepEqual(
    arrived(actor.channel).map(({ payload }) => payload.readUInt32BE(0)),
    [65536],
  );
});

test("an actor that gives credit but does not read is killed", async () => {
  const actor = await start();
  actor.main.socket.pause();
  const message = frame("MESSAGE", actor.channel, "x".repeat(65536 - 9));
  let mebibytes = 0;
  for (; !arrived(actor.channel).length; mebibytes += 0.25) {
    link.send(message, message, message, message);
    await link.settle();
    if (arrived(actor.channel).length) break;
    actor.main.send(frame("CREDIT", actor.inner, u32(4 * 65536)));
    await link.take("CREDIT", actor.channel);
    assert.ok(mebibytes < 70);
  }
  actor.main.socket.resume();
  await assertKilled(actor, /64 MiB behind/);
});

test("cosd stops reading an actor whose commits are waiting", async () => {
  const actor = await start();
  const commit = (oldLength) => [write("k", "x".repeat(MIB), oldLength), COMMIT];
  await whileRedisWaits(async () => {
    actor.main.send(...commit(0));
    let taken = 0;
    const sendOne = () =>
      actor.main.socket.write(Buffer.concat(commit(MIB)), () => ++taken < 40 && sendOne());
    sendOne();
    // Each round trip is a turn of cosd's loop, in which it would read up to 256 KiB. They must end
    // well within the 10 s for which Redis may be silent.
    for (let turns = 0; turns < 200; turns++) await link.settle();
    assert.ok(taken < 16, `${taken} MiB`);
  });
  actor.main.send(actor.say("done"));
  assert.equal(await link.text(actor.channel), "done");
});
