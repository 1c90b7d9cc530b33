/** Values as text for the log, in Node's notation. It never calls a gadget's getters. */
import { frames } from "lib:errors";
import { isObject } from "../web/idl.ts";

const DEPTH = 4;
const ITEMS_MAX = 100;
const OBJECTS_MAX = 2000;
const LINE_WIDTH = 100;

/** The getters worth showing of the web classes, whose state is private. */
const WEB_FIELDS: Record<string, string[] | undefined> = {
  URL: ["href"],
  Request: ["method", "url", "headers"],
  Response: ["status", "headers"],
  Blob: ["size", "type"],
  File: ["name", "size", "type"],
  Event: ["type"],
  CustomEvent: ["type", "detail"],
  AbortSignal: ["aborted"],
};
const WEB_MAPS = ["Headers", "URLSearchParams", "FormData"];

export function indent(text: string, margin = "  "): string {
  return margin + text.replaceAll("\n", `\n${margin}`);
}

function quote(text: string): string {
  const json = JSON.stringify(text);
  return text.includes("'") ? json : `'${json.slice(1, -1).replaceAll('\\"', '"')}'`;
}

function showPrimitive(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

function showKey(key: string | symbol): string {
  if (typeof key === "symbol") return `[${key.toString()}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key);
}

function className(value: object): string {
  const prototype = Object.getPrototypeOf(value) as { constructor?: { name?: unknown } } | null;
  if (!prototype) return "[Object: null prototype]";
  const name = prototype.constructor?.name;
  return typeof name === "string" && name ? name : "Object";
}

/** The text of an object that has a notation of its own. */
function showAtom(value: object): string | undefined {
  if (typeof value === "function") return `[Function: ${value.name || "(anonymous)"}]`;
  if (value instanceof Error) return Error.prototype.toString.call(value) + frames(value.stack);
  if (value instanceof RegExp) return String(value);
  if (value instanceof Date)
    return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
  if ([Number, String, Boolean].some((type) => value instanceof type)) {
    return `[${className(value)}: ${showPrimitive(value.valueOf())}]`;
  }
  return undefined;
}

function enclose(open: string, items: string[], close: string): string {
  if (items.length === 0) return open + close;
  const line = `${open} ${items.join(", ")} ${close}`;
  const short = items.every((item) => item.length <= 16);
  if (!line.includes("\n") && (short || line.length <= LINE_WIDTH)) return line;
  return `${open}\n${indent(items.join(",\n"))}\n${close}`;
}

function firstOf<Item>(
  items: Iterable<Item>,
  count: number,
  show: (item: Item) => string,
): string[] {
  const shown: string[] = [];
  for (const item of items) {
    if (shown.length === ITEMS_MAX) return [...shown, `... ${count - ITEMS_MAX} more items`];
    shown.push(show(item));
  }
  return shown;
}

class Inspection {
  readonly #parents: object[] = [];
  readonly #depth: number;
  #objects = 0;

  constructor(depth: number) {
    this.#depth = depth;
  }

  readonly show = (value: unknown): string => {
    if (!isObject(value)) return showPrimitive(value);
    if (this.#parents.includes(value)) return "[Circular]";
    this.#parents.push(value);
    try {
      return this.#showObject(value);
    } catch {
      return "[unreadable]"; // a revoked proxy, or an object that only poses as a built-in
    } finally {
      this.#parents.pop();
    }
  };

  #showObject(value: object): string {
    const atom = showAtom(value);
    const name = className(value);
    if (this.#parents.length > this.#depth + 1 || ++this.#objects > OBJECTS_MAX) {
      return atom ?? `[${name}]`;
    }
    if (atom !== undefined) {
      const fields = value instanceof Error ? this.#errorFields(value) : [];
      return fields.length ? enclose(`${atom} {`, fields, "}") : atom;
    }
    if (Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView))) {
      const list = value as unknown[];
      const open = name === "Array" ? "[" : `${name}(${list.length}) [`;
      return enclose(open, firstOf(list, list.length, this.show), "]");
    }
    const sized = value instanceof Map || value instanceof Set;
    const open = sized ? `${name}(${value.size}) {` : name === "Object" ? "{" : `${name} {`;
    return enclose(open, [...this.#contents(value), ...this.#fields(value)], "}");
  }

  #contents(value: object): string[] {
    const pair = ([key, item]: [unknown, unknown]): string =>
      `${this.show(key)} => ${this.show(item)}`;
    const read = (key: string): string => `${key}: ${this.show(Reflect.get(value, key))}`;
    if (value instanceof Set) return firstOf(value, value.size, this.show);
    if (value instanceof Map) return firstOf(value, value.size, pair);
    if (value instanceof ArrayBuffer || value instanceof DataView) return [read("byteLength")];
    const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (!WEB_MAPS.includes(tag)) return WEB_FIELDS[tag]?.map(read) ?? [];
    const pairs = [...(value as Iterable<[unknown, unknown]>)];
    return firstOf(pairs, pairs.length, pair);
  }

  #fields(value: object): string[] {
    const keys = Reflect.ownKeys(value).filter((key) =>
      Object.prototype.propertyIsEnumerable.call(value, key),
    );
    return firstOf(keys, keys.length, (key) => {
      const field = Object.getOwnPropertyDescriptor(value, key) ?? {};
      const accessor = "get" in field && (field.get ? "[Getter]" : "[Setter]");
      return `${showKey(key)}: ${accessor || this.show(field.value)}`;
    });
  }

  #errorFields(error: Error): string[] {
    const hidden = ["cause", "errors", "error", "suppressed"].flatMap((key) => {
      const field = Object.getOwnPropertyDescriptor(error, key);
      return field && !field.enumerable ? [`[${key}]: ${this.show(field.value)}`] : [];
    });
    return [...this.#fields(error), ...hidden];
  }
}

export function inspect(value: unknown, depth = DEPTH): string {
  return new Inspection(depth).show(value);
}
