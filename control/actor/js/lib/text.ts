/** TextEncoder, TextDecoder, atob and btoa. Encodings other than UTF-8 are in "lib:charsets". */
import { fromBase64, toBase64 } from "lib:base64";
import type * as Charsets from "lib:charsets";
import type * as Exception from "lib:exception";
import * as native from "native:bytes";
import { type Bytes, joinBytes, nameClasses, toText, viewBytes } from "./web/idl.ts";

/** Decodes the next bytes of a stream, which ends if `last`. Gives `undefined` for a fatal error. */
export type Decode = (bytes: Bytes, last: boolean) => string | undefined;

const UTF8_LABEL = /^(utf-?8|unicode-1-1-utf-8|unicode11utf8|(x-)?unicode20utf8)$/;

function utf8Decoder(fatal: boolean): Decode {
  let held: Bytes | undefined;
  return (bytes, last) => {
    if (held) bytes = joinBytes([held, bytes]);
    const unfinished = last ? 0 : native.unfinishedUtf8(bytes);
    const text = native.decodeUtf8(unfinished ? bytes.subarray(0, -unfinished) : bytes, fatal);
    held = unfinished && text !== undefined ? bytes.slice(-unfinished) : undefined;
    return text;
  };
}

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Bytes {
    return native.encodeUtf8(toText(text));
  }

  encodeInto(text: unknown, target: unknown): { read: number; written: number } {
    if (!(target instanceof Uint8Array)) throw new TypeError("encodeInto() needs a Uint8Array.");
    // One code unit more than can fit, so that a pair cut here is never written.
    const bytes = native.encodeUtf8(toText(text).slice(0, target.length + 1));
    let written = Math.min(bytes.length, target.length);
    written -= native.unfinishedUtf8(bytes.subarray(0, written));
    const fitting = bytes.subarray(0, written);
    target.set(fitting);
    return { read: native.decodeUtf8(fitting).length, written };
  }
}

export interface TextDecoderOptions {
  fatal?: unknown;
  ignoreBOM?: unknown;
}

export class TextDecoder {
  readonly #encoding: string = "utf-8";
  readonly #fatal: boolean;
  readonly #ignoreBOM: boolean;
  readonly #decode: Decode;
  #begun = false;

  constructor(label: unknown = "utf-8", options?: TextDecoderOptions | null) {
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
    const name = toText(label).trim().toLowerCase();
    if (name === "utf-8" || UTF8_LABEL.test(name)) {
      this.#decode = utf8Decoder(this.#fatal);
      return;
    }
    const charsets = require("lib:charsets") as typeof Charsets;
    this.#encoding = charsets.findEncoding(name);
    this.#decode = charsets.openDecoder(this.#encoding, this.#fatal);
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#fatal;
  }

  get ignoreBOM(): boolean {
    return this.#ignoreBOM;
  }

  decode(input: unknown = new Uint8Array(0), options?: { stream?: unknown } | null): string {
    const last = !options?.stream;
    const text = this.#decode(viewBytes(input, "The input of decode()"), last);
    const first = !this.#begun;
    this.#begun = !last && text !== undefined && (this.#begun || text !== "");
    if (text === undefined) throw new TypeError("Failed to decode input.");
    const marked = first && text.startsWith("\ufeff") && this.#encoding.startsWith("utf-");
    return marked && !this.#ignoreBOM ? text.slice(1) : text;
  }
}

nameClasses({ TextEncoder, TextDecoder });

function refuse(message: string): never {
  const { DOMException } = require("lib:exception") as typeof Exception;
  throw new DOMException(message, "InvalidCharacterError");
}

export function btoa(text: unknown): string {
  return toBase64(
    native.encodeLatin1(toText(text)) ??
      refuse("btoa() takes only Latin-1 characters. Encode other text with TextEncoder first."),
  );
}

export function atob(text: unknown): string {
  return native.decodeLatin1(
    fromBase64(toText(text)) ?? refuse("atob() was given text that is not base64."),
  );
}
