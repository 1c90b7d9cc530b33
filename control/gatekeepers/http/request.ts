// Turns the arguments of fetch() into a request that can be shown, stored and sent.
import { matching, oneOf, optional, record } from "../shared/arguments.ts";
import { block, paragraphs } from "../shared/markdown.ts";
import { resolve } from "./prefix.ts";

const BODY_MAX = 1024 * 1024;

/** As in a browser, these are the transport's to set. */
const DROPPED = ["accept-encoding", "connection", "content-length", "keep-alive"];

/** The usual ones among those that cosd refuses. */
const REFUSED = /^(host|authorization|cookie|forwarded|x-forwarded-.*|x-http-method.*)$/;

export interface Call {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: ReadableStream<Uint8Array> | null;
  redirect: string;
}

/** An action's data. */
export interface Write extends Pick<Call, "method" | "url" | "headers"> {
  base64: string;
}

const checkInit = record({
  method: optional(matching(/^[a-z]{1,20}$/i, "an HTTP method")),
  headers: (value) => value as HeadersInit | undefined,
  body: (value) => value as BodyInit | null | undefined,
  redirect: optional(oneOf("follow", "manual", "error")),
});

export const isRead = (method: string): boolean => method === "GET" || method === "HEAD";

function contentOf(body: unknown, headers: Headers): Response {
  const usable =
    body == null ||
    typeof body === "string" ||
    ArrayBuffer.isView(body) ||
    [ArrayBuffer, Blob, ReadableStream].some((type) => body instanceof type);
  if (!usable) throw new TypeError("init.body must be a string, bytes, a Blob or a stream.");
  return new Response(body as BodyInit | null, { headers });
}

export function parseCall(prefix: string, input: unknown, given: unknown): Call {
  const request = input instanceof Request ? input : undefined;
  if (!request && typeof input !== "string" && !(input instanceof URL)) {
    throw new TypeError("fetch() takes a string, a URL or a Request.");
  }
  const url = resolve(prefix, request?.url ?? String(input));
  const init = checkInit(given, "init");
  const method = (init.method ?? request?.method ?? "GET").toUpperCase();
  const { headers, body } = contentOf(
    init.body ?? request?.body,
    new Headers(init.headers ?? request?.headers),
  );
  if (body && isRead(method)) throw new TypeError(`A ${method} request cannot have a body.`);
  for (const name of DROPPED) headers.delete(name);
  for (const [name] of headers) {
    if (REFUSED.test(name)) throw new TypeError(`A gadget cannot set the header ${name}.`);
  }
  const redirect = init.redirect ?? request?.redirect ?? "follow";
  return { method, url, headers: Object.fromEntries(headers), body, redirect };
}

export async function readBody({ body }: Call): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    if (!(chunk instanceof Uint8Array)) throw new TypeError("A body's stream must hold bytes.");
    size += chunk.length;
    if (size > BODY_MAX) throw new RangeError("A request's body is limited to 1 MiB.");
    chunks.push(chunk.slice());
  }
  return new Blob(chunks).bytes();
}

/** Uint8Array's own base64 methods are polyfills here, and btoa() and atob() are native. */
export function toBase64(bytes: Uint8Array): string {
  const STEP = 8192;
  let binary = "";
  for (let at = 0; at < bytes.length; at += STEP) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + STEP));
  }
  return btoa(binary);
}

export function bodyOf({ base64 }: Write): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

function asText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

export function describeHead({ method, url, headers }: Omit<Write, "base64">): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return block([`${method} ${url}`, ...lines].join("\n"));
}

export function describeWrite(write: Write, body: Uint8Array): string {
  if (!body.length) return paragraphs(describeHead(write), "It has no body.");
  const text = asText(body);
  return paragraphs(
    describeHead(write),
    `Its body is ${body.length} bytes${text === undefined ? ", shown in base64" : ""}:`,
    block(text ?? write.base64),
  );
}
