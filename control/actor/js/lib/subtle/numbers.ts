/** Unsigned big-endian numbers. */
import { toHex } from "lib:base64";
import { type Bytes, joinBytes } from "../web/idl.ts";

export function toBigInt(number: Bytes): bigint {
  return BigInt(`0x0${toHex(number)}`);
}

/** With as few leading zeros as leave it `size` bytes or more. */
export function fit(number: Bytes, size: number): Bytes {
  const first = number.findIndex(Boolean);
  const digits = number.subarray(first < 0 ? number.length : first);
  return joinBytes([new Uint8Array(Math.max(0, size - digits.length)), digits]);
}
