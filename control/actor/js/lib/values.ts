/**
 * The kinds of object in docs/values.md from tag 32 up, each stored as a list of parts. The encoder
 * and decoder in C call these. It is loaded before any gadget code can replace a built-in class.
 */
import type * as Blobs from "lib:blob";
import { DurableObject, RpcPromise, RpcStub, RpcTarget } from "lib:workers";
import { classOf } from "native:values";

type Parts = unknown[];
type Class = new (...parts: unknown[]) => object;

// These are stored: they never change.
const BIGINT = 7;
const OBJECT = 16;
const BUFFER = 19;
const MAP = 32;
const SET = 33;
const ERROR = 34;
const DATE = 35;
const REGEXP = 36;
const BOXED = 37;
const VIEW = 38;
const RESIZABLE_BUFFER = 39;
const DOM_EXCEPTION = 40;
const HEADERS = 41;
const BLOB = 42;

// biome-ignore lint/suspicious/noShadowRestrictedNames: the originals, whatever a gadget replaces
const { ArrayBuffer, BigInt, Date, Error, Map, Object, RegExp, Set, Uint8Array } = globalThis;
const globals = globalThis as unknown as Record<string, Class | undefined>;

function classesNamed(names: string): Map<unknown, Class> {
  const pairs = names.split(" ").map((name) => [name, globals[name]] as [string, Class]);
  return new Map(pairs.filter(([, found]) => found));
}

const ERRORS = classesNamed(
  "Error EvalError RangeError ReferenceError SyntaxError TypeError URIError",
);
const VIEWS = classesNamed(
  "DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array " +
    "BigInt64Array BigUint64Array Float16Array Float32Array Float64Array",
);

/** Classes of the runtime that are ordinary objects to the engine, but hold more than data. */
export const UNCLONABLE = Symbol("unclonable");

export function cloneError(message: string): Error {
  return new (globals.DOMException as Class)(message, "DataCloneError") as Error;
}

function refuseReference(value: unknown): void {
  if (value instanceof RpcTarget || value instanceof RpcStub || value instanceof RpcPromise) {
    throw cloneError("Remote RPC references can only be serialized for RPC.");
  }
}

