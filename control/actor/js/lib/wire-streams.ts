// Streams over Cap'n Web: a stream's writable end is an object with write, close and abort.
import { Blob } from "lib:blob";
import { promiseFor } from "lib:rpc";
import { ReadableStream, TransformStream, WritableStream } from "lib:streams";
import { RpcTarget } from "lib:workers";

/** Bytes written and not yet acknowledged, beyond which a writer waits. */
const WINDOW = 512 * 1024;
/** What a chunk counts as besides its bytes, which also keeps the calls in flight few. */
const CHUNK_OVERHEAD = 512;
/** A pipe's receiver takes no more than this while nobody reads, whatever the sender's window. */
const UNREAD_MAX = 32 * 1024 * 1024;

interface Sink extends Disposable {
  write(chunk: unknown): PromiseLike<void>;
  close(): PromiseLike<void>;
  abort(reason: unknown): PromiseLike<void>;
}

const ignore = (): void => {};

function sizeOf(value: unknown, depth = 0): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null || depth > 8) return 8;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;
  const parts = value instanceof Map || value instanceof Set ? [...value] : Object.values(value);
  return parts.reduce((sum: number, part) => sum + sizeOf(part, depth + 1) + 8, 0);
}

/** Our end of the peer's writable stream. */
export function writableTo(sink: Sink): WritableStream {
  let inFlight = 0;
  let resume = ignore;
  const release = (): void => sink[Symbol.dispose]();
  return new WritableStream({
    write(chunk, controller) {
      const size = sizeOf(chunk) + CHUNK_OVERHEAD;
      const failed = (error: unknown): void => {
        controller.error(error);
        release();
        resume();
      };
      try {
        sink.write(chunk).then(() => {
          inFlight -= size;
          if (inFlight < WINDOW) resume();
        }, failed);
      } catch (error) {
        sink.abort(error);
        failed(error);
        return undefined;
      }
      inFlight += size;
      if (inFlight < WINDOW) return undefined;
      return new Promise((resolve) => {
        resume = resolve;
      });
    },
    close: () => Promise.resolve(sink.close()).finally(release),
    abort: (reason) => Promise.resolve(sink.abort(reason)).then(release, release),
  });
}

/** The peer's end of one of our writable streams. A write is answered once it has been taken. */
class LocalSink extends RpcTarget {
  readonly #writer: ReturnType<WritableStream["getWriter"]>;
  #unread = 0;
  #ended = false;

  constructor(stream: WritableStream) {
    super();
    this.#writer = stream.getWriter();
  }

  async write(chunk: unknown): Promise<void> {
    const size = sizeOf(chunk) + CHUNK_OVERHEAD;
    if (this.#unread > UNREAD_MAX) {
      const error = new RangeError(`A stream is over its limit of ${UNREAD_MAX} unread bytes.`);
      this.abort(error).catch(ignore);
      throw error;
    }
    this.#unread += size;
    await this.#writer.write(chunk);
    this.#unread -= size;
  }

  close(): Promise<void> {
    this.#ended = true;
    return this.#writer.close();
  }

  abort(reason: unknown): Promise<void> {
    this.#ended = true;
    return this.#writer.abort(reason);
  }

  [Symbol.dispose](): void {
    if (this.#ended) return;
    this.abort(new Error("The stream's sender went away without closing it.")).catch(ignore);
  }
}

export function sinkFor(stream: WritableStream): object {
  return new LocalSink(stream);
}

/**
 * The two ends of a stream that the peer is about to send. What arrives is only buffered, so it may
 * pass the input gate; it is each read that waits for the gate, as an RpcPromise does.
 */
export function makePipe(): [ReadableStream, object] {
  const { readable, writable } = new TransformStream();
  const reader = readable.getReader();
  const gated = new ReadableStream(
    {
      async pull(controller) {
        const next = reader.read();
        await promiseFor(next.then(ignore, ignore));
        const { done, value } = await next;
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  );
  return [gated, new LocalSink(writable)];
}

export function pipe(source: ReadableStream | { stream(): ReadableStream }, sink: Sink): void {
  const writable = writableTo(sink);
  const stream = source instanceof ReadableStream ? source : source.stream();
  // pipeTo() aborts the sink itself, unless it could not even begin.
  stream.pipeTo(writable).catch((error) => writable.abort(error).catch(ignore));
}

/** A stream that was passed to someone who never received it. */
export function abandon(source: unknown): void {
  if (source instanceof ReadableStream && !source.locked) source.cancel().catch(ignore);
}

export async function collectBlob(stream: ReadableStream, type: string): Promise<object> {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return new Blob(chunks, { type });
}
