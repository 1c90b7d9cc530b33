/** The Streams Standard, from web-streams-polyfill, with workerd's additions. */
import { ReadableStream, ReadableStreamBYOBReader } from "web-streams-polyfill";
import { closeBytes } from "./streams/pipe.ts";
import * as transforms from "./streams/transforms.ts";
import { type Bytes, defineMembers, isBufferSource, nameClasses, viewBytes } from "./web/idl.ts";

export * from "web-streams-polyfill";
export { chunkBytes } from "./streams/pipe.ts";
export * from "./streams/transforms.ts";

const CHUNK_MAX = 64 * 1024;

nameClasses({ ...transforms });

defineMembers(ReadableStreamBYOBReader.prototype, {
  readAtLeast(this: ReadableStreamBYOBReader, min: number, view: Bytes): Promise<unknown> {
    return this.read(view, { min });
  },
});

/** Whether anyone has read from it or cancelled it. The standard gives no public way to ask. */
export function isDisturbed(stream: ReadableStream<unknown>): boolean {
  return Reflect.get(stream, "_disturbed") === true;
}

/** A byte stream of copies, so `bytes` stays usable. */
export function streamBytes(bytes: Bytes): ReadableStream<Bytes> {
  let sent = 0;
  return new ReadableStream({
    type: "bytes",
    pull(controller) {
      if (sent < bytes.length) controller.enqueue(bytes.slice(sent, (sent += CHUNK_MAX)));
      else closeBytes(controller);
    },
  }) as ReadableStream<Bytes>;
}

/** Reads to the end. The stream stays locked. */
export async function readChunks(stream: ReadableStream<unknown>): Promise<Bytes[]> {
  const reader = stream.getReader();
  const chunks: Bytes[] = [];
  for (;;) {
    const { done, value } = await reader.read();
    if (done) return chunks;
    if (!isBufferSource(value)) {
      const error = new TypeError("This ReadableStream did not return bytes.");
      reader.cancel(error).catch(() => undefined);
      throw error;
    }
    chunks.push(viewBytes(value, "A chunk").slice()); // its source may use the buffer again
  }
}
