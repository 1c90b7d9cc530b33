/** Writing on the tape. What a gadget does to the built-ins can spoil a text, but not break out. */
import * as native from "native:tape";

const { pen, widen, putText: putLongText, putQuoted: putLongQuoted } = native;

/** Past this length a call to C is quicker than a loop. */
const SHORT = 160;

/** The tape, with room for a short text at `position`. */
export function tapeAt(position: number): Uint8Array {
  if (position > pen.room) widen(position);
  return pen.tape;
}

export function putByte(byte: number): void {
  tapeAt(pen.at)[pen.at++] = byte;
}

/** As UTF-8. */
export function putText(text: string): void {
  const { length } = text;
  let at = pen.at;
  const tape = tapeAt(at);
  let bits = length > SHORT ? 0x80 : 0;
  for (let i = 0; i < length && bits < 0x80; i++) {
    const code = text.charCodeAt(i) & 0xffff;
    tape[at++] = code;
    bits |= code;
  }
  pen.at = bits < 0x80 ? at : putLongText(pen.at, text);
}

/** As a JSON string. */
export function putQuoted(text: string): void {
  const { length } = text;
  let at = pen.at;
  const tape = tapeAt(at);
  let i = 0;
  tape[at++] = 0x22;
  for (; i < length && length <= SHORT; i++) {
    const code = text.charCodeAt(i) & 0xffff;
    if (code < 0x80) {
      if (code < 0x20 || code === 0x22 || code === 0x5c) break;
      tape[at++] = code;
      continue;
    }
    if (code >= 0xd800 && code < 0xe000) break;
    if (code >= 0x800) tape[at++] = 0xe0 | (code >> 12);
    tape[at++] = code < 0x800 ? 0xc0 | (code >> 6) : 0x80 | ((code >> 6) & 0x3f);
    tape[at++] = 0x80 | (code & 0x3f);
  }
  tape[at++] = 0x22;
  pen.at = i === length ? at : putLongQuoted(pen.at, text);
}
