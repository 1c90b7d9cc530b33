import { encode } from "lib:values";
import * as store from "native:store";
import { pen } from "native:tape";
import { putByte, putText } from "../tape/write.ts";

export function put(key: unknown, value: unknown): void {
  const name = `${key}`;
  const start = pen.at;
  try {
    putByte(0x6b); // "k"
    putText(name);
    const middle = pen.at;
    encode(value);
    store.put(start, middle, pen.at);
  } finally {
    pen.at = start;
  }
}
