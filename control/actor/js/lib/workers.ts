// What a gadget imports as "cloudflare:workers".
import { promiseFor, promisePrototype, stubFor, stubPrototype, targetPrototype } from "lib:rpc";

/** A constructor for one of lib:rpc's prototypes. */
function classFor<T extends object>(prototype: object, make: T): T {
  Object.defineProperty(prototype, "constructor", {
    value: make,
    writable: true,
    configurable: true,
  });
  return Object.assign(make, { prototype });
}

export const RpcTarget = classFor(
  targetPrototype,
  function RpcTarget() {},
) as unknown as new () => object;

export const RpcStub = classFor(stubPrototype, function RpcStub(target: unknown) {
  if (Object(target) !== target)
    throw new TypeError("An RpcStub needs an RpcTarget or a function.");
  return stubFor(target as object);
});

export const RpcPromise = classFor(promisePrototype, function RpcPromise(value: unknown) {
  return promiseFor(value);
});

// The callback runs here, on promises of the elements, rather than being sent to the peer.
Object.defineProperty(promisePrototype, "map", {
  value(this: PromiseLike<unknown>, callback: (element: unknown) => unknown) {
    const one = (element: unknown) => callback(promiseFor(element));
    const all = (value: unknown) => (Array.isArray(value) ? value.map(one) : one(value));
    return promiseFor(this.then((value) => (value == null ? value : all(value))));
  },
});

/** The gadget's bindings. */
export const env: Record<string, unknown> = {};

export class DurableObject {
  constructor(
    public ctx: unknown,
    public env: unknown,
  ) {}
}

export class WorkerEntrypoint {
  constructor(
    public ctx: unknown,
    public env: unknown,
  ) {}
}

export const restore = Symbol("restore");

/** An actor outlives its calls, so there is nothing to extend. */
export function waitUntil(_promise: unknown): void {}
