/** CryptoKey, and how secret keys are made, imported and exported. */
import { fillRandom, fromBase64, toBase64 } from "native:bytes";
import { type Bytes, isBufferSource, isObject, toText, viewBytes } from "../web/idl.ts";
import {
  type Algorithm,
  algorithmName,
  CIPHERS,
  DERIVATIONS,
  fail,
  readCount,
  readHash,
} from "./algorithms.ts";

const AES_BITS = [128, 192, 256];

interface KeyAlgorithm {
  name: string;
  hash?: { name: string };
  length?: number;
}

export interface Secret {
  algorithm: KeyAlgorithm;
  extractable: boolean;
  usages: string[];
  bytes: Bytes;
}

const secrets = new WeakMap<object, Secret>();

/** Its fields are copies: changing them changes nothing about the key. */
export class CryptoKey {
  declare readonly type: "secret";

  constructor() {
    throw new TypeError("Illegal constructor");
  }
}

function wrap(secret: Secret): CryptoKey {
  const { algorithm, extractable, usages } = secret;
  const key = Object.assign(Object.create(CryptoKey.prototype) as CryptoKey, {
    usages: [...usages],
    algorithm: JSON.parse(JSON.stringify(algorithm)) as KeyAlgorithm,
    extractable,
    type: "secret",
  });
  secrets.set(key, secret);
  return key;
}

function secretOf(key: unknown): Secret {
  const secret = isObject(key) && secrets.get(key);
  if (!secret) throw new TypeError("The key must be a CryptoKey.");
  return secret;
}

/** The key's secret, if the key is for that algorithm and that usage. */
export function useKey(key: unknown, algorithm: unknown, usage: string): Secret {
  const secret = secretOf(key);
  const name = algorithmName(algorithm);
  if (secret.algorithm.name !== name) {
    fail("InvalidAccess", `The key is for ${secret.algorithm.name}, not for ${name}.`);
  }
  if (!secret.usages.includes(usage)) fail("InvalidAccess", `The key's usages lack "${usage}".`);
  return secret;
}

function readUsages(given: unknown, name: string): string[] {
  if (!Array.isArray(given)) throw new TypeError("The key's usages must be an array.");
  const allowed = CIPHERS.includes(name)
    ? ["encrypt", "decrypt", "wrapKey", "unwrapKey"]
    : name === "HMAC"
      ? ["sign", "verify"]
      : ["deriveKey", "deriveBits"];
  if (given.length === 0 || !given.every((usage) => allowed.includes(toText(usage)))) {
    fail("Syntax", `A key for ${name} needs usages from among ${allowed.join(", ")}.`);
  }
  return allowed.filter((usage) => given.includes(usage));
}

/** How many bits a new key for `algorithm` has. */
export function keyBits(algorithm: Algorithm): number {
  if (algorithm.name === "HMAC" && algorithm.length === undefined) {
    return ["SHA-384", "SHA-512"].includes(readHash(algorithm.hash)) ? 1024 : 512;
  }
  const bits = readCount(algorithm.length, "The key's length");
  if (algorithm.name === "HMAC" ? bits === 0 : !AES_BITS.includes(bits)) {
    fail("Operation", `A key for ${algorithm.name} cannot have ${bits} bits.`);
  }
  return bits;
}

function describe(algorithm: Algorithm, bytes: Bytes): KeyAlgorithm {
  const { name } = algorithm;
  const bits = bytes.length * 8;
  if (DERIVATIONS.includes(name)) return { name };
  if (name !== "HMAC") {
    if (!AES_BITS.includes(bits)) fail("Data", `An AES key has 128, 192 or 256 bits, not ${bits}.`);
    return { name, length: bits };
  }
  const hash = { name: readHash(algorithm.hash) };
  const length = readCount(algorithm.length ?? bits, "The key's length");
  if (length === 0 || Math.ceil(length / 8) !== bytes.length) {
    fail("Data", "An HMAC key cannot be empty, nor differ from the length given for it.");
  }
  return { name, hash, length };
}

function jwkAlgorithm({ name, hash, length = 0 }: KeyAlgorithm): string {
  return hash ? hash.name.replace("SHA-", "HS") : `A${length}${name.slice("AES-".length)}`;
}

function readJwk(jwk: Record<string, unknown>): Bytes {
  if (jwk.kty !== "oct" || typeof jwk.k !== "string") {
    fail("Data", 'The JSON Web Key needs "kty": "oct" and a "k".');
  }
  const bytes = fromBase64(jwk.k.replaceAll("-", "+").replaceAll("_", "/"));
  return bytes ?? fail("Data", 'The "k" of the JSON Web Key is not base64url.');
}

function checkJwk(jwk: Record<string, unknown>, { algorithm, usages, extractable }: Secret): void {
  const permitted = jwk.key_ops;
  const agreement = {
    alg: jwk.alg === jwkAlgorithm(algorithm),
    use: jwk.use === (algorithm.hash ? "sig" : "enc"),
    key_ops: Array.isArray(permitted) && usages.every((usage) => permitted.includes(usage)),
    ext: Boolean(jwk.ext) || !extractable,
  };
  for (const [field, agrees] of Object.entries(agreement)) {
    if (jwk[field] !== undefined && !agrees) {
      fail("Data", `The "${field}" of the JSON Web Key forbids this import.`);
    }
  }
}

function readFormat(format: unknown, algorithm: string): "raw" | "jwk" {
  if (format === "raw" || (format === "jwk" && !DERIVATIONS.includes(algorithm))) return format;
  return fail("NotSupported", `A key for ${algorithm} has no "${toText(format)}" format.`);
}

export function importKey(
  format: unknown,
  data: unknown,
  algorithm: Algorithm,
  extractable: unknown,
  givenUsages: unknown,
): CryptoKey {
  if (format === "jwk" && (!isObject(data) || isBufferSource(data))) {
    throw new TypeError("A JSON Web Key must be a plain object.");
  }
  const jwk = readFormat(format, algorithm.name) === "jwk" && (data as Record<string, unknown>);
  const usages = readUsages(givenUsages, algorithm.name);
  if (extractable && DERIVATIONS.includes(algorithm.name)) {
    fail("Syntax", `A key for ${algorithm.name} cannot be extractable.`);
  }
  const bytes = jwk ? readJwk(jwk) : viewBytes(data, "A raw key").slice();
  const secret = {
    algorithm: describe(algorithm, bytes),
    extractable: !!extractable,
    usages,
    bytes,
  };
  if (jwk) checkJwk(jwk, secret);
  return wrap(secret);
}

export function generateKey(
  algorithm: Algorithm,
  extractable: unknown,
  usages: unknown,
): CryptoKey {
  const bytes = fillRandom(new Uint8Array(Math.ceil(keyBits(algorithm) / 8)));
  return importKey("raw", bytes, algorithm, extractable, usages);
}

export function exportKey(format: unknown, key: unknown): ArrayBuffer | object {
  const { algorithm, extractable, usages, bytes } = secretOf(key);
  if (!extractable) fail("InvalidAccess", "The key is not extractable.");
  if (readFormat(format, algorithm.name) === "raw") return bytes.slice().buffer;
  const k = toBase64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return { kty: "oct", key_ops: [...usages], alg: jwkAlgorithm(algorithm), ext: true, k };
}
