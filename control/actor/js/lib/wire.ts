// The wire forms of errors and of the web platform's types. pack.c and unpack.c do the rest.

/** Wire text; or a stream to pass by reference; or an object of which to pass what can be. */
type Piece = string | ["readable" | "writable" | "properties", object];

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

interface Message {
  headers: Iterable<[string, string]>;
  body: { locked: boolean } | null;
}

function describeRequest(
  request: Message & { url: string; method: string; redirect: string },
): Piece[] {
  const { url, method, redirect, headers, body } = request;
  const init = quote({ method, redirect, headers: [...headers] }).slice(0, -1);
  const head = `["request",${quote(url)},${init}`;
  return body ? [`${head},"duplex":"half","body":`, readable(body), "}]"] : [`${head}}]`];
}

function describeResponse(response: Message & { status: number; statusText: string }): Piece[] {
  const { status, statusText, headers, body } = response;
  const init = quote({ status, statusText, headers: [...headers] });
  return ['["response",', body ? readable(body) : "null", `,${init}]`];
}

const describeBlob = (blob: { type: string }): Piece[] => [
  `["blob",${quote(blob.type)},`,
  ["readable", blob],
  "]",
];

const describers: Record<string, ((value: never) => Piece[]) | undefined> = {
  URL: (url: { href: string }) => [`["url",${quote(String(url.href))}]`],
  Headers: (headers: Message["headers"]) => [`["headers",${quote([...headers])}]`],
  Request: describeRequest,
  Response: describeResponse,
  Blob: describeBlob,
  File: describeBlob,
  ReadableStream: (stream: { locked: boolean }) => [readable(stream)],
  WritableStream: (stream: never) => [["writable", require("lib:wire-streams").sinkFor(stream)]],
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
      return new (require("lib:url").URL)(first);
    case "headers":
      return new (require("lib:fetch").Headers)(first);
    case "request":
      return new (require("lib:fetch").Request)(first, second);
    case "response":
      return new (require("lib:fetch").Response)(first, second);
    default: // a Blob travels as itself inside the actor
      return second;
  }
}
