/** Intl.DateTimeFormat. */
import * as icu from "native:dates";
import type { Formatted } from "native:numbers";
import {
  type Components,
  componentSkeleton,
  formatForSkeleton,
  formatForStyles,
  generatorFor,
  patternComponents,
  readComponents,
  STYLES,
} from "./date-pattern.ts";
import { Negotiation } from "./negotiate.ts";
import { cached, defined, Options, toNumber } from "./options.ts";
import { CATEGORY, isRange, joinParts, type Part, requireEnds, toParts } from "./parts.ts";
import { findTimeZone, type TimeZone } from "./time-zone.ts";
import { calendarsOf, HOUR_CYCLES } from "./values.ts";

/** Each part's UDateFormatField values. */
const FIELDS = Object.entries({
  era: [0],
  year: [1, 20],
  month: [2, 26],
  day: [3],
  hour: [4, 5, 15, 16],
  minute: [6],
  second: [7],
  fractionalSecond: [8],
  weekday: [9, 19, 25],
  dayPeriod: [14, 35, 36],
  timeZoneName: [17, 23, 24, 29, 31, 32, 33],
  yearName: [30],
  relatedYear: [34],
});
const FIELD_TYPES = new Map(FIELDS.flatMap(([type, fields]) => fields.map((n) => [n, type])));

const DATE = ["weekday", "year", "month", "day"];
const TIME = ["dayPeriod", "hour", "minute", "second", "fractionalSecondDigits"];
const USUAL_DATE = ["year", "month", "day"];
const USUAL_TIME = ["hour", "minute", "second"];

/** Who asks: if none of `enough` is among the options, `usual` are added. */
export class Purpose {
  static readonly format = new Purpose([...DATE, ...TIME], USUAL_DATE);
  static readonly both = new Purpose([...DATE, ...TIME], [...USUAL_DATE, ...USUAL_TIME]);
  static readonly date = new Purpose(DATE, USUAL_DATE, "timeStyle");
  static readonly time = new Purpose(TIME, USUAL_TIME, "dateStyle");

  private constructor(
    readonly enough: string[],
    readonly usual: string[],
    readonly refused?: string,
  ) {}

  complete(components: Components): Components {
    if (this.enough.some((name) => name in components)) return components;
    return { ...components, ...Object.fromEntries(this.usual.map((name) => [name, "numeric"])) };
  }
}

const openInterval = cached(icu.openInterval);

function readTime(date: unknown): number {
  const time = toNumber(date);
  if (!(Math.abs(time) <= 8.64e15)) throw new RangeError("Invalid time value");
  return Math.trunc(time);
}

/** V8 keeps the plain spaces that programs came to depend on before CLDR 42. */
function plainSpaces(text: string): string {
  return text.replace(/[\u202f\u2009]/g, " ");
}

function dateParts([text, ...fields]: Formatted, withSource: boolean): Part[] {
  const name = (category: number, field: number): string | undefined =>
    category === CATEGORY.date ? FIELD_TYPES.get(field) : undefined;
  return toParts([plainSpaces(text), ...fields], name, withSource);
}

function chooseHourCycle(tag: string, hour12: boolean | undefined): string {
  const usual = HOUR_CYCLES[icu.defaultHourCycle(generatorFor(tag))];
  if (hour12 === undefined || hour12 === usual < "h23") return usual;
  if (!hour12) return "h23";
  return /-JP(-|$)/.test(tag) ? "h11" : "h12";
}

export class DateTimeFormat {
  readonly #choice: Negotiation;
  readonly #tag: string;
  readonly #numberingSystem: string;
  readonly #calendar: string | undefined;
  readonly #zone: TimeZone;
  readonly #hourCycle: string | undefined;
  readonly #styles: { dateStyle?: string; timeStyle?: string } | undefined;
  readonly #format: icu.Format;
  #bound: ((date?: unknown) => string) | undefined;

