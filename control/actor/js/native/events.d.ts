/** The event loop and the input gate. Each callback runs as a turn of its own. */

/** Calls `callback` after `delay` ms, and again every `delay` ms if `repeat`. Returns its id. */
export function startTimer(callback: () => void, delay: number, repeat: boolean): number;
export function stopTimer(id: number): void;

/**
 * Once the present turn has ended, and before any outside event, closes the input gate and calls
 * `callback`. Until its `leave` is called, only timers and calls that began inside can finish.
 * Sections nest, and siblings run one after the other. One that lasts 30 s ends the actor.
 */
export function enterSection(callback: (leave: () => void) => void): void;

/** Milliseconds since the actor started. */
export function now(): number;

export function log(level: "debug" | "info" | "log" | "warn" | "error", text: string): void;

/** Ends the actor: uncommitted writes are dropped, and callers get `reason` as their error. */
export function fatal(reason: string): never;

/** An error's text with the gadget's own stack frames, or any other value as a string. */
export function describe(thrown: unknown): string;
