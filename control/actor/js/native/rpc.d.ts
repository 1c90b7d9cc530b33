/** The Cap'n Web engine, as the runtime's own libraries see it. */

/** What RpcTarget, RpcStub and RpcPromise inherit from. The engine knows targets by the first. */
export function prototypes(): { target: object; stub: object; promise: object };

/** Sets the main interface of ordinary sessions, and of cosd's own. */
export function setEntries(main: object, control: object): void;

/** A stub for the first of those. */
export function mainStub(): object;

/** A stub for what cosd connects that name to. It outlives the sessions that it opens. */
export function connect(name: string): { dup(): object };

/** From now on, every call through this stub or a copy of it fails with `error`. */
export function breakStub(stub: object, error: Error): void;

/** A stub for a local function, RpcTarget or plain object. */
export function stubFor(target: object): object;

/** An RpcPromise of a copy of `value`, or of what it resolves to. */
export function promiseFor(value: unknown): PromiseLike<unknown>;
