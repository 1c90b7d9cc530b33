/**
 * Makes a stored value that JSON cannot say. storage/decode.c has turned its bytes into tokens, two
 * for each tag: its number, and the count, number or text that follows it. They may be any at all.
 */
import * as tags from "./format.ts";
import { assemble, check, create } from "./kinds.ts";

const { defineProperty, setPrototypeOf } = Object;
const toBigInt = BigInt;

/** An array for which nothing that a gadget has put on a prototype counts. */
const newList = (): unknown[] => setPrototypeOf([], null);

class Builder {
  #at = 0;
  /** By number; undefined while one cannot be referred to yet. */
  readonly #objects = newList();

  constructor(
    readonly tokens: unknown[],
    readonly buffers: ArrayLike<ArrayBuffer>,
  ) {}

  get finished(): boolean {
    return this.#at === this.tokens.length;
  }

  #takeEnd(): boolean {
    check(!this.finished);
    const ends = this.tokens[this.#at] === tags.END;
    if (ends) this.#at += 2;
    return ends;
  }

  #remember<T>(object: T): T {
    this.#objects[this.#objects.length] = object;
    return object;
  }

  /** No setter runs, so `__proto__` is a name like any other. */
  #define(object: object, key: string | number, value: unknown): void {
    if (!(key in object)) (object as Record<string, unknown>)[key] = value;
    else
      defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  }

  #takeProperties(object: object, depth: number): object {
    while (!this.#takeEnd()) {
      check(this.tokens[this.#at] === tags.STRING);
      this.#define(object, this.take(depth) as string, this.take(depth));
    }
    return object;
  }

  #takeArray(dense: boolean, length: number, depth: number): object {
    const array = this.#remember<unknown[]>([]);
    if (!dense) array.length = length;
    for (let i = 0; dense && i < length; i++) this.#define(array, i, this.take(depth));
    return this.#takeProperties(array, depth);
  }

  #takeKind(tag: number, depth: number): object {
    const number = this.#objects.length;
    const created = this.#remember(create(tag));
    const parts: unknown[] = [];
    while (!this.#takeEnd()) this.#define(parts, parts.length, this.take(depth));
    const object = assemble(tag, parts, created as object);
    this.#objects[number] = object;
    return object;
  }

  take(depth: number): unknown {
    check(!this.finished);
    const tag = this.tokens[this.#at++] as number;
    const next = this.tokens[this.#at++];
    switch (tag) {
      case tags.UNDEFINED:
        return undefined;
      case tags.NULL:
        return null;
      case tags.FALSE:
      case tags.TRUE:
        return tag === tags.TRUE;
      case tags.INTEGER:
      case tags.DOUBLE:
      case tags.STRING:
        return next ?? NaN;
      case tags.BIGINT:
        check(/^-?\d+$/.test(next as string));
        return toBigInt(next as string);
      case tags.REFERENCE:
        check(this.#objects[next as number]);
        return this.#objects[next as number];
    }
    check(depth < tags.DEPTH_MAX);
    if (tag === tags.OBJECT) return this.#takeProperties(this.#remember({}), depth + 1);
    if (tag === tags.BUFFER) return this.#remember(this.buffers[next as number]);
    if (tag >= tags.MAP) return this.#takeKind(tag, depth + 1);
    check(tag === tags.ARRAY || tag === tags.SPARSE_ARRAY);
    return this.#takeArray(tag === tags.ARRAY, next as number, depth + 1);
  }
}

export function build(tokens: unknown[], buffers: ArrayLike<ArrayBuffer>): unknown {
  const builder = new Builder(tokens, buffers);
  const value = builder.take(0);
  check(builder.finished);
  return value;
}
