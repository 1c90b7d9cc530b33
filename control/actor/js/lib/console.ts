/** The Console Standard, writing to the gadget's log. */
import { frames } from "lib:errors";
import { log, now } from "native:events";
import { indent, inspect } from "./console/inspect.ts";
import { isObject } from "./web/idl.ts";

type Level = Parameters<typeof log>[0];

const TABLE_ROWS_MAX = 100;

const counts = new Map<string, number>();
const timers = new Map<string, number>();
let margin = "";

function plain(value: unknown): string {
  return typeof value === "string" ? value : inspect(value);
}

function numeric(value: unknown, parse: (text: string) => number): string {
  if (typeof value === "bigint") return inspect(value);
  return typeof value === "symbol" || isObject(value) ? "NaN" : inspect(parse(String(value)));
}

function json(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return inspect(value);
  }
}

const SPECIFIERS: Record<string, ((value: unknown) => string) | undefined> = {
  "%s": plain,
  "%d": (value) => numeric(value, Number),
  "%i": (value) => numeric(value, parseInt),
  "%f": (value) => numeric(value, parseFloat),
  "%j": json,
  "%o": inspect,
  "%O": inspect,
  "%c": () => "",
};

function format(values: unknown[]): string {
  const [first, ...rest] = values;
  if (typeof first !== "string" || rest.length === 0) return values.map(plain).join(" ");
  const filled = first.replace(/%./g, (specifier) => {
    const convert = SPECIFIERS[specifier];
    if (convert && rest.length) return convert(rest.shift());
    return specifier === "%%" ? "%" : specifier;
  });
  return [filled, ...rest.map(plain)].join(" ");
}

function print(level: Level, text: string): void {
  log(level, margin ? indent(text, margin) : text);
}

function printer(level: Level): (...values: unknown[]) => void {
  return (...values) => {
    print(level, format(values));
  };
}

function group(...label: unknown[]): void {
  if (label.length) print("log", format(label));
  margin += "  ";
}

function timeLog(label: unknown = "default", ...values: unknown[]): void {
  const name = String(label);
  const start = timers.get(name);
  if (start === undefined) print("warn", `Timer '${name}' does not exist`);
  else print("log", [`${name}: ${(now() - start).toFixed(3)}ms`, ...values.map(plain)].join(" "));
}

function drawTable(data: object, wanted: unknown): string {
  const entries = data instanceof Map || data instanceof Set ? [...data] : data;
  const all = Object.entries(entries as Record<string, unknown>);
  const rows = all.slice(0, TABLE_ROWS_MAX).map(([index, row]) => ({
    index,
    cells: new Map<string, unknown>(isObject(row) ? Object.entries(row) : [["Values", row]]),
  }));
  const columns = Array.isArray(wanted)
    ? wanted.map(String)
    : [...new Set(rows.flatMap(({ cells }) => [...cells.keys()]))];
  const header = ["(index)", ...columns];
  const body = rows.map(({ index, cells }) => [
    index,
    ...columns.map((column) => (cells.has(column) ? inspect(cells.get(column), 0) : "")),
  ]);
  const lines = [header, ...body];
  const widths = header.map((_, at) => Math.max(...lines.map((line) => line[at]?.length ?? 0)));
  const drawn = lines.map((line) => line.map((cell, at) => cell.padEnd(widths[at] ?? 0)));
  const more = all.length > rows.length ? `\n... ${all.length - rows.length} more rows` : "";
  return drawn.map((line) => line.join(" | ").trimEnd()).join("\n") + more;
}

/** For the methods that drive a debugger. */
const ignore = (): undefined => undefined;

export const console = {
  debug: printer("debug"),
  info: printer("info"),
  log: printer("log"),
  warn: printer("warn"),
  error: printer("error"),
  dirxml: printer("log"),
  dir(value: unknown, options?: { depth?: number | null }): void {
    print("log", inspect(value, options?.depth === null ? Infinity : options?.depth));
  },
  table(data: unknown, columns?: unknown): void {
    print("log", isObject(data) ? drawTable(data, columns) : plain(data));
  },
  trace(...values: unknown[]): void {
    print("log", `Trace: ${format(values)}`.replace(/: $/, "") + frames(new Error().stack));
  },
  assert(condition: unknown, ...values: unknown[]): void {
    if (!condition) print("error", `Assertion failed: ${format(values)}`.replace(/: $/, ""));
  },
  group,
  groupCollapsed: group,
  groupEnd(): void {
    margin = margin.slice(2);
  },
  count(label: unknown = "default"): void {
    const name = String(label);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    print("log", `${name}: ${count}`);
  },
  countReset(label: unknown = "default"): void {
    counts.delete(String(label));
  },
  time(label: unknown = "default"): void {
    timers.set(String(label), now());
  },
  timeLog,
  timeEnd(label: unknown = "default"): void {
    timeLog(label);
    timers.delete(String(label));
  },
  context: (): object => console,
  clear: ignore,
  profile: ignore,
  profileEnd: ignore,
  timeStamp: ignore,
};

Object.defineProperty(console, Symbol.toStringTag, { value: "console", configurable: true });

export function reportError(error: unknown): void {
  log("error", `Uncaught ${plain(error)}`);
}
