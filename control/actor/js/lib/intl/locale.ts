/** Intl.Locale. */
import { defaultHourCycle } from "native:dates";
import * as locales from "native:locales";
import { isObject, toText } from "../web/idl.ts";
import { generatorFor } from "./date-pattern.ts";
import { KEYWORD_VALUE, Options, outOfRange } from "./options.ts";
import {
  baseName,
  canonicalTag,
  LANGUAGE,
  parseTag,
  REGION,
  SCRIPT,
  type Tag,
  tagText,
  VARIANT,
  whole,
} from "./tags.ts";
import { CASE_FIRSTS, collationsOf, defaultDigits, HOUR_CYCLES, shortNames } from "./values.ts";

const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

function readFirstDay(options: Options): string | undefined {
  const day = options.text("firstDayOfWeek");
  if (day === undefined || KEYWORD_VALUE.test(day)) return day;
  return /^[0-7]$/.test(day) ? DAYS[Number(day)] : outOfRange("firstDayOfWeek", day, "a day");
}

function applyOptions(tag: Tag, options: Options): void {
  tag.language = options.text("language", whole(LANGUAGE)) ?? tag.language;
  tag.script = options.text("script", whole(SCRIPT)) ?? tag.script;
  tag.region = options.text("region", whole(REGION)) ?? tag.region;
  const variants = options.text("variants", whole(`(${VARIANT})(-(${VARIANT}))*`));
  tag.variants = variants?.split("-") ?? tag.variants;
  const keywords = {
    ca: options.keyword("calendar"),
    co: options.keyword("collation"),
    fw: readFirstDay(options),
    hc: options.choice("hourCycle", HOUR_CYCLES),
    kf: options.choice("caseFirst", CASE_FIRSTS),
    kn: options.flag("numeric")?.toString(),
    nu: options.keyword("numberingSystem"),
  };
  for (const [key, value] of Object.entries(keywords)) {
    if (value !== undefined) tag.keywords.set(key, value);
  }
}

/** The canonical tag for a string or an object, a Locale among them. */
export function readTag(given: unknown): string {
  if (typeof given !== "string" && !isObject(given)) {
    throw new TypeError("A locale must be a string or an Intl.Locale.");
  }
  return canonicalTag(toText(given));
}

export class Locale {
  readonly #tag: Tag;

  constructor(given: unknown, options?: unknown) {
    const tag = parseTag(readTag(given));
    applyOptions(tag, new Options(options, true));
    this.#tag = parseTag(canonicalTag(tagText(tag)));
  }

  toString(): string {
    return tagText(this.#tag);
  }

  #withLikely(change: (tag: string) => string): Locale {
    const { language, script, region } = parseTag(change(baseName({ ...this.#tag, variants: [] })));
    return new Locale(tagText({ ...this.#tag, language, script, region }));
  }

  maximize(): Locale {
    return this.#withLikely(locales.maximize);
  }

  minimize(): Locale {
    return this.#withLikely((tag) => locales.minimize(locales.maximize(tag)));
  }

  get language(): string {
    return this.#tag.language;
  }

  get script(): string | undefined {
    return this.#tag.script;
  }

  get region(): string | undefined {
    return this.#tag.region;
  }

  get variants(): string | undefined {
    return this.#tag.variants.join("-") || undefined;
  }

  get baseName(): string {
    return baseName(this.#tag);
  }

  get calendar(): string | undefined {
    return this.#tag.keywords.get("ca");
  }

  get caseFirst(): string | undefined {
    return this.#tag.keywords.get("kf");
  }

  get collation(): string | undefined {
    return this.#tag.keywords.get("co");
  }

  get firstDayOfWeek(): string | undefined {
    return this.#tag.keywords.get("fw");
  }

  get hourCycle(): string | undefined {
    return this.#tag.keywords.get("hc");
  }

  get numeric(): boolean {
    return this.#tag.keywords.get("kn") === "";
  }

  get numberingSystem(): string | undefined {
    return this.#tag.keywords.get("nu");
  }

  getCalendars(): string[] {
    return this.calendar ? [this.calendar] : shortNames(locales.usualCalendars(this.baseName));
  }

  getCollations(): string[] {
    return this.collation ? [this.collation] : [...collationsOf(this.baseName)];
  }

  getHourCycles(): string[] {
    return [this.hourCycle ?? HOUR_CYCLES[defaultHourCycle(generatorFor(this.baseName))]];
  }

  getNumberingSystems(): string[] {
    return [this.numberingSystem ?? defaultDigits(this.baseName)];
  }

  getTimeZones(): string[] | undefined {
    return this.region ? locales.timeZones(this.baseName).sort() : undefined;
  }

  getTextInfo(): { direction: string } {
    return { direction: locales.describe(this.baseName).rightToLeft ? "rtl" : "ltr" };
  }

  /** Days are 1 to 7 from Monday. */
  getWeekInfo(): { firstDay: number; weekend: number[] } {
    const { firstDay, weekend } = locales.describe(this.baseName);
    const chosen = DAYS.lastIndexOf(this.firstDayOfWeek ?? "");
    return {
      firstDay: chosen > 0 ? chosen : firstDay - 1 || 7,
      weekend: [1, 2, 3, 4, 5, 6, 7].filter((day) => weekend & (2 << (day % 7))),
    };
  }
}
