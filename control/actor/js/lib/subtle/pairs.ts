/** How key pairs are made, and their halves imported and exported. */
import { decodeLatin1 } from "native:bytes";
import * as pkey from "native:pkey";
import type { Bytes } from "../web/idl.ts";
import { type Algorithm, fail, succeeded } from "./algorithms.ts";
import { edwards, nist } from "./curves.ts";
import type { Family } from "./family.ts";
import { checkJwk, type Jwk, writeJwk } from "./jwk.ts";
import { type CryptoKey, type Half, readUsages, usagesFor, wrap } from "./keys.ts";
import { rsa } from "./rsa.ts";

function familyOf(name: string): Family {
  if (name.startsWith("RSA")) return rsa;
  return name.startsWith("EC") ? nist : edwards;
}

export function generatePair(given: Algorithm, extractable: boolean, givenUsages: unknown): object {
  const family = familyOf(given.name);
  const [kind, asked] = family.read(given);
  const usages = readUsages(givenUsages, given.name, "pair");
  readUsages(usagesFor("private", usages), given.name, "private");
  const [bits, exponent] = family.size?.(given) ?? [0, 0];
  const handle = succeeded(pkey.generate(kind, bits, exponent), "The key could not be made.");
  const algorithm = family.describe?.(asked, handle) ?? asked;
  const half = (type: Half["type"], extractable: boolean) =>
    wrap({ type, algorithm, extractable, usages: usagesFor(type, usages), kind, handle });
  return { publicKey: half("public", true), privateKey: half("private", extractable) };
}

function readBytes(format: string, kind: string, bytes: Bytes): pkey.Key {
  const handle =
    format === "raw" ? pkey.build(kind, bytes) : pkey.decode(kind, format === "pkcs8", bytes);
  if (handle) return handle;
  if (decodeLatin1(bytes.subarray(0, 64)).includes("-----BEGIN")) {
    fail("Data", "The key is PEM text. Decode the base64 between its BEGIN and END lines.");
  }
  return fail("Data", `The data is not exactly one valid ${kind} key in the "${format}" format.`);
}

export function importHalf(
  format: string,
  data: Bytes | Jwk,
  given: Algorithm,
  extractable: boolean,
  givenUsages: unknown,
): CryptoKey {
  const family = familyOf(given.name);
  const [kind, asked] = family.read(given);
  if (!["jwk", "spki", "pkcs8"].includes(format) && (format !== "raw" || family === rsa)) {
    fail("NotSupported", `A key for ${given.name} has no "${format}" format.`);
  }
  const jwk = format === "jwk" && (data as Jwk);
  const type = (jwk ? jwk.d !== undefined : format === "pkcs8") ? "private" : "public";
  const usages = readUsages(givenUsages, given.name, type);
  if (jwk) checkJwk(jwk, family.kty, given.name, extractable, usages);
  if (jwk && type === "private" && jwk.oth !== undefined) {
    fail("NotSupported", 'Keys with more than two primes, in "oth", are not supported.');
  }
  const handle = jwk ? family.fromJwk(jwk, kind, asked) : readBytes(format, kind, data as Bytes);
  const algorithm = family.describe?.(asked, handle) ?? asked;
  return wrap({ type, algorithm, extractable, usages, kind, handle });
}

export function exportHalf(format: string, half: Half): object {
  const { type, algorithm, usages, kind, handle } = half;
  const family = familyOf(algorithm.name);
  if (format === "jwk") return writeJwk(family.kty, usages, ...family.toJwk(half));
  const formats = type === "private" ? ["pkcs8"] : family === rsa ? ["spki"] : ["spki", "raw"];
  if (!formats.includes(format)) {
    fail("InvalidAccess", `A ${type} ${kind} key is exported as ${formats.join(", ")} or jwk.`);
  }
  const bytes =
    format === "raw" ? pkey.part(handle, kind, 0) : pkey.encode(handle, type === "private");
  return succeeded(bytes, `The key lacks parts that "${format}" needs.`).buffer;
}
