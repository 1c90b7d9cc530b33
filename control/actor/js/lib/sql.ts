/** `ctx.storage.sql`. */
import * as sql from "native:sql";
import { wrongType } from "./storage/arguments.ts";
import { markOpaque } from "./storage/opaque.ts";

// biome-ignore lint/suspicious/noShadowRestrictedNames: the original, whatever a gadget replaces
const { Uint8Array } = globalThis;

const ALL = 2 ** 31;

interface Step<T> {
  done: boolean;
  value?: T;
}

class RowIterator {
  readonly #query: sql.Query;

  constructor(query: sql.Query) {
    this.#query = query;
  }

  next(): Step<sql.Row> {
    const value = sql.nextRows(this.#query, 1, false)[0];
    return { done: !value, value };
  }
}

class RawIterator {
  readonly #query: sql.Query;

  constructor(query: sql.Query) {
    this.#query = query;
  }

  next(): Step<sql.Value[]> {
    const value = sql.nextRows(this.#query, 1, true)[0];
    return { done: !value, value };
  }
}

class Cursor {
  readonly #query: sql.Query;

  constructor(query: sql.Query) {
    this.#query = query;
  }

  next(): Step<sql.Row> {
    const value = sql.nextRows(this.#query, 1, false)[0];
    return { done: !value, value };
  }

  toArray(): sql.Row[] {
    const rows = sql.nextRows(this.#query, ALL, false);
    for (let more = rows; more.length; ) {
      more = sql.nextRows(this.#query, ALL, false);
      for (let i = 0; i < more.length; i++) rows[rows.length] = more[i];
    }
    return rows;
  }

  one(): sql.Row {
    const { 0: row, length } = sql.nextRows(this.#query, 2, false);
    if (!sql.finish(this.#query) && length === 1) return row;
    throw new Error(
      `Expected exactly one result from SQL query, but got ${row ? "multiple" : "no"} results.`,
    );
  }

  raw(): RawIterator {
    return new RawIterator(this.#query);
  }

  [Symbol.iterator](): RowIterator {
    return new RowIterator(this.#query);
  }

  get columnNames(): string[] {
    return sql.columnNames(this.#query);
  }

  get rowsRead(): number {
    return sql.rowsRead(this.#query);
  }

  get rowsWritten(): number {
    return sql.rowsWritten(this.#query);
  }
}

/** Conversions can run script, so they are done before a statement is touched. */
function toBinding(value: unknown): unknown {
  if (typeof value === "bigint") throw new TypeError("Cannot convert a BigInt value to a number");
  if (value === undefined || value === null) return null;
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (!ArrayBuffer.isView(value)) return `${value}`;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

export class SqlStorage {
  exec(text?: unknown, ...bindings: unknown[]): Cursor {
    if (text === undefined) throw wrongType("exec", "SqlStorage", 1, "String");
    for (let i = 0; i < bindings.length; i++) {
      const type = typeof bindings[i];
      if (type !== "string" && type !== "number") bindings[i] = toBinding(bindings[i]);
    }
    return new Cursor(sql.start(`${text}`, bindings));
  }

  get databaseSize(): number {
    return sql.databaseSize();
  }

  get Cursor(): typeof Cursor {
    return Cursor;
  }
}

markOpaque({ SqlStorage, Cursor, RowIterator, RawIterator });
Object.setPrototypeOf(RowIterator.prototype, Iterator.prototype);
Object.setPrototypeOf(RawIterator.prototype, Iterator.prototype);
