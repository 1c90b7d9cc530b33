/** The `crypto` object. Random values come from the kernel, so only `subtle` starts OpenSSL. */
import type * as Digest from "lib:digest-stream";
import type * as Exception from "lib:exception";
import type * as Subtle from "lib:subtle";
import { fillRandom, toHex } from "native:bytes";
import { nameClasses } from "./web/idl.ts";

const RANDOM_MAX = 65536;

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
    return fillRandom(view);
  }

  randomUUID(): string {
    const view = fillRandom(new DataView(new ArrayBuffer(16)));
    view.setUint8(6, (view.getUint8(6) & 0x0f) | 0x40); // the version
    view.setUint8(8, (view.getUint8(8) & 0x3f) | 0x80); // the variant
    const hex = toHex(view);
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  }
}

nameClasses({ Crypto });

export const crypto = new Crypto();
