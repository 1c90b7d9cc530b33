// Whether somebody got the same answer as the binding, apart from times, counters and request ids.
// Those are told by their differing between two answers to the binding itself.

/** The longest value that can be left out, and how many different ones can. */
const VALUE_MAX = 64;
const VALUES_MAX = 16;
/** Bounds the work, since one value may come up again and again. */
const PLACES_MAX = 2000;
/** What two values share is taken for more than chance from this length on. */
const SHARED_MIN = 4;
/** From this length on, letters alone can be an id, if each time there are as many. */
const LETTERS_MIN = 10;

const IN_VALUE = /[\w\-+/=.:%~]/;
const NUMBER = /^[-+]?[\d.]+(e[-+]?\d+)?$/i;
const WORD = /^[A-Z]?[a-z]*[.:]?$|^[A-Z]*[.:]?$/;

/**
 * "different": where the binding's answers agree, and in more than a value.
 * "doubtful": the same, in what may be a value that came up twice by chance, such as a duration.
 * "changing": the binding's own answers differ in more than values, so nothing follows.
 */
export type Likeness = "same" | "different" | "doubtful" | "changing";

/** How far the texts agree. */
function agreement(a: string, b: string, limit: number): number {
  let length = 0;
  for (let step = 4096; step > 0; step >>= 3) {
    while (length + step <= limit && a.startsWith(b.slice(length, length + step), length)) {
      length += step;
    }
  }
  return length;
}

/** The run of a value's characters that `text` starts with, or a little more than may be one. */
function valueAt(text: string): string {
  let end = 0;
  while (end <= VALUE_MAX && IN_VALUE.test(text[end] ?? " ")) end++;
  return text.slice(0, end);
}

/** Whether they can be one value at different moments, rather than words. */
function areValues(texts: string[]): boolean {
  const [{ length }] = texts;
  const evenlyLong = length >= LETTERS_MIN && texts.every((text) => text.length === length);
  return (
    texts.every((text) => text.length <= VALUE_MAX && /[A-Za-z\d]/.test(text)) &&
    !texts.some((text) => /^(null|true|false)$/.test(text)) &&
    (evenlyLong || !texts.every((text) => WORD.test(text)))
  );
}

/** What stays the same in the binding's two, as in "ann-17" and "ann-19", must be in theirs too. */
function isAlike(before: string, theirs: string, after: string): boolean {
  // The last two characters that they share may be chance even so.
  const start = agreement(before, after, Math.min(before.length, after.length));
  if (start >= SHARED_MIN && !theirs.startsWith(before.slice(0, start - 2))) return false;
  if (NUMBER.test(before) && NUMBER.test(after) && !NUMBER.test(theirs)) return false;
  const [first, their, last] = [before, theirs, after].map((text) => text.split(/[^a-z\d]/i));
  if (first.some((part, at) => part && part === last[at] && part !== their[at])) return false;
  const wordsOf = (text: string): string[] =>
    (text.match(/[a-z]{3,}/gi) ?? []).filter((word) => /[g-z]/i.test(word));
  return wordsOf(before).every(
    (word) => !wordsOf(after).includes(word) || wordsOf(theirs).includes(word),
  );
}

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

    const values = texts.map((text) => valueAt(text.slice(start)));
    const [first, their, last] = values;
    if (first === last && (first !== their || a[shared] === c[shared])) {
      return first !== their && areValues(values) ? "doubtful" : "different";
    }
    if (!areValues(values)) return "changing";
    if (first !== their && !isAlike(first, their, last)) return "doubtful";
    if (first !== their && leftOut.add(first).size > VALUES_MAX) return "changing";
    if (first === last) return "changing";
    texts = texts.map((text, index) => text.slice(start + values[index].length));
  }
  return "changing";
}
