/** The gadget's stored data. Reads block; writes throw past a limit, having changed nothing. */

export interface Range {
  start?: string;
  startAfter?: string;
  end?: string;
  prefix?: string;
  reverse: boolean;
}

/** Keys and values in turn, in the order of the keys' UTF-8. */
export type Pairs = unknown[];

export function get(key: string): unknown;
export function getMany(keys: string[]): Pairs;

/** If the first key is not in the cache, fetches as many as one read can. */
export function prefetch(keys: string[]): void;

/** The first entries of the range, none only if it is empty. It reads ahead for `wanted`. */
export function list(range: Range, limit: number, wanted: number): Pairs;

/** The field's name lies on the tape before `middle`, and its value after. */
export function put(start: number, middle: number, end: number): void;
export function remove(key: string): boolean;

/** Deletes all entries and the SQL database, but not the alarm. */
export function clear(): void;

/** Sends the writes so far, but for an open transaction's, without waiting for the turn to end. */
export function commit(): void;

/** Opens a transaction, and returns its depth. Only one that `mayWait` can outlast the turn. */
export function begin(mayWait: boolean): number;
export function end(keep: boolean): void;
export function depth(): number;
