// Importing Cloudflare OS .gadget archives.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import * as Y from "yjs";
import { archiveOf, docOf } from "../support/archive.mjs";
import { startCos, until, writeFolder } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";

const cos = await startCos();
after(() => cos.stop());
const api = cos.api().authenticate();

const files = {
  "client.js": "document.body.append('é😀');\r\n",
  "server.js": serverOf("test() { return answer; }", 'import answer from "./lib/a b.js";'),
  "lib/a b.js": "export default 42;",
};
const good = archiveOf({ files });

const saved = (bytes) =>
  join(writeFolder("downloads", { "my app.gadget": bytes }), "my app.gadget");
const push = (path, ...args) => cos.tryCtl(["--as", "alice", "push", path, ...args]);
const decodersEnd = () => until(() => !cos.pids().actors.length, "the decoders to end");

async function assertRefused(path, message) {
  const before = await cos.ctl("--json", "list");
  const { status, stdout, stderr } = await push(path);
  assert.match(stderr, message);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.equal(await cos.ctl("--json", "list"), before);
}

function flipped(bytes, index) {
  const copy = Buffer.from(bytes);
  copy[(index + copy.length) % copy.length] ^= 0x55;
  return copy;
}

function laterHalf() {
  const doc = docOf(files);
  const seen = Y.encodeStateVector(doc);
  doc.getMap("").get("client.js").insert(3, "more");
  return Y.encodeStateAsUpdateV2(doc, seen);
}

const DAMAGE = {
  "an empty file": ["", /empty file/],
  "a short text file": ["hi", /not a \.gadget archive.*magic/],
  "a wrong magic number": [flipped(good, 7), /not a \.gadget archive.*magic/],
  "a saved web page": ["\n<!DOCTYPE html><html><head></head></html>", /it is a web page/],
  "a later version": [archiveOf({ files, version: 2 }), /version 2/],
  "a cut header": [good.subarray(0, 20), /truncated inside its header/],
  "cut metadata": [good.subarray(0, 30), /truncated, with 30 of its/],
  "cut content": [good.subarray(0, -1), /truncated/],
  "bytes after the end": [Buffer.concat([good, Buffer.from("\n")]), /goes on past/],
  "too much metadata": [archiveOf({ files, metadataSize: 65537 }), /metadata.*64 KiB/],
  "too much content": [archiveOf({ files, contentSize: 2 ** 25 + 1 }), /content.*32 MiB/],
  "a length past 32 bits": [archiveOf({ files, contentSize: 2n ** 63n }), /content.*32 MiB/],
  "no metadata": [archiveOf({ files, metadata: "" }), /no metadata/],
  "metadata that is not JSON": [archiveOf({ files, metadata: "{" }), /metadata is not valid JSON/],
  "metadata that is null": [archiveOf({ files, metadata: "null" }), /not a JSON object/],
  "a title that is a number": [archiveOf({ files, metadata: '{"title":1}' }), /title/],
  "content that is not gzip": [archiveOf({ content: Buffer.from("plain text") }), /gzip/],
  "a wrong checksum": [flipped(good, -6), /gzip/],
  "gzip that stops early": [archiveOf({ content: gzipSync("abc").subarray(0, -4) }), /gzip/],
  "a gzip bomb": [archiveOf({ update: Buffer.alloc(2 ** 27) }), /unpacks to more than.*32 MiB/],
  "content that is not Yjs": [archiveOf({ update: Buffer.from("plain text") }), /Yjs V2/],
  "half of a history": [archiveOf({ update: laterHalf() }), /incomplete/],
  "no files": [archiveOf({ files: {} }), /no files/],
  "a file that is not text": [archiveOf({ files: { "client.js": 5 } }), /"client\.js" is not text/],
  "too many files": [
    archiveOf({ files: Object.fromEntries(Array.from({ length: 2500 }, (_, i) => [i, ""])) }),
    /1000 files/,
  ],
  "a name that climbs out": [archiveOf({ files: { ...files, "../x.js": "" } }), /\.\.\/x\.js/],
};

for (const [name, [bytes, message]] of Object.entries(DAMAGE)) {
  test(`refused, with the cause: ${name}`, () => assertRefused(saved(bytes), message));
}

test("a huge file is refused without being read", async () => {
  const path = saved(archiveOf({ files, contentSize: 2 ** 36 }));
  truncateSync(path, 2 ** 36);
  await assertRefused(path, /too large/);
});

