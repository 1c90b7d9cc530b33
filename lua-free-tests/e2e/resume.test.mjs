// Sessions that outlive their sockets: through reloads and drops, and what still ends them.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { after, test } from "node:test";
import WebSocket from "ws";
import { startCable } from "../browser/cable.mjs";
import { startCos, until } from "../support/cos.mjs";
import { openRaw, openResumable } from "../support/resumable.mjs";

const { RpcTarget } = await import("capnweb");

const cos = await startCos({
  env: { COS_RESUME_MEMORY: "4m", COS_MAX_MESSAGE: "8m" },
  allow: [/worker process \d+ exited on signal 9/],
  nginx: (text) =>
    text.replace(
      "location / {",
      "location /small/ { cos_pass @LINK@; cos_max_message_size 100k; } $&",
    ),
});
after(() => cos.stop());

const FILES = {
  "server.js": `import { DurableObject, RpcTarget } from "cloudflare:workers";
    class Line extends RpcTarget {
      #heard = [];
      #listener;
      constructor(listener) { super(); this.#listener = listener; }
      say(n) { this.#heard.push(n); this.#listener.hear(n); }
      heard() { return this.#heard; }
    }
    export class Gadget extends DurableObject {
      #held = new Map();
      #calls = 0;
      subscribe(listener) { return new Line(listener.dup()); }
      hold(name, stub) {
        const kept = stub.dup();
        this.#held.set(name, kept);
        kept.onRpcBroken(() => this.#held.delete(name));
      }
      holding() { return [...this.#held.keys()]; }
      tell(name, size) { this.#held.get(name).hear("x".repeat(size)); }
      read() { return this.env.PLANS.get("key"); }
      echo(value) { return [++this.#calls, value]; }
    }`,
};

const API = `ws://127.0.0.1:${cos.port}/api`;
const GONE = { code: 4410, reason: "There is no such session to resume." };
const push = (method, ...args) => `m${JSON.stringify(["push", ["pipeline", 0, [method], args]])}`;

function resumable(t, url, options) {
  const session = openResumable(url, cos.headers, options);
  t.after(() => session.socket.close());
  return session;
}

