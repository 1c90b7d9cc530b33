import type * as pkey from "native:pkey";
import type { Bytes } from "../web/idl.ts";
import type { Algorithm } from "./algorithms.ts";
import type { Jwk } from "./jwk.ts";
import type { Half, KeyAlgorithm } from "./keys.ts";

/** What differs between the key pairs of RSA, of the NIST curves and of Curve25519. */
export interface Family {
  kty: string;
  /** The kind of key that is asked for, and its algorithm as far as that is known without it. */
  read(given: Algorithm): [kind: string, asked: KeyAlgorithm];
  size?(given: Algorithm): [bits: number, exponent: number];
  /** Checks the key, and completes its algorithm. */
  describe?(asked: KeyAlgorithm, handle: pkey.Key): KeyAlgorithm;
  fromJwk(jwk: Jwk, kind: string, asked: KeyAlgorithm): pkey.Key;
  toJwk(half: Half): [alg: string | undefined, fields: Record<string, Bytes | string | undefined>];
}
