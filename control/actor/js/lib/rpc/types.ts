/** Tells values apart as RPC needs to, by means that a gadget cannot redefine. */
import { viewName } from "lib:brands";

export type Members = Record<string, unknown>;
export type Type = "plain" | "array" | "function" | "target" | "date" | "bytes" | "error" | "other";

/** A Proxy can make a chain of prototypes endless. */
export const PROTOTYPES_MAX = 256;

export const { getPrototypeOf, getOwnPropertyDescriptor, hasOwn, keys, defineProperty } = Object;
export const { isArray } = Array;
export const { apply } = Reflect;
export const { isView } = ArrayBuffer;
export const DISPOSE: typeof Symbol.dispose = Symbol.dispose;

export const objectPrototype: object = Object.prototype;
export const targetPrototype: object = {};
const errorPrototype = Error.prototype;
const datePrototype = Date.prototype;
const bufferPrototype = ArrayBuffer.prototype;

const reserved: Record<string, true | undefined> = Object.create(null);
for (const name of [...Object.getOwnPropertyNames(objectPrototype), "toJSON"]) {
  reserved[name] = true;
}

/** A name that a peer may neither call nor set, since the language gives it to every object. */
export const isReserved = (name: string): boolean => name.length > 5 && reserved[name] === true;

/** Whether `for...in`, which is far quicker than Object.keys(), gives a plain object's own keys. */
export function inheritsNoKeys(): boolean {
  for (const _ in objectPrototype) return false;
  return true;
}

/** Of an object that is no stub. A Proxy's traps may run. */
export function typeOf(object: object): Type {
  if (typeof object === "function") return "function";
  if (isArray(object)) return "array";
  let prototype: unknown = getPrototypeOf(object);
  if (prototype === objectPrototype || prototype === null) return "plain";
  if (isView(object)) return viewName(object) === "Float16Array" ? "other" : "bytes";
  for (let depth = 0; prototype !== null && depth < PROTOTYPES_MAX; depth++) {
    if (prototype === targetPrototype) return "target";
    if (prototype === datePrototype) return "date";
    if (prototype === errorPrototype) return "error";
    if (prototype === bufferPrototype) return "bytes";
    prototype = getPrototypeOf(prototype);
  }
  return "other";
}
