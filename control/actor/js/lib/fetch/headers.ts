import { isObject, toText } from "../web/idl.ts";
import { type Pair, Pairs } from "./pairs.ts";

const SET_COOKIE = "set-cookie";
const immutable = new WeakSet<Headers>();

function readName(name: unknown): string {
  const text = toText(name);
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(text)) throw new TypeError("Invalid header name.");
  return text.toLowerCase();
}

/** As on workerd, a value may hold any Unicode. */
function readValue(value: unknown): string {
  const text = toText(value);
  let [start, end] = [0, text.length];
  while (start < end && "\t\n\r ".includes(text.charAt(start))) start++;
  while (start < end && "\t\n\r ".includes(text.charAt(end - 1))) end--;
  const trimmed = text.slice(start, end);
  if (/[\0\r\n]/.test(trimmed)) throw new TypeError("Invalid header value.");
  return trimmed;
}

export class Headers extends Pairs<string> {
  readonly #values = new Map<string, string[]>();

  constructor(init: unknown = []) {
    super();
    if (!isObject(init)) throw new TypeError("Headers are made from an object or a list of pairs.");
    const pairs = Symbol.iterator in init ? (init as Iterable<unknown>) : Object.entries(init);
    for (const pair of pairs) {
      const items = isObject(pair) ? [...(pair as Iterable<unknown>)] : [];
      if (items.length !== 2) throw new TypeError("Each header must be a name and a value.");
      this.append(items[0], items[1]);
    }
  }

  #changing(): Map<string, string[]> {
    if (immutable.has(this)) throw new TypeError("Can't modify immutable headers.");
    return this.#values;
  }

  get(name: unknown): string | null {
    return this.#values.get(readName(name))?.join(", ") ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#values.get(SET_COOKIE) ?? [])];
  }

  getAll(name: unknown): string[] {
    if (readName(name) === SET_COOKIE) return this.getSetCookie();
    throw new TypeError('getAll() can only be used with the header name "Set-Cookie".');
  }

  has(name: unknown): boolean {
    return this.#values.has(readName(name));
  }

  set(name: unknown, value: unknown): void {
    this.#changing().set(readName(name), [readValue(value)]);
  }

  append(name: unknown, value: unknown): void {
    const [key, text] = [readName(name), readValue(value)];
    const values = this.#changing().get(key);
    if (values) values.push(text);
    else this.#values.set(key, [text]);
  }

  delete(name: unknown): void {
    this.#changing().delete(readName(name));
  }

  entries(): IterableIterator<Pair<string>> {
    return [...this.#values]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([name, values]) => {
        const lines = name === SET_COOKIE ? values : [values.join(", ")];
        return lines.map((line): Pair<string> => [name, line]);
      })
      .values();
  }
}

export function freezeHeaders(headers: Headers): void {
  immutable.add(headers);
}
