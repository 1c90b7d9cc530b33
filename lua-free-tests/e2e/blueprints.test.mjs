// Publishing, installing and using blueprints, and carrying them in archives.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { archiveOf, readArchive } from "../support/archive.mjs";
import { startCos, until, writeFolder } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";
import { startNotes } from "../support/notes.mjs";
import { booksManifest, relayGatekeepers, startService } from "../support/service.mjs";

const client = (text = "") => ({ "client.js": text });
const manifest = (value) => ({ "gadget.json": JSON.stringify(value) });
const counter = {
  "server.js": serverOf(`
    put(value) { console.log("logged", value); return this.ctx.storage.put("value", value); }
    get() { return this.ctx.storage.get("value"); }
    async list() { return await this.env.BOARD.list(); }`),
};

const service = await startNotes();
const books = await startService((request) => ({ sub: request.headers.authorization.slice(-5) }));
cpSync(relayGatekeepers({ books: booksManifest(books.url) }), service.env.COS_GATEKEEPERS, {
  recursive: true,
});
service.env.COS_FETCH_ALLOW += `,${books.pair}`;
const folder = writeFolder("installed", {
  "counter/server.js": `\ufeff${counter["server.js"]}`,
  "counter/.env": "KEY=1",
  "counter/gadget.json": '{"description": "Counts."}',
  "My App (2).GADGET": archiveOf({ files: client("app"), metadata: '{"description": "Mine."}' }),
  "my-app-2/client.js": "twin",
  "a-cut.gadget": archiveOf({ files: client() }).subarray(0, -1),
  "bad-json/client.js": "",
  "bad-json/gadget.json": "{",
  "bad-text/server.js": Buffer.from("caf\xe9", "latin1"),
  "empty/notes.txt": "",
  [`${"a".repeat(32)}/client.js`]: "",
  "README.md": "",
});
const cos = await startCos({
  env: { ...service.env, COS_BLUEPRINTS: folder, COS_ADMINS: "root", COS_BLUEPRINT_QUOTA: "100k" },
});
after(async () => {
  service.stop();
  books.stop();
  await cos.stop();
});

const signIn = async (name) => cos.api(await cos.bearer(name)).authenticate();
const alice = cos.api().authenticate();
const bobHeaders = await cos.bearer("bob");
const bob = cos.api(bobHeaders).authenticate();
const refused = (call, code, message = /./) =>
  assert.rejects(async () => await call, { code, message });
const gadgetOf = (files, user = alice) => user.openGadget(user.createGadget({ title: "T", files }));
const idsOf = async (user) => (await user.listBlueprints()).blueprints.map(({ id }) => id);
const keys = async (pattern) =>
  (await cos.redis("keys", pattern))
    .split("\n")
    .filter((key) => key && !key.includes("audit"))
    .sort();

async function upload(target, bytes) {
  await target.write(new Uint8Array(bytes));
  return await target.finish();
}

test("a folder is installed, and each bad entry is reported by name and cause", async () => {
  const { blueprints } = await bob.listBlueprints();
  assert.deepEqual(
    blueprints.map((one) => [one.id, one.title, one.description, one.owner, one.installed]),
    [
      ["my-app-2", "My App (2)", "Mine.", null, true],
      ["counter", "counter", "Counts.", null, true],
    ],
  );
  for (const line of [
    /a-cut\.gadget: .*truncated/,
    /bad-json: gadget\.json is not valid JSON/,
    /bad-text: cannot use server\.js: line 1 is not UTF-8/,
    /empty: .*neither client\.js nor server\.js/,
    /my-app-2: .*id my-app-2 already/,
    /a{32}: .*32 hex digits/,
    /counter: left out \.env/,
  ]) {
    assert.match(cos.log(), line);
  }
  assert.doesNotMatch(cos.log(), /README/);
  const installed = bob.openBlueprint("counter");
  const { files } = readArchive(await installed.exportArchive());
  assert.deepEqual(files, { ...counter, "gadget.json": '{"description": "Counts."}' });
  await refused(installed.getFiles({ version: 2 }), "not-found", /no version 2/);
  await assert.rejects(cos.ctl("blueprint", "remove", "counter"), /COS_BLUEPRINTS/);
  await refused(gadgetOf(client()).publishBlueprint({ blueprint: "counter" }), "denied");
});

