// Builds .gadget archives, whole or damaged, and reads them.
import assert from "node:assert/strict";
import { gunzipSync, gzipSync } from "node:zlib";
import * as Y from "yjs";

/** A Yjs document whose root map holds { name: text }. */
export function docOf(files) {
  const doc = new Y.Doc();
  for (const [name, text] of Object.entries(files)) {
    doc.getMap("").set(name, typeof text === "string" ? new Y.Text(text) : text);
  }
  return doc;
}

/** Each part follows from those before it, unless it is given. */
export function archiveOf({
  files,
  update = files && Y.encodeStateAsUpdateV2(docOf(files)),
  content = gzipSync(update),
  metadata = JSON.stringify({ title: "From an archive" }),
  version = 1,
  metadataSize = Buffer.byteLength(metadata),
  contentSize = content.length,
}) {
  const header = Buffer.alloc(24);
  header.writeBigUInt64BE(0xec2e2d3a2300e317n);
  header.writeUInt32BE(version, 8);
  header.writeUInt32BE(metadataSize, 12);
  header.writeBigUInt64BE(BigInt(contentSize), 16);
  return Buffer.concat([header, Buffer.from(metadata), content]);
}

/** { metadata, files }, and all that it holds as `text`. */
export function readArchive(bytes) {
  const all = Buffer.from(bytes);
  assert.equal(all.toString("hex", 0, 12), "ec2e2d3a2300e31700000001");
  const start = 24 + all.readUInt32BE(12);
  assert.equal(all.length, start + Number(all.readBigUInt64BE(16)));
  const update = gunzipSync(all.subarray(start));
  const doc = new Y.Doc();
  Y.applyUpdateV2(doc, update);
  for (const file of doc.getMap("").values()) assert.ok(file instanceof Y.Text);
  const head = all.toString("utf8", 24, start);
  return { metadata: JSON.parse(head), files: doc.getMap("").toJSON(), text: head + update };
}
