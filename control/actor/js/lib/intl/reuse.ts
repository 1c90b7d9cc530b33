/** Formatters are slow to make, and hold memory of ICU's that the collector does not see. */
import { isObject } from "../web/idl.ts";
import type { Formatter, Maker, Options } from "./corrections.ts";

const KEPT = 64;
const WEIGHT = 64 * 1024;

/** A text that only equal arguments share, or nothing if they are not plain enough for one. */
function keyOf(locales: unknown, options?: Options): string | undefined {
  let key = "";
  for (const tag of Array.isArray(locales) ? locales : locales === undefined ? [] : [locales]) {
    if (typeof tag !== "string") return;
    key += `${tag.length}:${tag}`;
  }
  if (options === undefined) return key;
  if (!isObject(options) || Object.getPrototypeOf(options) !== Object.prototype) return;
  for (const name of Object.getOwnPropertyNames(options)) {
    const value = options[name];
    if (isObject(value)) return;
    const text = String(value);
    key += ` ${name.length}:${name}${typeof value}${text.length}:${text}`;
  }
  return key;
}

/** A formatter that is not kept gets ballast, so that the collector comes for it in time. */
function release(formatter: Formatter): Formatter {
  formatter.ballast ??= new ArrayBuffer(WEIGHT);
  return formatter;
}

export function reusing(make: Maker): Maker {
  const kept = new Map<string, Formatter>();
  let last: { locales: unknown; formatter: Formatter } | undefined;
  return (locales, options) => {
    if (options === undefined && last && last.locales === locales) return last.formatter;
    const key = keyOf(locales, options);
    if (key === undefined) return release(make(locales, options));
    const formatter = kept.get(key) ?? make(locales, options);
    if (kept.set(key, formatter).size > KEPT) {
      const [[oldKey, old]] = kept;
      kept.delete(oldKey);
      release(old);
    }
    if (options === undefined && !isObject(locales)) last = { locales, formatter };
    return formatter;
  };
}