test("each user's gadget is private, and independent of the others", async () => {
  const hers = await alice.openBlueprint("counter").createGadget();
  const his = await bob.openBlueprint("counter").createGadget({ title: " Bob's " });
  await cos.connect(hers).put("a");
  assert.equal(await cos.connect(his, bobHeaders).get(), undefined);
  await refused(alice.openGadget(his), "not-found");
  await refused(bob.openGadget(hers), "not-found");
  const { title, owner } = await bob.openGadget(his).getMetadata();
  assert.deepEqual([title, owner], ["Bob's", "bob"]);

  await bob.openGadget(his).setFiles(client("changed"));
  assert.equal(await cos.connect(hers).get(), "a");
  const again = await alice.openBlueprint("counter").createGadget();
  assert.equal(await alice.openGadget(again).getMetadata().title, "counter");
  assert.equal(await cos.connect(again).get(), undefined);
});

test("no data, log, resource or gadget's id gets into a blueprint or an archive", async () => {
  const [hers, his] = [service.newBoard(), service.newBoard()];
  hers.notes.push({ text: "SECRET note" });
  his.notes.push({ text: "his note" });
  const files = {
    ...counter,
    ...manifest({ bindings: { BOARD: { gatekeeper: "notes", description: "Any board" } } }),
  };
  const source = await alice.createGadget({ files });
  const gadget = alice.openGadget(source);
  await gadget.bind("BOARD", hers.url);
  await cos.connect(source).put(`SECRET ${await cos.connect(source).list()}`);
  await until(async () => /SECRET/.test(JSON.stringify(await gadget.getLogs())));

  const { id } = await gadget.publishBlueprint();
  const blueprint = bob.openBlueprint(id);
  const metadata = await blueprint.getMetadata();
  assert.deepEqual(metadata.bindings, {
    BOARD: { gatekeeper: "notes", kind: "board", description: "Any board" },
  });
  assert.deepEqual(await blueprint.getFiles(), files);
  const stored = [...(await keys("*:blueprints")), ...(await keys(`*:blueprint:${id}:*`))];
  assert.equal(stored.length, 2);
  for (const text of [
    JSON.stringify(metadata),
    readArchive(await blueprint.exportArchive()).text,
    readArchive(await gadget.exportArchive()).text,
    ...(await Promise.all(stored.map((key) => cos.redis("hgetall", key)))),
  ]) {
    assert.match(text, /Any board/);
    assert.doesNotMatch(text, new RegExp(`SECRET|boards/\\d|Board \\d|${source}`));
  }

  const copy = await blueprint.createGadget({ bindings: { BOARD: { url: his.url } } });
  assert.deepEqual(await bob.openGadget(copy).getLogs(), []);
  assert.equal(await cos.connect(copy, bobHeaders).get(), undefined);
  assert.deepEqual(await cos.connect(copy, bobHeaders).list(), ["his note"]);
  const [binding] = (await bob.openGadget(copy).listBindings()).bindings;
  assert.deepEqual([binding.user, binding.url], ["bob", his.url]);
});

test("a new gadget is on its maker's account, and the publisher's is not in the blueprint", async () => {
  const connect = (user, token) => user.connectAccount({ gatekeeper: "books", token });
  const hers = await connect(alice, "SECRET-alice");
  const gadget = gadgetOf(client());
  await gadget.bind("BOOK", `${books.url}/books/SECRET`);
  const blueprint = bob.openBlueprint(await gadget.publishBlueprint().id);
  for (const text of [
    JSON.stringify(await blueprint.getMetadata()),
    readArchive(await gadget.exportArchive()).text,
  ]) {
    assert.match(text, /"book"/);
    assert.doesNotMatch(text, new RegExp(`SECRET|${hers.id}`));
  }

  const url = `${books.url}/books/mine`;
  const create = (account) => blueprint.createGadget({ bindings: { BOOK: { url, account } } });
  await refused(create(), "denied", /binding BOOK .*Connect an account/);
  await refused(create(hers.id), "not-found", /binding BOOK/);
  await connect(bob, "bob-at-home1");
  const chosen = await connect(bob, "bob-at-work1");
  await refused(create(), "invalid", /several accounts/);
  const { bindings } = await bob.openGadget(await create(chosen.id)).listBindings();
  assert.equal(bindings[0].account, chosen.id);
});