/** A gadget of alice's, and ways to park sessions on it and to see which it still has. */
async function newGadget(stack = cos) {
  const id = await stack.push("lines", FILES);
  const url = stack.rpcUrl(id);
  const watcher = stack.connect(id);
  const open = async (name, headers = stack.headers) => {
    const raw = await openRaw(url, headers);
    raw.send(push("hold", name, ["export", -1]), 'm["pull",1]');
    assert.match(await raw.next(), /^m\["resolve",1/);
    return raw;
  };
  const park = async (name, headers) => {
    const raw = await open(name, headers);
    raw.socket.close(4408);
    await raw.closed;
    await stack.healthy(); // follows the CLOSE on the link
    return raw.id;
  };
  const holds = async (name) => (await watcher.holding()).includes(name);
  const loses = (name) => until(async () => !(await holds(name)), `the end of ${name}`, 20_000);
  const resume = (session, headers = stack.headers) => openRaw(url, headers, `${session}.1.1`);
  return { id, url, watcher, open, park, holds, loses, resume };
}

async function signIn(user) {
  const body = (await cos.ctl("login", user)).split("#")[1];
  const reply = await fetch(`${cos.origin}/login`, { method: "POST", body });
  return { Cookie: reply.headers.get("set-cookie").split(";")[0] };
}

class Listener extends RpcTarget {
  heard = [];
  hear(n) {
    this.heard.push(n);
  }
}

test("the greeting names the version of a gadget's code", async (t) => {
  const { id, url } = await newGadget();
  const gadget = cos.api().authenticate().openGadget(id);
  async function told(address) {
    const { socket } = resumable(t, address);
    await once(socket, "open");
    return socket.version;
  }
  const { version } = await gadget.getMetadata();
  assert.equal(await told(url), version);
  await gadget.setFiles({ ...FILES, "client.js": "// new" });
  assert.equal(await told(url), version + 1);
  assert.equal(await told(API), undefined);
});

test("500 subscribed sessions go through ten reloads with nothing lost or repeated", async (t) => {
  const { url } = await newGadget();
  const clients = await Promise.all(
    Array.from({ length: 500 }, async () => {
      const [session, listener] = [resumable(t, url), new Listener()];
      return { session, listener, line: await session.stub.subscribe(listener) };
    }),
  );
  const said = [];
  const everyoneSpeaks = () => {
    for (const { line } of clients) line.say(said.length)[Symbol.dispose]();
    said.push(said.length);
  };
  for (let round = 1; round <= 10; round++) {
    // The first words race the signal, the second meet a closing socket, and the third a gap.
    everyoneSpeaks();
    const reloaded = cos.reload();
    await new Promise((resolve) => setTimeout(resolve, 10 * round));
    everyoneSpeaks();
    await reloaded;
    everyoneSpeaks();
    await until(() => clients.every(({ session }) => session.resumed >= round), "all to resume");
  }
  await Promise.all(
    clients.map(async ({ line, listener }) => {
      assert.deepEqual(await line.heard(), said);
      assert.deepEqual(listener.heard, said);
    }),
  );
  assert.equal(cos.pids().workers.length, 1);
});

test("a plain client is offered nothing, and is closed by a reload as ever", async (t) => {
  const { id, url } = await newGadget();
  const plain = cos.session(id);
  await plain.stub.holding();
  assert.equal(plain.socket.protocol, "");
  const other = new WebSocket(url, ["cos-resume.v2"], { headers: cos.headers });
  assert.match((await once(other, "error"))[0].message, /no subprotocol/);

  const api = resumable(t, API);
  const gadget = await api.stub.authenticate().openGadget(id);
  await cos.reload();
  assert.equal((await plain.closed).code, 1001);
  assert.equal((await gadget.getMetadata()).title, "lines", "a stub of /api lives on");
  assert.equal(api.resumed, 1);
});

test("large messages cross a line that breaks sooner than one can be sent", async (t) => {
  const { id } = await newGadget();
  const cable = await startCable(cos.port, 700_000);
  const session = resumable(t, `${cable.origin}/g/${id}/rpc`);
  // Eleven bytes, so that pieces end at every offset in a character.
  const text = "aaé€😀".repeat(120_000);
  const replies = await Promise.all([text, "between", `x${text}`].map((v) => session.stub.echo(v)));
  assert.deepEqual(
    replies.map(([calls]) => calls),
    [1, 2, 3],
  );
  assert.ok(replies[0][1] === text && replies[2][1] === `x${text}`);
  assert.ok(session.resumed >= 6, `resumed ${session.resumed} times`);
});

test("a socket that went silent is replaced while nginx still holds it", async (t) => {
  const { id } = await newGadget();
  const cable = await startCable(cos.port);
  t.after(() => cable.unplug());
  const session = resumable(t, `${cable.origin}/g/${id}/rpc`, { patienceMs: 300 });
  await session.stub.echo("before");
  cable.stall();
  assert.deepEqual(await session.stub.echo("after"), [2, "after"]);
  assert.ok(session.resumed);
});

test("both sides can be far behind at once", async (t) => {
  const { url } = await newGadget();
  const { stub } = resumable(t, url);
  const text = "x".repeat(400_000);
  const replies = await Promise.all(Array.from({ length: 20 }, () => stub.echo(text)));
  assert.ok(replies.every(([calls, value], i) => calls === i + 1 && value === text));
});

test("a session moves only forwards, and says what it has", async () => {
  const { url, open } = await newGadget();
  const first = await open("a");
  assert.deepEqual([first.received, first.wait], [0, 60_000]);
  const second = await openRaw(url, cos.headers, `${first.id}.2.0`);
  assert.equal((await first.closed).code, 4410);
  assert.deepEqual([second.id, second.received], [first.id, 2]);
  assert.match(await second.next(), /^m\["resolve",1/, "what was not received comes again");
  second.send("a1", "?");
  assert.equal(await second.next(), "a2");

  for (const stale of ["2.1", "1.1", "3.0", "3.2"])
    assert.deepEqual(await openRaw(url, cos.headers, `${first.id}.${stale}`), GONE, stale);
  for (const bad of ["x.3.1", `${first.id}.3`, `${first.id}.-3.1`, `${first.id}.3.1.1`])
    assert.deepEqual(await openRaw(url, cos.headers, bad), { status: 400 }, bad);
  second.send("?");
  assert.equal(await second.next(), "a2");
});

test("only the same user can resume, at the same address, with a good credential", async () => {
  const [{ id, park, resume }, other] = [await newGadget(), await newGadget()];
  await cos.ctl("--as", "alice", "share", id, "bob", "build");
  const session = await park("a");
  assert.deepEqual(await resume(session, await cos.bearer("bob")), GONE);
  assert.deepEqual(await resume(session, {}), { status: 401 });
  const wrong = { Authorization: cos.headers.Authorization.replace(/.{8}$/, "00000000") };
  assert.deepEqual(await resume(session, wrong), { status: 401 });
  assert.deepEqual(await other.resume(session), GONE);
  assert.deepEqual(await openRaw(API, cos.headers, `${session}.1.1`), GONE);
  assert.equal((await resume(session, await signIn("alice"))).id, session);

  const api = await openRaw(API, cos.headers);
  const agent = { Authorization: `Bearer ${await cos.ctl("token", "alice", "--agent", "bot")}` };
  assert.deepEqual(await openRaw(API, agent, `${api.id}.1.0`), GONE);
  const twin = { Authorization: `Bearer ${await cos.ctl("token", "alice", "--agent", "twin")}` };
  assert.deepEqual(await openRaw(API, twin, `${(await openRaw(API, agent)).id}.1.0`), GONE);
  assert.deepEqual(await openRaw(API, {}), { status: 401 });
});

test("a parked session ends with its access, for good", async () => {
  const { id, park, holds, resume } = await newGadget();
  const share = (user) => cos.ctl("--as", "alice", "share", id, user, "build");
  const unshare = (user) => cos.ctl("--as", "alice", "unshare", id, user);
  const admin = (command) => (user) => cos.ctl("admin", command, user);
  const signOut = (_, headers) => fetch(`${cos.origin}/logout`, { method: "POST", headers });
  for (const [user, end, restore] of [
    ["bob", unshare, share],
    ["carol", admin("suspend"), admin("restore")],
    ["dave", signOut, share],
  ]) {
    await share(user);
    const headers = await signIn(user);
    const session = await park(user, headers);
    assert.ok(await holds(user));
    await end(user, headers);
    assert.ok((await resume(session, headers)).status >= 401, user);
    await restore(user);
    assert.deepEqual(await resume(session, await signIn(user)), GONE, user);
  }
});

test("a parked session ends when its user has to be verified again", async () => {
  const { id, park, watcher, resume } = await newGadget();
  const as = (...args) => cos.ctl("--as", "alice", ...args);
  await as("bind", id, "PLANS", "kv://plans");
  await watcher.read();
  await as("share", id, "bob", "use");
  await as("readers", "kv://plans", "add", "bob");
  const bob = await cos.bearer("bob");
  const session = await park("bob", bob);
  await as("readers", "kv://plans", "remove", "bob");
  assert.deepEqual(await resume(session, bob), { status: 403 });
  await as("readers", "kv://plans", "add", "bob");
  assert.deepEqual(await resume(session, bob), GONE);
});

test("a parked session ends when its sign-in expires", async () => {
  const { park, loses, resume } = await newGadget();
  const headers = await signIn("alice");
  const hash = createHash("sha256").update(headers.Cookie.split("=")[1]).digest("hex");
  const key = `cos:session:{${hash}}`;
  const record = JSON.parse(await cos.redis("get", key));
  await cos.redis("set", key, JSON.stringify({ ...record, expires: Date.now() + 3000 }));
  const session = await park("a", headers);
  await loses("a");
  assert.deepEqual(await resume(session), GONE);
});

test("a resumed session ends with its new credential, and its queued calls with it", async () => {
  const id = await cos.push("large", { "client.js": "x".repeat(2_000_000) });
  const headers = await signIn("alice");
  const first = await openRaw(API, cos.headers);
  const { send, next, closed, messages } = await openRaw(API, headers, `${first.id}.1.0`);
  const call = (on, method, ...args) =>
    `m${JSON.stringify(["push", ["pipeline", on, [method], args]])}`;
  send(call(0, "authenticate"), call(1, "openGadget", id), call(2, "getFiles"), 'm["pull",3]');
  await next();
  // This call waits, since the reply before it is not being acknowledged.
  send(call(2, "delete"), "?");
  await until(() => messages.includes("a5"));
  await fetch(`${cos.origin}/logout`, { method: "POST", headers });
  assert.deepEqual(await closed, { code: 4401, reason: "You have been signed out." });
  assert.ok(
    messages.every((message) => /^[pa]/.test(message)),
    "no bare Cap'n Web is sent",
  );
  assert.equal((await cos.api().authenticate().openGadget(id).getMetadata()).title, "large");
});

test("a client that says goodbye is not waited for; one that vanishes is", async () => {
  const { open, loses, resume } = await newGadget();
  const vanished = await open("vanished");
  vanished.socket.terminate();
  for (const code of [1000, 1001]) {
    (await open("left")).socket.close(code);
    await loses("left");
  }
  assert.equal((await resume(vanished.id)).id, vanished.id);
});

test("a session outlives a worker that is killed", async (t) => {
  const session = resumable(t, (await newGadget()).url);
  const line = await session.stub.subscribe(new Listener());
  process.kill(cos.pids().workers[0], "SIGKILL");
  await line.say("still here");
  assert.deepEqual(await line.heard(), ["still here"]);
});

test("new code ends sessions, parked or not", async (t) => {
  const { id, url, park, resume } = await newGadget();
  const session = await park("a");
  const live = resumable(t, url);
  await live.stub.holding();
  await cos
    .api()
    .authenticate()
    .openGadget(id)
    .setFiles({ ...FILES, "client.js": "" });
  await assert.rejects(async () => await live.stub.holding());
  await live.closed;
  assert.equal(live.resumed, 0);
  assert.deepEqual(await resume(session), GONE);
});

test("the longest parked make room, and each holds no more than its credit", async () => {
  const { park, watcher, holds, loses, resume } = await newGadget();
  const sessions = [];
  for (let i = 0; i < 18; i++) {
    sessions.push(await park(`s${i}`));
    await watcher.tell(`s${i}`, 500_000);
  }
  await loses("s0");
  assert.deepEqual(await resume(sessions[0]), GONE);
  assert.ok(await holds("s6"), "twelve windows fit in 4 MiB, though twelve such messages do not");
  const { messages, send } = await resume(sessions[17]);
  await until(() => send(`a${1 + messages.length}`) && messages.some((m) => m[0] === "m"));
  assert.match(messages.map((message) => message.slice(1)).join(""), /"x{500000}"/);
});

test("a client that breaks the subprotocol loses its session", async () => {
  const { open, loses } = await newGadget();
  // The gadget stops reading calls once its replies pile up.
  const flood = Array.from({ length: 100 }, (_, i) => [
    push("echo", "x".repeat(40_000)),
    `m["pull",${i + 2}]`,
  ]).flat();
  for (const [texts, code, reason] of [
    [[""], 1008, /no kind/],
    [['["pull",1]'], 1008, /no kind/],
    [["a2"], 1008, /acknowledgement does not match/],
    [["a1", "a0"], 1008, /acknowledgement does not match/],
    [["aone"], 1008, /acknowledgement does not match/],
    [[`p${"x".repeat(48 * 1024 + 1)}`], 1009, /larger/],
    [flood, 1008, /More than 1 MiB/],
  ]) {
    const raw = await open("a");
    raw.send(...texts);
    const closure = await raw.closed;
    assert.equal(closure.code, code);
    assert.match(closure.reason, reason);
    await loses("a");
  }
});

test("cos_max_message_size applies to the message, not to its pieces", async (t) => {
  const { id } = await newGadget();
  const session = resumable(t, `ws://127.0.0.1:${cos.port}/small/g/${id}/rpc`);
  const fits = "x".repeat(102_400 - push("echo", "").length + 1);
  assert.equal((await session.stub.echo(fits))[1], fits);
  await assert.rejects(async () => await session.stub.echo(`${fits}x`), /1009.*102400 bytes/);
});

test("neither side waits longer than COS_RESUME_TIMEOUT", async (t) => {
  const brief = await startCos({ env: { COS_RESUME_TIMEOUT: "200ms" } });
  t.after(() => brief.stop());
  const { id, park, loses, resume } = await newGadget(brief);
  const session = await park("a");
  await loses("a");
  assert.deepEqual(await resume(session), GONE);

  const cable = await startCable(brief.port);
  const client = openResumable(`${cable.origin}/g/${id}/rpc`, brief.headers);
  await client.stub.holding();
  cable.unplug();
  await assert.rejects(async () => await client.stub.holding(), /1006/);
});
