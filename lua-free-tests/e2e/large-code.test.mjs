// What large code and large messages cost, in bytes and in CPU time, and that moving them in pieces
// loses nothing. The node `far` reaches Redis through a tap, which can hold a command back.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { agentOf } from "../support/agents.mjs";
import { startCos, tempFolder, until } from "../support/cos.mjs";
import { fields, fieldsOf, frame, Link } from "../support/frames.mjs";
import { COUNTER, person, refused, withSso } from "../support/people.mjs";
import { spentOn } from "../support/spending.mjs";

const MB = 1e6;
const force = { force: true };

const cos = await startCos({ nginx: withSso });
let trap;
const tap = createServer((node) => {
  const redis = connect(cos.redisSocket).on("error", () => node.destroy());
  redis.pipe(node);
  node.on("error", () => {}).on("close", () => redis.destroy());
  node.on("data", async (bytes) => {
    if (trap?.pattern.test(bytes.toString("latin1")) && !trap.skipped--) {
      const { meanwhile } = trap;
      trap = undefined;
      node.pause();
      await meanwhile().finally(() => node.resume());
    }
    redis.write(bytes);
  });
}).listen(join(tempFolder(), "tap.sock"));
const far = await startCos({ nginx: withSso, env: { COS_REDIS: `unix:${tap.address()}` } });
after(async () => {
  await far.stop();
  tap.close();
  await cos.stop();
});
const alice = person(cos, "alice");
const afar = (id) => person(far, "alice").api.openGadget(id);

/** Runs `meanwhile` before Redis gets the next command of `far` that matches, after `skipped`. */
function before(pattern, meanwhile, skipped = 0) {
  trap = { pattern, meanwhile, skipped };
}

const assets = (letter, count = 4, size = 600_000) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`${i}.txt`, letter.repeat(size)]));
const keysOf = async (pattern) => (await cos.redis("keys", pattern)).split("\n").filter(Boolean);

/** Not assert.deepEqual(), which would print megabytes. */
function assertFiles(actual, expected) {
  assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort());
  for (const name in expected) assert.ok(actual[name] === expected[name], `${name} differs`);
}

test("what needs only the code does not move the assets beside it", async () => {
  const { id, gadget } = await alice.create({ ...COUNTER, ...assets("a"), "note.txt": "one" });
  const blueprint = alice.api.openBlueprint((await gadget.publishBlueprint()).id);
  const agent = await agentOf(cos, alice);
  await agent.control.introduceGadget(id, "build");
  const edit = { gadget: id, path: "note.txt", old_text: "one", new_text: "two" };
  const params = { name: "edit_file", arguments: edit };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const steps = {
    start: () => alice.join(id),
    page: () => gadget.getUiBundle(),
    types: () => gadget.getTypes(),
    check: () => gadget.checkCode(),
    change: () => gadget.changeFiles({ "b.txt": "1" }),
    blueprint: () => blueprint.getMetadata({ version: 1 }),
    edit: () => fetch(`${cos.origin}/mcp`, { method: "POST", headers: agent.headers, body }),
  };
  for (const [name, step] of Object.entries(steps)) {
    const { read, written } = await spentOn(cos, step);
    assert.ok(read + written < 0.3 * MB, `${name}: ${read} and ${written} bytes`);
  }
  assert.deepEqual(await gadget.getFiles({ paths: ["note.txt", "none"] }), { "note.txt": "two" });
  assert.deepEqual(await gadget.getFiles({ paths: ["note.txt"], version: 1 }), {
    "note.txt": "one",
  });
  await refused(gadget.changeFiles(assets("b", 1, 15.5 * MB)), /16 MiB in all/);
});

test("an old version costs one undo, and twenty sockets that keep reading it drop no node", async () => {
  const files = (n) => ({ "client.js": "", "data.txt": `${n}`.padEnd(200_000, '"\n') });
  const { id, gadget } = await alice.create(files(1));
  for (let n = 2; n <= 12; n++) await gadget.setFiles(files(n), force);
  const { read } = await spentOn(cos, () => gadget.getFiles({ version: 1 }));
  assert.ok(read < 0.9 * MB, `${read} bytes`);

  const runs = async () => cos.redis("mget", ...(await keysOf("cos:node:*")).sort());
  const [runsBefore, end] = [await runs(), Date.now() + 4500];
  const reader = async (_, i) => {
    const [own, version] = [person(cos, "alice").api.openGadget(id), (i % 12) + 1];
    while (Date.now() < end) assertFiles(await own.getFiles({ version }), files(version));
  };
  await Promise.all(Array.from({ length: 20 }, reader));
  assert.equal(await runs(), runsBefore);
});