test("a builder publishes and exports, as themselves; someone who may only use it cannot", async () => {
  const id = await alice.createGadget({ files: client("shared") });
  await alice.openGadget(id).share({ user: "bob", role: "use" });
  await refused(bob.openGadget(id).publishBlueprint(), "denied");
  await refused(bob.openGadget(id).exportArchive(), "denied");
  await alice.openGadget(id).share({ user: "bob", role: "build" });
  assert.deepEqual(readArchive(await bob.openGadget(id).exportArchive()).files, client("shared"));
  const blueprint = bob.openBlueprint(await bob.openGadget(id).publishBlueprint().id);
  assert.equal(await blueprint.getMetadata().owner, "bob");

  const made = await (await signIn("erin"))
    .openBlueprint(await blueprint.getMetadata().id)
    .createGadget();
  for (const user of [alice, bob]) await refused(user.openGadget(made), "not-found");
});

test("a gadget that may never be shared cannot be published", async () => {
  const id = await alice.createGadget({ files: client() });
  const key = `cos:{g:${id}}:meta`;
  const record = JSON.parse(await cos.redis("get", key));
  await cos.redis("set", key, JSON.stringify({ ...record, sharingProhibited: true }));
  await refused(alice.openGadget(id).publishBlueprint(), "denied", /forbids sharing/);
});

test("a failed create names the binding, and leaves nothing", async () => {
  const { url } = service.newBoard();
  const needing = async (bindings) => {
    const { id } = await gadgetOf({ ...client(), ...manifest({ bindings }) }).publishBlueprint();
    return bob.openBlueprint(id);
  };
  const two = await needing({ A: { gatekeeper: "notes" }, B: { gatekeeper: "notes" } });
  const wrongKind = await needing({ A: { gatekeeper: "notes", kind: "wall" } });
  const unknown = await needing({ A: { gatekeeper: "notion" } });
  const state = async () => [await bob.listGadgets(), await keys("*{g:*:[cmbl]*")];
  const before = await state();
  for (const [blueprint, options, message] of [
    [two, { bindings: { A: url } }, /binding B is missing/],
    [two, { bindings: { A: url, B: url, C: url } }, /no binding called C/],
    [two, { bindings: { A: url, B: 1 } }, /B must be/],
    [two, { bindings: { A: url, B: { url, gatekeeper: "http" } } }, /unknown property/],
    [two, { bindings: { A: url, B: `${url}/other` } }, /binding B .*not a resource of Notes/],
    [two, { bindings: { A: url, B: url.replace(/\d+$/, "missing") } }, /binding B .*no such board/],
    [two, { bindings: { A: url, B: url }, title: "a\nb" }, /control characters/],
    [wrongKind, { bindings: { A: url } }, /binding A .*kind "wall".*kind "board"/],
    [unknown, { bindings: { A: url } }, /notion, which is not installed/],
  ]) {
    await refused(blueprint.createGadget(options), "invalid", message);
    assert.deepEqual(await state(), before);
  }
});

