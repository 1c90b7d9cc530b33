/**
 * The recent JavaScript that QuickJS lacks, from core-js, in groups that install themselves.
 * core-js leaves alone what the engine has. Its entry points would also replace Promise, so this
 * names single modules.
 */
import { fromBase64, toBase64, toHex } from "native:bytes";
import { defineMembers } from "./web/idl.ts";

/** core-js marks the global object, and disguises its functions by replacing `toString`. */
function group(install: () => void): () => void {
  return () => {
    const { toString: original } = Function.prototype;
    install();
    defineMembers(Function.prototype, { toString: original });
    Reflect.deleteProperty(globalThis, "__core-js_shared__");
  };
}

export const disposal = group(() => {
  require("core-js/modules/es.suppressed-error.constructor.js");
  require("core-js/modules/es.disposable-stack.constructor.js");
  require("core-js/modules/es.async-disposable-stack.constructor.js");
});

export const iteration = group(() => {
  require("core-js/modules/es.iterator.constructor.js");
  require("core-js/modules/es.iterator.concat.js");
  require("core-js/modules/es.iterator.dispose.js");
  require("core-js/modules/es.iterator.includes.js");
  require("core-js/modules/es.iterator.join.js");
  require("core-js/modules/es.iterator.zip.js");
  require("core-js/modules/es.iterator.zip-keyed.js");
  if ("from" in Iterator) return;
  require("core-js/modules/es.iterator.drop.js");
  require("core-js/modules/es.iterator.every.js");
  require("core-js/modules/es.iterator.filter.js");
  require("core-js/modules/es.iterator.find.js");
  require("core-js/modules/es.iterator.flat-map.js");
  require("core-js/modules/es.iterator.for-each.js");
  require("core-js/modules/es.iterator.from.js");
  require("core-js/modules/es.iterator.map.js");
  require("core-js/modules/es.iterator.reduce.js");
  require("core-js/modules/es.iterator.some.js");
  require("core-js/modules/es.iterator.take.js");
  require("core-js/modules/es.iterator.to-array.js");
});

export const fromAsync = group(() => {
  require("core-js/modules/es.array.from-async.js");
});

export const collections = group(() => {
  require("core-js/modules/es.map.get-or-insert.js");
  require("core-js/modules/es.map.get-or-insert-computed.js");
  require("core-js/modules/es.weak-map.get-or-insert.js");
  require("core-js/modules/es.weak-map.get-or-insert-computed.js");
  require("core-js/modules/es.set.difference.v2.js");
  require("core-js/modules/es.set.intersection.v2.js");
  require("core-js/modules/es.set.is-disjoint-from.v2.js");
  require("core-js/modules/es.set.is-subset-of.v2.js");
  require("core-js/modules/es.set.is-superset-of.v2.js");
  require("core-js/modules/es.set.symmetric-difference.v2.js");
  require("core-js/modules/es.set.union.v2.js");
});

export const statics = group(() => {
  require("core-js/modules/es.error.is-error.js");
  require("core-js/modules/es.math.f16round.js");
  require("core-js/modules/es.math.sum-precise.js");
  require("core-js/modules/es.promise.try.js");
  require("core-js/modules/es.regexp.escape.js");
});

interface Base64Options {
  alphabet?: unknown;
  omitPadding?: unknown;
}

function requireBytes(value: unknown): Uint8Array {
  if (value instanceof Uint8Array) return value;
  throw new TypeError("This method needs a Uint8Array.");
}

/** core-js works a character at a time, so C does the common cases. */
export const byteCodecs = group(() => {
  require("core-js/modules/es.uint8-array.from-base64.js");
  require("core-js/modules/es.uint8-array.from-hex.js");
  require("core-js/modules/es.uint8-array.set-from-base64.js");
  require("core-js/modules/es.uint8-array.set-from-hex.js");

  const decode = Reflect.get(Uint8Array, "fromBase64") as (...args: unknown[]) => Uint8Array;
  defineMembers(Uint8Array, {
    fromBase64(text: unknown, options?: unknown): Uint8Array {
      const plain = typeof text === "string" && options === undefined;
      return (plain && fromBase64(text)) || decode(text, options);
    },
  });
  defineMembers(Uint8Array.prototype, {
    toHex(): string {
      return toHex(requireBytes(this));
    },
    toBase64({ alphabet = "base64", omitPadding }: Base64Options = {}): string {
      if (alphabet !== "base64" && alphabet !== "base64url") {
        throw new TypeError('The alphabet must be "base64" or "base64url".');
      }
      const padded = toBase64(requireBytes(this));
      const text = omitPadding ? padded.replaceAll("=", "") : padded;
      return alphabet === "base64" ? text : text.replaceAll("+", "-").replaceAll("/", "_");
    },
  });
});
