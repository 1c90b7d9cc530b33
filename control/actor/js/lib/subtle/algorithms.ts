/** Reading the algorithm arguments of crypto.subtle, and its errors. */
import { DOMException } from "lib:exception";
import { type Bytes, isObject, toText } from "../web/idl.ts";

export interface Algorithm {
  readonly name: string;
  readonly [parameter: string]: unknown;
}

export const HASHES = ["SHA-1", "SHA-256", "SHA-384", "SHA-512", "MD5"];
export const CIPHERS = ["AES-GCM", "AES-CBC", "AES-CTR"];
export const DERIVATIONS = ["PBKDF2", "HKDF"];

type Failure = "NotSupported" | "Operation" | "Data" | "Syntax" | "InvalidAccess";

export function fail(kind: Failure, message: string): never {
  throw new DOMException(message, `${kind}Error`);
}

export function algorithmName(given: unknown): string {
  const name: unknown = isObject(given) ? Reflect.get(given, "name") : given;
  if (name === undefined) throw new TypeError("An algorithm needs a name.");
  return toText(name).toUpperCase();
}

/** The algorithm with its name in the standard case, if that is one of `supported`. */
export function readAlgorithm(given: unknown, supported: string[], purpose: string): Algorithm {
  const name = algorithmName(given);
  if (!supported.includes(name)) {
    fail("NotSupported", `${name} is not supported for ${purpose}. Use ${supported.join(", ")}.`);
  }
  return { ...(isObject(given) ? given : {}), name };
}

export function readHash(given: unknown): string {
  return readAlgorithm(given, HASHES, "hashing").name;
}

export function opensslHash(name: string): string {
  return name.replace("-", "");
}

export function readCount(value: unknown, what: string): number {
  const count = Math.trunc(Number(value));
  if (!(count >= 0 && count < 2 ** 31)) throw new TypeError(`${what} must be a whole number.`);
  return count;
}

export function succeeded(result: Bytes | undefined, failure: string): Bytes {
  return result ?? fail("Operation", failure);
}
