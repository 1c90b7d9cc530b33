// cosd as a program: its settings, its Redis, starting and stopping, and a link that misbehaves.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { binWithActor, health, launchCosd, startCosd, startRedis } from "../support/daemon.mjs";
import { fields, fieldsOf, frame, Link, u16, u32 } from "../support/frames.mjs";
import { freePort, tempFolder, until } from "../support/util.mjs";

const redis = await startRedis();
const cosd = await startCosd({ COS_REDIS: redis.url, COS_MAX_MESSAGE: "100k" });
after(() => cosd.stop().finally(redis.stop));
const ALICE = { identity: "alice", upgrade: "" };

async function refusesToStart(settings, message, bin) {
  const { exited, log } = launchCosd({ COS_REDIS: redis.url, ...settings }, bin);
  assert.equal(await exited, 1, log());
  assert.match(log(), message);
  return log();
}

test("a bad setting stops it with a message that names the setting", async () => {
  const bad = {
    COS_ACTOR_MEMORY: ["lots", "-1", "0", "1.5g", "99999999999999999g"],
    COS_BLUEPRINTS: [join(tempFolder(), "missing")],
    COS_ACTOR_CPU: ["10", "10 s"],
    COS_MAX_DEPTH: ["1k", "1001"],
    COS_LISTEN: ["127.0.0.1:9"],
    COS_NODE_LISTEN: ["unix:/x", "127.0.0.1:9"],
    COS_NODE_ADDRESS: ["0.0.0.0:9", "localhost", "127.0.0.1:9"],
    COS_PUBLIC_URL: ["localhost", "http://", "http://localhost/#"],
    COS_REDIS_PREFIX: ["{a}"],
    COS_REDIS: ["", "localhost", "redis://", "redis://localhost:0", "redis://:hunter2@localhost/x"],
  };
  for (const [name, values] of Object.entries(bad))
    for (const value of values)
      assert.doesNotMatch(await refusesToStart({ [name]: value }, new RegExp(name)), /hunter2/);
});

test("it takes over neither the folder nor the socket of a live cosd, nor a file", async () => {
  const file = join(tempFolder(), "precious");
  writeFileSync(file, "");
  await Promise.all([
    refusesToStart({ COS_DATA: cosd.data }, /another cosd is using/),
    refusesToStart({ COS_LISTEN: `unix:${cosd.linkPath}` }, /already in use/),
    refusesToStart({ COS_LISTEN: `unix:${file}` }, /already in use/),
  ]);
  assert.equal(await health(cosd), "200");
});

test("it does not start if actors cannot be confined", async () => {
  const folder = tempFolder();
  const status = Buffer.alloc(256);
  status.write("load the seccomp filter: Invalid argument", 8);
  writeFileSync(join(folder, "status"), status);
  const script = `#!/bin/sh\nexec /bin/dd status=none if=${folder}/status >&3\n`;
  writeFileSync(join(folder, "refuse"), script, { mode: 0o755 });
  const data = tempFolder();
  await refusesToStart({ COS_DATA: data }, /seccomp filter/, binWithActor(join(folder, "refuse")));
  assert.ok(!existsSync(join(data, "link.sock")));
});

test("it marks its format, and leaves a newer one untouched", async () => {
  assert.equal(await redis.cli("get", "cos:format"), "1");
  await redis.cli("set", "newer:format", "2");
  await refusesToStart({ COS_REDIS_PREFIX: "newer:" }, /has format 2/);
  assert.equal(await redis.cli("keys", "newer:*"), "newer:format");
});

test("over TCP it waits for Redis, signs in, and says what is wrong meanwhile", async () => {
  const port = await freePort();
  const node = launchCosd({ COS_REDIS: `redis://cos:p%40ss@localhost:${port}/3` });
  assert.match(await health(node), /^503 Redis is unavailable/);
  const remote = await startRedis("--port", `${port}`, "--bind", "127.0.0.1");
  await until(async () => /^503 .*WRONGPASS/.test(await health(node)), "a refusal");
  await remote.cli("acl", "setuser", "cos", "on", ">p@ss", "~cos:*", "+@all");
  await until(async () => (await health(node)) === "200", "/healthz");
  assert.equal(await remote.cli("-n", "3", "get", "cos:format"), "1");

  process.kill(remote.pid, "SIGSTOP");
  assert.match(await health(node), /^503 .*has not answered for 10 s/);
  process.kill(remote.pid, "SIGCONT");
  await until(async () => (await health(node)) === "200", "/healthz");
  await node.stop();
  await remote.stop();
  assert.doesNotMatch(node.log(), /p@ss|p%40ss/);
});

