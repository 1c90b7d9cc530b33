/** Where the engine's built-ins fall short of V8's, or do not suit a forked process. */
import { frames } from "lib:errors";
import { randomState } from "native:events";
import { closable } from "../modules/iteration.ts";
import { defineMembers, promised } from "../web/idl.ts";
import { lazyPolyfill } from "./lazy.ts";

lazyPolyfill(
  () => require("lib:recent"),
  [
    [Iterator, "zip zipKeyed"],
    [Iterator.prototype, "includes join"],
  ],
);

/** The generator sfc32. The engine seeds its own once, so every actor would get the same numbers. */
function randomBits(): number {
  const b = randomState[1];
  const c = randomState[2];
  const bits = (((randomState[0] + b) | 0) + randomState[3]) | 0;
  randomState[0] = b ^ (b >>> 9);
  randomState[1] = c + (c << 3);
  randomState[2] = ((c << 21) | (c >>> 11)) + bits;
  randomState[3] = randomState[3] + 1;
  return bits;
}

defineMembers(Math, {
  random: (): number => ((randomBits() >>> 5) * 2 ** 26 + (randomBits() >>> 6)) / 2 ** 53,
});

// Those who call this expect V8's notation.
const capture = Reflect.get(Error, "captureStackTrace") as (target: object, below: unknown) => void;
defineMembers(Error, {
  captureStackTrace(target: Error, below?: unknown): void {
    capture(target, below);
    defineMembers(target, { stack: Error.prototype.toString.call(target) + frames(target.stack) });
  },
});

const fromAsync = Reflect.get(Array, "fromAsync") as (...args: unknown[]) => Promise<unknown[]>;
defineMembers(Array, {
  fromAsync(source: unknown, ...rest: unknown[]): Promise<unknown[]> {
    return promised(() => fromAsync.call(this, closable(source), ...rest));
  },
});

// An actor has nobody to wake it, and the CPU limit does not count a wait.
defineMembers(Atomics, {
  wait(): never {
    throw new TypeError("Atomics.wait cannot be called in this context");
  },
});
Reflect.deleteProperty(Atomics, "waitAsync");

// The engine's own would finish on a second thread, and outside any turn.
type Class = new (...args: unknown[]) => object;
declare const WebAssembly: { Module: Class; Instance: Class };
const { Module, Instance } = WebAssembly;
Object.assign(WebAssembly, {
  compile: (bytes: unknown) => promised(() => new Module(bytes)),
  instantiate: (source: unknown, imports?: unknown) =>
    promised(() => {
      if (source instanceof Module) return new Instance(source, imports);
      const module = new Module(source);
      return { module, instance: new Instance(module, imports) };
    }),
});
