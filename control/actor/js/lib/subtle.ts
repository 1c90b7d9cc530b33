/** crypto.subtle. Each call does its work before it returns. */
import { decodeUtf8, encodeUtf8 } from "native:bytes";
import * as openssl from "native:openssl";
import { aes } from "./subtle/aes.ts";
import {
  type Algorithm,
  DERIVATIONS,
  fail,
  opensslHash,
  readAlgorithm,
  readCount,
  SECRETS,
  succeeded,
  USAGES,
} from "./subtle/algorithms.ts";
import type { Jwk } from "./subtle/jwk.ts";
import { CryptoKey, innerKey, type Secret, useKey } from "./subtle/keys.ts";
import { agree, oaep, signWith, verifyWith } from "./subtle/pair-uses.ts";
import { exportHalf, generatePair, importHalf } from "./subtle/pairs.ts";
import { exportSecret, generateSecret, importSecret, keyBits } from "./subtle/secrets.ts";
import { type Bytes, isBufferSource, isObject, nameClasses, toText, viewBytes } from "./web/idl.ts";

export { CryptoKey };

const IMPORTED = Object.keys(USAGES);
const GENERATED = IMPORTED.filter((name) => !DERIVATIONS.includes(name));

export function openDigest(algorithm: unknown): openssl.Digest {
  return openssl.openDigest(opensslHash(algorithm));
}

function crypt(usage: string, given: unknown, key: unknown, data: unknown): Bytes {
  const [inner, algorithm] = useKey(key, given, usage);
  const encrypt = usage === "encrypt" || usage === "wrapKey";
  const bytes = viewBytes(data, "The data");
  if (inner.type === "secret") return aes(algorithm, encrypt, inner.bytes, bytes);
  return oaep(inner, algorithm, encrypt, bytes);
}

function hmac({ algorithm, bytes }: Secret, data: Bytes): Bytes {
  return succeeded(openssl.hmac(opensslHash(algorithm.hash), bytes, data), "Signing failed.");
}

function stretch({ bytes }: Secret, algorithm: Algorithm, bits: number | undefined): Bytes {
  const hash = opensslHash(algorithm.hash);
  const salt = viewBytes(algorithm.salt, "The salt");
  const size = (bits ?? NaN) / 8;
  if (!Number.isInteger(size)) fail("Operation", "The length must be a multiple of 8 bits.");
  if (size === 0) return new Uint8Array(0);
  if (algorithm.name === "HKDF") {
    const info = viewBytes(algorithm.info, "The info");
    return succeeded(
      openssl.derive("HKDF", hash, size, 0, bytes, salt, info),
      "HKDF's length or info is too long.",
    );
  }
  const iterations = readCount(algorithm.iterations, "iterations");
  if (iterations === 0) fail("Operation", "PBKDF2 needs at least one iteration.");
  const derived = openssl.derive("PBKDF2", hash, size, iterations, bytes, salt, new Uint8Array(0));
  return succeeded(derived, "PBKDF2 failed.");
}

function derive(usage: string, given: unknown, key: unknown, length: unknown): Bytes {
  const [inner, algorithm] = useKey(key, given, usage);
  const bits =
    length === null || length === undefined ? undefined : readCount(length, "The length");
  return inner.type === "secret" ? stretch(inner, algorithm, bits) : agree(inner, algorithm, bits);
}

function exportKey(format: unknown, key: unknown): object {
  const inner = innerKey(key);
  if (!inner.extractable) fail("InvalidAccess", "The key is not extractable.");
  const name = toText(format);
  return inner.type === "secret" ? exportSecret(name, inner) : exportHalf(name, inner);
}

function parseJwk(bytes: Bytes): unknown {
  try {
    return JSON.parse(decodeUtf8(bytes));
  } catch {
    return fail("Data", "The unwrapped key is not JSON.");
  }
}

export class SubtleCrypto {
  async digest(algorithm: unknown, data: unknown): Promise<ArrayBuffer> {
    const bytes = viewBytes(data, "The data");
    const digest = openDigest(algorithm);
    openssl.updateDigest(digest, bytes);
    return openssl.finishDigest(digest).buffer;
  }

