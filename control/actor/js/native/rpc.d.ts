/** The Cap'n Web engine, as the runtime's own libraries see it. */

/** What RpcTarget, RpcStub and RpcPromise inherit from. The engine knows targets by the first. */
export function prototypes(): { target: object; stub: object; promise: object };

/** Sets what sessions opened for that entry point call. Returns a stub for it. */
export function setEntry(name: "gadget" | "exports", object: object): Disposable;

/** A stub for a local function, RpcTarget or plain object. */
export function stubFor(target: object): object;

/** An RpcPromise of a copy of `value`, or of what it resolves to. */
export function promiseFor(value: unknown): PromiseLike<unknown>;
