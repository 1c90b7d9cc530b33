// Writes an archive, with every member that Cloudflare OS's metadata requires.

import { Doc, encodeStateAsUpdateV2, Text } from "yjs";
import { bindingsOf, type Kind, type Requirement } from "./bindings.ts";
import { joined, readAll } from "./content.ts";
import { headerOf } from "./header.ts";

export interface Draft {
  title: string;
  description: string;
  bindings: Record<string, Requirement>;
  files: Record<string, string>;
}

export interface Stamp {
  /** Absent for an installed blueprint. */
  author?: string;
  version: number;
  created: number;
  updated: number;
}

async function contentOf(files: Record<string, string>): Promise<Uint8Array> {
  const doc = new Doc();
  for (const [name, text] of Object.entries(files)) doc.getMap("").set(name, new Text(text));
  const gzip = new CompressionStream("gzip");
  const writer = gzip.writable.getWriter();
  const update = encodeStateAsUpdateV2(doc) as Uint8Array<ArrayBuffer>;
  const [content] = await Promise.all([
    readAll(gzip.readable),
    writer.write(update),
    writer.close(),
  ]);
  return content;
}

export async function encode(draft: Draft, stamp: Stamp, catalog: Kind[]): Promise<Uint8Array> {
  const { author = "operator" } = stamp;
  const metadata = new TextEncoder().encode(
    JSON.stringify({
      title: draft.title,
      description: draft.description,
      author: { type: "user", name: author, id: author },
      created: new Date(stamp.created),
      version: stamp.version,
      lastUpdated: new Date(stamp.updated),
      bindings: bindingsOf(draft.bindings, catalog),
    }),
  );
  const content = await contentOf(draft.files);
  return joined([headerOf(metadata.length, content.length), metadata, content]);
}
