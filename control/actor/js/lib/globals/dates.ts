/** Has Date read text as V8 does. The engine's own parser refuses much that people write. */
import type * as Parser from "lib:date-parse";
import { defineMembers } from "../web/idl.ts";

const EngineDate = globalThis.Date;
const { parse: parseStrictly, now, UTC } = EngineDate;
const { construct } = Reflect;

let parser: typeof Parser | undefined;

function parse(value: unknown): number {
  const text = `${value}`;
  const isUsual =
    text.length === 24
      ? text[10] === "T" && text[17] < "6" && text[23] === "Z"
      : text.length === 10;
  const time = isUsual && text[4] === "-" && text[7] === "-" && parseStrictly(text);
  if (time) return time;
  parser ??= require("lib:date-parse") as typeof Parser;
  return parser.parseDate(text);
}

function timeFrom(value: unknown): unknown {
  if (typeof value === "string") return parse(value);
  if (typeof value !== "object" || value === null || value instanceof EngineDate) return value;
  const exotic = (value as { [Symbol.toPrimitive]?(hint: string): unknown })[Symbol.toPrimitive];
  const primitive = exotic ? exotic.call(value, "default") : value.valueOf();
  if (Object(primitive) === primitive) return parse(value);
  return typeof primitive === "string" ? parse(primitive) : primitive;
}

function CosDate(...args: unknown[]): unknown {
  if (!new.target) return EngineDate();
  if (args.length === 1) args[0] = timeFrom(args[0]);
  if (new.target !== CosDate || args.length > 1) return construct(EngineDate, args, new.target);
  return args.length ? new EngineDate(args[0] as number) : new EngineDate();
}

Object.defineProperties(CosDate, {
  name: { value: "Date" },
  length: { value: 7 },
  prototype: { value: EngineDate.prototype, writable: false },
});
defineMembers(CosDate, { now, parse, UTC });
defineMembers(EngineDate.prototype, { constructor: CosDate });
defineMembers(globalThis, { Date: CosDate });
