/** Algorithms go by OpenSSL's names, and sizes are in bytes. `undefined` means that it failed. */

type Bytes = Uint8Array<ArrayBuffer>;

export interface Digest {
  readonly digest: unique symbol;
}

export function openDigest(hash: string): Digest;
export function updateDigest(digest: Digest, data: Bytes): void;
export function finishDigest(digest: Digest): Bytes;

export function hmac(hash: string, key: Bytes, data: Bytes): Bytes | undefined;

/** `kdf` is "HKDF", which takes no `iterations`, or "PBKDF2", which takes no `info`. */
export function derive(
  kdf: string,
  hash: string,
  size: number,
  iterations: number,
  key: Bytes,
  salt: Bytes,
  info: Bytes,
): Bytes | undefined;

/** With a `tagSize`, the tag follows the ciphertext and also covers `extra`. */
export function cipher(
  name: string,
  encrypt: boolean,
  tagSize: number,
  key: Bytes,
  iv: Bytes,
  data: Bytes,
  extra: Bytes,
): Bytes | undefined;

/** Takes a time that depends on the lengths alone. */
export function equal(a: Bytes, b: Bytes): boolean;
