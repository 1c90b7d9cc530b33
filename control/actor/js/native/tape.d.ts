/** See engine/tape.h. */
export const pen: {
  /** Where the next byte goes. Whoever writes a value puts this back once it has been read. */
  at: number;
  /** Call none of its methods: a gadget could have replaced them. */
  readonly tape: Uint8Array;
  /** From any position up to this one, there is room for 1,024 bytes. */
  readonly room: number;
};

/** Makes `pen.room` at least `position`, or ends the actor. */
export function widen(position: number): void;

/** Each writes at `at`, and gives the position after. */
export function putText(at: number, text: string): number;
export function putQuoted(at: number, text: string): number;
export function putBase64(at: number, bytes: ArrayBufferLike | ArrayBufferView): number;
