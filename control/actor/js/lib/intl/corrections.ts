/** Where the engine's formatters are wrong. Each correction does nothing once it is mended. */
import { defineMembers } from "../web/idl.ts";

// biome-ignore lint/suspicious/noExplicitAny: an instance of any of Intl's classes
export type Formatter = Record<string, any>;
export type Options = Record<string, unknown>;
export type Maker = (locales?: unknown, options?: Options) => Formatter;

/** `options` with `more`. It stays plain if it was, and keeps what it inherits. */
export function extend(options: Options | undefined, more: Options): Options {
  const own = Object.create(Object.getPrototypeOf(options ?? {}));
  const descriptors = [options ?? {}, more].map(Object.getOwnPropertyDescriptors);
  return Object.defineProperties(own, Object.assign({}, ...descriptors));
}

let countsNumbers = false;

/** The engine says that a word which ends in a digit is none. */
function countNumbers(segments: Formatter): void {
  const owners = { containing: segments, next: Iterator.from(segments as Iterable<unknown>) };
  for (const [name, owner] of Object.entries(owners)) {
    const original = Reflect.get(owner, name);
    defineMembers(Object.getPrototypeOf(owner), {
      [name](at: unknown) {
        const result = original.call(this, at);
        const found = result?.value ?? result;
        if (found?.isWordLike === false) found.isWordLike = /\p{Nd}/u.test(found.segment);
        return result;
      },
    });
  }
  countsNumbers = true;
}

export const corrections: Record<string, ((make: Maker) => Maker) | undefined> = {
  // Danish and Maltese put capitals first.
  Collator: (make) => (locales, options) => {
    const collator = make(locales, options);
    const { locale, usage } = collator.resolvedOptions();
    const isUpper = usage === "sort" && /^(da|mt)\b(?!.*-kf-)/.test(locale) && !options?.caseFirst;
    return isUpper ? make(locales, extend(options, { caseFirst: "upper" })) : collator;
  },
  // AM and PM are no dayPeriod: given back as an option, it would make them "in the morning".
  DateTimeFormat: (make) => (locales, options) => {
    const format = make(locales, options);
    const { dayPeriod, ...rest } = format.resolvedOptions();
    if (dayPeriod && !options?.dayPeriod) format.resolvedOptions = () => ({ ...rest });
    return format;
  },
  // A clock shows its minutes and seconds even if they are zero: 1:00:00, not 1.
  DurationFormat: (make) => (locales, options) => {
    const format = make(locales, options);
    const resolved = format.resolvedOptions();
    const shown = ["minutes", "seconds"]
      .filter((unit) => resolved[unit] === "2-digit" && !options?.[`${unit}Display`])
      .map((unit) => [`${unit}Display`, "always"]);
    return shown.length ? make(locales, extend(options, Object.fromEntries(shown))) : format;
  },
  Segmenter: (make) => (locales, options) => {
    const segmenter = make(locales, options);
    if (!countsNumbers && options?.granularity === "word") countNumbers(segmenter.segment(""));
    return segmenter;
  },
};
