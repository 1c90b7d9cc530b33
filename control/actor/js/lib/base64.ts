/** The engine's own codecs, whatever a gadget replaces. */
import { detached } from "lib:brands";
import type { Bytes } from "./web/idl.ts";

const decode = detached<Bytes>(Uint8Array, "fromBase64");

export const toBase64 = detached<string>(Uint8Array.prototype, "toBase64");
export const toHex = detached<string>(Uint8Array.prototype, "toHex");

/** White space is skipped, and padding is optional. Undefined if it is not base64. */
export function fromBase64(text: string): Bytes | undefined {
  try {
    return decode(undefined, text);
  } catch {
    return undefined;
  }
}
