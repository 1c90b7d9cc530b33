// The content is a gzipped Yjs V2 update, whose root map "" holds a Y.Text for each file name.

import { applyUpdateV2, Doc, Text } from "yjs";
import { ArchiveError, damaged, messageOf, tooLarge } from "./errors.ts";
import { CONTENT_MAX } from "./header.ts";

/** gzip can expand its input a thousandfold, and a stream may do so a whole chunk at a time. */
const SLICE_SIZE = 4096;

/** Empties `chunks`. */
export function joined(chunks: Uint8Array[]): Uint8Array {
  const size = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  const all = new Uint8Array(size);
  for (let end = size, chunk = chunks.pop(); chunk; chunk = chunks.pop()) {
    end -= chunk.length;
    all.set(chunk, end);
  }
  return all;
}

export async function readAll(stream: ReadableStream<Uint8Array>): Promise<Uint8Array> {
  const reader = stream.getReader();
  const chunks: Uint8Array[] = [];
  for (let size = 0; ; ) {
    const { done, value } = await reader.read();
    if (done) return joined(chunks);
    size += value.length;
    if (size > CONTENT_MAX) throw tooLarge("its content unpacks to more than the limit of 32 MiB");
    chunks.push(value);
  }
}

function filesOf(update: Uint8Array): Record<string, string> {
  const doc = new Doc();
  try {
    applyUpdateV2(doc, update);
  } catch (error) {
    throw damaged(`its content is not a Yjs V2 update (${messageOf(error)})`);
  }
  // Yjs sets aside, without a word, changes that build on ones it has not seen.
  if (doc.store.pendingStructs || doc.store.pendingDs) {
    throw damaged("its Yjs update is incomplete, and builds on changes that it does not hold");
  }
  const files = [...doc.getMap<unknown>("")].map(([name, text]): [string, string] => {
    if (!(text instanceof Text)) throw damaged(`its file ${JSON.stringify(name)} is not text`);
    return [name, text.toString()];
  });
  if (!files.length) throw damaged("it holds no files");
  return Object.fromEntries(files);
}

export class Content {
  readonly #gzip = new DecompressionStream("gzip");
  readonly #writer = this.#gzip.writable.getWriter();
  readonly #update = readAll(this.#gzip.readable);

  constructor() {
    this.#update.catch(() => {}); // reported by the next call
  }

  async write(bytes: Uint8Array): Promise<void> {
    for (let at = 0; at < bytes.length; at += SLICE_SIZE) {
      await this.#unpacking(this.#writer.write(bytes.slice(at, at + SLICE_SIZE)));
    }
  }

  async finish(): Promise<Record<string, string>> {
    await this.#unpacking(this.#writer.close());
    return filesOf(await this.#unpacking(this.#update));
  }

  /** Once the reader has given up, a write would wait for ever. */
  async #unpacking<T>(step: Promise<T>): Promise<T> {
    try {
      await Promise.race([this.#update, step]);
      return await step;
    } catch (error) {
      if (error instanceof ArchiveError) throw error;
      throw damaged(`its content is not valid gzip data (${messageOf(error)})`);
    }
  }
}
