/** See engine/tape.h. Call none of the array's methods: a gadget could have replaced them. */
export const tape: Uint8Array;
export const size: number;

/** Where the next byte goes. Whoever writes a value puts this back once the value has been read. */
export const pen: { at: number };

/** Each writes at `at`, and gives the position after. */
export function putText(at: number, text: string): number;
export function putQuoted(at: number, text: string): number;
export function putBase64(at: number, bytes: ArrayBufferLike | ArrayBufferView): number;
