/** Signatures, encryption and key agreement. A key's usages have shown it to be the right half. */
import * as pkey from "native:pkey";
import { type Bytes, joinBytes, viewBytes } from "../web/idl.ts";
import {
  type Algorithm,
  fail,
  opensslHash,
  readCount,
  readHash,
  readName,
  SHA_HASHES,
  succeeded,
} from "./algorithms.ts";
import { curveSize } from "./curves.ts";
import { type Half, innerKey } from "./keys.ts";
import { fit } from "./numbers.ts";

const [INTEGER, SEQUENCE, LONG_LENGTH] = [0x02, 0x30, 0x81];

/** OpenSSL has ECDSA's two numbers in DER, and Web Crypto has them side by side. */
function toDer(signature: Bytes, size: number): Bytes {
  const body = [signature.subarray(0, size), signature.subarray(size)].flatMap((number) => {
    const digits = [...fit(number, 1)];
    if ((digits[0] ?? 0) > 127) digits.unshift(0);
    return [INTEGER, digits.length, ...digits];
  });
  return new Uint8Array([
    SEQUENCE,
    ...(body.length > 127 ? [LONG_LENGTH] : []),
    body.length,
    ...body,
  ]);
}

function fromDer(der: Bytes, size: number): Bytes {
  const start = der[1] === LONG_LENGTH ? 5 : 4;
  const end = start + (der[start - 1] ?? 0);
  return joinBytes([fit(der.subarray(start, end), size), fit(der.subarray(end + 2), size)]);
}

function readScheme({ kind, algorithm }: Half, given: Algorithm): [hash: string, salt: number] {
  if (kind === "Ed25519") return ["", -1];
  if (kind !== "RSA") readName(readHash(given.hash), SHA_HASHES, given.name);
  const hash = opensslHash(algorithm.hash ?? given.hash);
  return [hash, given.name === "RSA-PSS" ? readCount(given.saltLength, "saltLength", "Data") : -1];
}

export function signWith(half: Half, given: Algorithm, data: Bytes): Bytes {
  const signature = succeeded(
    pkey.sign(half.handle, ...readScheme(half, given), data),
    "Signing failed: the key is too small for that hash or salt, or cannot be used with it.",
  );
  return given.name === "ECDSA" ? fromDer(signature, curveSize(half.kind)) : signature;
}

export function verifyWith(half: Half, given: Algorithm, signature: Bytes, data: Bytes): boolean {
  const { kind, handle, algorithm } = half;
  const scheme = readScheme(half, given);
  if (kind === "Ed25519" && signature.length !== 64) {
    fail("Operation", "An Ed25519 signature has 64 bytes.");
  }
  if (kind === "RSA" && signature.length * 8 !== algorithm.modulusLength) return false;
  if (given.name !== "ECDSA") return pkey.verify(handle, ...scheme, data, signature);
  const size = curveSize(kind);
  return (
    signature.length === 2 * size && pkey.verify(handle, ...scheme, data, toDer(signature, size))
  );
}

export function oaep(
  { handle, algorithm }: Half,
  given: Algorithm,
  encrypt: boolean,
  data: Bytes,
): Bytes {
  const label = viewBytes(given.label ?? new Uint8Array(0), "The label");
  const whole = encrypt || data.length * 8 === algorithm.modulusLength; // OpenSSL would pad it
  return succeeded(
    whole ? pkey.oaep(handle, opensslHash(algorithm.hash), encrypt, data, label) : undefined,
    encrypt
      ? "The data is too long for RSA-OAEP with this key and hash."
      : "Decryption failed: the key, label or data is wrong.",
  );
}

export function agree({ kind, handle }: Half, given: Algorithm, length: number | undefined): Bytes {
  const peer = innerKey(given.public, `The algorithm's "public"`);
  if (peer.type !== "public" || peer.algorithm.name !== given.name || peer.kind !== kind) {
    fail(
      "InvalidAccess",
      `The algorithm's "public" must be a public ${given.name} key on ${kind}.`,
    );
  }
  const secret = succeeded(
    pkey.agree(handle, peer.handle),
    "The public key is a point of small order.",
  );
  const most = secret.length * 8;
  const bits = length ?? most;
  if (bits > most) fail("Operation", `${kind} gives at most ${most} bits.`);
  const kept = secret.slice(0, Math.ceil(bits / 8));
  return kept.map((byte, at) => (at === bits >> 3 ? byte & (0xff00 >> (bits % 8)) : byte));
}
