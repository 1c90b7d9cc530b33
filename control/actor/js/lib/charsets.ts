/** The Encoding Standard's encodings other than UTF-8, decoded by ICU. */
import type { Decode } from "lib:text";
import { decodeLatin1 } from "native:bytes";
import * as icu from "native:unicode";
import { normalizeEncoding } from "@exodus/bytes/encoding-lite.js";

/** Where the standard means a superset of what ICU knows by the same name. */
const CONVERTERS: Record<string, string> = {
  gbk: "gb18030",
  big5: "big5-hkscs",
  "euc-kr": "windows-949",
};

/** The standard has labels for these too. One stands for a refusal, and ICU lacks the other. */
const REFUSED = ["replacement", "iso-8859-16"];

export function findEncoding(label: string): string {
  const name = normalizeEncoding(label);
  if (name && !REFUSED.includes(name)) return name;
  throw new RangeError(`"${label}" is not a valid encoding.`);
}

export function openDecoder(encoding: string, fatal: boolean): Decode {
  if (encoding === "x-user-defined") {
    const shift = (high: string): string => String.fromCharCode(0xf700 + high.charCodeAt(0));
    return (bytes) => decodeLatin1(bytes).replace(/[\x80-\xff]/g, shift);
  }
  const converter = icu.openConverter(CONVERTERS[encoding] ?? encoding, fatal);
  return (bytes, last) => icu.convert(converter, bytes, last);
}
