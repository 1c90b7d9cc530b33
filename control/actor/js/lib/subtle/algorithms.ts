/** Reading the algorithm arguments of crypto.subtle, and its errors. */
import { DOMException } from "lib:exception";
import { isObject, toText } from "../web/idl.ts";

export interface Algorithm {
  readonly name: string;
  readonly [parameter: string]: unknown;
}

export const SHA_HASHES = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];
const HASHES = [...SHA_HASHES, "MD5"];
export const DERIVATIONS = ["PBKDF2", "HKDF"];

const SIGNING = ["sign", "verify"];
const WRAPPING = ["wrapKey", "unwrapKey"];
const ENCRYPTING = ["encrypt", "decrypt", ...WRAPPING];
const DERIVING = ["deriveKey", "deriveBits"];

const SECRET_USAGES = {
  HMAC: SIGNING,
  "AES-GCM": ENCRYPTING,
  "AES-CBC": ENCRYPTING,
  "AES-CTR": ENCRYPTING,
  "AES-KW": WRAPPING,
  PBKDF2: DERIVING,
  HKDF: DERIVING,
};

/** What the keys of each algorithm can be for. */
export const USAGES: Record<string, string[]> = {
  ...SECRET_USAGES,
  "RSASSA-PKCS1-v1_5": SIGNING,
  "RSA-PSS": SIGNING,
  "RSA-OAEP": ENCRYPTING,
  ECDSA: SIGNING,
  ECDH: DERIVING,
  Ed25519: SIGNING,
  "NODE-ED25519": SIGNING, // workerd's older name for it
  X25519: DERIVING,
};

export const SECRETS = Object.keys(SECRET_USAGES);

export type Failure = "NotSupported" | "Operation" | "Data" | "Syntax" | "InvalidAccess";

export function fail(kind: Failure, message: string): never {
  throw new DOMException(message, `${kind}Error`);
}

export function algorithmName(given: unknown): string {
  const name: unknown = isObject(given) ? Reflect.get(given, "name") : given;
  if (name === undefined) throw new TypeError("An algorithm needs a name.");
  return toText(name);
}

/** The one of `supported` that `name` is, in any case. */
export function readName(name: string, supported: string[], purpose: string): string {
  const upper = name.toUpperCase();
  return (
    supported.find((known) => known.toUpperCase() === upper) ??
    fail("NotSupported", `${name} is not supported for ${purpose}. Use ${supported.join(", ")}.`)
  );
}

/** The algorithm with its name in the standard case, if that is one of `supported`. */
export function readAlgorithm(given: unknown, supported: string[], purpose: string): Algorithm {
  const name = readName(algorithmName(given), supported, purpose);
  return { ...(isObject(given) ? given : {}), name };
}

export function readHash(given: unknown): string {
  if (given === undefined) throw new TypeError('The algorithm needs a hash, such as "SHA-256".');
  return readName(algorithmName(given), HASHES, "hashing");
}

export function opensslHash(given: unknown): string {
  return readHash(given).replace("-", "");
}

/** Fails with a TypeError, unless a `kind` of failure is given. */
export function readCount(value: unknown, what: string, kind?: Failure): number {
  const count = Math.trunc(Number(value));
  if (count >= 0 && count < 2 ** 31) return count;
  const message = `${what} must be a whole number.`;
  if (kind) fail(kind, message);
  throw new TypeError(message);
}

export function succeeded<Result>(result: Result | undefined, failure: string): Result {
  return result ?? fail("Operation", failure);
}
