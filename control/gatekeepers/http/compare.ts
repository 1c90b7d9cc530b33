// Whether somebody got the same answer as the binding, apart from times, counters and request ids.
// Those are told by their differing between two answers to the binding itself.
import { agreement, areDurations, areOneValue, type Values } from "./values.ts";

/** The longest value that can be left out, and how many different ones can. */
const VALUE_MAX = 64;
const VALUES_MAX = 16;
/** Bounds the work, since one value may come up again and again. */
const PLACES_MAX = 2000;
const LABEL_MAX = 24;

const IN_VALUE = /[\w\-+/\\.:%~Âµ]/;

/**
 * "different": where the binding's answers agree, and in more than a number.
 * "doubtful": the same, in a number that may have come up twice by chance.
 * "changing": the binding's own answers differ there, and not in a way that explains theirs.
 */
export type Likeness = "same" | "different" | "doubtful" | "changing";

/** The run of a value's characters that `text` starts with, or a little more than may be one. */
function valueAt(text: string): string {
  let end = 0;
  while (end <= VALUE_MAX && IN_VALUE.test(text[end] ?? " ")) end++;
  return text.slice(0, end);
}

const isShort = (text: string): boolean => text.length > 0 && text.length <= VALUE_MAX;
const hasDigit = (text: string): boolean => /\d/.test(text);

/** `before` and `after` are the binding's answers, from before theirs was asked for and after. */
export function compare(before: string, theirs: string, after: string): Likeness {
  const leftOut = new Set<string>();
  let texts = [before, theirs, after];
  for (let places = 0; places < PLACES_MAX; places++) {
    const [a, b, c] = texts;
    if (a === b) return "same";
    const limit = Math.min(a.length, b.length, c.length);
    const shared = Math.min(agreement(a, b, limit), agreement(a, c, limit));
    let start = shared;
    while (start > 0 && shared - start <= VALUE_MAX && IN_VALUE.test(a[start - 1])) start--;
    while (start < shared && a[start] === ":") start++;

    const values = texts.map((text) => valueAt(text.slice(start))) as Values;
    const [first, their, last] = values;
    const label = a.slice(Math.max(start - LABEL_MAX, 0), start);
    if (first === last) {
      // A duration can come up twice, and a chance of that must not count against anybody.
      if (first === their ? a[shared] !== c[shared] : areDurations(values, label))
        return "changing";
      return first !== their && values.every(hasDigit) ? "doubtful" : "different";
    }
    if (!values.every(isShort)) return "changing";
    if (first !== their && (!areOneValue(values, label) || leftOut.add(first).size > VALUES_MAX)) {
      return "changing";
    }
    texts = texts.map((text, index) => text.slice(start + values[index].length));
  }
  return "changing";
}
