// Versions of a gadget's code, and the trial that keeps a broken one out.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until, writeFolder } from "../support/cos.mjs";
import { COUNTER, person, refused, withSso } from "../support/people.mjs";

const cos = await startCos({ nginx: withSso, env: { COS_ACTOR_CPU: "1s" } });
after(() => cos.stop());
const [alice, bob] = ["alice", "bob"].map((name) => person(cos, name));

const GOOD = "export class Gadget {}";
const force = { force: true };

async function allVersions(gadget) {
  const all = [];
  for (let cursor; cursor !== null; ) {
    const page = await gadget.listVersions({ cursor });
    all.push(...page.versions);
    cursor = page.cursor;
  }
  return all;
}

test("each change is a version with its author, which can be read and rolled back to", async () => {
  const first = { "client.js": "'é\0'", "server.js": GOOD, "notes.md": "one" };
  const { id, gadget } = await alice.create(first);
  await gadget.share({ user: "bob", role: "build" });
  const change = await bob.api.openGadget(id).changeFiles({ "notes.md": null, "lib/a.js": "" });
  assert.deepEqual(change, { version: 2, problems: [] });
  await cos.ctl("--as", "alice", "push", writeFolder("x", { "client.js": "3" }), "--to", id);
  assert.equal((await gadget.rollBack(1)).version, 4);

  const versions = await allVersions(gadget);
  assert.ok(versions.every(({ created }) => Math.abs(created - Date.now()) < 120_000));
  const all = ["client.js", "notes.md", "server.js"];
  assert.deepEqual(
    versions.map(({ created, changed, ...rest }) => ({ ...rest, changed: changed.sort() })),
    [
      { version: 4, author: { user: "alice" }, changed: all, restored: 1 },
      {
        version: 3,
        author: { user: "alice", operator: true },
        changed: ["client.js", "lib/a.js", "server.js"],
      },
      { version: 2, author: { user: "bob" }, changed: ["lib/a.js", "notes.md"] },
      { version: 1, author: { user: "alice" }, changed: all },
    ],
  );
  const second = { "client.js": first["client.js"], "server.js": GOOD, "lib/a.js": "" };
  for (const [index, files] of [first, second, { "client.js": "3" }, first].entries())
    assert.deepEqual(await gadget.getFiles({ version: index + 1 }), files);
  for (const version of [0, -1, 5]) {
    await refused(gadget.getFiles({ version }), { code: "not-found", message: /no version/ });
    await refused(gadget.rollBack(version), { code: "not-found" });
  }
  await refused(gadget.listVersions({ cursor: "x" }), { code: "invalid" });
  await refused(gadget.changeFiles({ "a.js": 1 }), /a.js must be a string or null/);
  await refused(gadget.changeFiles({ "client.js": null, "server.js": null }), /needs a client.js/);

  await gadget.delete();
  assert.equal(await cos.redis("EXISTS", `cos:{g:${id}}:versions`, `cos:{g:${id}}:undo`), "0");
});

test("the last 100 versions are kept, or fewer if they are large", async () => {
  const { id, gadget } = await alice.create({ "client.js": "1" });
  const numbers = Array.from({ length: 102 }, (_, i) => i + 2);
  await Promise.all(numbers.map((n) => gadget.changeFiles({ "client.js": `${n}` }, force)));
  const kept = async () => (await allVersions(gadget)).map(({ version }) => version);
  assert.deepEqual(await kept(), numbers.slice(2).reverse());
  assert.deepEqual(await gadget.getFiles({ version: 4 }), { "client.js": "4" });
  await refused(gadget.getFiles({ version: 3 }), { code: "not-found" });
  assert.equal(await cos.redis("ZCARD", `cos:{g:${id}}:undo`), "99");

  // Three of these, once replaced, come to over 32 MiB.
  const large = (letter) => ({ "data.txt": letter.repeat(11 * 2 ** 20) });
  for (const files of [large("a"), large("b"), large("c"), { "data.txt": null }])
    await gadget.changeFiles(files, force);
  assert.deepEqual(await kept(), [107, 106, 105]);
});