export function refuse(value: unknown): never {
  refuseReference(value);
  if (typeof value !== "object") throw cloneError(`${String(value)} could not be cloned.`);
  const text = Object.prototype.toString.call(value);
  const name = text.slice("[object ".length, -1);
  const shown = name === "Arguments" ? "Object" : name;
  const isClass = shown in globals && shown !== "Symbol";
  throw cloneError(`${isClass ? `#<${shown}>` : text} could not be cloned.`);
}

function instanceParts(object: object): Parts | number {
  refuseReference(object);
  const name = (object as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag];
  const builtIn = typeof name === "string" && globals[name];
  const isBuiltIn = typeof builtIn === "function" && object instanceof builtIn;
  if (!isBuiltIn && !(UNCLONABLE in object) && !(object instanceof DurableObject)) return OBJECT;
  if (name === "Blob") {
    const blob = object as Blobs.Blob;
    return [BLOB, blob.type, (require("lib:blob") as typeof Blobs).blobBytes(blob).slice().buffer];
  }
  if (name === "Headers") return [HEADERS, ...[...(object as Iterable<string[]>)].flat()];
  throw cloneError(
    `Could not serialize object of type "${object.constructor.name}". ` +
      "This type does not support serialization.",
  );
}

function errorParts(error: Error): Parts {
  const { name, stack } = error;
  const kept = typeof stack === "string" ? stack : undefined;
  if (Symbol.toStringTag in error && error instanceof (globals.DOMException as Class)) {
    return [DOM_EXCEPTION, `${name}`, `${error.message}`, kept];
  }
  const message = Object.hasOwn(error, "message") ? `${error.message}` : undefined;
  const parts = [ERROR, ERRORS.has(name) ? name : "Error", message, kept];
  return Object.hasOwn(error, "cause") ? [...parts, error.cause] : parts;
}

function bufferParts(buffer: ArrayBuffer): Parts | number {
  if (buffer.detached) throw cloneError("An ArrayBuffer is detached and could not be cloned.");
  if (!buffer.resizable) return BUFFER;
  return [RESIZABLE_BUFFER, new Uint8Array(buffer).slice().buffer, buffer.maxByteLength];
}

function mapParts(map: Map<unknown, unknown>): Parts {
  const parts: Parts = [MAP];
  Map.prototype.forEach.call(map, (value, key) => parts.push(key, value));
  return parts;
}

const takers = new Map<number, (object: never) => Parts | number>();

function define<T extends object>(sample: T, taker: (object: T) => Parts | number): void {
  takers.set(classOf(sample), taker);
}

define({}, instanceParts);
define(new Error(), errorParts);
define(new ArrayBuffer(0), bufferParts);
define(new Map(), mapParts);
define(new Set(), (set) => [SET, ...Set.prototype.values.call(set)]);
define(new Date(0), (date) => [DATE, Date.prototype.getTime.call(date)]);
define(/ /, (pattern) => [REGEXP, pattern.source, pattern.flags]);
for (const sample of [false, 0, "", 0n].map(Object)) {
  const unbox = sample.valueOf;
  define(sample, (boxed) => [BOXED, unbox.call(boxed)]);
}
for (const [name, View] of VIEWS) {
  define(new View(new ArrayBuffer(0)) as ArrayBufferView, (view) => {
    const { buffer } = view;
    bufferParts(buffer as ArrayBuffer); // a detached DataView would throw something else
    return [VIEW, name, buffer, view.byteOffset, view.byteLength];
  });
}

/** The tag and the parts; or only the tag, if the encoder is to write the contents itself. */
export function takeApart(object: object): Parts | number {
  return (takers.get(classOf(object)) ?? refuse)(object as never);
}

function check(sound: unknown): asserts sound {
  if (!sound) throw new Error("A stored value is damaged.");
}

/** An empty object, for a kind that can be among its own parts; or a BigInt, from its digits. */
export function create(tag: number, digits: string): unknown {
  if (tag === MAP) return new Map();
  if (tag === SET) return new Set();
  if (tag === ERROR) return new Error();
  if (tag !== BIGINT) return undefined;
  check(/^-?\d+$/.test(digits));
  return BigInt(digits);
}

function hide(object: object, name: string, value: unknown): object {
  return Object.defineProperty(object, name, { value, writable: true, configurable: true });
}

function pairsOf(parts: Parts, visit: (first: unknown, second: unknown) => void): void {
  check(parts.length % 2 === 0);
  for (let i = 0; i < parts.length; i += 2) visit(parts[i], parts[i + 1]);
}

function assembleError(error: object, parts: Parts): object {
  const [name, message, stack, cause] = parts;
  const Kind = ERRORS.get(name);
  check(Kind);
  hide(Object.setPrototypeOf(error, Kind.prototype), "stack", stack);
  if (message !== undefined) hide(error, "message", message);
  return parts.length > 3 ? hide(error, "cause", cause) : error;
}

function assembleView([name, buffer, offset, size]: Parts): object {
  const View = VIEWS.get(name) as (Class & { BYTES_PER_ELEMENT?: number }) | undefined;
  check(View && buffer instanceof ArrayBuffer && typeof size === "number");
  return new View(buffer, offset, size / (View.BYTES_PER_ELEMENT ?? 1));
}

function assembleResizable([contents, maxByteLength]: Parts): object {
  check(contents instanceof ArrayBuffer && typeof maxByteLength === "number");
  const buffer = new ArrayBuffer(contents.byteLength, { maxByteLength });
  new Uint8Array(buffer).set(new Uint8Array(contents));
  return buffer;
}

/** `parts` come from stored bytes, and may be anything. `created` is what create() gave. */
export function assemble(tag: number, parts: Parts, created: object): object {
  const [first, second, third] = parts;
  switch (tag) {
    case MAP:
      pairsOf(parts, (key, value) => (created as Map<unknown, unknown>).set(key, value));
      return created;
    case SET:
      for (const member of parts) (created as Set<unknown>).add(member);
      return created;
    case ERROR:
      return assembleError(created, parts);
    case DATE:
      check(typeof first === "number");
      return new Date(first);
    case REGEXP:
      check(typeof first === "string" && typeof second === "string");
      return new RegExp(first, second);
    case BOXED:
      check(typeof first !== "object" && first !== undefined);
      return Object(first);
    case VIEW:
      return assembleView(parts);
    case RESIZABLE_BUFFER:
      return assembleResizable(parts);
    case DOM_EXCEPTION:
      return hide(new (globals.DOMException as Class)(second, first), "stack", third);
    case BLOB:
      check(typeof first === "string" && second instanceof ArrayBuffer);
      return new (globals.Blob as Class)([second], { type: first });
    default: {
      check(tag === HEADERS);
      const pairs: Parts[] = [];
      pairsOf(parts, (name, value) => pairs.push([name, value]));
      return new (globals.Headers as Class)(pairs);
    }
  }
}
