/** Structured-clone values, in the encoding of docs/values.md. */
import { pen } from "native:tape";
import { decode } from "native:values";
import { encode } from "./values/encode.ts";

export { build } from "./values/build.ts";
export { cloneError, UNCLONABLE } from "./values/kinds.ts";
export { encode };

export function copy(value: unknown): unknown {
  const start = pen.at;
  try {
    encode(value);
    return decode(start, pen.at);
  } finally {
    pen.at = start;
  }
}