test("of two editors who read the same version, only one can save", async () => {
  const { id, gadget } = await alice.create({ "client.js": "0" });
  await gadget.share({ user: "bob", role: "build" });
  const editors = [gadget, bob.api.openGadget(id)];
  const results = await Promise.allSettled(
    editors.map((each, i) => each.changeFiles({ "client.js": `'${i}'` }, { expectedVersion: 1 })),
  );
  const winner = results.findIndex(({ status }) => status === "fulfilled");
  assert.equal(results[1 - winner].reason?.code, "conflict");
  assert.match(results[1 - winner].reason.message, /at version 2, not 1/);
  assert.deepEqual(await gadget.getFiles(), { "client.js": `'${winner}'` });
  await refused(gadget.rollBack(1, { expectedVersion: 1 }), { code: "conflict" });

  await Promise.all(editors.map((each, i) => each.changeFiles({ [`${i}.md`]: "" })));
  assert.deepEqual(Object.keys(await gadget.getFiles()).sort(), ["0.md", "1.md", "client.js"]);
});

test("a change that does not load is refused with its place, and the gadget runs on", async () => {
  const { id, gadget } = await alice.create();
  const { stub } = await alice.join(id);
  await stub.add();
  const importing = (what) => `// one\n\nimport ${what};\n${GOOD}`;
  const cases = [
    [{ "server.js": `${GOOD}\nlet = = 1;` }, /^server.js:2: SyntaxError/],
    [
      { "server.js": importing('"./lib/a.js"'), "lib/a.js": "\n\n\n}" },
      /^lib\/a.js:4: SyntaxError/,
    ],
    [{ "server.js": importing('x from "lodash"') }, /^server.js:3: .*No such module "lodash"/],
    [{ "server.js": importing('{ b } from "./a.js"'), "a.js": "" }, /^server.js:3: .*export 'b'/],
    [{ "server.js": importing('a from "./a.js"'), "a.js": "" }, /^server.js:3: .*export 'default'/],
    [{ "server.js": importing('a from "./a.json"'), "a.json": "[\n1,\n!]" }, /^a.json:3: Syntax/],
    [{ "server.js": importing('"./client.js"') }, /^server.js:3: .*No such module/],
    [{ "server.js": `${GOOD}\nfunction f() {\nnull.x; }\nf();` }, /^server.js:3: TypeError/],
    [{ "server.js": "export class App {}" }, /^server.js: .*export class Gadget/],
    [{ "server.js": "for (;;);" }, /^server.js: .*CPU/],
    [{ "client.js": "document.title = 1;\nconst x;" }, /^client.js:2: SyntaxError/],
    [{ "client.js": '\nimport React from "react";' }, /^client.js:2: .*can import nothing/],
  ];
  for (const [files, message] of cases)
    await refused(gadget.changeFiles(files), { code: "load-failed", message });
  assert.equal(await stub.add(), 2);
  assert.deepEqual(await gadget.getFiles(), COUNTER);
  assert.equal(await gadget.getMetadata().version, 1);
});

test("the trial has no storage, bindings or log, and takes what a browser would", async () => {
  const { gadget } = await alice.create();
  await gadget.bind("KV", "kv://plans");
  const change = await gadget.setFiles({
    "server.js": `import { env } from "cloudflare:workers";
      console.log("loaded");
      if (Object.keys(env).length) throw new Error("it has bindings");
      export class Gadget { constructor() { throw new Error("constructed"); } }`,
    "client.js": `using a = await gadget.open(); for (await using b of a) document.body.append(b);
      class A { static #n; static { A.#n ??= /(?<=a)[\\p{L}--[a-z]]/v; } }`,
  });
  assert.deepEqual(change, { version: 2, problems: [] });
  assert.deepEqual(await gadget.getLogs(), []);
});

