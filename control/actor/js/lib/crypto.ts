/** The `crypto` object. Random values come from the kernel, so only `subtle` starts OpenSSL. */

import { toHex } from "lib:base64";
import type * as Digest from "lib:digest-stream";
import type * as Exception from "lib:exception";
import type * as Subtle from "lib:subtle";
import { fillRandom } from "native:bytes";
import { nameClasses, viewBytes } from "./web/idl.ts";

const RANDOM_MAX = 65536;
const uuidBytes = new Uint8Array(16);

function refuse(name: string, message: string): never {
  throw new (require("lib:exception") as typeof Exception).DOMException(message, name);
}

export class Crypto {
  get subtle(): Subtle.SubtleCrypto {
    return (require("lib:subtle") as typeof Subtle).subtle;
  }

  get DigestStream(): typeof Digest.DigestStream {
    return (require("lib:digest-stream") as typeof Digest).DigestStream;
  }

  getRandomValues(view: unknown): ArrayBufferView {
    const needs = "getRandomValues() needs a typed array of integers.";
    if (!ArrayBuffer.isView(view)) throw new TypeError(needs);
    if (!/int/i.test((view as Uint8Array)[Symbol.toStringTag])) refuse("TypeMismatchError", needs);
    if (view.byteLength > RANDOM_MAX) {
      refuse("QuotaExceededError", `getRandomValues() fills at most ${RANDOM_MAX} bytes a call.`);
    }
    viewBytes(view, "It").set(fillRandom(new Uint8Array(view.byteLength)));
    return view;
  }

  randomUUID(): string {
    const bytes = fillRandom(uuidBytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40; // the version
    bytes[8] = (bytes[8] & 0x3f) | 0x80; // the variant
    const hex = toHex(bytes);
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  }
}

nameClasses({ Crypto });

export const crypto = new Crypto();
