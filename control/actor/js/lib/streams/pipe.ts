/** The common part of the built-in transform streams. */
import { encodeUtf8 } from "native:bytes";
import {
  type ReadableByteStreamController,
  ReadableStream,
  TransformStream,
  WritableStream,
  type WritableStreamDefaultController,
} from "web-streams-polyfill";
import { type Bytes, viewBytes } from "../web/idl.ts";

interface Ends<In, Out> {
  readable: ReadableStream<Out>;
  writable: WritableStream<In>;
}

/** Passes for a TransformStream, with ends made in some other way. */
export class Pair<In, Out> {
  readonly #ends: Ends<In, Out>;

  constructor(ends: Ends<In, Out>) {
    this.#ends = ends;
  }

  get readable(): ReadableStream<Out> {
    return this.#ends.readable;
  }

  get writable(): WritableStream<In> {
    return this.#ends.writable;
  }
}

Object.setPrototypeOf(Pair.prototype, TransformStream.prototype);

export function chunkBytes(chunk: unknown): Bytes {
  return typeof chunk === "string" ? encodeUtf8(chunk) : viewBytes(chunk, "A byte stream's chunk");
}

/** Also answers a read that brought its own buffer, which `close()` alone leaves waiting. */
export function closeBytes(controller: ReadableByteStreamController): void {
  controller.close();
  controller.byobRequest?.respond(0);
}

export interface ByteFilter {
  /** Writes finish without a reader while no more than this many bytes wait ahead of them. */
  backlog: number;
  /** Sees the size of each write, and `undefined` at the close. May throw. */
  admit?(size: number | undefined): void;
  /** Takes `used` bytes of `input`. `last`: it is empty, and no more will come. */
  step(input: Bytes, last: boolean): { used: number; output: Bytes };
}

/**
 * Bytes in, bytes out. Unlike a TransformStream it holds input and makes output only on demand, so
 * a small write that expands enormously costs no more than one step.
 */
export class BytePipe implements Ends<unknown, Bytes> {
  readonly readable: ReadableStream<Bytes>;
  readonly writable: WritableStream<unknown>;
  readonly #filter: ByteFilter;
  #source!: ReadableByteStreamController;
  #sink!: WritableStreamDefaultController;
  #waiting: Bytes[] = [];
  #waitingSize = 0;
  #closed = false;
  #failure: { reason: unknown } | undefined;
  #change = Promise.withResolvers<undefined>();

  constructor(filter: ByteFilter) {
    this.#filter = filter;
    this.readable = new ReadableStream({
      type: "bytes",
      start: (controller) => void (this.#source = controller),
      pull: () => this.#guard(this.#pull()),
      cancel: this.#fail,
    }) as ReadableStream<Bytes>;
    this.writable = new WritableStream<unknown>({
      start: (controller) => void (this.#sink = controller),
      write: (chunk) => this.#guard(this.#write(chunk)),
      close: () => this.#guard(this.#write(undefined, true)),
      abort: this.#fail,
    });
  }

  readonly #fail = (reason: unknown): void => {
    this.#failure ??= { reason };
    this.#waiting = [];
    this.#source.error(reason);
    this.#sink.error(reason);
    this.#changed();
  };

  #guard(work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => {
      this.#fail(error);
      throw error;
    });
  }

  #changed(): void {
    this.#change.resolve(undefined);
    this.#change = Promise.withResolvers();
  }

  async #nextChange(): Promise<void> {
    await this.#change.promise;
    if (this.#failure) throw this.#failure.reason;
  }

  async #write(chunk: unknown, last = false): Promise<void> {
    const bytes = last ? undefined : chunkBytes(chunk).slice();
    this.#filter.admit?.(bytes?.length);
    this.#closed = last;
    if (bytes?.length) {
      while (this.#waitingSize > this.#filter.backlog) await this.#nextChange();
      this.#waiting.push(bytes);
      this.#waitingSize += bytes.length;
    }
    this.#changed();
  }

  async #pull(): Promise<void> {
    for (;;) {
      const input = this.#waiting[0];
      const last = !input && this.#closed;
      const { used, output } = this.#filter.step(input ?? new Uint8Array(0), last);
      if (input) {
        if (used < input.length) this.#waiting[0] = input.subarray(used);
        else this.#waiting.shift();
        this.#waitingSize -= used;
        this.#changed();
      }
      if (output.length) {
        this.#source.enqueue(output);
        return;
      }
      if (last) break;
      if (!input) await this.#nextChange();
    }
    closeBytes(this.#source);
  }
}
