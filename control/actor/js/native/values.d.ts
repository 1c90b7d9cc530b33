/** Encodes and decodes `value`. */
export function copy(value: unknown): unknown;

/** The engine's number for an object's built-in class, which no script can forge. */
export function classOf(value: object): number;

export function detach(buffer: ArrayBuffer): void;
