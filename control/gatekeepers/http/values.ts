// Whether three texts can be one counter, time, duration or random id at three moments.

/** From the binding's first answer, from the other person's, and from the binding's second. */
export type Values = [before: string, theirs: string, after: string];

/** An id has at least this many letters and digits, and its length varies by at most this. */
const ID_MIN = 6;
const ID_SLACK = 2;
/** What two ids begin with is more than chance from this length on, but for the last two. */
const SHARED_MIN = 4;

const NUMBER = /^[-+]?\d+(\.\d+)?\.?$/;
/** Bytes are read as Latin-1, in which UTF-8's micro sign is these two. */
const DURATION = /^\d+(\.\d+)?(ns|us|Âµs|ms|s)\.?$/;
const DURATION_LABEL = /(took|time|duration|elapsed|latency|ms|secs?|seconds|ed in)\W{1,4}$/i;
const WORD = /^[A-Z]?[a-z]{3,}$/;

const partsOf = (text: string): string[] => text.split(/[^a-z\d]/i);
/** Letters that are all hexadecimal digits come up in ids by chance. */
const isWord = (text: string): boolean => WORD.test(text) && /[g-z]/i.test(text);
const lettersOf = (text: string): string[] => (text.match(/[a-z]{3,}/gi) ?? []).filter(isWord);

/** How far the texts agree. */
export function agreement(a: string, b: string, limit = Math.min(a.length, b.length)): number {
  let length = 0;
  for (let step = 4096; step > 0; step >>= 3) {
    while (length + step <= limit && a.startsWith(b.slice(length, length + step), length)) {
      length += step;
    }
  }
  return length;
}

/** `label` is the text ahead of them. Nothing else tells a duration from a count of messages. */
export function areDurations(values: Values, label: string): boolean {
  const bare =
    DURATION_LABEL.test(label) && values.every((text) => NUMBER.test(text) && text.length < 8);
  return bare || values.every((text) => DURATION.test(text));
}

/** A counter or a time: only its numbers change, and theirs lies between the binding's two. */
function areInOrder(values: Values): boolean {
  if (values.every((text) => NUMBER.test(text))) {
    const [before, theirs, after] = values.map(Number.parseFloat);
    return (theirs - before) * (after - theirs) >= 0;
  }
  const [before, theirs, after] = values.map((text) =>
    text.replace(/\d+/g, (n) => n.padStart(20, "0")),
  );
  const shapes = new Set(values.map((text) => text.replace(/\d+/g, "0")));
  return shapes.size === 1 && before <= theirs && theirs <= after && haveOneForm(values);
}

/** What stays the same in the binding's two, as in "ann-17" and "ann-19", is in theirs too. */
function haveOneForm([before, theirs, after]: Values): boolean {
  const start = agreement(before, after);
  const [first, their, last] = [before, theirs, after].map(partsOf);
  return (
    (start < SHARED_MIN || theirs.startsWith(before.slice(0, start - 2))) &&
    first.every((part, at) => !part || part !== last[at] || part === their[at]) &&
    lettersOf(before).every((word) => !lettersOf(after).includes(word) || theirs.includes(word))
  );
}

function areIds(values: Values): boolean {
  const [before, , after] = values;
  const lengths = values.map((text) => text.replaceAll("\\", "").length);
  const least = Math.min(...lengths);
  if (least < ID_MIN || Math.max(...lengths) - least > ID_SLACK) return false;
  if (NUMBER.test(before) && NUMBER.test(after)) {
    // Two that are close are a quantity that moves, such as a balance.
    const [first, last] = [before, after].map(Number.parseFloat);
    return values.every((text) => /^(0\.)?\d+$/.test(text)) && Math.abs(last - first) > first / 100;
  }
  const own = (text: string) => (part: string) =>
    isWord(part) && values.some((other) => other !== text && !other.includes(part));
  const named = values.every((text) => partsOf(text).some(own(text)));
  const lettered =
    least >= 10 && new Set(lengths).size === 1 && values.every((text) => /^[a-z]+$/i.test(text));
  return lettered || !named;
}

export const areOneValue = (values: Values, label: string): boolean =>
  areDurations(values, label) || areInOrder(values) || (areIds(values) && haveOneForm(values));
