/** crypto.subtle: digests and secret-key algorithms. Each call does its work before it returns. */
import { decodeUtf8, encodeUtf8 } from "native:bytes";
import * as openssl from "native:openssl";
import { aes } from "./subtle/aes.ts";
import {
  algorithmName,
  CIPHERS,
  DERIVATIONS,
  fail,
  opensslHash,
  readAlgorithm,
  readCount,
  readHash,
  succeeded,
} from "./subtle/algorithms.ts";
import { CryptoKey, exportKey, generateKey, importKey, keyBits, useKey } from "./subtle/keys.ts";
import { type Bytes, nameClasses, promised, viewBytes } from "./web/idl.ts";

export { CryptoKey };

const GENERATED = ["HMAC", ...CIPHERS];
const IMPORTED = [...GENERATED, ...DERIVATIONS];

export function openDigest(algorithm: unknown): openssl.Digest {
  return openssl.openDigest(opensslHash(readHash(algorithm)));
}

function crypt(usage: string, given: unknown, key: unknown, data: unknown): Bytes {
  const { bytes } = useKey(key, given, usage);
  const encrypt = usage === "encrypt" || usage === "wrapKey";
  return aes(readAlgorithm(given, CIPHERS, usage), encrypt, bytes, viewBytes(data, "The data"));
}

function sign(usage: string, given: unknown, key: unknown, data: unknown): Bytes {
  const { algorithm, bytes } = useKey(key, given, usage);
  const hash = opensslHash(algorithmName(algorithm.hash));
  return succeeded(openssl.hmac(hash, bytes, viewBytes(data, "The data")), "Signing failed.");
}

function derive(usage: string, given: unknown, key: unknown, length: unknown): Bytes {
  const { bytes } = useKey(key, given, usage);
  const algorithm = readAlgorithm(given, DERIVATIONS, usage);
  const hash = opensslHash(readHash(algorithm.hash));
  const salt = viewBytes(algorithm.salt, "The salt");
  const size = length === null || length === undefined ? NaN : readCount(length, "The length") / 8;
  if (!Number.isInteger(size)) fail("Operation", "The length must be a multiple of 8 bits.");
  if (size === 0) return new Uint8Array(0);
  if (algorithm.name === "HKDF") {
    const info = viewBytes(algorithm.info, "The info");
    return succeeded(
      openssl.hkdf(hash, size, bytes, salt, info),
      "HKDF's length or info is too long.",
    );
  }
  const iterations = readCount(algorithm.iterations, "iterations");
  if (iterations === 0) fail("Operation", "PBKDF2 needs at least one iteration.");
  return succeeded(openssl.pbkdf2(hash, size, iterations, bytes, salt), "PBKDF2 failed.");
}

function parseJwk(bytes: Bytes): unknown {
  try {
    return JSON.parse(decodeUtf8(bytes));
  } catch {
    return fail("Data", "The unwrapped key is not JSON.");
  }
}

export class SubtleCrypto {
  digest(algorithm: unknown, data: unknown): Promise<ArrayBuffer> {
    return promised(() => {
      const bytes = viewBytes(data, "The data");
      const digest = openDigest(algorithm);
      openssl.updateDigest(digest, bytes);
      return openssl.finishDigest(digest).buffer;
    });
  }

  encrypt(algorithm: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    return promised(() => crypt("encrypt", algorithm, key, data).buffer);
  }

  decrypt(algorithm: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    return promised(() => crypt("decrypt", algorithm, key, data).buffer);
  }

  sign(algorithm: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    return promised(() => sign("sign", algorithm, key, data).buffer);
  }

  verify(algorithm: unknown, key: unknown, signature: unknown, data: unknown): Promise<boolean> {
    return promised(() =>
      openssl.equal(sign("verify", algorithm, key, data), viewBytes(signature, "The signature")),
    );
  }

  generateKey(algorithm: unknown, extractable: unknown, usages: unknown): Promise<CryptoKey> {
    return promised(() =>
      generateKey(readAlgorithm(algorithm, GENERATED, "generateKey"), extractable, usages),
    );
  }

  importKey(
    format: unknown,
    data: unknown,
    algorithm: unknown,
    extractable: unknown,
    usages: unknown,
  ): Promise<CryptoKey> {
    return promised(() =>
      importKey(format, data, readAlgorithm(algorithm, IMPORTED, "importKey"), extractable, usages),
    );
  }

  exportKey(format: unknown, key: unknown): Promise<object> {
    return promised(() => exportKey(format, key));
  }

  deriveBits(algorithm: unknown, key: unknown, length: unknown): Promise<ArrayBuffer> {
    return promised(() => derive("deriveBits", algorithm, key, length).buffer);
  }

  deriveKey(
    algorithm: unknown,
    key: unknown,
    derivedAlgorithm: unknown,
    extractable: unknown,
    usages: unknown,
  ): Promise<CryptoKey> {
    return promised(() => {
      const derived = readAlgorithm(derivedAlgorithm, GENERATED, "a derived key");
      const bytes = derive("deriveKey", algorithm, key, keyBits(derived));
      return importKey("raw", bytes, derived, extractable, usages);
    });
  }

  wrapKey(format: unknown, key: unknown, wrapper: unknown, how: unknown): Promise<ArrayBuffer> {
    return promised(() => {
      const exported = exportKey(format, key);
      const bytes = format === "jwk" ? encodeUtf8(JSON.stringify(exported)) : exported;
      return crypt("wrapKey", how, wrapper, bytes).buffer;
    });
  }

  unwrapKey(
    format: unknown,
    wrapped: unknown,
    wrapper: unknown,
    how: unknown,
    algorithm: unknown,
    extractable: unknown,
    usages: unknown,
  ): Promise<CryptoKey> {
    return promised(() => {
      const bytes = crypt("unwrapKey", how, wrapper, wrapped);
      const data = format === "jwk" ? parseJwk(bytes) : bytes;
      return this.importKey(format, data, algorithm, extractable, usages);
    });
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
