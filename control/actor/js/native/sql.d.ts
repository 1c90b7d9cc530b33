/** The gadget's SQLite database, which is opened on first use. */

export type Value = ArrayBuffer | string | number | null;
export type Row = Record<string, Value>;

/** A statement under way. It ends with its last row, with finish(), or when it is dropped. */
export interface Query {
  readonly query: unique symbol;
}

/** Runs every statement in `text`; the last one up to its first row, or to its end if it writes. */
export function start(text: string, bindings: unknown[]): Query;

/** The next `most` rows, or fewer if they are large. None only after the last. */
export function nextRows(query: Query, most: number, raw: false): Row[];
export function nextRows(query: Query, most: number, raw: true): Value[][];

/** Returns whether any rows were left. */
export function finish(query: Query): boolean;

export function columnNames(query: Query): string[];
export function rowsRead(query: Query): number;
export function rowsWritten(query: Query): number;
export function databaseSize(): number;
