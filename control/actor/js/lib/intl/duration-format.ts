/** Intl.DurationFormat, which ECMA-402 defines in terms of NumberFormat and ListFormat. */
import { resourceText } from "native:locales";
import { isObject } from "../web/idl.ts";
import { Negotiation } from "./negotiate.ts";
import { NumberFormat } from "./number-format.ts";
import { defined, Options, outOfRange, toNumber, WIDTHS } from "./options.ts";
import { joinParts, type Part } from "./parts.ts";
import { ListFormat } from "./phrases.ts";

const UNITS = `years months weeks days hours minutes seconds milliseconds microseconds
  nanoseconds`.split(/\s+/);
const [DAYS, HOURS, MINUTES, SECONDS] = [3, 4, 5, 6];

interface Column {
  style: string;
  display: string;
}

const isDigital = (style: string): boolean => !WIDTHS.includes(style);

/** ECMA-402's GetDurationUnitOptions. `previous` is the style of the next larger unit. */
function readColumn(options: Options, index: number, base: string, previous: string): Column {
  const unit = UNITS[index];
  const digital = index < HOURS ? [] : index <= SECONDS ? ["numeric", "2-digit"] : ["numeric"];
  const asked = options.choice(unit, [...WIDTHS, ...digital]);
  const continued = isDigital(previous);
  const onClock = index === MINUTES || index === SECONDS;
  const usual = base === "digital" ? (digital[0] ?? "short") : continued ? "numeric" : base;
  const style = asked ?? usual;
  const fractional = index > SECONDS && style === "numeric";
  const always = asked || (base === "digital" && index === HOURS) || (continued && onClock);
  const display = options.oneOf(
    `${unit}Display`,
    always && !fractional ? ["always", "auto"] : ["auto", "always"],
  );
  if (fractional && display === "always") outOfRange(`${unit}Display`, display, "auto");
  if (continued && !isDigital(style)) outOfRange(unit, style, "numeric, like the unit before it");
  return { style: continued && onClock ? "2-digit" : style, display };
}

function readDuration(given: unknown): number[] {
  if (typeof given === "string") outOfRange("duration", given, "an object");
  const fields = isObject(given) ? UNITS.map((unit) => Reflect.get(given, unit)) : [];
  if (fields.every((field) => field === undefined)) {
    throw new TypeError(`A duration needs some of ${UNITS.join(", ")}.`);
  }
  const values = fields.map((field) => (field === undefined ? 0 : toNumber(field)));
  const mixed = values.some((value) => value < 0) && values.some((value) => value > 0);
  const huge = values.some((value, index) => index < DAYS && Math.abs(value) >= 2 ** 32);
  if (mixed || huge || !values.every(Number.isInteger)) {
    throw new RangeError("A duration's fields must be whole numbers of one sign, and in range.");
  }
  return values;
}

/** The size of the unit at `index`, with all the smaller ones as its fraction. */
function withFraction(values: number[], index: number): string {
  const smaller = values.slice(index);
  const total = smaller.reduce((sum, value) => sum * 1000n + BigInt(Math.abs(value)), 0n);
  return `${total}e-${3 * (smaller.length - 1)}`;
}

export class DurationFormat {
  readonly #choice: Negotiation;
  readonly #numberingSystem: string;
  readonly #style: string;
  readonly #columns: Column[] = [];
  readonly #fractionalDigits: number | undefined;

  constructor(locales?: unknown, given?: unknown) {
    const options = new Options(given);
    this.#choice = new Negotiation(locales, options);
    this.#numberingSystem = this.#choice.numberingSystem(options);
    this.#style = options.oneOf("style", ["short", "long", "narrow", "digital"]);
    for (const index of UNITS.keys()) {
      const previous = this.#columns.at(-1)?.style ?? "short";
      this.#columns.push(readColumn(options, index, this.#style, previous));
    }
    this.#fractionalDigits = options.integer("fractionalDigits", 0, 9);
  }

  /** Each unit that is shown, and its size as a decimal. */
  #shown(values: number[]): [index: number, size: string][] {
    const last = this.#columns.findLastIndex(({ style }, at) => at <= SECONDS || !isDigital(style));
    const sizes = values.slice(0, last).map((value) => `${BigInt(Math.abs(value))}`);
    sizes.push(withFraction(values, last));
    const wanted = sizes.map((size, at) => Number(size) || this.#columns[at].display === "always");
    if (isDigital(this.#columns[HOURS].style) && wanted[HOURS] && wanted[SECONDS]) {
      wanted[MINUTES] = true;
    }
    return [...sizes.entries()].filter(([index]) => wanted[index]);
  }

  #formatUnit(index: number, size: string): Part[] {
    const { style } = this.#columns[index];
    const unit = UNITS[index].slice(0, -1);
    const fractional = index >= SECONDS && this.#columns[index + 1]?.style === "numeric";
    const format = new NumberFormat(this.#choice.tag(), {
      ...(isDigital(style)
        ? { minimumIntegerDigits: style === "2-digit" ? 2 : 1, useGrouping: false }
        : { style: "unit", unit, unitDisplay: style }),
      minimumFractionDigits: fractional ? this.#fractionalDigits : 0,
      maximumFractionDigits: this.#fractionalDigits ?? 9,
      roundingMode: "trunc",
    });
    return format.formatToParts(size).map((part) => ({ ...part, unit }));
  }

  #separator(): string {
    const path = ["NumberElements", "latn", "symbols", "timeSeparator"];
    const bundle = this.#choice.base.replaceAll("-", "_");
    return resourceText(bundle, ...path) ?? resourceText(bundle.split("_")[0], ...path) ?? ":";
  }

  formatToParts(duration: unknown): Part[] {
    const values = readDuration(duration);
    const items: Part[][] = [];
    let onClock = false;
    for (const [index, size] of this.#shown(values)) {
      const signed = items.length === 0 && values.some((value) => value < 0);
      const parts = this.#formatUnit(index, signed ? `-${size}` : size);
      if (onClock) items.at(-1)?.push({ type: "literal", value: this.#separator() }, ...parts);
      else items.push(parts);
      onClock = isDigital(this.#columns[index].style);
    }
    const style = this.#style === "digital" ? "short" : this.#style;
    return new ListFormat(this.#choice.base, { type: "unit", style })
      .formatToParts(items.map(joinParts))
      .flatMap((part) => (part.type === "element" ? (items.shift() ?? []) : [part]));
  }

  format(duration: unknown): string {
    return joinParts(this.formatToParts(duration));
  }

  resolvedOptions(): object {
    const columns = this.#columns.flatMap(({ style, display }, index) => [
      [UNITS[index], style],
      [`${UNITS[index]}Display`, display],
    ]);
    return defined({
      locale: this.#choice.locale,
      numberingSystem: this.#numberingSystem,
      style: this.#style,
      ...Object.fromEntries(columns),
      fractionalDigits: this.#fractionalDigits,
    });
  }
}