test("an import that is refused, or given up, leaves no actor", async () => {
  await decodersEnd();
  const session = cos.session(`ws://127.0.0.1:${cos.port}/api`);
  const upload = await session.stub.authenticate().beginImport();
  await upload.write(good.subarray(0, 40));
  assert.equal(cos.pids().actors.length, 1);
  session.socket.terminate();
  await decodersEnd();
});

test("pieces may be of any size, and need not wait for each other", async () => {
  const upload = api.beginImport();
  for (const byte of good) upload.write(new Uint8Array([byte]));
  assert.deepEqual(await api.openGadget(await upload.finish()).getFiles(), files);
  await assert.rejects(async () => upload.finish(), { code: "invalid" });
  await decodersEnd();
});

test("finish() reports a write that failed", async () => {
  const upload = api.beginImport();
  const failure = { code: "limit", message: /32 MiB/ };
  await Promise.all([
    assert.rejects(async () => upload.write(archiveOf({ files, contentSize: 2 ** 26 })), failure),
    assert.rejects(async () => upload.finish(), failure),
  ]);
  await assert.rejects(async () => upload.finish(), failure);
});

test("a user has a bounded share of decoders, and an agent has none", async () => {
  const uploads = await Promise.all(Array.from({ length: 8 }, () => api.beginImport()));
  await assert.rejects(async () => api.beginImport(), { code: "limit", message: /8 imports/ });
  uploads.push(
    await cos
      .api(await cos.bearer("bob"))
      .authenticate()
      .beginImport(),
  );
  for (const upload of uploads) upload[Symbol.dispose]();
  await decodersEnd();

  const token = await cos.ctl("token", "alice", "--agent", "helper");
  const agent = cos.api({ Authorization: `Bearer ${token}` }).authenticate();
  await assert.rejects(async () => agent.beginImport(), { code: "denied" });
});

test("an idle import ends, and one that passes an actor's limit says which", async (t) => {
  const strict = await startCos({ env: { COS_IDLE_TIMEOUT: "2s", COS_ACTOR_MEMORY: "16m" } });
  t.after(() => strict.stop());
  const upload = await strict.api().authenticate().beginImport();
  const heavy = saved(archiveOf({ update: Buffer.alloc(30e6) }));
  assert.match((await strict.tryCtl(["push", heavy])).stderr, /could not be decoded.*memory/);

  await until(() => !strict.pids().actors.length, "the decoder to end");
  await assert.rejects(async () => upload.write(good), { code: "limit", message: /idle/ });
});

test("an archive becomes a working gadget, with its title", async () => {
  const id = await cos.ctl("--as", "alice", "push", saved(good));
  assert.deepEqual(await api.openGadget(id).getFiles(), files);
  const { title, owner } = await api.openGadget(id).getMetadata();
  assert.deepEqual([title, owner], ["From an archive", "alice"]);
  assert.equal(await cos.connect(id).test(), 42);
});

test("an edited history gives its last state, across many pieces", async () => {
  const noise = createHash("shake256", { outputLength: 700_000 }).digest("base64");
  const doc = docOf({ "client.js": "one three", "gone.js": "x", "data.txt": noise });
  doc.getMap("").get("client.js").insert(4, "two ");
  doc.getMap("").get("client.js").delete(0, 4);
  doc.getMap("").delete("gone.js");
  const bytes = archiveOf({ update: Y.encodeStateAsUpdateV2(doc), metadata: "{}" });
  const id = await cos.ctl("--as", "alice", "push", saved(bytes));
  assert.deepEqual(await api.openGadget(id).getFiles(), {
    "client.js": "two three",
    "data.txt": noise,
  });
});

test("--to replaces the code only if the archive is whole and the gadget is one's own", async () => {
  const id = await cos.push("mine", { "client.js": "old" });
  assert.equal((await push(saved(flipped(good, -6)), "--to", id)).status, 1);
  assert.equal((await cos.tryCtl(["--as", "bob", "push", saved(good), "--to", id])).status, 1);
  assert.deepEqual(await api.openGadget(id).getFiles(), { "client.js": "old" });

  assert.equal((await push(saved(good), "--to", id)).stdout, `${id}\n`);
  assert.deepEqual(await api.openGadget(id).getFiles(), files);
  assert.equal(await api.openGadget(id).getMetadata().title, "mine");
});
