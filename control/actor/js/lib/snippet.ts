// Runs an agent's code once, and puts what came of it into words. Nothing here is a guard.

import { frames } from "lib:errors";
import { importServer, marginOf } from "lib:modules";
import { keepCallSites, setEntries } from "lib:rpc";
import { env, RpcTarget } from "lib:workers";
import { evaluate, readFile } from "native:modules";
import { inspect } from "./console/inspect.ts";

const INSPECT_DEPTH = 16;
const LONE_FUNCTION =
  /^(\s*)export default( async function\b.*\}| (?:async )?\([\w, ]*\) =>.*[^;]);?$/s;

interface Thrown {
  name: string;
  message: string;
  stack: string;
  line?: number;
  column?: number;
}

function isPlain(value: unknown): boolean {
  if (typeof value !== "object" || value === null) {
    return typeof value === "number"
      ? Number.isFinite(value)
      : !["bigint", "function", "symbol"].includes(typeof value);
  }
  const prototype: unknown = Object.getPrototypeOf(value);
  return [Object.prototype, Array.prototype, Date.prototype, null].includes(prototype as null);
}

/** JSON.stringify() alone would turn a Map or a stub into `{}` without a word. */
function show(value: unknown): string {
  try {
    return JSON.stringify(value, function (this: Record<string, unknown>, key, member: unknown) {
      if (!isPlain(this[key])) throw new TypeError("not JSON");
      return member;
    });
  } catch {
    return inspect(value, INSPECT_DEPTH);
  }
}

function describeThrown(thrown: unknown): Thrown {
  if (!(thrown instanceof Error)) {
    return { name: "Error", message: `Threw ${inspect(thrown)}`, stack: "" };
  }
  const stack = frames(thrown.stack)
    .slice(1)
    .replace(/(?<=\(snippet\.js:1:)\d+/g, (at) => `${Number(at) - marginOf("snippet.js")}`);
  const [, line, column] = /snippet\.js:(\d+)(?::(\d+))?/.exec(stack) ?? [];
  return {
    name: String(thrown.name),
    message: String(thrown.message),
    stack,
    line: line ? Number(line) : undefined,
    column: column ? Number(column) : undefined,
  };
}

/**
 * Most code is one function with nothing for the compiler to do, and the compiler would take most of
 * the run's time. Undefined for all else, and for a mistake, which the compiler words better.
 */
function loneFunction(): unknown {
  const text = readFile("snippet.js", false)?.trimEnd() ?? "";
  const [, before, rest] = LONE_FUNCTION.exec(text) ?? [];
  if (!rest || /\b(import|using|yield|this|for\s+await)\b/.test(rest)) return undefined;
  try {
    return evaluate(`${before}"use strict";(${rest}\n)`, "snippet.js"); // as wide as what it replaces
  } catch {
    return undefined;
  }
}

async function execute(self: object): Promise<unknown> {
  const main =
    loneFunction() ??
    ((await importServer())?.snippet as { default?: unknown } | undefined)?.default;
  if (typeof main !== "function") {
    throw new TypeError('The code must have "export default async function (self, env, ctx)".');
  }
  const awaited: unknown[] = [];
  const ctx = { props: {}, waitUntil: (promise: unknown) => void awaited.push(promise) };
  const value: unknown = await main(Object.freeze(self), env, ctx);
  while (awaited.length) await Promise.all(awaited.splice(0));
  return value;
}

/** The main interface of cosd's session. */
class Control extends RpcTarget {
  async run(self: object): Promise<{ result?: string; error?: Thrown }> {
    try {
      const value = await execute(self);
      return value === undefined ? {} : { result: show(value) };
    } catch (thrown) {
      return { error: describeThrown(thrown) };
    }
  }
}

export function start(): void {
  keepCallSites();
  setEntries(new RpcTarget(), new Control());
}
