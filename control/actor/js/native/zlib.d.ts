/** Compression and decompression, a step at a time. */

export interface Codec {
  readonly codec: unique symbol;
}

/** `windowBits` is zlib's, and selects the container too. */
export function open(compress: boolean, windowBits: number): Codec;

/** Takes `used` bytes of `input` and gives at most 64 KiB. `last`: no more input will come. */
export function step(
  codec: Codec,
  input: Uint8Array,
  last: boolean,
): { used: number; output: Uint8Array<ArrayBuffer>; ended: boolean };