test("no transaction carries more than a piece of the code, or of its undo", async () => {
  const log = join(cos.data, "redis/appendonlydir/appendonly.aof.1.incr.aof");
  const start = readFileSync(log).length;
  const first = { ...COUNTER, ...assets("a") };
  const second = { ...COUNTER, ...assets("b", 3), "new.txt": "" };
  const { id, gadget } = await alice.create(first);
  await gadget.setFiles(second);
  const copy = await alice.api.openBlueprint((await gadget.publishBlueprint()).id).createGadget();
  const written = readFileSync(log, "latin1").slice(start);
  assert.ok(written.length > 9 * MB);
  // The log leaves out the MULTI and EXEC around a lone command, such as an undo's ZADD.
  const largest = Math.max(
    ...written
      .split(/\r\nEXEC\r\n|(?<=\}\}\r\n)(?=\*4\r\n\$4\r\nZADD)/)
      .map(({ length }) => length),
  );
  assert.ok(largest < 0.7 * MB, `${largest} bytes`);

  assertFiles(await gadget.getFiles({ version: 1 }), first);
  assertFiles(await alice.api.openGadget(copy).getFiles(), second);
  assert.equal(await cos.redis("ttl", `cos:{g:${id}}:code`), "-1");
  assert.deepEqual(await keysOf("*:staged:*"), []);
});

test("files that change while they are read come from one version", async () => {
  const first = { "client.js": "", ...assets("a") };
  const { id, gadget } = await alice.create(first);
  before(/HMGET.*\d\.txt/s, () => gadget.setFiles({ "client.js": "2", ...assets("b", 2) }), 1);
  assertFiles(await afar(id).getFiles(), first);
  assert.equal((await gadget.getMetadata()).version, 2);

  before(/HMGET.*\d\.txt/s, () => gadget.delete(), 1);
  await refused(afar(id).getFiles());
});

test("a change whose pieces Redis has lost saves nothing", async () => {
  const first = { "client.js": "", ...assets("a", 2) };
  const { id, gadget } = await alice.create(first);
  const lose = async () => cos.redis("hdel", ...(await keysOf("*:staged:*")), "0.txt");
  const files = { "client.js": "", ...assets("b", 2) };
  const { api } = person(far, "alice");
  for (const change of [
    () => api.openGadget(id).setFiles(files, force),
    () => api.createGadget({ files }),
    () => api.openGadget(id).publishBlueprint(),
  ]) {
    before(/HLEN.*:staged:/s, lose);
    await refused(change(), /lost some of the files/);
    await until(async () => !(await keysOf("*:staged:*")).length, "the copy to go");
  }
  assertFiles(await gadget.getFiles(), first);
});

test("a large change that is overtaken starts again, and one whose gadget goes leaves nothing", async () => {
  const first = { "client.js": "1", ...assets("a", 2) };
  const { id, gadget } = await alice.create(first);
  const guard = /WATCH.*:versions/s;
  before(guard, () => gadget.changeFiles({ "client.js": "2" }), 1);
  assert.equal((await afar(id).changeFiles(assets("b", 2), force)).version, 3);
  const second = { ...first, "client.js": "2" };
  for (const [i, files] of [first, second, { ...second, ...assets("b", 2) }].entries())
    assertFiles(await gadget.getFiles({ version: i + 1 }), files);
  assert.equal(await cos.redis("zcount", `cos:{g:${id}}:undo`, "2", "2"), "1");

  before(guard, () => gadget.delete(), 1);
  await refused(afar(id).changeFiles(assets("c", 2), force));
  await until(async () => !(await keysOf(`cos:{g:${id}}:*`)).length, "its keys to go");
});

test("an undo that is lost is stored again, and what another change left in it counts", async () => {
  const first = { "client.js": "", ...assets("a", 3) };
  const { id, gadget } = await alice.create(first);
  const guard = /WATCH.*:versions/s;
  before(guard, () => cos.redis("del", `cos:{g:${id}}:undo`), 1);
  await afar(id).changeFiles(assets("b", 2), force);
  assertFiles(await gadget.getFiles({ version: 1 }), first);

  before(guard, () => gadget.changeFiles({ "2.txt": "" }, force), 1);
  await afar(id).changeFiles(assets("c", 2), force);
  const summary = await cos.redis("zrangebyscore", `cos:{g:${id}}:versions`, "3", "3");
  assert.ok(JSON.parse(summary).undoSize >= 1.2 * MB, summary);
});

test("a version that is dropped while it is read is not given in part", async () => {
  const { id, gadget } = await alice.create({ "client.js": "1" });
  await gadget.changeFiles({ "client.js": "2" }, force);
  before(/ZRANGEBYSCORE.*:undo/s, async () => {
    await cos.redis("zremrangebyscore", `cos:{g:${id}}:versions`, "1", "1");
    await cos.redis("del", `cos:{g:${id}}:undo`);
  });
  await refused(afar(id).getFiles({ version: 1 }), /no longer keeps it/);
});

