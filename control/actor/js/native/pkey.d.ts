/**
 * Hashes go by OpenSSL's names. `undefined` means that it failed.
 *
 * A kind is "RSA", "P-256", "P-384", "P-521", "Ed25519" or "X25519". The parts of an RSA key are n,
 * e, d, p, q, dp, dq and qi; those of another are its public and its private value. Numbers are
 * big-endian, and points are given back uncompressed. Keys on NIST curves are checked as they are
 * made, but RSA's numbers are not.
 */

type Bytes = Uint8Array<ArrayBuffer>;

export interface Key {
  readonly key: unique symbol;
}

/** Both numbers are 0 unless it is RSA. */
export function generate(kind: string, bits: number, exponent: number): Key | undefined;

/** An empty part is an absent one. */
export function build(kind: string, ...parts: Bytes[]): Key | undefined;
export function part(key: Key, kind: string, index: number): Bytes | undefined;

/** SPKI, or PKCS #8 if private. A private key is also read from PKCS #1 and SEC 1. */
export function decode(kind: string, isPrivate: boolean, der: Bytes): Key | undefined;
export function encode(key: Key, isPrivate: boolean): Bytes | undefined;

/** `hash` is empty for Ed25519, and `salt` is -1 unless it is PSS. ECDSA's signatures are DER. */
export function sign(key: Key, hash: string, salt: number, data: Bytes): Bytes | undefined;
export function verify(
  key: Key,
  hash: string,
  salt: number,
  data: Bytes,
  signature: Bytes,
): boolean;

export function oaep(
  key: Key,
  hash: string,
  encrypt: boolean,
  data: Bytes,
  label: Bytes,
): Bytes | undefined;

export function agree(key: Key, peer: Key): Bytes | undefined;
