// The kernel API and the routes: ownership, arguments, limits, logs, and an actor's life.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { batch, handshake } from "../support/http.mjs";
import { isRunning } from "../support/processes.mjs";

const cos = await startCos({ env: { COS_IDLE_TIMEOUT: "300ms", COS_MAX_MESSAGE: "20m" } });
after(() => cos.stop());
const alice = cos.api().authenticate();
const bobs = await cos.bearer("bob");

const server = (body) => ({
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject { ${body} }`,
});
const PAGE = { "client.js": "" };
const create = (files, title) => alice.createGadget({ title, files });
const refuses = (promise, code, message) => assert.rejects(async () => promise, { code, message });

test("a gadget is made, read, changed and deleted, in the order of the calls", async () => {
  const files = { "client.js": "\ufeffa\0b\r\n😀", "lib/naïve name.js": "", "notes.md": "hi" };
  const id = await create(files, " Folder ");
  const gadget = alice.openGadget(id);
  const { created, updated, ...rest } = await gadget.getMetadata();
  assert.deepEqual(rest, { id, title: "Folder", owner: "alice", role: "owner", version: 1 });
  assert.ok(Math.abs(created - Date.now()) < 60_000 && +created === +updated);
  assert.deepEqual(await gadget.getFiles(), files);
  assert.equal((await gadget.getUiBundle()).code, files["client.js"]);

  const next = {
    "server.js": "export class Gadget {}",
    "gadget.json": '\ufeff{"title": "Named", "later": 1}',
  };
  const [, bundle, stored] = await Promise.all([
    gadget.setFiles(next),
    gadget.getUiBundle(),
    gadget.getFiles(),
  ]);
  assert.deepEqual([bundle, stored], [{ version: 2, title: "Named", code: null, ui: null }, next]);

  await gadget.delete();
  for (const method of ["getMetadata", "getUiBundle", "getFiles", "getLogs", "delete"])
    await refuses(gadget[method](), "not-found", /no such gadget/);
  await refuses(gadget.setFiles(PAGE), "not-found", /no such gadget/);
  await refuses(gadget.appendLogs([]), "not-found", /no such gadget/);
});

test("changes from several sessions at once each get a version", async () => {
  const id = await create(PAGE);
  const change = async (_, i) =>
    batch(`${cos.origin}/api`, cos.headers)
      .authenticate()
      .openGadget(id)
      .setFiles({ "client.js": `${i}` });
  await Promise.all(Array.from({ length: 10 }, change));
  assert.equal(await alice.openGadget(id).getMetadata().version, 11);
});

test("to everyone else a gadget looks exactly like one that does not exist", async () => {
  const id = await create(PAGE, "Secret plans");
  const attempts = async (target, headers) => {
    const answers = [await handshake(cos.rpcUrl(target), headers)];
    for (const [path, method] of [
      ["", "GET"],
      ["/rpc", "POST"],
    ]) {
      const reply = await fetch(`${cos.origin}/g/${target}${path}`, { method, headers });
      answers.push({ status: reply.status, text: await reply.text() });
    }
    return answers;
  };
  const statuses = async (headers) => (await attempts(id, headers)).map(({ status }) => status);
  assert.deepEqual(await statuses(cos.headers), [101, 200, 200]);
  assert.deepEqual(await statuses(bobs), [404, 404, 404]);
  assert.deepEqual(await statuses({}), [401, 401, 401]);
  for (const missing of ["0".repeat(32), "nonsense", `${id}0`, id.toUpperCase()])
    for (const headers of [bobs, {}])
      assert.deepEqual(await attempts(missing, headers), await attempts(id, headers));

  const bob = cos.api(bobs).authenticate();
  await refuses(bob.openGadget(id).getMetadata(), "not-found", "There is no such gadget.");
  assert.deepEqual((await bob.listGadgets()).gadgets, []);
  assert.match(await cos.ctl("list"), /Secret plans/);
});

test("the list is paged, newest first, and does not believe its hints", async () => {
  const api = cos.api(await cos.bearer("collector")).authenticate();
  const ids = await Promise.all(
    Array.from({ length: 101 }, () => api.createGadget({ files: PAGE })),
  );
  const { owner } = JSON.parse(await cos.redis("get", `cos:{g:${ids[0]}}:meta`));
  for (const stray of [await create(PAGE), "f".repeat(32)])
    await cos.redis("zadd", `cos:{u:${owner}}:gadgets`, "0", `${"0".repeat(15)}:${stray}`);

  const first = await api.listGadgets();
  const second = await api.listGadgets({ cursor: first.cursor });
  assert.deepEqual([first.gadgets.length, second.cursor], [100, null]);
  const listed = [...first.gadgets, ...second.gadgets];
  assert.deepEqual(listed.map(({ id }) => id).sort(), ids.sort());
  assert.ok(listed.every((gadget, i) => !i || gadget.created <= listed[i - 1].created));
});

test("arguments are checked against their declared types", async () => {
  const gadget = alice.openGadget(await create(PAGE));
  const forged = { "\xff": ["bytes", "x"] };
  for (const [call, message] of [
    [alice.openGadget(), "openGadget(): id must be a string."],
    [alice.openGadget(["x"]), "openGadget(): id must be a string."],
    [alice.whoami(1), "whoami(): too many arguments; it takes 0."],
    [alice.createGadget(new Date()), "createGadget(): gadget must be an object."],
    [alice.createGadget({}), "createGadget(): gadget.files must be an object."],
    [alice.createGadget({ files: PAGE, title: 5 }), /gadget.title must be a string/],
    [alice.createGadget({ files: PAGE, owner: "bob" }), /unknown property "owner"/],
    [alice.listGadgets(() => {}), /options must be an object/],
    [gadget.setFiles({ "a.js": new Uint8Array(1) }), /files.a.js must be a string/],
    [gadget.setFiles(forged), /must be a string/],
    [gadget.setFiles({ "client.js\0x": "" }), /NUL/],
    [gadget.appendLogs({}), /entries must be an array/],
    [gadget.appendLogs([{ level: "log" }]), /entries\[\].text must be a string/],
    [gadget.appendLogs([{ level: "fatal", text: "" }]), /a level must be/],
    [gadget.appendLogs(Array(20_000).fill({})), /too many values/],
    [alice.getFiles(), /AuthenticatedApi has no method/],
    [alice.whoami, /has no property/],
  ])
    await refuses(call, "invalid", message);
  assert.equal((await alice.listGadgets({ cursor: undefined })).cursor, null);
});

test("bad code is refused with the cause, and changes nothing", async () => {
  const gadget = alice.openGadget(await create(PAGE));
  const count = async () => (await alice.listGadgets()).gadgets.length;
  const before = await count();
  const many = Object.fromEntries(Array.from({ length: 1000 }, (_, i) => [`${i}.txt`, ""]));
  const paths = ["../x.js", "/x.js", "a//b", "a/./b", "a/", "a\\b"];
  for (const [more, code, message] of [
    ...paths.map((name) => [{ [name]: "" }, "invalid", /must be a relative path/]),
    [{ "": "" }, "invalid", /name cannot be empty/],
    [{ "a\x1b[2J": "" }, "invalid", /control characters/],
    [{ ["n".repeat(256)]: "" }, "invalid", /255 bytes/],
    [{ "gadget.json": '{\n"title": }' }, "invalid", /gadget.json is not valid JSON: line 2/],
    [{ "gadget.json": "[]" }, "invalid", /must hold an object/],
    [{ "gadget.json": '{"title": 1}' }, "invalid", /must be a string/],
    [{ "gadget.json": '{"title": "a\\nb"}' }, "invalid", /control characters/],
    [{ "gadget.json": " ".repeat(65537) }, "limit", /64 KiB/],
    [{ "big.js": "x".repeat(4_000_001) }, "limit", /big.js is over the limit/],
    [{ "big.txt": "x".repeat(2 ** 24 + 1) }, "limit", /16 MiB/],
    [many, "limit", /1000 files/],
  ]) {
    await refuses(create({ ...PAGE, ...more }), code, message);
    await refuses(gadget.setFiles({ ...PAGE, ...more }), code, message);
  }
  await refuses(create({ "README.md": "" }), "invalid", /needs a client.js or a server.js/);
  await refuses(create(PAGE, "t".repeat(513)), "invalid", /512 bytes/);
  assert.deepEqual([await count(), await gadget.getMetadata().version], [before, 1]);
});

test("a stranger's session has tight limits", async () => {
  const send = async (body, headers) => {
    const reply = await fetch(`${cos.origin}/api`, { method: "POST", body, headers });
    return `${reply.status} ${await reply.text()}`;
  };
  const large = `["push","${"x".repeat(20_000)}"]`;
  const pushes = Array(100).fill('["push",1]').join("\n");
  assert.match(await send(large), /^413 .*16384 bytes/s);
  assert.match(await send(pushes), /^200 \["abort".*64/);
  for (const body of [large, pushes]) assert.equal(await send(body, cos.headers), "200 ");
});

test("the log keeps the latest entries, and each source has an allowance", async () => {
  const id = await create(server("shout(n) { while (n--) console.warn('line', n); }"));
  const gadget = alice.openGadget(id);
  await gadget.appendLogs([{ level: "error", text: `\0${"é".repeat(5000)}` }]);
  const [{ time, ...entry }] = await gadget.getLogs();
  assert.ok(time instanceof Date);
  assert.deepEqual(entry, { source: "client", level: "error", text: `\0${"é".repeat(4095)}` });

  await cos.connect(id).shout(1500);
  await gadget.appendLogs([{ level: "info", text: "still heard" }]);
  const logs = await gadget.getLogs();
  assert.equal(logs.length, 1000);
  assert.deepEqual(
    logs.slice(-3).map(({ source, text }) => `${source} ${text.slice(0, 29)}`),
    ["server line 500", "server Log entries are being dropped", "client still heard"],
  );
});

test("new code ends sessions with 1012 and keeps the data; deletion leaves nothing", async () => {
  const code = (version) =>
    server(`async bump() { const n = ((await this.ctx.storage.get("n")) ?? 0) + 1;
      await this.ctx.storage.put("n", n); console.log(n); return "${version} " + n; }`);
  const id = await create(code("old"));
  const first = cos.session(id);
  assert.equal(await first.stub.bump(), "old 1");
  await alice.openGadget(id).setFiles(code("new"));
  const second = cos.session(id);
  assert.equal(await second.stub.bump(), "new 2");
  assert.equal((await first.closed).code, 1012);
  await assert.rejects(async () => first.stub.bump(), /code has changed/);

  const load = Promise.allSettled(Array.from({ length: 500 }, async () => second.stub.bump()));
  await alice.openGadget(id).delete();
  await load;
  // A commit in flight can find the gadget gone before the deletion itself is answered.
  const { code: ending, reason } = await second.closed;
  assert.match(`${ending} ${reason}`, /^(4403|1011) .*deleted/);
  await until(async () => (await cos.redis("keys", `*${id}*`)) === "", "its keys to go");
  assert.doesNotMatch(await cos.redis("zrange", "cos:gadgets", "0", "-1"), new RegExp(id));
});

test("a gadget answers HTTP batches, and large messages pass both ways", async () => {
  const id = await create(server("echo(value) { return value; }"));
  const stub = batch(cos.rpcUrl(id), cos.headers);
  assert.deepEqual(await Promise.all([stub.echo(stub.echo({ a: 1 }).a), stub.echo("é")]), [1, "é"]);
  const large = "0123456789é".repeat(200_000);
  assert.ok((await batch(cos.rpcUrl(id), cos.headers).echo(large)) === large);
  assert.ok((await cos.connect(id).echo(large)) === large);
});

/** Resolves to the stub of a new session, and the process that started to serve it. */
async function startActor(id) {
  const before = cos.pids().actors;
  const session = cos.session(id);
  const instance = await session.stub.instance();
  return { ...session, instance, pid: cos.pids().actors.find((pid) => !before.includes(pid)) };
}
const INSTANCE = server(`#id = Math.random(); instance() { return this.#id; }
  hang() { return new Promise(() => {}); }`);

test("an actor stops once it has had no session for a while, and starts again", async () => {
  const [kept, left] = [await startActor(await create(INSTANCE)), await create(INSTANCE)];
  const first = await startActor(left);
  first.socket.close();
  await until(() => !isRunning(first.pid), "the idle actor to stop");
  assert.equal(await kept.stub.instance(), kept.instance);
  assert.notEqual(await cos.connect(left).instance(), first.instance);
  assert.deepEqual(await alice.openGadget(left).getLogs(), []);
});

test("when an actor dies its callers and its log are told", async () => {
  const id = await create(INSTANCE);
  const { stub, closed, pid } = await startActor(id);
  const call = assert.rejects(async () => stub.hang(), /process ended unexpectedly/);
  process.kill(pid, "SIGKILL");
  await call;
  assert.equal((await closed).code, 1011);
  assert.match((await alice.openGadget(id).getLogs())[0].text, /ended unexpectedly/);
});

test("when the forking process dies another takes its place", async () => {
  const id = await create(INSTANCE);
  const first = await startActor(id);
  process.kill(cos.pids().spawner, "SIGKILL");
  assert.equal((await first.closed).code, 1011);
  await until(() => /cos-actor has stopped/.test(cos.log()), "cosd to notice");
  assert.notEqual(await cos.connect(id).instance(), first.instance);
});

test("pages and unknown routes", async () => {
  const answer = async (path, method) => {
    const reply = await fetch(cos.origin + path, { method });
    return [reply.status, reply.headers.get("allow") ?? reply.headers.get("content-type")].join(
      " ",
    );
  };
  assert.match(await answer("/"), /^200 text\/html/);
  assert.match(await answer("/", "HEAD"), /^200 text\/html/);
  assert.match(await answer("/assets/workshop.js"), /^200 text\/javascript/);
  assert.match(await answer("/assets/workshop.css"), /^200 text\/css/);
  assert.equal(await answer("/api"), "405 POST");
  assert.equal(await answer("/login", "DELETE"), "405 GET, HEAD, POST");
  for (const path of ["/g", "/g/", "/g/x/y", "/apix"]) assert.match(await answer(path), /^404/);
});