test("SIGTERM ends sessions with 1001, and gives up sockets and leases", async () => {
  const node = await startCosd({ COS_REDIS: redis.url });
  const id = await node.push({ "client.js": "" });
  const link = await Link.connect(node.linkPath);
  const channels = [await link.open(`/g/${id}/rpc`, ALICE), await link.open("/api", ALICE)];
  await cosd.ctl("call", id, "read", '"k"');
  await node.stop();
  for (const { channel } of channels) {
    assert.match(await link.text(channel), /^\["abort".*shutting down/);
    assert.equal((await link.closure(channel)).code, 1001);
  }
  assert.ok(!existsSync(node.linkPath));
  await cosd.ctl("call", id, "write", '"k"', "1");
});

test("a link must begin with a HELLO that shares a version", async () => {
  const greet = async (...frames) => {
    const link = new Link(connect(cosd.linkPath));
    link.send(...frames);
    await link.closed;
    return link.frames.flatMap(({ payload }) => Object.keys(fieldsOf(payload)));
  };
  assert.deepEqual(await greet(frame("HELLO", 0, fields({ min: 2, max: 3 }))), ["error"]);
  assert.deepEqual(await greet(frame("PING")), []);
  assert.deepEqual(await greet("GET / HTTP/1.1\r\n\r\n"), []);
});

test("a link that breaks the rules is closed, and others go on", async () => {
  const open = (channel, more) =>
    frame("OPEN", channel, fields({ method: "POST", path: "/api", identity: "alice", ...more }));
  const socket = open(1, { upgrade: "" });
  const breaches = {
    "an oversized frame": [u32(65537), "x"],
    "channel 0": [open(0)],
    "a channel in use": [socket, socket],
    "broken fields": [frame("OPEN", 1, u32(100), "short")],
    "data without credit": [socket, ...Array(30_000).fill(frame("PART", 1))],
    "credit that is not owed": [socket, frame("CREDIT", 1, u32(1))],
    "a short CREDIT": [socket, frame("CREDIT", 1, "x")],
    "a short CLOSE": [socket, frame("CLOSE", 1)],
    "a second body": [open(1, { body: "" }), frame("MESSAGE", 1), frame("MESSAGE", 1)],
  };
  const bystander = await Link.connect(cosd.linkPath);
  for (const [name, frames] of Object.entries(breaches)) {
    const link = await Link.connect(cosd.linkPath);
    // With Redis held still the request waits for its user, and so earns no credit.
    process.kill(redis.pid, "SIGSTOP");
    link.send(...frames);
    await until(() => link.ended, name, 5000).finally(() => process.kill(redis.pid, "SIGCONT"));
  }
  bystander.send(frame(200, 0, "new"), frame("MESSAGE", 9, "x"), frame("CLOSE", 9, u16(1000)));
  assert.equal((await bystander.open("/healthz")).status, "200");
  bystander.socket.destroy();
});

test("a message over the limit ends only its channel", async () => {
  const id = await cosd.push({ "client.js": "" });
  const link = await Link.connect(cosd.linkPath);
  for (const path of ["/api", `/g/${id}/rpc`]) {
    const { channel, ...reply } = await link.open(path, ALICE);
    assert.equal(reply["max-message"], "102400");
    link.send(...Array(2).fill(frame("PART", channel, " ".repeat(60_000))));
    assert.match(await link.text(channel), /^\["abort".*limit of 102400 bytes/);
    assert.equal((await link.closure(channel)).code, 1009);
  }
  link.socket.destroy();
});

test("API sessions are counted for each user", async () => {
  const link = await Link.connect(cosd.linkPath);
  link.setMaxListeners(0);
  const open = (identity) => link.open("/api", { identity, upgrade: "" });
  const first = await open("greedy");
  await Promise.all(Array.from({ length: 1023 }, () => open("greedy")));
  assert.deepEqual([(await open("greedy")).status, (await open("bob")).status], ["429", "101"]);
  link.send(frame("CLOSE", first.channel, u16(1000)));
  await link.settle();
  assert.equal((await open("greedy")).status, "101");
  link.socket.destroy();
});

test("random frames, and requests abandoned at any step, leave it sound", async () => {
  const id = await cosd.push({ "client.js": "" });
  const paths = ["/", "/login", "/logout", "/healthz", "/api", `/g/${id}`, `/g/${id}/rpc`];
  const texts = ["", "[", '["pull",1]', '["push",["pipeline",0,["authenticate"],[]]]'];
  let seed = 1;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  for (let round = 0; round < 150; round++) {
    const link = await Link.connect(cosd.linkPath);
    for (let channel = 1; channel <= 8 && !link.ended; channel++) {
      const request = { method: pick(["GET", "POST"]), path: pick(paths) };
      const extras = [pick([{ upgrade: "" }, { body: "" }, {}]), pick([{ identity: "alice" }, {}])];
      link.send(frame("OPEN", channel, fields(Object.assign(request, ...extras))));
      if (pick([true, false])) await link.settle().catch(() => {});
      const target = pick([channel, channel - 1]);
      const type = pick(["PART", "MESSAGE", "CLOSE"]);
      link.send(frame(type, target, type === "CLOSE" ? u16(1006) : pick(texts)));
    }
    link.socket.end();
  }
  assert.equal(await health(cosd), "200");
});