  constructor(locales?: unknown, given?: unknown, asker?: unknown) {
    const purpose = asker instanceof Purpose ? asker : Purpose.format;
    const options = new Options(given, true);
    const choice = new Negotiation(locales, options);
    this.#choice = choice;
    this.#calendar = choice.keyword("ca", options.keyword("calendar"), (name) =>
      calendarsOf(choice.base).includes(name),
    );
    this.#numberingSystem = choice.numberingSystem(options);
    this.#tag = choice.tag();
    const hour12 = options.flag("hour12");
    const hourCycle = choice.keyword(
      "hc",
      options.choice("hourCycle", HOUR_CYCLES),
      (name) => hour12 === undefined && HOUR_CYCLES.includes(name),
    );
    this.#zone = findTimeZone(options.text("timeZone") ?? "UTC");

    const asked = readComponents(options);
    options.choice("formatMatcher", ["basic", "best fit"]);
    const dateStyle = options.choice("dateStyle", STYLES);
    const timeStyle = options.choice("timeStyle", STYLES);
    const components = dateStyle || timeStyle ? undefined : purpose.complete(asked);
    if (timeStyle || components?.hour) {
      this.#hourCycle = hourCycle ?? chooseHourCycle(this.#tag, hour12);
    }
    if (components) {
      this.#format = formatForSkeleton(this.#tag, componentSkeleton(components), this.#hourCycle);
      return;
    }
    const [clash] = Object.keys(asked);
    if (clash) throw new TypeError(`The option ${clash} cannot go with dateStyle or timeStyle.`);
    if (purpose.refused && options.raw(purpose.refused) !== undefined) {
      throw new TypeError(`This method does not take ${purpose.refused}.`);
    }
    this.#styles = { dateStyle, timeStyle };
    this.#format = formatForStyles(this.#tag, dateStyle, timeStyle, this.#hourCycle);
  }

  #calendarAt(time: number): icu.Calendar {
    return this.#zone.calendarAt(this.#tag, time);
  }

  #formatted(time: number): Formatted {
    return icu.formatDate(this.#format, this.#calendarAt(time), time);
  }

  get format(): (date?: unknown) => string {
    // Holding `this` would make a cycle, and ICU's objects would wait for a collection.
    const [format, zone, tag] = [this.#format, this.#zone, this.#tag];
    this.#bound ??= (date = Date.now()) => {
      const time = readTime(date);
      return plainSpaces(icu.dateText(format, zone.calendarAt(tag, time), time));
    };
    return this.#bound;
  }

  formatToParts(date: unknown = Date.now()): Part[] {
    return dateParts(this.#formatted(readTime(date)), false);
  }

  formatRange(from: unknown, to: unknown): string {
    return joinParts(this.formatRangeToParts(from, to));
  }

  formatRangeToParts(start: unknown, end: unknown): Part[] {
    requireEnds(start, end);
    const [from, to] = [readTime(start), readTime(end)];
    const [calendar, endCalendar] = [this.#calendarAt(from), this.#calendarAt(to)];
    const skeleton = icu.skeletonOf(icu.patternOf(this.#format));
    const alone = (time: number, source: string): Part[] =>
      dateParts(this.#formatted(time), false).map((part) => ({ ...part, source }));

    // ICU takes one zone for both ends. If they need two, it is given their local times as UTC.
    const twoZones = calendar !== endCalendar;
    if (twoZones && /[zOv]/.test(skeleton)) {
      const dash = { type: "literal", value: " – ", source: "shared" };
      return [...alone(from, "startRange"), dash, ...alone(to, "endRange")];
    }
    const local = (time: number): number => time + icu.offsetAt(this.#calendarAt(time), time);
    const utc = findTimeZone("UTC").calendarAt(this.#tag, 0);
    const interval = openInterval(this.#choice.tag({ hc: this.#hourCycle }), skeleton);
    const formatted = twoZones
      ? icu.formatInterval(interval, utc, local(from), local(to))
      : icu.formatInterval(interval, calendar, from, to);
    return isRange(formatted) ? dateParts(formatted, true) : alone(from, "shared");
  }

  resolvedOptions(): object {
    const hourCycle = this.#hourCycle;
    return defined({
      locale: this.#choice.locale,
      calendar: this.#calendar ?? calendarsOf(this.#choice.base)[0],
      numberingSystem: this.#numberingSystem,
      timeZone: this.#zone.name,
      hourCycle,
      hour12: hourCycle && hourCycle < "h23",
      ...(this.#styles ?? patternComponents(icu.patternOf(this.#format))),
    });
  }
}
