/** The calendars, collations, digits and units that exist. */
import * as locales from "native:locales";
import { toText } from "../web/idl.ts";
import { cached, outOfRange } from "./options.ts";

export const HOUR_CYCLES = ["h11", "h12", "h23", "h24"];
export const CASE_FIRSTS = ["upper", "lower", "false"];

export const UNITS = `acre bit byte celsius centimeter day degree fahrenheit fluid-ounce foot gallon
  gigabit gigabyte gram hectare hour inch kilobit kilobyte kilogram kilometer liter megabit megabyte
  meter microsecond mile mile-scandinavian milliliter millimeter millisecond minute month nanosecond
  ounce percent petabyte pound second stone terabit terabyte week yard year`.split(/\s+/);

/** ICU's long names, where BCP 47's differ. */
const SHORT_NAMES = new Map([
  ["gregorian", "gregory"],
  ["ethiopic-amete-alem", "ethioaa"],
  ["dictionary", "dict"],
  ["gb2312han", "gb2312"],
  ["phonebook", "phonebk"],
  ["traditional", "trad"],
]);

/** In BCP 47's words, and without the collations that cannot be asked for by name. */
export function shortNames(names: string[]): string[] {
  return names
    .filter((name) => name !== "standard" && name !== "search")
    .map((name) => SHORT_NAMES.get(name) ?? name);
}

/** The default comes first. */
export const calendarsOf = cached((tag: string) => shortNames(locales.calendars(tag)));
export const collationsOf = cached((tag: string) => shortNames(locales.collations(tag)).sort());
export const defaultDigits = cached((tag: string) => locales.numberingSystem(tag) ?? "latn");

export const isNumberingSystem = cached(
  (name: string) => name.length <= 8 && locales.numberingSystem(`en-u-nu-${name}`) === name,
);

const LISTS = new Map<string, () => string[]>([
  ["calendar", () => calendarsOf("und")],
  ["collation", () => shortNames(locales.allCollations("und"))],
  ["currency", () => locales.currencies("und")],
  ["numberingSystem", () => locales.numberingSystems("und").filter((n) => isNumberingSystem(n))],
  ["timeZone", () => locales.timeZones("und")],
  ["unit", () => UNITS],
]);

export function supportedValuesOf(key: unknown): string[] {
  const list = LISTS.get(toText(key)) ?? outOfRange("key", key, [...LISTS.keys()].join(", "));
  return list().toSorted();
}