test("versions stay apart, and only the last ten are kept", async () => {
  const gadget = gadgetOf(client("1"));
  const { id } = await gadget.publishBlueprint({ title: "One", description: "First\nof all" });
  const blueprint = bob.openBlueprint(id);
  const early = await blueprint.createGadget();
  const bindings = { A: { gatekeeper: "notes" } };
  await gadget.setFiles({ ...client("2"), ...manifest({ bindings }) });
  assert.deepEqual(await blueprint.getFiles(), client("1"));
  assert.deepEqual(await gadget.publishBlueprint({ blueprint: id, title: "Two" }), {
    id,
    version: 2,
  });
  const about = async (version) => {
    const one = await blueprint.getMetadata({ version });
    return [one.version, one.title, one.description, one.bindings];
  };
  assert.deepEqual(await about(1), [1, "One", "First\nof all", {}]);
  assert.deepEqual(await about(), [2, "Two", "First\nof all", bindings]);
  const late = await blueprint.createGadget({ version: 1 });
  assert.deepEqual(readArchive(await blueprint.exportArchive({ version: 1 })).files, client("1"));

  // Each session's calls run in turn, so only several sessions can race.
  const source = await gadget.getMetadata().id;
  const racing = Array.from({ length: 9 }, () =>
    cos.api().authenticate().openGadget(source).publishBlueprint({ blueprint: id }),
  );
  assert.equal(new Set((await Promise.all(racing)).map(({ version }) => version)).size, 9);
  await gadget.delete();
  assert.deepEqual(await blueprint.getMetadata().versions, [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  assert.equal((await keys(`*:blueprint:${id}:*`)).length, 10);
  await refused(blueprint.createGadget({ version: 1 }), "not-found", /no version 1/);

  await alice.openBlueprint(id).delete();
  await refused(blueprint.getFiles(), "not-found");
  assert.deepEqual(await keys(`*${id}*`), []);
  for (const made of [early, late]) {
    assert.deepEqual(await bob.openGadget(made).getFiles(), client("1"));
  }
});

test("the id lets a user read; changing is the publisher's, and removing an admin's too", async () => {
  const gadget = gadgetOf(client());
  const [{ id }, other] = [await gadget.publishBlueprint(), await gadget.publishBlueprint()];
  assert.deepEqual(
    [(await idsOf(alice)).includes(id), (await idsOf(bob)).includes(id)],
    [true, false],
  );
  await refused(bob.openBlueprint(id).delete(), "denied");
  await refused(gadgetOf(client(), bob).publishBlueprint({ blueprint: id }), "denied");
  await refused(bob.beginBlueprintImport({ blueprint: id }), "denied");
  for (const wrong of ["", "counter\0", "0".repeat(32)]) {
    await refused(bob.openBlueprint(wrong), "not-found");
    await refused(gadget.publishBlueprint({ blueprint: wrong }), "not-found");
  }

  const token = await cos.ctl("token", "alice", "--agent", "helper");
  const agent = cos.api({ Authorization: `Bearer ${token}` }).authenticate();
  assert.ok((await agent.listBlueprints()).blueprints.every(({ installed }) => installed));
  await refused(agent.openBlueprint(id).delete(), "denied");
  await refused(agent.beginBlueprintImport(), "denied");

  await (await signIn("root")).openBlueprint(id).delete();
  await cos.ctl("blueprint", "remove", other.id);
  await refused(alice.openBlueprint(other.id), "not-found");
  const entries = (await cos.ctl("audit")).split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(
    entries.filter((entry) => entry.blueprint === id).map(({ event, user }) => [event, user]),
    [
      ["blueprint.publish", "alice"],
      ["blueprint.delete", "root"],
    ],
  );
});

test("a user's blueprints are bounded in bytes and in number", async () => {
  const carol = await signIn("carol");
  const large = gadgetOf(client("x".repeat(60_000)), carol);
  const { id } = await large.publishBlueprint();
  await refused(large.publishBlueprint({ blueprint: id }), "limit", /COS_BLUEPRINT_QUOTA/);
  assert.deepEqual(await carol.openBlueprint(id).getMetadata().versions, [1]);
  await refused(large.publishBlueprint({ description: "x".repeat(16385) }), "limit", /16384/);

  const small = gadgetOf(client(), carol);
  await Promise.all(Array.from({ length: 99 }, () => small.publishBlueprint()));
  await refused(small.publishBlueprint(), "limit", /100 blueprints/);
  assert.equal(await small.publishBlueprint({ blueprint: id }).version, 2);
  await carol.openBlueprint(id).delete();
  await large.publishBlueprint();
});

test("wrong requirements in gadget.json are refused", async () => {
  const many = Array.from({ length: 65 }, (_, i) => [`B${i}`, { gatekeeper: "kv" }]);
  for (const [value, message] of [
    [{ description: 1 }, /gadget\.json, description must be a string/],
    [{ bindings: [] }, /bindings must be an object/],
    [{ bindings: { "a b": { gatekeeper: "kv" } } }, /"a b" is wrong: A binding's name/],
    [{ bindings: { A: "kv" } }, /names a "gatekeeper"/],
    [{ bindings: { A: { gatekeeper: "" } } }, /gatekeeper cannot be empty/],
    [{ bindings: { A: { gatekeeper: "kv", url: "kv:mine" } } }, /no property "url"/],
    [{ bindings: Object.fromEntries(many) }, /64 bindings/],
  ]) {
    const files = { ...client(), ...manifest(value) };
    await assert.rejects(async () => await alice.createGadget({ files }), message);
  }
});

test("Cloudflare OS's description and requirements survive, as a blueprint or a gadget", async () => {
  const site = new URL(service.newBoard().url).origin;
  const of = (gatekeeperName, typeUrlPattern) => ({
    type: "gatekeeper",
    gatekeeperName,
    typeUrlPattern,
  });
  const shapes = {
    BOARD: of("notes", `${site}/boards/:board`),
    WALL: of("notes", `${site}/walls/:wall`),
    PAGE: of("notion", "https://www.notion.so/:id"),
    MODEL: { type: "aiModel" },
    AGENT: { type: "agentSpawner", env: {} },
  };
  const dressed = (extra) =>
    Object.fromEntries(
      Object.entries(shapes).map(([name, shape]) => [
        name,
        { ...shape, title: name, description: `For ${name}`, ...extra },
      ]),
    );
  const files = { ...client("\ufeff/*é😀\r\n\0*/"), "lib/empty.js": "" };
  const bytes = archiveOf({
    files,
    metadata: JSON.stringify({
      title: "Theirs",
      description: "Two\nlines",
      bindings: {
        ...dressed({ title: "SECRET", resourceUrl: `${site}/boards/SECRET` }),
        HELPER: { ...shapes.BOARD, spawnerOnly: true },
      },
    }),
  });
  const blueprint = alice.openBlueprint(await upload(alice.beginBlueprintImport(), bytes));
  assert.deepEqual(
    Object.values(await blueprint.getMetadata().bindings).map((one) => [one.gatekeeper, one.kind]),
    [
      ["notes", "board"],
      ["notes", "unsupported"],
      ["notion", undefined],
      ["ai-model", undefined],
      ["agent-spawner", undefined],
    ],
  );
  const made = alice.openGadget(await upload(alice.beginImport(), bytes));
  const replaced = gadgetOf(client());
  await upload(replaced.beginImport(), bytes);
  const expected = dressed();
  expected.BOARD.kind = "board";
  for (const source of [blueprint, made, replaced]) {
    const archive = readArchive(await source.exportArchive());
    const { created, lastUpdated, version, ...rest } = archive.metadata;
    assert.deepEqual(archive.files, files);
    assert.deepEqual(rest, {
      title: source === replaced ? "T" : "Theirs",
      description: "Two\nlines",
      author: { type: "user", name: "alice", id: "alice" },
      bindings: expected,
    });
    assert.ok(version >= 1 && Date.parse(created) <= Date.parse(lastUpdated));
  }

  await made.setFiles({ ...files, ...manifest({ bindings: { MODEL: null, AGENT: null } }) });
  const { bindings } = readArchive(await made.exportArchive()).metadata;
  assert.deepEqual(Object.keys(bindings), ["BOARD", "WALL", "PAGE"]);

  for (const [wrong, message] of [
    [{ description: 1 }, /description is not a string/],
    [{ bindings: [] }, /bindings are not a JSON object/],
    [{ bindings: { A: { type: "portal" } } }, /"A" is of an unknown type/],
    [{ bindings: { "a b": shapes.MODEL } }, /In the archive, the binding "a b"/],
  ]) {
    const damaged = archiveOf({ files, metadata: JSON.stringify(wrong) });
    await refused(upload(alice.beginBlueprintImport(), damaged), "invalid", message);
  }
});

test("a kind of resource is Cloudflare OS's own URL pattern, to the letter", async () => {
  for (const [gatekeeper, kind, typeUrlPattern, given = typeUrlPattern] of [
    ["github", "repo", "https://github.com/:owner/:repo"],
    ["github", "issue", "https://github.com/:owner/:repo/issues/:number"],
    ["github", "pull", "https://github.com/:owner/:repo/pull/:number"],
    ["github", "repo", "https://github.com/:owner/:repo", "https://github.com/SECRET/old-style"],
    ["google", "document", "https://docs.google.com/document/d/:docId/*"],
    ["linear", "team", "https://linear.app/:workspace/team/:teamKey{/:rest}*"],
    ["linear", "issue", "https://linear.app/:workspace/issue/:issueId{/:rest}*"],
    ["mcp", "server", "https://*"],
  ]) {
    const A = { type: "gatekeeper", gatekeeperName: gatekeeper, typeUrlPattern: given };
    const bytes = archiveOf({ files: client(), metadata: JSON.stringify({ bindings: { A } }) });
    const blueprint = alice.openBlueprint(await upload(alice.beginBlueprintImport(), bytes));
    assert.deepEqual(await blueprint.getMetadata().bindings, { A: { gatekeeper, kind } });
    const { metadata } = readArchive(await blueprint.exportArchive());
    assert.equal(metadata.bindings.A.typeUrlPattern, typeUrlPattern);
  }
});

test("a user writes only a few archives at a time", { timeout: 60_000 }, async () => {
  const open = () => cos.api().authenticate().openBlueprint("counter");
  const blueprints = await Promise.all(Array.from({ length: 5 }, open));
  const { spawner } = cos.pids();
  process.kill(spawner, "SIGSTOP");
  const starts = async () =>
    Number(/^cos_actor_starts_total (\d+)/m.exec(await cos.ctl("metrics"))[1]);
  const before = await starts();
  const results = Promise.all(blueprints.map((one) => one.exportArchive()));
  try {
    await until(async () => (await starts()) >= before + 2);
    assert.equal(await starts(), before + 2);
  } finally {
    process.kill(spawner, "SIGCONT");
  }
  assert.equal((await results).length, 5);
});

test("an archive whose metadata Cloudflare OS would refuse is not written", async () => {
  const wordy = { gatekeeper: "notes", description: "x".repeat(950) };
  const bindings = Object.fromEntries(Array.from({ length: 64 }, (_, i) => [`B${i}`, wordy]));
  const gadget = gadgetOf({ ...client(), ...manifest({ bindings }) });
  await refused(gadget.exportArchive(), "limit", /metadata.*64 KiB/);
});

test("cosctl blueprint", async () => {
  const ctl = (user, ...args) => cos.ctl("--as", user, "blueprint", ...args);
  const bindings = { BOARD: { gatekeeper: "notes", description: "Any" } };
  const source = await cos.push("jotter", { ...counter, ...manifest({ bindings }) }, "dave");
  const id = await ctl("dave", "publish", source, "--description", "a\nid\tb\x1b[2J");
  const second = await ctl("dave", "publish", source, "--to", id, "--title", "Two", "--json");
  assert.deepEqual(JSON.parse(second), { id, version: 2 });
  assert.match(
    await ctl("dave", "list"),
    RegExp(`^${id}\tdave\t2\tTwo\nmy-app-2\t\\(installed\\)`),
  );
  const shown = await ctl("bob", "show", id, "--version", "1");
  assert.match(shown, /\ntitle\tjotter\ndescription\ta\n +id.*\\u001b\[2J\n/);
  assert.match(shown, /\nversions\t\[1,2\]\nbinding\tBOARD notes: Any$/);

  const exported = async (...args) => {
    const command = ["--as", "dave", "blueprint", "export", ...args];
    return (await cos.tryCtl(command, { encoding: "buffer" })).stdout;
  };
  assert.equal(readArchive(await exported("--gadget", source)).metadata.title, "jotter");
  const path = join(writeFolder("saved", { "a.gadget": await exported(id) }), "a.gadget");
  const copy = await ctl("bob", "import", path);
  assert.equal(await ctl("bob", "import", path, "--to", copy), copy);
  const about = JSON.parse(await ctl("bob", "show", copy, "--json"));
  assert.deepEqual([about.owner, about.version, about.bindings], ["bob", 2, bindings]);

  const made = await ctl("bob", "create", copy, `BOARD=${service.newBoard().url}`);
  assert.equal(await ctl("bob", "remove", copy), "");
  assert.deepEqual(await cos.connect(made, bobHeaders).list(), []);
  for (const args of [
    [],
    ["frob"],
    ["create", id, "BOARD"],
    ["create", id, "A=1", "A=2"],
    ["show", id, "--version", "x"],
    ["remove", id, "--version", "1"],
  ]) {
    assert.equal((await cos.tryCtl(["blueprint", ...args])).status, 2);
  }
});
