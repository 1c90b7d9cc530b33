/** The body of a Request or Response. One made of bytes becomes a stream only if that is asked for. */
import { Blob, blobBytes } from "lib:blob";
import type * as Streams from "lib:streams";
import type * as Url from "lib:url";
import { decodeUtf8, encodeUtf8 } from "native:bytes";
import { type Bytes, isBufferSource, isObject, joinBytes, toText, viewBytes } from "../web/idl.ts";
import { decodeMultipart, encodeMultipart, FormData } from "./form-data.ts";
import type { Headers } from "./headers.ts";

type Stream = Streams.ReadableStream<unknown>;

const streams = (): typeof Streams => require("lib:streams") as typeof Streams;
export const url = (): typeof Url => require("lib:url") as typeof Url;

/** Asks without loading the library of the class. */
function hasTag(value: unknown, tag: string): boolean {
  return isObject(value) && Reflect.get(value, Symbol.toStringTag) === tag;
}

export class Content {
  #source: Bytes | Stream;
  #taken = false;
  readonly type: string | undefined;

  constructor(source: Bytes | Stream, type?: string) {
    this.#source = source;
    this.type = type;
  }

  static from(init: unknown): Content | null {
    if (init === undefined || init === null) return null;
    if (init instanceof Content) return init;
    if (init instanceof Blob) return new Content(blobBytes(init), init.type);
    if (isBufferSource(init)) return new Content(viewBytes(init, "The body").slice());
    if (init instanceof FormData) {
      const { bytes, type } = encodeMultipart(init);
      return new Content(bytes, type);
    }
    if (hasTag(init, "ReadableStream")) {
      const content = new Content(init as Stream);
      content.#requireUnused();
      return content;
    }
    const type = hasTag(init, "URLSearchParams")
      ? "application/x-www-form-urlencoded"
      : "text/plain";
    return new Content(encodeUtf8(toText(init)), `${type};charset=UTF-8`);
  }

  get empty(): boolean {
    return this.#source instanceof Uint8Array && this.#source.length === 0;
  }

  get used(): boolean {
    const source = this.#source;
    return this.#taken || (!(source instanceof Uint8Array) && streams().isDisturbed(source));
  }

  get stream(): Stream {
    if (this.#source instanceof Uint8Array) {
      this.#source = streams().streamBytes(this.#source);
      if (this.#taken) this.#source.getReader();
    }
    return this.#source;
  }

  #requireUnused(): void {
    if (this.used) {
      throw new TypeError("Body has already been used. Use clone() first to read it twice.");
    }
  }

  /** A new owner for it. This one counts as used. */
  take(): Content {
    this.#requireUnused();
    const source = this.#source;
    if (source instanceof Uint8Array) this.#source = new Uint8Array(0);
    else if (source.locked)
      throw new TypeError("This ReadableStream is currently locked to a reader.");
    this.#taken = true;
    return new Content(source);
  }

  /** Takes it as bytes, if it is at most `max` of them and has not become a stream. */
  takeBytes(max: number): Bytes | undefined {
    const source = this.#source;
    if (!(source instanceof Uint8Array) || source.length > max) return undefined;
    this.take();
    return source;
  }

  clone(): Content {
    this.#requireUnused();
    if (this.#source instanceof Uint8Array) return new Content(this.#source);
    const [kept, copy] = this.#source.tee();
    this.#source = kept;
    return new Content(copy);
  }

  async read(): Promise<Bytes> {
    const source = this.take().#source;
    return joinBytes(source instanceof Uint8Array ? [source] : await streams().readChunks(source));
  }
}

export let contentOf: (body: Body) => Content | null;

export class Body {
  readonly #content: Content | null;
  readonly #headers: Headers;

  static {
    contentOf = (body) => body.#content;
  }

  constructor(content: Content | null, headers: Headers) {
    if (new.target === Body) throw new TypeError("Illegal constructor");
    this.#content = content;
    this.#headers = headers;
    if (content?.type && !headers.has("content-type")) headers.set("content-type", content.type);
  }

  get headers(): Headers {
    return this.#headers;
  }

  get body(): Stream | null {
    return this.#content?.stream ?? null;
  }

  get bodyUsed(): boolean {
    return this.#content?.used ?? false;
  }

  bytes(): Promise<Bytes> {
    return this.#content?.read() ?? Promise.resolve(new Uint8Array(0));
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    const text = decodeUtf8(await this.bytes());
    return text.startsWith("\ufeff") ? text.slice(1) : text;
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text()) as unknown;
  }

  async blob(): Promise<Blob> {
    return new Blob([await this.bytes()], { type: this.#headers.get("content-type") ?? "" });
  }

  async formData(): Promise<FormData> {
    const type = this.#headers.get("content-type") ?? "";
    if (/^multipart\/form-data\b/i.test(type)) return decodeMultipart(await this.bytes(), type);
    if (!/^application\/x-www-form-urlencoded\b/i.test(type)) {
      throw new TypeError(`formData() cannot parse a body whose Content-Type is "${type}".`);
    }
    const form = new FormData();
    const fields = new (url().URLSearchParams)(`?${await this.text()}`);
    for (const [name, value] of fields) form.append(name, value);
    return form;
  }
}