test("a call that has waited for its turn is checked again", async () => {
  const { id, gadget } = await alice.create({ "client.js": "", ...assets("a", 1) });
  const own = await alice.create({ "client.js": "", ...assets("a", 1) });
  for (const each of [gadget, own.gadget]) await each.share({ user: "bob", role: "build" });
  const open = (which) => person(far, "bob").api.openGadget(which);
  const [one, two, late] = await Promise.all([own.id, own.id, id].map(open));
  const reached = new Promise((resolve) => before(/HMGET.*0\.txt/s, () => new Promise(resolve)));
  const listings = async () => /hkeys:calls=(\d+)/.exec(await cos.redis("info", "commandstats"))[1];
  const count = Number(await listings());
  const ahead = Promise.all([one.publishBlueprint(), two.publishBlueprint()]);
  const release = await reached;
  await until(async () => Number(await listings()) >= count + 2, "both to be reading");
  const waiting = refused(late.publishBlueprint());
  await person(far, "bob").api.openGadget(id).getMetadata();
  await gadget.unshare({ user: "bob" });
  release();
  await Promise.all([ahead, waiting]);
  const { blueprints } = await person(cos, "bob").api.listBlueprints();
  assert.equal(blueprints.filter(({ owner }) => owner === "bob").length, 2);
});

test("text that is all escapes is converted off the loop, wherever its pieces end", async () => {
  const text = '\u0001"é\\\n😀x'.repeat(200_000);
  const { gadget } = await alice.create({ "client.js": "", "a.txt": text });
  const { loop, cpu } = await spentOn(cos, async () => {
    await gadget.changeFiles({ "a.txt": null }, force);
    assert.ok((await gadget.getFiles({ version: 1 }))["a.txt"] === text);
  });
  assert.ok(loop < cpu / 3, `${loop} ms of ${cpu}`);

  const batch = (body) =>
    fetch(`${alice.base}/api`, { method: "POST", headers: alice.headers, body });
  const lines = [
    ["push", { text }],
    ["push", ["pipeline", 1, ["text"]]],
    ["pull", 2],
  ];
  const body = Buffer.from(lines.map((line) => JSON.stringify(line)).join("\n"));
  assert.ok((await (await batch(body)).json())[2] === text);
  assert.match(await (await batch(body.fill(0x80, 65_530, 65_550))).text(), /not UTF-8/);
});

test("a message of very many values is refused before it is evaluated", async () => {
  const { socket, closed } = alice.socket("/api");
  await once(socket, "open");
  socket.send(`["push",[[${"0,".repeat(300_000)}0]]]`);
  assert.match((await closed).reason, /too many values/);
});

test("one user's sockets share one limit on what they hold", async () => {
  const hoard = `["push","${"x".repeat(30 * MB)}`;
  const sessions = Array.from({ length: 5 }, () => person(cos, "carol").socket("/api"));
  await Promise.all(sessions.map(({ socket }) => once(socket, "open")));
  // One has a whole message and four have most of one.
  sessions[0].socket.send(`${hoard}"]`);

  for (const { socket } of sessions.slice(1)) socket.send(hoard, { fin: false });
  const { reason } = await Promise.race(sessions.map(({ closed }) => closed));
  assert.match(reason, /A user's API sessions are limited to 134217728 bytes/);

  const carol = person(cos, "carol");
  await carol.create();
  await alice.create({ "client.js": "", ...assets("a") });
  for (const { socket } of sessions) socket.terminate();
  const create = () => person(cos, "carol").create({ "client.js": "", ...assets("a") });
  await until(() => create().catch(() => false), "the room to come back");
});

test("a user's agents send only so many large bodies at a time", async () => {
  const { headers } = await agentOf(cos, alice);
  const link = await Link.connect(join(cos.data, "link.sock"));
  const post = {
    method: "POST",
    path: "/mcp",
    body: "",
    "header:authorization": headers.Authorization,
  };
  const piece = (channel) => frame("PART", channel, " ".repeat(65_000));
  for (let channel = 1; channel <= 17; channel++) {
    assert.ok(!link.frames.some(({ type }) => type === "REPLY"));
    link.send(frame("OPEN", channel, fields(post)), piece(channel), piece(channel));
    for (let sent = 2; sent < 6; sent += 2) {
      await link.take("CREDIT", channel);
      link.send(piece(channel), piece(channel));
    }
    await link.settle();
  }
  assert.match(fieldsOf((await link.take("REPLY", 17)).payload).message, /16 bodies/);
  link.socket.destroy();
});
