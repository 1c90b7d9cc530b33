/** Intl.NumberFormat and Intl.PluralRules. */
import { currencyDigits } from "native:locales";
import * as icu from "native:numbers";
import { isObject } from "../web/idl.ts";
import { notationSkeleton, readDigits, readNotation } from "./digits.ts";
import { Negotiation } from "./negotiate.ts";
import { cached, defined, Options, outOfRange, toNumber } from "./options.ts";
import { CATEGORY, type Namer, type Part, requireEnds, toParts } from "./parts.ts";
import { UNITS } from "./values.ts";

/** By UNumberFormatFields. */
const FIELDS = `integer fraction decimal exponentSeparator exponentMinusSign exponentInteger group
  currency percentSign permilleSign sign unit compact approximatelySign`.split(/\s+/);

const UNIT_WIDTHS: Record<string, string> = {
  symbol: "short",
  narrowSymbol: "narrow",
  code: "iso-code",
  name: "full-name",
  short: "short",
  narrow: "narrow",
  long: "full-name",
};
const SIGNS: Record<string, [standard: string, accounting: string]> = {
  auto: ["auto", "accounting"],
  never: ["never", "never"],
  always: ["always", "accounting-always"],
  exceptZero: ["except-zero", "accounting-except-zero"],
  negative: ["negative", "accounting-negative"],
};
const GROUPINGS: Record<string, string> = { auto: "auto", min2: "min2", always: "on-aligned" };
const PLURALS = ["zero", "one", "two", "few", "many", "other"];

const openNumber = cached(icu.openNumber);
const openRange = cached(icu.openRange);
const openPlurals = cached(icu.openPlurals);

/** Strings and BigInts keep every digit. */
function toAmount(given: unknown): icu.Amount {
  if (typeof given === "number") return given;
  const value = isObject(given) ? given.valueOf() : given;
  if (typeof value === "bigint") return String(value);
  const number = toNumber(value);
  const exact = typeof value === "string" && number !== 0 && Number.isFinite(number);
  return exact && !/[box]/i.test(value) ? value.trim() : number;
}

function readEnds(from: unknown, to: unknown): [icu.Amount, icu.Amount] {
  requireEnds(from, to);
  const ends: [icu.Amount, icu.Amount] = [toAmount(from), toAmount(to)];
  if (ends.some(Number.isNaN)) throw new RangeError("A range cannot begin or end with NaN.");
  return ends;
}

export function numberNamer(amounts: icu.Amount[], inUnits = false): Namer {
  return (category, field, end) => {
    const type = category === CATEGORY.number ? FIELDS[field] : undefined;
    const amount = amounts[end];
    if (type === "sign")
      return Number(amount) < 0 || Object.is(amount, -0) ? "minusSign" : "plusSign";
    if (type === "percentSign" && inUnits) return "unit";
    if (type !== "integer" || typeof amount === "string" || Number.isFinite(amount)) return type;
    return Number.isNaN(amount) ? "nan" : "infinity";
  };
}

interface Style {
  style: string;
  currency?: string;
  currencyDisplay?: string;
  currencySign?: string;
  unit?: string;
  unitDisplay?: string;
}

function readStyle(options: Options): Style {
  const style = options.oneOf("style", ["decimal", "percent", "currency", "unit"]);
  const currency = options.text("currency", /^[a-z]{3}$/i, "a code such as USD")?.toUpperCase();
  if (style === "currency" && !currency)
    throw new TypeError("The currency style needs a currency.");
  const currencyDisplay = options.oneOf("currencyDisplay", [
    "symbol",
    "narrowSymbol",
    "code",
    "name",
  ]);
  const currencySign = options.oneOf("currencySign", ["standard", "accounting"]);
  const unit = options.text("unit");
  const simple = unit?.split("-per-") ?? [];
  if (simple.length > 2 || !simple.every((each) => UNITS.includes(each))) {
    outOfRange("unit", unit, 'one of Intl.supportedValuesOf("unit"), or two joined by "-per-"');
  }
  if (style === "unit" && !unit) throw new TypeError("The unit style needs a unit.");
  const unitDisplay = options.oneOf("unitDisplay", ["short", "narrow", "long"]);
  if (style === "currency") return { style, currency, currencyDisplay, currencySign };
  return style === "unit" ? { style, unit, unitDisplay } : { style };
}

