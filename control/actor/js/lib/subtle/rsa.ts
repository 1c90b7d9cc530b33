/** RSA keys. The limits on them are workerd's, but for the least size, which is OpenSSL's. */
import * as pkey from "native:pkey";
import { type Bytes, viewBytes } from "../web/idl.ts";
import { fail, readCount, readHash, SHA_HASHES, succeeded } from "./algorithms.ts";
import type { Family } from "./family.ts";
import { readField, requireField } from "./jwk.ts";
import type { KeyAlgorithm } from "./keys.ts";
import { fit, toBigInt } from "./numbers.ts";

const PARTS = ["n", "e", "d", "p", "q", "dp", "dq", "qi"];
const [BITS_MIN, BITS_MAX] = [512, 16384];
const JWK_PREFIXES: Record<string, string> = {
  "RSASSA-PKCS1-v1_5": "RS",
  "RSA-PSS": "PS",
  "RSA-OAEP": "RSA-OAEP-",
};

function jwkAlgorithm(name: string, hash: string): string {
  if (!SHA_HASHES.includes(hash)) fail("NotSupported", `A JSON Web Key cannot name ${hash}.`);
  return name === "RSA-OAEP" && hash === "SHA-1"
    ? name
    : JWK_PREFIXES[name] + hash.slice("SHA-".length);
}

/** As on workerd, "alg" has to agree only in its hash. */
function jwkAlgorithms(hash: string): string[] {
  return Object.keys(JWK_PREFIXES).map((name) => jwkAlgorithm(name, hash));
}

function checkSize(bits: number, exponent: Bytes, exponents: bigint[]): void {
  if (bits < BITS_MIN || bits > BITS_MAX) {
    fail("Operation", `The modulus must have ${BITS_MIN} to ${BITS_MAX} bits, not ${bits}.`);
  }
  if (fit(exponent, 0).length > 4 || !exponents.includes(toBigInt(exponent))) {
    fail("Operation", `The public exponent must be one of ${exponents.join(", ")}.`);
  }
}

/** OpenSSL's own check also tests the primes, which takes as long as many signatures. */
function isConsistent(parts: (Bytes | undefined)[]): boolean {
  const [n = 0n, e = 0n, d, p, q = 0n, dp = 0n, dq = 0n, qi = 0n] = parts.map(
    (part) => part && toBigInt(part),
  );
  if (n % 2n === 0n || (d !== undefined && (d === 0n || d >= n))) return false;
  if (d === undefined || p === undefined) return true;
  const fits = (prime: bigint, exponent: bigint) =>
    prime > 2n && d % (prime - 1n) === exponent && (e * exponent) % (prime - 1n) === 1n;
  return p * q === n && fits(p, dp) && fits(q, dq) && qi < p && (qi * q) % p === 1n;
}

export const rsa: Family = {
  kty: "RSA",

  read: ({ name, hash }) => ["RSA", { name, hash: { name: readHash(hash) } }],

  size({ modulusLength, publicExponent }) {
    if (modulusLength === undefined) throw new TypeError("An RSA key needs a modulusLength.");
    const bits = readCount(modulusLength, "modulusLength", "Operation");
    const exponent = viewBytes(publicExponent, "publicExponent");
    checkSize(bits, exponent, [3n, 65537n]);
    if (bits % 128) fail("Operation", "modulusLength must be a multiple of 128.");
    return [bits, Number(toBigInt(exponent))];
  },

  describe({ name, hash }, handle) {
    const parts = PARTS.map((_, index) => pkey.part(handle, "RSA", index));
    const [n = new Uint8Array(0), publicExponent = new Uint8Array(0)] = parts;
    const modulusLength = n.length * 8; // in whole bytes, as on workerd
    checkSize(modulusLength, publicExponent, [3n, 17n, 37n, 65537n]);
    if (!isConsistent(parts)) {
      fail("Data", "The numbers in the key are not those of an RSA key with two primes.");
    }
    return { name, modulusLength, publicExponent, hash } as KeyAlgorithm;
  },

  fromJwk(jwk, kind, { hash }) {
    if (jwk.alg !== undefined) {
      requireField(jwk, "alg", SHA_HASHES.flatMap(jwkAlgorithms), "NotSupported");
      requireField(jwk, "alg", jwkAlgorithms(readHash(hash)));
    }
    const hasPrimes = PARTS.slice(3).some((field) => jwk[field] !== undefined);
    const fields = PARTS.slice(0, jwk.d === undefined ? 2 : hasPrimes ? PARTS.length : 3);
    const parts = fields.map((field) => fit(readField(jwk, field), 1));
    return succeeded(pkey.build(kind, ...parts), "The key could not be read.");
  },

  toJwk({ type, algorithm, kind, handle }) {
    const fields = type === "private" ? ["d", ...PARTS] : ["n", "e"]; // in workerd's order
    const parts = fields.map(
      (field) => [field, pkey.part(handle, kind, PARTS.indexOf(field))] as const,
    );
    return [jwkAlgorithm(algorithm.name, readHash(algorithm.hash)), Object.fromEntries(parts)];
  },
};
