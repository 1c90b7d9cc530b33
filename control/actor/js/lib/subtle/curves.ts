/** Keys on elliptic curves. */
import * as pkey from "native:pkey";
import { joinBytes, toText } from "../web/idl.ts";
import { type Algorithm, fail, readName, succeeded } from "./algorithms.ts";
import type { Family } from "./family.ts";
import { readField, requireField } from "./jwk.ts";
import { fit } from "./numbers.ts";

const JWK_ALGORITHMS: Record<string, string> = {
  "P-256": "ES256",
  "P-384": "ES384",
  "P-521": "ES512",
};
const UNCOMPRESSED = new Uint8Array([4]);

/** The bytes in a coordinate, or in a private value. */
export function curveSize(curve: string): number {
  return Math.ceil(Number(curve.slice("P-".length)) / 8);
}

function readCurve({ name, namedCurve }: Algorithm, supported: string[]): string {
  if (namedCurve === undefined) throw new TypeError(`${name} needs a namedCurve.`);
  return readName(toText(namedCurve), supported, name);
}

export const nist: Family = {
  kty: "EC",

  read(given) {
    const namedCurve = readCurve(given, Object.keys(JWK_ALGORITHMS));
    return [namedCurve, { name: given.name, namedCurve }];
  },

  fromJwk(jwk, curve, { name }) {
    if (name === "ECDSA" && jwk.alg !== undefined) {
      requireField(jwk, "alg", Object.values(JWK_ALGORITHMS), "NotSupported");
      requireField(jwk, "alg", [JWK_ALGORITHMS[curve] ?? ""]);
    }
    const number = (field: string) => fit(readField(jwk, field), curveSize(curve));
    const point = joinBytes([UNCOMPRESSED, number("x"), number("y")]);
    const offCurve = `The "x" and "y" of the JSON Web Key are not a point on ${curve}`;
    if (jwk.d === undefined) return pkey.build(curve, point) ?? fail("Data", `${offCurve}.`);
    return pkey.build(curve, point, number("d")) ?? fail("Data", `${offCurve} that fits its "d".`);
  },

  toJwk({ type, kind, handle }) {
    const size = curveSize(kind);
    const point = pkey.part(handle, kind, 0);
    const d = type === "private" ? pkey.part(handle, kind, 1) : undefined;
    const [x, y] = [point?.subarray(1, -size), point?.subarray(-size)];
    return [undefined, { crv: kind, x, y, d: d && fit(d, size) }];
  },
};

export const edwards: Family = {
  kty: "OKP",

  read(given) {
    const { name } = given;
    if (name !== "NODE-ED25519") return [name, { name }];
    return ["Ed25519", { name, namedCurve: readCurve(given, [name]) }];
  },

  fromJwk(jwk, curve) {
    requireField(jwk, "crv", [curve]);
    if (curve === "Ed25519" && jwk.alg !== undefined) requireField(jwk, "alg", ["EdDSA", curve]);
    const value = (field: string) => {
      const bytes = readField(jwk, field);
      return bytes.length === 32
        ? bytes
        : fail("Data", `The "${field}" of an ${curve} key has 32 bytes.`);
    };
    // Signing with an "x" that is not d's own would give the key away, so it is worked out afresh.
    const x = value("x");
    const parts = jwk.d === undefined ? [x] : [new Uint8Array(0), value("d")];
    return succeeded(pkey.build(curve, ...parts), "The key could not be read.");
  },

  toJwk({ type, algorithm, kind, handle }) {
    const x = pkey.part(handle, kind, 0);
    const d = type === "private" ? pkey.part(handle, kind, 1) : undefined;
    return [algorithm.name === "Ed25519" ? "EdDSA" : undefined, { crv: kind, x, d }];
  },
};
