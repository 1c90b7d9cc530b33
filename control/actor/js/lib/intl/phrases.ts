/** Intl.RelativeTimeFormat and Intl.ListFormat. */
import * as icu from "native:numbers";
import { toText } from "../web/idl.ts";
import { Negotiation } from "./negotiate.ts";
import { numberNamer } from "./number-format.ts";
import { cached, Options, outOfRange, toNumber, WIDTHS } from "./options.ts";
import { CATEGORY, type Part, toParts } from "./parts.ts";

const TIME_UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"];
const LIST_TYPES = ["conjunction", "disjunction", "unit"];
const LIST_ELEMENT_FIELD = 1;

const openRelative = cached(icu.openRelative);
const openList = cached(icu.openList);

export class RelativeTimeFormat {
  readonly #resolved: { locale: string; style: string; numeric: string; numberingSystem: string };
  readonly #format: icu.Handle<"relative">;

  constructor(locales?: unknown, given?: unknown) {
    const options = new Options(given, true);
    const choice = new Negotiation(locales, options);
    const numberingSystem = choice.numberingSystem(options);
    const style = options.oneOf("style", WIDTHS);
    const numeric = options.oneOf("numeric", ["always", "auto"]);
    this.#resolved = { locale: choice.locale, style, numeric, numberingSystem };
    this.#format = openRelative(choice.tag(), WIDTHS.indexOf(style));
  }

  #run(value: unknown, givenUnit: unknown): [icu.Formatted, string] {
    const offset = toNumber(value);
    const unit = toText(givenUnit).replace(/s$/, "");
    if (!Number.isFinite(offset)) outOfRange("value", offset, "a finite number");
    if (!TIME_UNITS.includes(unit))
      outOfRange("unit", givenUnit, `one of ${TIME_UNITS.join(", ")}`);
    const numeric = this.#resolved.numeric === "always";
    return [icu.formatRelative(this.#format, offset, TIME_UNITS.indexOf(unit), numeric), unit];
  }

  format(value: unknown, unit: unknown): string {
    const [[text]] = this.#run(value, unit);
    return text;
  }

  formatToParts(value: unknown, givenUnit: unknown): Part[] {
    const [formatted, unit] = this.#run(value, givenUnit);
    const parts = toParts(formatted, numberNamer([1]));
    return parts.map((part) => (part.type === "literal" ? part : { ...part, unit }));
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}

export class ListFormat {
  readonly #resolved: { locale: string; type: string; style: string };
  readonly #format: icu.Handle<"list">;

  constructor(locales?: unknown, given?: unknown) {
    const options = new Options(given);
    const locale = new Negotiation(locales, options).base;
    const type = options.oneOf("type", LIST_TYPES);
    const style = options.oneOf("style", WIDTHS);
    this.#resolved = { locale, type, style };
    this.#format = openList(locale, LIST_TYPES.indexOf(type), WIDTHS.indexOf(style));
  }

  #run(list: Iterable<unknown> = []): icu.Formatted {
    const items = [...list];
    if (!items.every((item) => typeof item === "string")) {
      throw new TypeError("A list must hold only strings.");
    }
    return icu.formatList(this.#format, items, items.length);
  }

  format(list?: Iterable<unknown>): string {
    return this.#run(list)[0];
  }

  formatToParts(list?: Iterable<unknown>): Part[] {
    return toParts(this.#run(list), (category, field) =>
      category === CATEGORY.list && field === LIST_ELEMENT_FIELD ? "element" : undefined,
    );
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
