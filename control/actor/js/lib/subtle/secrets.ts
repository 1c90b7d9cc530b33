/** How secret keys are made, imported and exported. */
import { fillRandom } from "native:bytes";
import type { Bytes } from "../web/idl.ts";
import { type Algorithm, DERIVATIONS, fail, readCount, readHash } from "./algorithms.ts";
import { checkJwk, type Jwk, readField, requireField, writeJwk } from "./jwk.ts";
import { type CryptoKey, type KeyAlgorithm, readUsages, type Secret, wrap } from "./keys.ts";

const AES_BITS = [128, 192, 256];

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

function requireFormat(format: string, algorithm: string): void {
  if (format === "raw" || (format === "jwk" && !DERIVATIONS.includes(algorithm))) return;
  fail("NotSupported", `A key for ${algorithm} has no "${format}" format.`);
}

export function importSecret(
  format: string,
  data: Bytes | Jwk,
  given: Algorithm,
  extractable: boolean,
  givenUsages: unknown,
): CryptoKey {
  requireFormat(format, given.name);
  const usages = readUsages(givenUsages, given.name, "secret");
  if (extractable && DERIVATIONS.includes(given.name)) {
    fail("Syntax", `A key for ${given.name} cannot be extractable.`);
  }
  const jwk = format === "jwk" && (data as Jwk);
  if (jwk) checkJwk(jwk, "oct", given.name, extractable, usages);
  const bytes = jwk ? readField(jwk, "k") : (data as Bytes).slice();
  const algorithm = describe(given, bytes);
  if (jwk && jwk.alg !== undefined) requireField(jwk, "alg", [jwkAlgorithm(algorithm)]);
  return wrap({ type: "secret", algorithm, extractable, usages, bytes });
}

export function generateSecret(
  algorithm: Algorithm,
  extractable: boolean,
  usages: unknown,
): CryptoKey {
  const bytes = fillRandom(new Uint8Array(Math.ceil(keyBits(algorithm) / 8)));
  return importSecret("raw", bytes, algorithm, extractable, usages);
}

export function exportSecret(format: string, { algorithm, usages, bytes }: Secret): object {
  requireFormat(format, algorithm.name);
  if (format === "raw") return bytes.slice().buffer;
  return writeJwk("oct", usages, jwkAlgorithm(algorithm), { k: bytes });
}