  async encrypt(algorithm: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    return crypt("encrypt", algorithm, key, data).buffer;
  }

  async decrypt(algorithm: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    return crypt("decrypt", algorithm, key, data).buffer;
  }

  async sign(algorithm: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    const [inner, how] = useKey(key, algorithm, "sign");
    const bytes = viewBytes(data, "The data");
    return (inner.type === "secret" ? hmac(inner, bytes) : signWith(inner, how, bytes)).buffer;
  }

  async verify(
    algorithm: unknown,
    key: unknown,
    signature: unknown,
    data: unknown,
  ): Promise<boolean> {
    const [inner, how] = useKey(key, algorithm, "verify");
    const [claimed, bytes] = [viewBytes(signature, "The signature"), viewBytes(data, "The data")];
    if (inner.type === "secret") return openssl.equal(hmac(inner, bytes), claimed);
    return verifyWith(inner, how, claimed, bytes);
  }

  async generateKey(algorithm: unknown, extractable: unknown, usages: unknown): Promise<object> {
    const how = readAlgorithm(algorithm, GENERATED, "generateKey");
    const generate = SECRETS.includes(how.name) ? generateSecret : generatePair;
    return generate(how, Boolean(extractable), usages);
  }

  async importKey(
    format: unknown,
    data: unknown,
    algorithm: unknown,
    extractable: unknown,
    usages: unknown,
  ): Promise<CryptoKey> {
    if (format === "jwk" && (!isObject(data) || isBufferSource(data))) {
      throw new TypeError("A JSON Web Key must be a plain object.");
    }
    const key = format === "jwk" ? (data as Jwk) : viewBytes(data, "The key");
    const how = readAlgorithm(algorithm, IMPORTED, "importKey");
    const read = SECRETS.includes(how.name) ? importSecret : importHalf;
    return read(toText(format), key, how, Boolean(extractable), usages);
  }

  async exportKey(format: unknown, key: unknown): Promise<object> {
    return exportKey(format, key);
  }

  async deriveBits(algorithm: unknown, key: unknown, length: unknown): Promise<ArrayBuffer> {
    return derive("deriveBits", algorithm, key, length).buffer;
  }

  async deriveKey(
    algorithm: unknown,
    key: unknown,
    derivedAlgorithm: unknown,
    extractable: unknown,
    usages: unknown,
  ): Promise<CryptoKey> {
    const derived = readAlgorithm(derivedAlgorithm, SECRETS, "a derived key");
    const bits = DERIVATIONS.includes(derived.name) ? undefined : keyBits(derived);
    const bytes = derive("deriveKey", algorithm, key, bits);
    return importSecret("raw", bytes, derived, Boolean(extractable), usages);
  }

  async wrapKey(
    format: unknown,
    key: unknown,
    wrapper: unknown,
    how: unknown,
  ): Promise<ArrayBuffer> {
    const exported = exportKey(format, key);
    const bytes = format === "jwk" ? encodeUtf8(JSON.stringify(exported)) : exported;
    return crypt("wrapKey", how, wrapper, bytes).buffer;
  }

  async unwrapKey(
    format: unknown,
    wrapped: unknown,
    wrapper: unknown,
    how: unknown,
    algorithm: unknown,
    extractable: unknown,
    usages: unknown,
  ): Promise<CryptoKey> {
    const bytes = crypt("unwrapKey", how, wrapper, wrapped);
    const data = format === "jwk" ? parseJwk(bytes) : bytes;
    return this.importKey(format, data, algorithm, extractable, usages);
  }

  timingSafeEqual(a: unknown, b: unknown): boolean {
    const [first, second] = [viewBytes(a, "The first input"), viewBytes(b, "The second input")];
    if (first.length !== second.length) {
      throw new TypeError("Input buffers must have the same byte length.");
    }
    return openssl.equal(first, second);
  }
}

nameClasses({ SubtleCrypto, CryptoKey });

export const subtle = new SubtleCrypto();
