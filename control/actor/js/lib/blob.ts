/** Blob and File, held in memory. */
import type * as Streams from "lib:streams";
import { decodeUtf8, encodeUtf8 } from "native:bytes";
import {
  type Bytes,
  isBufferSource,
  isObject,
  joinBytes,
  nameClasses,
  promised,
  toText,
  viewBytes,
} from "./web/idl.ts";

interface Options {
  type?: unknown;
  lastModified?: unknown;
}

/** A blob's own bytes, for the runtime: they must not be changed or handed to a gadget. */
export let blobBytes: (blob: Blob) => Bytes;

function partBytes(part: unknown): Bytes {
  if (part instanceof Blob) return blobBytes(part);
  return isBufferSource(part) ? viewBytes(part, "A part") : encodeUtf8(toText(part));
}

export class Blob {
  #bytes: Bytes;
  readonly #type: string;

  static {
    blobBytes = (blob) => blob.#bytes;
  }

  constructor(parts: unknown = [], options?: Options | null) {
    if (!isObject(parts) || !(Symbol.iterator in parts)) {
      throw new TypeError("The parts of a Blob must be in an array.");
    }
    this.#bytes = joinBytes(Array.from(parts as Iterable<unknown>, partBytes));
    const type = options?.type === undefined ? "" : toText(options.type);
    this.#type = /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start?: number, end?: number, type?: unknown): Blob {
    const blob = new Blob([], { type });
    blob.#bytes = this.#bytes.subarray(start, end);
    return blob;
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return promised(() => this.#bytes.slice().buffer);
  }

  bytes(): Promise<Bytes> {
    return promised(() => this.#bytes.slice());
  }

  text(): Promise<string> {
    return promised(() => decodeUtf8(this.#bytes));
  }

  stream(): Streams.ReadableStream<Bytes> {
    return (require("lib:streams") as typeof Streams).streamBytes(this.#bytes);
  }
}

export class File extends Blob {
  readonly #name: string;
  readonly #lastModified: number;

  constructor(parts: unknown, name: unknown, options?: Options | null) {
    if (name === undefined) throw new TypeError("A File needs a name.");
    super(parts, options);
    this.#name = toText(name);
    this.#lastModified = Number(options?.lastModified ?? Date.now()) || 0;
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }
}

nameClasses({ Blob, File });
