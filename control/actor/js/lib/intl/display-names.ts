/** Intl.DisplayNames. */
import { fieldName } from "native:dates";
import * as icu from "native:locales";
import { toText } from "../web/idl.ts";
import { generatorFor } from "./date-pattern.ts";
import { Negotiation } from "./negotiate.ts";
import { cached, defined, KEYWORD_VALUE, Options, outOfRange, WIDTHS } from "./options.ts";
import { baseName, canonicalTag, parseTag, REGION, SCRIPT, whole } from "./tags.ts";

/** Their UDateTimePatternField values. */
const DATE_FIELDS = new Map(
  Object.entries({
    era: 0,
    year: 1,
    quarter: 2,
    month: 3,
    weekOfYear: 4,
    weekday: 6,
    day: 9,
    dayPeriod: 10,
    hour: 11,
    minute: 12,
    second: 13,
    timeZoneName: 15,
  }),
);

/** Each type's standard form of a well-formed code, in the order that `displayName` numbers them. */
const CODES: Record<string, (code: string) => string | false> = {
  language: (code) => baseName(parseTag(code)).length === code.length && canonicalTag(code),
  region: (code) => whole(REGION).test(code) && code.toUpperCase(),
  script: (code) => whole(SCRIPT).test(code) && code[0].toUpperCase() + code.slice(1).toLowerCase(),
  calendar: (code) => KEYWORD_VALUE.test(code) && code.toLowerCase(),
  currency: (code) => /^[a-z]{3}$/i.test(code) && code.toUpperCase(),
  dateTimeField: (code) => DATE_FIELDS.has(code) && code,
};
const TYPES = Object.keys(CODES);

const openNames = cached(icu.openNames);

export class DisplayNames {
  readonly #resolved: Record<"locale" | "style" | "type" | "fallback", string> & {
    languageDisplay?: string;
  };

  constructor(locales: unknown, given: unknown) {
    const options = new Options(given);
    const locale = new Negotiation(locales, options).base;
    const style = options.oneOf("style", WIDTHS);
    const type = options.choice("type", TYPES);
    if (!type) throw new TypeError("Intl.DisplayNames needs the option type.");
    const fallback = options.oneOf("fallback", ["code", "none"]);
    const display = options.oneOf("languageDisplay", ["dialect", "standard"]);
    const languageDisplay = type === "language" ? display : undefined;
    this.#resolved = { locale, style, type, fallback, languageDisplay };
  }

  #find(code: string): string | undefined {
    const { locale, style, type, fallback, languageDisplay } = this.#resolved;
    const width = WIDTHS.indexOf(style);
    if (type === "dateTimeField") {
      return fieldName(generatorFor(locale), DATE_FIELDS.get(code) ?? -1, width);
    }
    const substitute = type === "language" && fallback === "code"; // for its unknown subtags
    const names = openNames(locale, !width, languageDisplay === "dialect", substitute);
    const name = icu.displayName(names, TYPES.indexOf(type), code);
    return type === "currency" && name === code ? undefined : name;
  }

  of(given: unknown): string | undefined {
    const { type, fallback } = this.#resolved;
    const code = CODES[type](toText(given)) || outOfRange(type, given, "a well-formed code");
    return this.#find(code) ?? (fallback === "code" ? code : undefined);
  }

  resolvedOptions(): object {
    return defined(this.#resolved);
  }
}
