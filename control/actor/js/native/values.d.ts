/** The value whose encoding lies between two positions on the tape. */
export function decode(start: number, end: number): unknown;