function styleSkeleton({ style, currency, currencyDisplay, unit, unitDisplay }: Style): string {
  const width = `unit-width-${UNIT_WIDTHS[currencyDisplay ?? unitDisplay ?? "short"]}`;
  if (currency) return `currency/${currency} ${width}`;
  if (unit) return `unit/${unit} ${width}`;
  return style === "percent" ? "percent scale/100" : "";
}

function readGrouping(options: Options, usual: string): string | false {
  const value = options.raw("useGrouping");
  if (value === undefined || value === "true" || value === "false") return usual;
  if (value === true) return "always";
  return value ? options.oneOf("useGrouping", Object.keys(GROUPINGS)) : false;
}

export class NumberFormat {
  readonly #resolved: Style & Record<string, unknown>;
  readonly #tag: string;
  readonly #skeleton: string;
  readonly #format: icu.Handle<"number">;
  #bound: ((value?: unknown) => string) | undefined;

  constructor(locales?: unknown, given?: unknown) {
    const options = new Options(given, true);
    const choice = new Negotiation(locales, options);
    const numberingSystem = choice.numberingSystem(options);
    const style = readStyle(options);
    const notation = readNotation(options);
    const compact = notation.notation === "compact";
    const money = style.currency && notation.notation === "standard";
    const places = money ? currencyDigits(style.currency ?? "") : 0;
    const most = money || style.style === "percent" ? places : 3;
    const digits = readDigits(options, [places, most], compact);
    const useGrouping = readGrouping(options, compact ? "min2" : "auto");
    const signDisplay = options.oneOf("signDisplay", Object.keys(SIGNS));

    this.#resolved = {
      locale: choice.locale,
      numberingSystem,
      ...style,
      ...digits.counts,
      useGrouping,
      ...notation,
      signDisplay,
      ...digits.rounding,
    };
    this.#tag = choice.tag();
    this.#skeleton = [
      styleSkeleton(style),
      notationSkeleton(notation),
      digits.skeleton,
      `group-${useGrouping ? GROUPINGS[useGrouping] : "off"}`,
      `sign-${SIGNS[signDisplay][style.currencySign === "accounting" ? 1 : 0]}`,
    ].join(" ");
    this.#format = openNumber(this.#tag, this.#skeleton);
  }

  get format(): (value?: unknown) => string {
    const format = this.#format;
    this.#bound ??= (value) => icu.numberText(format, toAmount(value));
    return this.#bound;
  }

  formatToParts(value?: unknown): Part[] {
    const amount = toAmount(value);
    const namer = numberNamer([amount], this.#resolved.style === "unit");
    return toParts(icu.formatNumber(this.#format, amount), namer);
  }

  formatRange(from: unknown, to: unknown): string {
    return icu.formatRange(openRange(this.#tag, this.#skeleton), ...readEnds(from, to))[0];
  }

  formatRangeToParts(from: unknown, to: unknown): Part[] {
    const ends = readEnds(from, to);
    const formatted = icu.formatRange(openRange(this.#tag, this.#skeleton), ...ends);
    return toParts(formatted, numberNamer(ends, this.#resolved.style === "unit"), true);
  }

  resolvedOptions(): object {
    return defined(this.#resolved);
  }
}

export class PluralRules {
  readonly #resolved: Record<string, unknown>;
  readonly #tag: string;
  readonly #skeleton: string;
  readonly #rules: icu.Handle<"plurals">;

  constructor(locales?: unknown, given?: unknown) {
    const options = new Options(given, true);
    this.#tag = new Negotiation(locales, options).base;
    const type = options.oneOf("type", ["cardinal", "ordinal"]);
    const notation = readNotation(options);
    const digits = readDigits(options, [0, 3], notation.notation === "compact");
    this.#skeleton = `${notationSkeleton(notation)} ${digits.skeleton}`;
    this.#rules = openPlurals(this.#tag, type === "ordinal");
    this.#resolved = {
      locale: this.#tag,
      type,
      ...notation,
      ...digits.counts,
      pluralCategories: [],
      ...digits.rounding,
    };
  }

  select(value: unknown): string {
    return icu.selectPlural(this.#rules, openNumber(this.#tag, this.#skeleton), toAmount(value));
  }

  selectRange(from: unknown, to: unknown): string {
    const ends = readEnds(from, to);
    return icu.selectRangePlural(this.#rules, openRange(this.#tag, this.#skeleton), ...ends);
  }

  resolvedOptions(): object {
    const known = icu.pluralCategories(this.#rules);
    const pluralCategories = PLURALS.filter((category) => known.includes(category));
    return defined({ ...this.#resolved, pluralCategories });
  }
}
