// The wire forms of errors and of the web platform's types. pack.c and unpack.c do the rest.
import type * as Fetch from "lib:fetch";
import type * as Url from "lib:url";
import type * as WireStreams from "lib:wire-streams";

const INLINE_BODY_MAX = 256 * 1024;

const fetchLibrary = (): typeof Fetch => require("lib:fetch") as typeof Fetch;

/** Wire text; a stream to pass by reference; an object to pass what it can of; or a value. */
type Piece = string | ["readable" | "writable" | "properties" | "value", object];

// Taken now, before a gadget can replace them.
const quote = JSON.stringify;
const tagOf = (value: unknown): string => Reflect.apply(objectToString, value, []).slice(8, -1);
const objectToString = Object.prototype.toString;

const errorClasses: Record<string, ErrorConstructor | undefined> = Object.setPrototypeOf(
  { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError },
  null,
);

/** The stack stays here, and goes to the gadget's log. */
export function describeError(error: Error): Piece[] {
  const extra: Record<string, unknown> = { ...error };
  if ("cause" in error) extra.cause = error.cause;
  if (error instanceof AggregateError) extra.errors = error.errors;
  for (const name of ["name", "message", "stack"]) delete extra[name];
  const head = `["error",${quote(String(error.name))},${quote(String(error.message))}`;
  return Object.keys(extra).length ? [`${head},null,`, ["properties", extra], "]"] : [`${head}]`];
}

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
  const init = quote({ method, redirect, headers: [...headers] }).slice(0, -1);
  const head = `["request",${quote(url)},${init}`;
  const body = bodyOf(request);
  return body ? [`${head},"duplex":"half","body":`, body, "}]"] : [`${head}}]`];
}

function describeResponse(response: Fetch.Response): Piece[] {
  const { status, statusText, headers } = response;
  const init = quote({ status, statusText, headers: [...headers] });
  return ['["response",', bodyOf(response) ?? "null", `,${init}]`];
}

const describeBlob = (blob: { type: string }): Piece[] => [
  `["blob",${quote(blob.type)},`,
  ["readable", blob],
  "]",
];

const describers: Record<string, ((value: never) => Piece[]) | undefined> = {
  URL: (url: { href: string }) => [`["url",${quote(String(url.href))}]`],
  Headers: (headers: Fetch.Headers) => [`["headers",${quote([...headers])}]`],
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
    `Cannot serialize value: a ${name} cannot be passed over RPC. Pass plain data, or an RpcTarget.`,
  );
}

function reviveError(name: string, message: string, stack: unknown, extra: unknown): Error {
  const error =
    name === "AggregateError"
      ? new AggregateError([], message)
      : new (errorClasses[name] ?? Error)(message);
  if (typeof stack === "string") error.stack = stack;
  for (const [key, value] of Object.entries(extra ?? {})) {
    if (key !== "name" && key !== "message" && key !== "stack") Reflect.set(error, key, value);
  }
  return error;
}

export function revive(tag: string, ...parts: [never, never, never, never]): unknown {
  const [first, second] = parts;
  switch (tag) {
    case "error":
      return reviveError(...parts);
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
