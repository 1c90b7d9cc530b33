import * as openssl from "native:openssl";
import { type Bytes, joinBytes, viewBytes } from "../web/idl.ts";
import { type Algorithm, fail, readCount, succeeded } from "./algorithms.ts";
import { toBigInt } from "./numbers.ts";

const BLOCK = 16;
const TAG_BITS = [32, 64, 96, 104, 112, 120, 128];
const GCM_IV_MAX = 128; // OpenSSL's limit
const WRAP_IV = new Uint8Array(8).fill(0xa6); // RFC 3394
const NOTHING = new Uint8Array(0);

type Run = (iv: Bytes, data: Bytes, tagSize?: number, extra?: Bytes) => Bytes;

function gcm({ iv, tagLength = 128, additionalData }: Algorithm, data: Bytes, run: Run): Bytes {
  const nonce = viewBytes(iv, "The iv");
  const bits = readCount(tagLength, "tagLength");
  if (!TAG_BITS.includes(bits)) fail("Operation", `tagLength is one of ${TAG_BITS.join(", ")}.`);
  if (nonce.length === 0 || nonce.length > GCM_IV_MAX) {
    fail("Operation", `The iv of AES-GCM has 1 to ${GCM_IV_MAX} bytes.`);
  }
  return run(nonce, data, bits / 8, viewBytes(additionalData ?? NOTHING, "additionalData"));
}

function readBlock(value: unknown, what: string): Bytes {
  const block = viewBytes(value, what);
  return block.length === BLOCK ? block : fail("Operation", `${what} must have ${BLOCK} bytes.`);
}

/** OpenSSL counts in all 128 bits. Here only the last `length` count, and they wrap around. */
function ctr({ counter, length }: Algorithm, data: Bytes, run: Run): Bytes {
  const first = readBlock(counter, "The counter");
  const bits = readCount(length, "The counter's length");
  if (bits < 1 || bits > 128) fail("Operation", "The counter's length is 1 to 128 bits.");
  const period = 1n << BigInt(bits);
  if (data.length > period * BigInt(BLOCK)) fail("Operation", "The counter would repeat.");
  const start = toBigInt(first);
  const beforeWrap = Number(period - (start % period)) * BLOCK;
  if (data.length <= beforeWrap) return run(first, data);
  const wrapped = start - (start % period);
  const second = first.map((_, at) => Number((wrapped >> BigInt(8 * (BLOCK - 1 - at))) & 255n));
  return joinBytes([
    run(first, data.subarray(0, beforeWrap)),
    run(second, data.subarray(beforeWrap)),
  ]);
}

function keyWrap(encrypt: boolean, data: Bytes, run: Run): Bytes {
  const least = encrypt ? 16 : 24;
  if (data.length % 8 || data.length < least) {
    fail("Operation", `AES-KW takes ${least} bytes or more, in eights, and not ${data.length}.`);
  }
  return run(WRAP_IV, data);
}

export function aes(algorithm: Algorithm, encrypt: boolean, key: Bytes, data: Bytes): Bytes {
  const [bits, mode] = [key.length * 8, algorithm.name.slice("AES-".length)];
  const name = mode === "KW" ? `id-aes${bits}-wrap` : `AES-${bits}-${mode}`;
  const run: Run = (iv, input, tagSize = 0, extra = NOTHING) =>
    succeeded(
      openssl.cipher(name, encrypt, tagSize, key, iv, input, extra),
      encrypt ? "Encryption failed." : "Decryption failed: the key, iv or data is wrong.",
    );
  if (mode === "GCM") return gcm(algorithm, data, run);
  if (mode === "KW") return keyWrap(encrypt, data, run);
  if (mode === "CTR") return ctr(algorithm, data, run);
  return run(readBlock(algorithm.iv, "The iv"), data);
}
