/** The Cap'n Web engine, for lib:rpc. A `start` and an `end` are positions on the tape. */

/** A reference to a capability, until it is released or collected. */
export interface Cap {
  readonly cap: unique symbol;
}

/** A result that is owed. */
export interface Call {
  readonly call: unique symbol;
}

/** What the slots of a value stand for: each a Cap, or a stream. Undefined if it has none. */
export type Slots = ArrayLike<unknown> | undefined;

export type Outcome = (json: unknown, slots: Slots, failed: boolean) => void;

/** How deep a value may be, and how many bytes long. */
export const limits: Float64Array;

/** Sets the main interface of ordinary sessions, and of cosd's own. */
export function setEntries(main: object, control: object): void;
export function mainCap(): Cap;

/** What cosd connects that name to. It outlives the sessions that it opens. */
export function connect(name: string): Cap;
export function newTarget(target: object): Cap;
export function newPromise(): [Call, Cap];

export function duplicate(cap: Cap): Cap;
export function release(cap: Cap): void;

/** Spares the actor the collections that look for dropped stubs. */
export function willLast(cap: Cap): void;

/** The path lies before `middle`, and the arguments after it. With no `end` it reads a property. */
export function call(cap: Cap, start: number, middle: number, end: number | undefined): Cap;

export function wait(cap: Cap, outcome: Outcome): void;
export function watch(cap: Cap, broken: Outcome): void;
export function breakCap(cap: Cap, start: number, end: number): void;

export function takeSlots(call: Call): Slots;
export function finish(call: Call, start: number, end: number, failed: boolean): void;

/** For the slot at `at`. `kind` is 0 for an object, 1 for a readable and 2 for a writable. */
export function addCap(at: number, cap: Cap): void;
export function addTarget(at: number, kind: number, target: object, owner: unknown): void;
export function dropSlots(start: number): void;
export function isWellFormed(start: number, end: number): boolean;
