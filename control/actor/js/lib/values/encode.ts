/** Writes a value on the tape, in the encoding of docs/values.md. It runs getters. */
import { classText, detached, isProxy } from "lib:brands";
import { meetLimit } from "native:events";
import * as native from "native:tape";
import { putByte, putText, tapeAt } from "../tape/write.ts";
import * as tags from "./format.ts";
import { refuse, takeApart } from "./kinds.ts";

const { pen } = native;
const { getPrototypeOf, hasOwn, keys, is, prototype: objectPrototype } = Object;
const { isArray } = Array;
const Bytes = Uint8Array;
const typedPrototype: object = getPrototypeOf(Bytes.prototype);
const [copyWithin, copyInto] = ["copyWithin", "set"].map((name) => detached(typedPrototype, name));
const lengthOf = detached<number>(typedPrototype, "length");

const double = new Float64Array(1);
const doubleBytes = new Bytes(double.buffer);

/** From each object that has been met to its number. */
class Numbers extends Map<object, number> {
  count = 0;
  constructor() {
    super(undefined);
  }
}
Object.assign(Numbers.prototype, { get: Map.prototype.get, set: Map.prototype.set });

function putCount(count: number): void {
  let rest = count;
  for (; rest >= 0x80; rest >>>= 7) putByte(rest | 0x80);
  putByte(rest);
}

function sizeOfCount(count: number): number {
  return count < 0x80 ? 1 : 1 + sizeOfCount(count >>> 7);
}

/** Its size in bytes comes first, and is guessed from its length. */
function putString(tag: number, text: string): void {
  putByte(tag);
  const start = pen.at;
  const guessed = start + sizeOfCount(text.length);
  pen.at = guessed;
  putText(text);
  const count = pen.at - guessed;
  const needed = start + sizeOfCount(count);
  if (needed !== guessed) copyWithin(tapeAt(pen.at), needed, guessed, pen.at);
  pen.at = start;
  putCount(count);
  pen.at += count;
}

function putNumber(number: number): void {
  if ((number | 0) === number && !is(number, -0)) {
    putByte(tags.INTEGER);
    putCount(((number << 1) ^ (number >> 31)) >>> 0);
    return;
  }
  putByte(tags.DOUBLE);
  const isNan = is(number, NaN); // every NaN is stored as the same one
  double[0] = isNan ? 0 : number;
  if (isNan) {
    doubleBytes[7] = 0x7f;
    doubleBytes[6] = 0xf8;
  }
  for (let i = 7; i >= 0; i--) putByte(doubleBytes[i]);
}

function putBuffer(buffer: ArrayBuffer): void {
  const bytes = new Bytes(buffer);
  const length = lengthOf(bytes);
  putByte(tags.BUFFER);
  putCount(length);
  copyInto(tapeAt(pen.at + length), bytes, pen.at);
  pen.at += length;
}

/** Object.keys() is slow for a long array. False if this one has holes, or other properties. */
function putList(array: unknown[], met: Numbers, depth: number): boolean {
  const { length } = array;
  let count = 0;
  let last = "-1";
  for (last in array) count++;
  if (count !== length || last !== `${length - 1}`) return false;
  putByte(tags.ARRAY);
  putCount(length);
  for (let i = 0; i < length; i++) putValue(array[i], met, depth);
  putByte(tags.END);
  return true;
}

function putProperties(object: object, array: boolean, met: Numbers, depth: number): void {
  if (array && putList(object as unknown[], met, depth)) return;
  const members = object as Record<string, unknown>;
  const names = keys(object);
  const length = array ? (object as unknown[]).length : 0;
  // Indexes come first and in order, so the last one shows whether all are there.
  const dense = !length || (names.length >= length && names[length - 1] === `${length - 1}`);
  putByte(!array ? tags.OBJECT : dense ? tags.ARRAY : tags.SPARSE_ARRAY);
  if (array) putCount(length);
  let i = 0;
  for (; dense && i < length; i++) putValue((object as unknown[])[i], met, depth);
  for (; i < names.length; i++) {
    const value = members[names[i]];
    if (value === undefined && !hasOwn(object, names[i])) continue; // a getter has deleted it
    putString(tags.STRING, names[i]);
    putValue(value, met, depth);
  }
  putByte(tags.END);
}

function isPlain(object: object): boolean {
  const prototype: unknown = getPrototypeOf(object);
  return (
    (prototype === objectPrototype || prototype === null) && classText(object) === "[object Object]"
  );
}

function putObject(object: object, met: Numbers, depth: number): void {
  const number = met.get(object);
  if (number !== undefined) {
    putByte(tags.REFERENCE);
    putCount(number);
    return;
  }
  if (depth === tags.DEPTH_MAX) {
    meetLimit(true);
    throw new RangeError(`A value may be nested at most ${tags.DEPTH_MAX} deep.`);
  }
  met.set(object, met.count++);
  const simple = !isProxy(object) && (isArray(object) || isPlain(object));
  const parts = simple ? tags.OBJECT : takeApart(object);
  if (parts === tags.BUFFER) putBuffer(object as ArrayBuffer);
  else if (typeof parts === "number") putProperties(object, isArray(object), met, depth + 1);
  else {
    putByte(parts[0] as number);
    for (let i = 1; i < parts.length; i++) putValue(parts[i], met, depth + 1);
    putByte(tags.END);
  }
}

function putValue(value: unknown, met: Numbers | undefined, depth: number): void {
  if (typeof value === "string") putString(tags.STRING, value);
  else if (typeof value === "number") putNumber(value);
  else if (typeof value === "boolean") putByte(value ? tags.TRUE : tags.FALSE);
  else if (value === undefined) putByte(tags.UNDEFINED);
  else if (value === null) putByte(tags.NULL);
  else if (typeof value === "object") putObject(value, met ?? new Numbers(), depth);
  else if (typeof value === "bigint") putString(tags.BIGINT, `${value}`);
  else refuse(value);
}

/** The caller puts the pen back, also if this throws. */
export function encode(value: unknown): void {
  putByte(tags.VERSION);
  putValue(value, undefined, 0);
}
