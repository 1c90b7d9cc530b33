/** Reading options as ECMA-402 does, and other small things that every Intl class needs. */
import { isObject, toText } from "../web/idl.ts";

export const WIDTHS = ["long", "short", "narrow"];

/** The value of a "-u-" keyword. */
export const KEYWORD_VALUE = /^[a-z\d]{3,8}(-[a-z\d]{3,8})*$/i;

/** Unlike `Number()`, it refuses a BigInt. */
export function toNumber(value: unknown): number {
  return +(value as number);
}

export function outOfRange(name: string, value: unknown, expected: string): never {
  throw new RangeError(`Invalid ${name}: ${toText(value)}. Expected ${expected}.`);
}

export class Options {
  readonly #given: object;

  /** The older classes turn a primitive into an object; the newer ones refuse it. */
  constructor(given: unknown, lenient = false) {
    if (given === null || !(lenient || given === undefined || isObject(given))) {
      throw new TypeError("The options must be an object.");
    }
    this.#given = given === undefined ? Object.create(null) : Object(given);
  }

  raw(name: string): unknown {
    return Reflect.get(this.#given, name);
  }

  flag(name: string): boolean | undefined {
    const value = this.raw(name);
    return value === undefined ? value : Boolean(value);
  }

  text(name: string, form?: RegExp, expected = "a well-formed identifier"): string | undefined {
    const value = this.raw(name);
    if (value === undefined) return value;
    const text = toText(value);
    return !form || form.test(text) ? text : outOfRange(name, text, expected);
  }

  keyword(name: string): string | undefined {
    return this.text(name, KEYWORD_VALUE)?.toLowerCase();
  }

  choice(name: string, allowed: readonly string[]): string | undefined {
    const text = this.text(name);
    if (text === undefined || allowed.includes(text)) return text;
    return outOfRange(name, text, `one of ${allowed.join(", ")}`);
  }

  /** The first of `allowed` is the default. */
  oneOf(name: string, allowed: readonly string[]): string {
    return this.choice(name, allowed) ?? allowed[0];
  }

  integer(name: string, least: number, most: number): number | undefined {
    const value = this.raw(name);
    if (value === undefined) return value;
    const number = toNumber(value);
    if (number >= least && number <= most) return Math.floor(number);
    return outOfRange(name, number, `${least} to ${most}`);
  }
}

/** A copy without the fields that are `undefined`. */
export function defined<Fields extends object>(fields: Fields): Fields {
  const present = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(present) as Fields;
}

const CACHE_MAX = 64;

/** Keeps the latest results of `make`, whose arguments are primitives. */
export function cached<Args extends unknown[], Result>(
  make: (...args: Args) => Result,
): (...args: Args) => Result {
  const cache = new Cache<Result>();
  return (...args) => cache.get(args.join("\n"), () => make(...args));
}

export class Cache<Value> {
  readonly #values = new Map<string, Value>();

  get(key: string, make: () => Value): Value {
    const known = this.#values.get(key);
    if (known !== undefined) return known;
    const value = make();
    if (this.#values.size === CACHE_MAX)
      this.#values.delete(this.#values.keys().next().value ?? "");
    this.#values.set(key, value);
    return value;
  }
}
