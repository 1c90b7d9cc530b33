// The wire forms of errors and of the web platform's types. rpc/pack.ts and unpack.ts do the rest.
import type * as Fetch from "lib:fetch";
import type * as Url from "lib:url";
import type * as WireStreams from "lib:wire-streams";

const INLINE_BODY_MAX = 256 * 1024;

const fetchLibrary = (): typeof Fetch => require("lib:fetch") as typeof Fetch;

/** Wire text; a stream to pass by reference; an object to pass what it can of; or a value. */
export type Piece = string | ["readable" | "writable" | "properties" | "value", object];

// Taken now, before a gadget can replace them.
const { stringify } = JSON;
const textOf = String;
/** Only strings are given to JSON, which would ask anything else for its toJSON(). */
const quote = (value: unknown): string => stringify(textOf(value));
const tagOf = (value: unknown): string => Reflect.apply(objectToString, value, []).slice(8, -1);
const objectToString = Object.prototype.toString;
const [MapClass, SetClass] = [Map, Set];
const [eachOfMap, eachOfSet] = [Map.prototype.forEach, Set.prototype.forEach];

const errorClasses: Record<string, ErrorConstructor | undefined> = Object.setPrototypeOf(
  { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError },
  null,
);

const isDomException = (error: unknown): boolean => tagOf(error) === "DOMException";

/** The engine hides a `line` and a `column` on every error, and they stay hidden if they are set. */
function changedPlaces(error: { stack?: unknown; line?: unknown; column?: unknown }): string[] {
  const top = typeof error.stack === "string" && /@.*:(\d+):(\d+)$/m.exec(error.stack);
  return (["line", "column"] as const).filter(
    (key, i) => top && Object.hasOwn(error, key) && error[key] !== Number(top[i + 1]),
  );
}

/** The stack stays here, and goes to the gadget's log. */
function errorPieces(name: unknown, message: unknown, source: object): Piece[] {
  const keys = Object.keys(source);
  for (const key of changedPlaces(source)) if (!keys.includes(key)) keys.push(key);
  if ("cause" in source) keys.push("cause");
  if (source instanceof AggregateError) keys.push("errors");
  if (isDomException(source)) keys.push("code");
  const extra = Object.create(null);
  for (const key of keys) {
    if (key === "name" || key === "message" || key === "stack") continue;
    // Packing leaves out a property that throws.
    Object.defineProperty(extra, key, {
      get: () => Reflect.get(source, key),
      enumerable: true,
      configurable: true,
    });
  }
  const head = `["error",${quote(name)},${quote(message)}`;
  return Object.keys(extra).length ? [`${head},null,`, ["properties", extra], "]"] : [`${head}]`];
}

export const describeError = (error: Error): Piece[] =>
  errorPieces(error.name, error.message, error);

/**
 * As on workerd, a caller always gets an Error; and since its client keeps only the names of the
 * built-in classes, any other name goes into the message.
 */
export function describeThrown(thrown: unknown): Piece[] {
  if (thrown instanceof Error) {
    const { name, message } = thrown;
    const plain = name in errorClasses || name === "AggregateError" || isDomException(thrown);
    return errorPieces(name, plain ? message : `${name}: ${message}`, thrown);
  }
  if (tagOf(thrown) !== "Object") return errorPieces("Error", thrown, {});
  const { message = "The gadget threw an object." } = thrown as { message?: unknown };
  return errorPieces("Error", message, thrown as object);
}

const describeHeaders = (headers: Fetch.Headers): string =>
  `[${Array.from(headers, ([name, value]) => `[${quote(name)},${quote(value)}]`).join()}]`;

function readable(stream: { locked: boolean }): Piece {
  if (stream.locked) throw new TypeError("The ReadableStream has been locked to a reader.");
  return ["readable", stream];
}

/** A small body goes in the message itself, which spares both ends a stream. */
function bodyOf(message: Fetch.Body): Piece | undefined {
  const content = fetchLibrary().contentOf(message);
  const bytes = content?.takeBytes(INLINE_BODY_MAX);
  return bytes ? ["value", bytes] : content ? readable(content.stream) : undefined;
}

