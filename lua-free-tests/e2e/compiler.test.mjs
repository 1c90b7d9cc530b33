// When code is compiled, what is kept of that, and where errors point. The conformance cases have
// what modules mean.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { startCos, tempFolder, until } from "../support/cos.mjs";
import { person, refused, withSso } from "../support/people.mjs";

const cos = await startCos({ nginx: withSso });
after(() => cos.stop());
const alice = person(cos, "alice");

const server = (top, body) =>
  `import { DurableObject } from "cloudflare:workers"; ${top}
  export class Gadget extends DurableObject { ${body} }`;
const saying = (word) => ({
  "server.js": server('import { word } from "./word.js";', "say() { return word; }"),
  "word.js": `export const word = "${word}", other = "other";`,
});

const keyOf = (id) => `cos:{g:${id}}:compiled`;
const stored = (id) => cos.redis("get", keyOf(id));
const edit = async (id, change) => cos.redis("set", keyOf(id), change(await stored(id)));
/** Only a start that uses what is stored then says "other". */
const mislink = (text) => text.replace('["word","word.js","word"]', '["word","word.js","other"]');

/** Calls an actor that has just started, and leaves none running. */
async function callOnce(id, call = (stub) => stub.say()) {
  const { stub } = alice.socket(`/g/${id}/rpc`);
  try {
    return await call(stub);
  } finally {
    for (const pid of cos.pids().actors) process.kill(pid, "SIGKILL");
    await until(async () => /^cos_actors 0$/m.test(await cos.ctl("metrics")), "the actor to go");
  }
}

test("each way of saving compiles, and a start uses the result", async () => {
  const { id, gadget } = await alice.create(saying("one"));
  for (const save of [
    () => {},
    () => gadget.setFiles(saying("two")),
    () => gadget.setFiles(saying("three"), { force: true }),
    () => gadget.changeFiles({ "note.txt": "" }, { force: true }),
    () => gadget.rollBack(1),
  ]) {
    await save();
    await edit(id, mislink);
    assert.equal(await callOnce(id), "other", String(save));
  }
  await gadget.delete();
  assert.equal(await cos.redis("exists", keyOf(id)), "0");
});

test("what is missing, stale or damaged is compiled at the next start, and kept", async () => {
  const { id } = await alice.create(saying("one"));
  const good = await stored(id);
  for (const spoil of [
    () => cos.redis("del", keyOf(id)),
    () => edit(id, (text) => mislink(text).replace(/^1:/, "2:")),
    () => edit(id, (text) => mislink(text).replace(/^1:\d+/, "1:7")),
    () => edit(id, (text) => mislink(text).replace('"version":"', "$&0")),
    () => edit(id, (text) => text.slice(0, -9)),
  ]) {
    await spoil();
    assert.equal(await callOnce(id), "one", String(spoil));
    await until(async () => (await stored(id)) === good, "the result to be stored");
  }
});

test("a restore can give a version's number to other code", async () => {
  const { id, gadget } = await alice.create(saying("one"));
  const backup = async () => {
    const file = join(tempFolder(), "backup.gz");
    await cos.ctl("backup", file);
    return () => cos.ctl("restore", file, id, "--force");
  };
  const toFirst = await backup();
  await gadget.setFiles(saying("two"));
  const toSecond = await backup();
  await toFirst();
  assert.equal(await callOnce(id), "one");
  const three = { "server.js": server("", 'say() { return "three"; }') };
  await alice.api.openGadget(id).setFiles(three);
  await toSecond();
  assert.equal(await callOnce(id), "two");
});

test("a result that is too large to keep is made at each start", async () => {
  const name = "a".repeat(20_000);
  const names = Array.from({ length: 20 }, (_, i) => `${name}${i} = ${i}`);
  const { id } = await alice.create({
    "server.js": server('import * as all from "./all.js";', `say() { return all.${name}7; }`),
    "all.js": `export const ${names};`,
  });
  assert.equal(await callOnce(id), 7);
  assert.equal(await cos.redis("exists", keyOf(id)), "0");
});

test("a stack has the source's files and lines, whatever was edited above them", async () => {
  const { id } = await alice.create({
    "server.js": server('import { fail } from "./lib/a.js";', "say() { return fail().stack; }"),
    "lib/count.js": "export let count = 0; count++;",
    "lib/a.js": `import {
        count,
      } from "./count.js";
      export
      default
      function () { return import
        .meta; }
      export function fail() {
        using none
          // a comment
          = null;
        return new Error(count);
      }`,
  });
  assert.match(await callOnce(id), /lib\/a\.js:12:\d+\)?\n.*server\.js:2:\d+/);
});

test("a mistake is refused with its file and line", async () => {
  const { gadget } = await alice.create(saying("one"));
  const stars = 'export * from "./a.js"; export * from "./b.js";';
  const word = "export const word = 1;";
  for (const [files, expected] of [
    [{ "word.js": "\n\nreturn;" }, /^word.js:3: SyntaxError: 'return' outside/],
    [{ "word.js": "\nyield;" }, /^word.js:2: SyntaxError/],
    [{ "word.js": "\n}); (function () {" }, /^word.js:2: SyntaxError/],
    [{ "word.js": `${word}\nimport "./none.js";` }, /^word.js:2: Error: No such module/],
    [{ "word.js": "" }, /^server.js:1: SyntaxError: Could not find export 'word'/],
    [{ "word.js": stars, "a.js": word, "b.js": word }, /^server.js:1: .* is ambiguous/],
    [{ "word.js": `import "./a.json"; ${word}`, "a.json": "[\n1,\n]" }, /^a.json:3: SyntaxError/],
    [{ "word.js": `${word}\nawait 0;\nnull.a;` }, /^word.js:3: TypeError/],
  ]) {
    await refused(gadget.changeFiles(files), (error) => expected.test(error.message));
  }
});
