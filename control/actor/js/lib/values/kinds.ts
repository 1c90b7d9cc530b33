/**
 * The kinds of object in docs/values.md from tag 32 up, each stored as a list of parts.
 * It is loaded before any gadget code can replace a built-in class.
 */
import type * as Blobs from "lib:blob";
import { classText, detached, isProxy, timeOf, VIEWS, viewName } from "lib:brands";
import { DurableObject, RpcPromise, RpcStub, RpcTarget } from "lib:workers";
import * as tags from "./format.ts";

type Parts = unknown[];
type Class = new (...parts: unknown[]) => object;

// biome-ignore lint/suspicious/noShadowRestrictedNames: the originals, whatever a gadget replaces
const { ArrayBuffer, Date, Error, Map, Object, RegExp, Set, Uint8Array } = globalThis;
const globals = globalThis as unknown as Record<string, Class | undefined>;

const ERRORS = new Map<unknown, Class | undefined>(
  "Error EvalError RangeError ReferenceError SyntaxError TypeError URIError"
    .split(" ")
    .map((name) => [name, globals[name]]),
);

/** The engine's classes that hold more than data, as Object.prototype.toString() names them. */
const OPAQUE =
  /^(Promise|Weak(Map|Set|Ref)|FinalizationRegistry|SharedArrayBuffer|Symbol|Arguments|Module|(Async)?(Generator|DisposableStack)|.+ (Iterator|Helper)|(Intl|WebAssembly)\..+)$/;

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
  if (OPAQUE.test(classText(object).slice("[object ".length, -1))) refuse(object);
  const name = (object as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag];
  const builtIn = typeof name === "string" && globals[name];
  const isBuiltIn = typeof builtIn === "function" && object instanceof builtIn;
  if (!isBuiltIn && !(UNCLONABLE in object) && !(object instanceof DurableObject))
    return tags.OBJECT;
  if (name === "Blob") {
    const blob = object as Blobs.Blob;
    return [
      tags.BLOB,
      blob.type,
      (require("lib:blob") as typeof Blobs).blobBytes(blob).slice().buffer,
    ];
  }
  if (name === "Headers") return [tags.HEADERS, ...[...(object as Iterable<string[]>)].flat()];
  throw cloneError(
    `Could not serialize object of type "${object.constructor.name}". ` +
      "This type does not support serialization.",
  );
}

function errorParts(error: Error): Parts {
  const { name, stack } = error;
  const kept = typeof stack === "string" ? stack : undefined;
  if (Symbol.toStringTag in error && error instanceof (globals.DOMException as Class)) {
    return [tags.DOM_EXCEPTION, `${name}`, `${error.message}`, kept];
  }
  const message = Object.hasOwn(error, "message") ? `${error.message}` : undefined;
  const parts = [tags.ERROR, ERRORS.has(name) ? name : "Error", message, kept];
  return Object.hasOwn(error, "cause") ? [...parts, error.cause] : parts;
}

function bufferParts(buffer: ArrayBuffer): Parts | number {
  if (buffer.detached) throw cloneError("An ArrayBuffer is detached and could not be cloned.");
  if (!buffer.resizable) return tags.BUFFER;
  return [tags.RESIZABLE_BUFFER, new Uint8Array(buffer).slice().buffer, buffer.maxByteLength];
}

function mapParts(map: Map<unknown, unknown>): Parts {
  const parts: Parts = [tags.MAP];
  Map.prototype.forEach.call(map, (value, key) => parts.push(key, value));
  return parts;
}

function viewParts(view: ArrayBufferView): Parts {
  const { buffer } = view;
  bufferParts(buffer as ArrayBuffer); // a detached DataView would throw something else
  return [tags.VIEW, viewName(view), buffer, view.byteOffset, view.byteLength];
}

/** A built-in class, something that throws for a mere heir of its prototype, and the parts. */
type Kind = [type: object, probe: (object: object) => unknown, (object: never) => Parts | number];

const KINDS: Kind[] = [
  [Date.prototype, timeOf, (date) => [tags.DATE, timeOf(date)]],
  [Map.prototype, detached(Map.prototype, "size"), mapParts],
  [
    Set.prototype,
    detached(Set.prototype, "size"),
    (set) => [tags.SET, ...Set.prototype.values.call(set)],
  ],
  [ArrayBuffer.prototype, detached(ArrayBuffer.prototype, "byteLength"), bufferParts],
  [
    RegExp.prototype,
    detached(RegExp.prototype, "global"),
    (pattern: RegExp) => [tags.REGEXP, pattern.source, pattern.flags],
  ],
  ...[Boolean, Number, String, BigInt].map(({ prototype }): Kind => {
    const unbox = detached(prototype, "valueOf");
    return [prototype, unbox, (boxed) => [tags.BOXED, unbox(boxed)]];
  }),
];

const inherits = detached<boolean>(Object.prototype, "isPrototypeOf");
const isError = Reflect.get(Error, "isError") as (value: unknown) => value is Error;
const { isView } = ArrayBuffer;

function passes(probe: Kind[1], object: object): boolean {
  try {
    probe(object);
    return true;
  } catch {
    return false;
  }
}

/** The tag and the parts; or only the tag, if the encoder is to write the contents itself. */
export function takeApart(object: object): Parts | number {
  if (typeof object === "function" || isProxy(object)) refuse(object);
  if (isView(object)) return viewParts(object);
  if (isError(object)) return errorParts(object);
  for (let i = 0; i < KINDS.length; i++) {
    const kind = KINDS[i];
    if (inherits(kind[0], object) && passes(kind[1], object)) return kind[2](object as never);
  }
  return instanceParts(object);
}

export function check(sound: unknown): asserts sound {
  if (!sound) throw new Error("A stored value is damaged.");
}

/** An empty object, for a kind that can be among its own parts. */
export function create(tag: number): object | undefined {
  if (tag === tags.MAP) return new Map();
  if (tag === tags.SET) return new Set();
  return tag === tags.ERROR ? new Error() : undefined;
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
  check(typeof name === "string");
  const View = VIEWS[name] as (Class & { BYTES_PER_ELEMENT?: number }) | undefined;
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
    case tags.MAP:
      pairsOf(parts, (key, value) => (created as Map<unknown, unknown>).set(key, value));
      return created;
    case tags.SET:
      for (const member of parts) (created as Set<unknown>).add(member);
      return created;
    case tags.ERROR:
      return assembleError(created, parts);
    case tags.DATE:
      check(typeof first === "number");
      return new Date(first);
    case tags.REGEXP:
      check(typeof first === "string" && typeof second === "string");
      return new RegExp(first, second);
    case tags.BOXED:
      check(typeof first !== "object" && first !== undefined);
      return Object(first);
    case tags.VIEW:
      return assembleView(parts);
    case tags.RESIZABLE_BUFFER:
      return assembleResizable(parts);
    case tags.DOM_EXCEPTION:
      return hide(new (globals.DOMException as Class)(second, first), "stack", third);
    case tags.BLOB:
      check(typeof first === "string" && second instanceof ArrayBuffer);
      return new (globals.Blob as Class)([second], { type: first });
    default: {
      check(tag === tags.HEADERS);
      const pairs: Parts[] = [];
      pairsOf(parts, (name, value) => pairs.push([name, value]));
      return new (globals.Headers as Class)(pairs);
    }
  }
}