function describeRequest(request: Fetch.Request): Piece[] {
  const { url, method, redirect, headers } = request;
  const init = `{"method":${quote(method)},"redirect":${quote(redirect)},"headers":${describeHeaders(headers)}`;
  const head = `["request",${quote(url)},${init}`;
  const body = bodyOf(request);
  return body ? [`${head},"duplex":"half","body":`, body, "}]"] : [`${head}}]`];
}

function describeResponse(response: Fetch.Response): Piece[] {
  const { status, statusText, headers } = response;
  const init = `{"status":${+status},"statusText":${quote(statusText)},"headers":${describeHeaders(headers)}}`;
  return ['["response",', bodyOf(response) ?? "null", `,${init}]`];
}

const describeBlob = (blob: { type: string }): Piece[] => [
  `["blob",${quote(blob.type)},`,
  ["readable", blob],
  "]",
];

/** Not Cap'n Web's: a session keeps these from a peer that cannot read them (rpc/collections.h). */
function describeCollection(tag: "map" | "set", collection: object): Piece[] {
  const members: unknown[] = [];
  Reflect.apply(tag === "map" ? eachOfMap : eachOfSet, collection, [
    (value: unknown, key: unknown) =>
      tag === "map" ? members.push(key, value) : members.push(key),
  ]);
  return [`["${tag}",`, ["value", members], "]"];
}

const describers: Record<string, ((value: never) => Piece[]) | undefined> = {
  Map: (map: object) => describeCollection("map", map),
  Set: (set: object) => describeCollection("set", set),
  URL: (url: { href: string }) => [`["url",${quote(url.href)}]`],
  Headers: (headers: Fetch.Headers) => [`["headers",${describeHeaders(headers)}]`],
  Request: describeRequest,
  Response: describeResponse,
  Blob: describeBlob,
  File: describeBlob,
  ReadableStream: (stream: { locked: boolean }) => [readable(stream)],
  WritableStream: (stream: never) => [
    ["writable", (require("lib:wire-streams") as typeof WireStreams).sinkFor(stream)],
  ],
};

export function describeOther(value: object | symbol): Piece[] {
  const tag = tagOf(value);
  const describer = Object.hasOwn(describers, tag) ? describers[tag] : undefined;
  if (describer) return describer(value as never);
  const name = tag === "Object" ? value.constructor?.name : tag;
  throw new TypeError(
    `Cannot serialize value: the type ${name} cannot be passed over RPC. Pass plain data, or an RpcTarget.`,
  );
}

function reviveError(name: string, message: string, stack: unknown, extra: unknown): Error {
  const error =
    name === "AggregateError"
      ? new AggregateError([], message)
      : new (errorClasses[name] ?? Error)(message);
  for (const key of ["line", "column", "sourceURL"]) Reflect.deleteProperty(error, key);
  if (typeof stack === "string") error.stack = stack;
  for (const [key, value] of Object.entries(extra ?? {})) {
    if (key !== "name" && key !== "message" && key !== "stack") Reflect.set(error, key, value);
  }
  return error;
}

function reviveMap(members: unknown[]): Map<unknown, unknown> {
  if (!Array.isArray(members) || members.length % 2) {
    throw new TypeError("An RPC value is malformed.");
  }
  const map = new MapClass();
  for (let i = 0; i < members.length; i += 2) map.set(members[i], members[i + 1]);
  return map;
}

export function revive(tag: string, ...parts: [never, never, never, never]): unknown {
  const [first, second] = parts;
  switch (tag) {
    case "error":
      return reviveError(...parts);
    case "map":
      return reviveMap(first);
    case "set":
      return new SetClass(first);
    case "url":
      return new (require("lib:url") as typeof Url).URL(first);
    case "headers":
      return new (fetchLibrary().Headers)(first);
    case "request":
      return new (fetchLibrary().Request)(first, second);
    case "response":
      return new (fetchLibrary().Response)(first, second);
    default: // a Blob travels as itself inside the actor
      return second;
  }
}
