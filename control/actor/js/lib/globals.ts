/**
 * A gadget's global scope. This runs once, before the fork: it holds the timers, and for all else
 * placeholders that load a library on first use.
 */
import { startTimer, stopTimer } from "native:events";
import "./globals/dates.ts";
import "./globals/intl.ts";
import "./globals/language.ts";
import { lazyMembers } from "./globals/lazy.ts";
import { defineMembers, requireFunction } from "./web/idl.ts";

type Callback = (...args: unknown[]) => unknown;

/** Each library, and the globals that it exports. */
const GLOBALS = {
  blob: "Blob File",
  clone: "structuredClone",
  console: "console reportError",
  crypto: "crypto Crypto",
  events:
    "AbortController AbortSignal CloseEvent CustomEvent ErrorEvent Event EventTarget " +
    "MessageChannel MessageEvent MessagePort addEventListener dispatchEvent removeEventListener",
  exception: "DOMException",
  fetch: "Body FormData Headers Request Response",
  platform: "Cloudflare Navigator navigator performance scheduler",
  streams:
    "ByteLengthQueuingStrategy CompressionStream CountQueuingStrategy DecompressionStream " +
    "FixedLengthStream IdentityTransformStream ReadableByteStreamController ReadableStream " +
    "ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController " +
    "ReadableStreamDefaultReader TextDecoderStream TextEncoderStream TransformStream " +
    "TransformStreamDefaultController WritableStream WritableStreamDefaultController " +
    "WritableStreamDefaultWriter",
  subtle: "CryptoKey SubtleCrypto",
  text: "TextDecoder TextEncoder atob btoa",
  unavailable:
    "Cache CacheStorage EventSource ExtendableEvent FetchEvent HTMLRewriter " +
    "PromiseRejectionEvent ScheduledEvent ServiceWorkerGlobalScope TailEvent TraceEvent " +
    "WebSocket WebSocketPair WebSocketRequestResponsePair WorkerGlobalScope " +
    "caches fetch",
  url: "URL URLSearchParams",
  "url-pattern": "URLPattern",
};

// Called by another name, `require` is left alone by the bundler.
const load: (name: string) => unknown = require;

for (const [library, names] of Object.entries(GLOBALS)) {
  lazyMembers(globalThis, names, () => load(`lib:${library}`));
}

function schedule(callback: Callback, delay: unknown, args: unknown[], repeat: boolean): number {
  requireFunction(callback, "A timer's callback");
  return startTimer(() => callback.apply(globalThis, args), Number(delay) || 0, repeat);
}

function cancel(id: unknown): void {
  stopTimer(Number(id) || 0);
}

defineMembers(globalThis, {
  self: globalThis,
  origin: "null",
  setTimeout: (callback: Callback, delay?: unknown, ...args: unknown[]): number =>
    schedule(callback, delay, args, false),
  setInterval: (callback: Callback, delay?: unknown, ...args: unknown[]): number =>
    schedule(callback, delay, args, true),
  clearTimeout: cancel,
  clearInterval: cancel,
  queueMicrotask(callback: Callback): void {
    requireFunction(callback, "A microtask");
    Promise.resolve().then(() => void callback());
  },
});
