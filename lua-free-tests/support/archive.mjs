// Builds .gadget archives, whole or damaged.
import { gzipSync } from "node:zlib";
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
