// What a strict gadget has besides the language itself. None of it reaches a network, a new realm or
// the worker's own global object.

import { RemoteFormData } from "./forms.ts";
import { call } from "./host.ts";

const SHARED = `
  AbortController AbortSignal Blob CustomEvent Date Element Event Float32Array Float64Array Intl Math
  MutationObserver Node ReadableStream TextDecoder TextEncoder TransformStream URL URLSearchParams
  WritableStream console document`
  .trim()
  .split(/\s+/);

const FRAME_MS = 16;

/** A browser's timer would run a string as code, and call a function on the real global object. */
function timer(start: (run: () => void, ms?: number) => number) {
  return (run: (...args: unknown[]) => void, ms?: number, ...args: unknown[]): number =>
    start(() => run(...args), ms);
}

export function strictGlobals(): object {
  // The polyfill's window is not the gadget's, and holds the worker's navigator and location.
  Object.assign(document.defaultView ?? {}, { navigator: undefined, location: undefined });
  Object.assign(document, {
    fullscreenElement: null,
    exitFullscreen: () => call("body", "exitFullscreen"),
  });
  return {
    ...Object.fromEntries(SHARED.map((name) => [name, Reflect.get(globalThis, name)])),
    FormData: RemoteFormData,
    addEventListener: document.addEventListener.bind(document),
    removeEventListener: document.removeEventListener.bind(document),
    setTimeout: timer(setTimeout),
    setInterval: timer(setInterval),
    clearTimeout: (id?: number) => clearTimeout(id),
    clearInterval: (id?: number) => clearInterval(id),
    requestAnimationFrame: (run: (time: number) => void) =>
      setTimeout(() => run(performance.now()), FRAME_MS),
    cancelAnimationFrame: (id?: number) => clearTimeout(id),
    queueMicrotask: (run: () => void) => queueMicrotask(() => run()),
    structuredClone: (value: unknown) => structuredClone(value),
    atob: (text: string) => atob(text),
    btoa: (text: string) => btoa(text),
    performance: { now: () => performance.now() },
    crypto: {
      getRandomValues: crypto.getRandomValues.bind(crypto),
      randomUUID: crypto.randomUUID?.bind(crypto),
    },
    navigator: {
      language: navigator.language,
      clipboard: { writeText: (text: unknown) => call("body", "writeText", String(text)) },
    },
  };
}
