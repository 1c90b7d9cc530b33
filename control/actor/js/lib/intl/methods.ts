/** The locale-aware methods of the built-ins. They reuse formatters, which are slow to make. */
import { changeCase } from "native:unicode";
import { isObject, toText } from "../web/idl.ts";
import { Collator } from "./collator.ts";
import { DateTimeFormat, Purpose } from "./date-time-format.ts";
import { getCanonicalLocales } from "./negotiate.ts";
import { NumberFormat } from "./number-format.ts";
import { Cache } from "./options.ts";

type Maker<Result> = (locales: unknown, options: unknown) => Result;

/** A text that only equal arguments share, or `undefined` if they are not plain enough for one. */
function keyOf(locales: unknown, options: unknown): string | undefined {
  const tags = Array.isArray(locales) ? locales : locales === undefined ? [] : [locales];
  let key = "";
  for (const tag of tags) {
    if (typeof tag !== "string") return undefined;
    key += `${tag.length}:${tag}`;
  }
  if (options === undefined) return key;
  if (!isObject(options) || Object.getPrototypeOf(options) !== Object.prototype) return undefined;
  for (const name of Object.getOwnPropertyNames(options)) {
    const value: unknown = Reflect.get(options, name);
    if (isObject(value)) return undefined;
    const text = String(value);
    key += ` ${name.length}:${name}${typeof value}${text.length}:${text}`;
  }
  return key;
}

function reusing<Result>(make: Maker<Result>): Maker<Result> {
  const cache = new Cache<Result>();
  let usual: Result | undefined;
  return (locales, options) => {
    if (locales === undefined && options === undefined) return (usual ??= make(locales, options));
    const key = keyOf(locales, options);
    return key === undefined
      ? make(locales, options)
      : cache.get(key, () => make(locales, options));
  };
}

const numberFormat = reusing((locales, options) => new NumberFormat(locales, options).format);
const comparison = reusing((locales, options) => new Collator(locales, options).compare);

function dateMethod(
  purpose: Purpose,
): (this: Date, locales?: unknown, options?: unknown) => string {
  const format = reusing(
    (locales, options) => new DateTimeFormat(locales, options, purpose).format,
  );
  return function (locales, options) {
    const time = Date.prototype.getTime.call(this);
    return Number.isNaN(time) ? "Invalid Date" : format(locales, options)(time);
  };
}

function thisText(value: unknown): string {
  if (value === undefined || value === null) throw new TypeError("This method needs a string.");
  return toText(value);
}

function inCase(value: unknown, locales: unknown, upper: boolean): string {
  const text = thisText(value);
  const [language] = (getCanonicalLocales(locales)[0] ?? "").split("-");
  if (["az", "el", "lt", "tr"].includes(language)) return changeCase(language, text, upper);
  return upper ? text.toUpperCase() : text.toLowerCase();
}

interface Localizable {
  toLocaleString(locales: unknown, options: unknown): unknown;
}

export const methods = {
  Number: {
    toLocaleString(this: unknown, locales?: unknown, options?: unknown): string {
      return numberFormat(locales, options)(Number.prototype.valueOf.call(this));
    },
  },
  BigInt: {
    toLocaleString(this: unknown, locales?: unknown, options?: unknown): string {
      return numberFormat(locales, options)(BigInt.prototype.valueOf.call(this));
    },
  },
  Date: {
    toLocaleString: dateMethod(Purpose.both),
    toLocaleDateString: dateMethod(Purpose.date),
    toLocaleTimeString: dateMethod(Purpose.time),
  },
  String: {
    localeCompare(this: unknown, other: unknown, locales?: unknown, options?: unknown): number {
      return comparison(locales, options)(typeof this === "string" ? this : thisText(this), other);
    },
    toLocaleLowerCase(this: unknown, locales?: unknown): string {
      return inCase(this, locales, false);
    },
    toLocaleUpperCase(this: unknown, locales?: unknown): string {
      return inCase(this, locales, true);
    },
  },
  Array: {
    toLocaleString(
      this: ArrayLike<Localizable | null>,
      locales?: unknown,
      options?: unknown,
    ): string {
      return Array.from(this, (item) => item?.toLocaleString(locales, options)).join(",");
    },
  },
};
