/** The event loop and the input gate. Each callback runs as a turn of its own. */

/** Calls `callback` after `delay` ms, and again every `delay` ms if `repeat`. Returns its id. */
export function startTimer(callback: () => void, delay: number, repeat: boolean): number;
export function stopTimer(id: number): void;

/** For lib:sections. */
export function queueSection(callback: (stamp: number) => void): void;
export function leaveSection(stamp: number): void;

/** Milliseconds since the actor started. */
export function now(): number;

export function log(level: "debug" | "info" | "log" | "warn" | "error", text: string): void;

/** Ends the actor: uncommitted writes are dropped, and callers get `reason` as their error. */
export function fatal(reason: string): never;

/** Has the gadget's users told that a value was too deep, or else too large for a message. */
export function meetLimit(depth: boolean): void;

/** One number, which changes whenever the running errand or its callers do. 0 is nobody's work. */
export const shift: Int32Array;

/** Whose the running errand is; and that it is theirs too from now on. */
export function ownCallers(): Uint8Array;
export function joinCallers(callers: Uint8Array): void;

/** Four numbers that each actor fills afresh. */
export const randomState: Int32Array;