test("what was broken already can be mended one fault at a time", async () => {
  const { gadget } = await alice.create({ "client.js": "(", "server.js": "\n}" });
  const places = (problems) => problems.map(({ file, line }) => `${file}:${line}`);
  assert.deepEqual(places(await gadget.checkCode()), ["server.js:2", "client.js:1"]);
  assert.deepEqual(places(await gadget.changeFiles({ "client.js": "" }).problems), ["server.js:2"]);
  await refused(gadget.changeFiles({ "client.js": "(" }), { code: "load-failed" });
  assert.deepEqual(places(await gadget.changeFiles({ "server.js": "" }).problems), [
    "server.js:null",
  ]);
  await gadget.changeFiles({ "server.js": GOOD });
  assert.deepEqual(await gadget.checkCode(), []);
  await refused(gadget.rollBack(1), { code: "load-failed" });
  assert.equal(await gadget.rollBack(1, force).version, 5);
});

test("a builder who is removed during the trial changes nothing", async () => {
  const { id, gadget } = await alice.create();
  await gadget.share({ user: "bob", role: "build" });
  const before = cos.pids().actors;
  const slow = `await new Promise((resolve) => setTimeout(resolve, 1000)); ${GOOD}`;
  const outcome = refused(bob.api.openGadget(id).changeFiles({ "server.js": slow }), Error);
  const trial = await until(
    () => cos.pids().actors.find((pid) => !before.includes(pid)),
    "a trial",
  );
  process.kill(trial, "SIGSTOP");
  await gadget.unshare({ user: "bob" });
  process.kill(trial, "SIGCONT");
  await outcome;
  assert.equal(await gadget.getMetadata().version, 1);
});

test("a new title lasts until gadget.json states another", async () => {
  const manifest = (title) => ({ "gadget.json": JSON.stringify({ title }) });
  const { id, gadget } = await alice.create({ "client.js": "", ...manifest("First") });
  await cos.ctl("rename", id, " Mine ");
  await gadget.changeFiles({ "client.js": "1" });
  const { title, version } = await gadget.getMetadata();
  assert.deepEqual([title, version], ["Mine", 2]);
  await gadget.changeFiles(manifest("Second"));
  assert.equal(await gadget.getMetadata().title, "Second");
  for (const wrong of [" ", "a\nb", "x".repeat(513)])
    await refused(gadget.setTitle(wrong), /title/);
  assert.match(await cos.ctl("audit", id), /"gadget.rename".*"Mine"/);
});

test("cosctl lists, compares and rolls back", async () => {
  const id = await cos.push("x", { "client.js": "1\n2\n", "old.md": "gone\n" });
  const push = (files, ...flags) =>
    cos.tryCtl(["push", writeFolder("x", files), "--to", id, ...flags]);
  const broken = { "client.js": "1\n\t'\x1b[2J' )\n" };
  const { status, stderr } = await push(broken);
  assert.equal(status, 1);
  assert.match(stderr, /client.js:2: SyntaxError/);
  assert.equal((await push(broken, "--force")).stdout, `${id}\n`);
  assert.deepEqual((await cos.ctl("diff", id)).split("\n"), [
    ...["--- a/client.js", "+++ b/client.js", "@@ -1,2 +1,2 @@", " 1", "-2", "+\t'\\u001b[2J' )"],
    ...["--- a/old.md", "+++ /dev/null", "@@ -1 +0,0 @@", "-gone"],
  ]);
  assert.match((await push(broken)).stderr, /still does not load: client.js:2/);
  assert.equal(await cos.ctl("rollback", id, "1"), "4");
  assert.equal(await cos.ctl("diff", id, "1", "4"), "");
  const lines = (await cos.ctl("versions", id)).split("\n");
  assert.match(lines[0], /^4\t\S+Z\toperator\t\(back to 1\) /);
  assert.match(lines[3], /^1\t\S+Z\talice \(operator\)\tclient.js old.md$/);
  assert.equal((await cos.tryCtl(["rollback", id, "last"])).status, 2);
});
