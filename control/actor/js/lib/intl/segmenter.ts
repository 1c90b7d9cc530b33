/** Intl.Segmenter. */
import * as icu from "native:unicode";
import { toText } from "../web/idl.ts";
import { Negotiation } from "./negotiate.ts";
import { cached, Options, toNumber } from "./options.ts";

const GRANULARITIES = ["grapheme", "word", "sentence"];

const openBreaker = cached(icu.openBreaker);

interface Segment {
  segment: string;
  index: number;
  input: string;
  isWordLike?: boolean;
}

class Segments {
  readonly #input: string;
  /** See `findBreaks`. */
  readonly #ends: Int32Array;
  readonly #words: boolean;

  constructor(input: string, ends: Int32Array, words: boolean) {
    this.#input = input;
    this.#ends = ends;
    this.#words = words;
  }

  #at(position: number): Segment {
    const [input, end] = [this.#input, this.#ends[position]];
    const index = position ? Math.abs(this.#ends[position - 1]) : 0;
    const segment = { segment: input.slice(index, Math.abs(end)), index, input };
    return this.#words ? { ...segment, isWordLike: end > 0 } : segment;
  }

  containing(given?: unknown): Segment | undefined {
    const index = Math.trunc(toNumber(given)) || 0;
    if (index < 0 || index >= this.#input.length) return undefined;
    let [first, last] = [0, this.#ends.length - 1];
    while (first < last) {
      const middle = (first + last) >> 1;
      if (Math.abs(this.#ends[middle]) <= index) first = middle + 1;
      else last = middle;
    }
    return this.#at(first);
  }

  *[Symbol.iterator](): Iterator<Segment> {
    for (let position = 0; position < this.#ends.length; position++) yield this.#at(position);
  }
}

export class Segmenter {
  readonly #resolved: { locale: string; granularity: string };

  constructor(locales?: unknown, given?: unknown) {
    const options = new Options(given);
    const locale = new Negotiation(locales, options).base;
    this.#resolved = { locale, granularity: options.oneOf("granularity", GRANULARITIES) };
  }

  segment(given: unknown): Segments {
    const { locale, granularity } = this.#resolved;
    const input = toText(given);
    const ends = icu.findBreaks(openBreaker(locale, GRANULARITIES.indexOf(granularity)), input);
    return new Segments(input, new Int32Array(ends.buffer), granularity === "word");
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
