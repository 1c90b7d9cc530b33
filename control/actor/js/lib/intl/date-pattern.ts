/** Between DateTimeFormat's options and ICU's skeletons and patterns, by the same steps as V8. */
import * as icu from "native:dates";
import { cached, type Options } from "./options.ts";

export const STYLES = ["full", "long", "medium", "short"];

const NUMERIC = { numeric: 1, "2-digit": 2 };
const WORDS = { short: 1, long: 4, narrow: 5 };
const HOUR_LETTERS: Record<string, string> = { h11: "K", h12: "h", h23: "H", h24: "k" };

function symbols(letter: string, counts: Record<string, number>): Record<string, string> {
  return Object.fromEntries(Object.entries(counts).map(([form, n]) => [form, letter.repeat(n)]));
}

/** Each component's forms, and the other letters that stand for it in a pattern. */
const COMPONENTS: Record<string, [forms: Record<string, string>, letters: string]> = {
  weekday: [symbols("E", WORDS), "ce"],
  era: [symbols("G", WORDS), ""],
  year: [symbols("y", NUMERIC), ""],
  month: [symbols("M", { ...NUMERIC, ...WORDS, short: 3 }), "L"],
  day: [symbols("d", NUMERIC), ""],
  dayPeriod: [symbols("B", WORDS), "b"],
  hour: [symbols("h", NUMERIC), "HKk"],
  minute: [symbols("m", NUMERIC), ""],
  second: [symbols("s", NUMERIC), ""],
  fractionalSecondDigits: [symbols("S", { 1: 1, 2: 2, 3: 3 }), ""],
  timeZoneName: [
    {
      short: "z",
      long: "zzzz",
      shortOffset: "O",
      longOffset: "OOOO",
      shortGeneric: "v",
      longGeneric: "vvvv",
    },
    "",
  ],
};

export type Components = Record<string, string | number>;

export const generatorFor = cached(icu.openGenerator);

export function readComponents(options: Options): Components {
  const components: Components = {};
  for (const [name, [forms]] of Object.entries(COMPONENTS)) {
    const digits = name === "fractionalSecondDigits";
    const form = digits ? options.integer(name, 1, 3) : options.choice(name, Object.keys(forms));
    if (form !== undefined) components[name] = form;
  }
  return components;
}

export function componentSkeleton(components: Components): string {
  return Object.entries(components)
    .map(([name, form]) => COMPONENTS[name][0][form])
    .join("");
}

function withoutQuotes(pattern: string): string {
  return pattern.replace(/'[^']*'/g, " ");
}

/** What a pattern really shows, which may differ from what was asked for. */
export function patternComponents(pattern: string): Components {
  const runs = withoutQuotes(pattern).match(/([a-z])\1*/gi) ?? [];
  const components: Components = {};
  for (const [name, [forms, others]] of Object.entries(COMPONENTS)) {
    const [letter] = Object.values(forms)[0];
    const own = runs.map((run) => (others.includes(run[0]) ? letter.repeat(run.length) : run));
    const form =
      Object.keys(forms).find((each) => own.includes(forms[each])) ??
      (own.some((run) => run[0] === letter) ? "short" : undefined);
    if (form) components[name] = Number(form) || form;
  }
  return components;
}

function withHourCycle(pattern: string, hourCycle: string | undefined): string {
  if (!hourCycle) return pattern;
  return pattern.replace(/'[^']*'|d?[hHkK]/g, (found) => {
    if (found[0] === "'") return found;
    return (found[0] === "d" ? "d " : "") + HOUR_LETTERS[hourCycle];
  });
}

/**
 * Canadian English and the ISO 8601 calendar write numeric dates as 2026-01-31. ICU 72 has the
 * American order for the first, and the locale's own for the second.
 */
function withIsoDates(tag: string, pattern: string): string {
  if (!/^en-CA(?!.*-ca-(?!gregory))|-ca-iso8601/.test(tag)) return pattern;
  return pattern.replace(/\b(y+|MM?|dd?)([./] ?(y+|MM?|dd?)\b){1,2}\.?/g, (date) =>
    [/y+/.exec(date)?.[0], "MM", date.includes("d") && "dd"].filter(Boolean).join("-"),
  );
}

export const formatForSkeleton = cached((tag: string, skeleton: string, hourCycle?: string) => {
  const wanted = hourCycle ? skeleton.replace(/[hHkK]/g, HOUR_LETTERS[hourCycle]) : skeleton;
  const pattern = icu.bestPattern(generatorFor(tag), wanted);
  return icu.openPattern(tag, withIsoDates(tag, withHourCycle(pattern, hourCycle)));
});

export const formatForStyles = cached(
  (tag: string, dateStyle?: string, timeStyle?: string, hourCycle?: string) => {
    const index = (style = ""): number => STYLES.indexOf(style) + 1;
    const format = icu.openStyles(tag, index(dateStyle), index(timeStyle));
    const usual = icu.patternOf(format);
    const iso = withIsoDates(tag, usual);
    const pattern = iso === usual ? usual : iso.replace(/y+-/, "y-");
    if (!hourCycle || withoutQuotes(pattern).includes(HOUR_LETTERS[hourCycle])) {
      return pattern === usual ? format : icu.openPattern(tag, pattern);
    }
    return formatForSkeleton(tag, icu.skeletonOf(pattern).replace(/[abB]/g, ""), hourCycle);
  },
);
