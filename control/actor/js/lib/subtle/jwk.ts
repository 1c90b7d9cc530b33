/** What all JSON Web Keys have in common. */
import { fromBase64, toBase64 } from "lib:base64";
import { type Bytes, toText } from "../web/idl.ts";
import { type Failure, fail, USAGES } from "./algorithms.ts";

export type Jwk = Record<string, unknown>;

export function readField(jwk: Jwk, field: string): Bytes {
  const text = jwk[field];
  const bytes =
    typeof text === "string" && fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"));
  return bytes || fail("Data", `The JSON Web Key needs "${field}", in base64url.`);
}

export function requireField(
  jwk: Jwk,
  field: string,
  allowed: string[],
  kind: Failure = "Data",
): void {
  const value = toText(jwk[field]);
  if (allowed.includes(value)) return;
  fail(kind, `The "${field}" of the JSON Web Key must be ${allowed.join(" or ")}, not ${value}.`);
}

/** Fails unless the JWK is of that type, and lets itself be imported in that way. */
export function checkJwk(
  jwk: Jwk,
  kty: string,
  name: string,
  extractable: boolean,
  usages: string[],
): void {
  requireField(jwk, "kty", [kty]);
  const { use, key_ops: ops, ext } = jwk;
  if (use !== undefined && (usages.length || ops !== undefined)) {
    requireField(jwk, "use", [USAGES[name]?.includes("sign") ? "sig" : "enc"]);
  }
  if (ops !== undefined) {
    if (!Array.isArray(ops)) throw new TypeError('The "key_ops" of a JSON Web Key is an array.');
    if (new Set(ops).size < ops.length || usages.some((usage) => !ops.includes(usage))) {
      fail("Data", 'The "key_ops" of the JSON Web Key must have each of the usages, once.');
    }
  }
  if (ext !== undefined && !ext && extractable) {
    fail("Data", 'The "ext" of the JSON Web Key forbids an extractable key.');
  }
}

export function writeJwk(
  kty: string,
  usages: string[],
  alg: string | undefined,
  fields: Record<string, Bytes | string | undefined>,
): Jwk {
  const jwk: Jwk = { kty, key_ops: [...usages], ...(alg && { alg }), ext: true };
  for (const [field, value] of Object.entries(fields)) {
    if (typeof value === "string") jwk[field] = value;
    else if (value) jwk[field] = toBase64(value, { alphabet: "base64url", omitPadding: true });
  }
  return jwk;
}
