// Turns the gadget's console output and uncaught errors into log text that names file and line.

import { LOG_LEVELS, MAX_LOG_TEXT } from "../common/messages.ts";
import type { LogLevel } from "../common/records.ts";
import { listen } from "./listen.ts";

export const CLIENT_FILE = "client.js";

const CLIENT_PLACE = /\bclient\.js:\d+/;
const STACK_LINE = /^\s+at |@.*:\d+:\d+$/;
/** Chromium words a syntax error as a failure of the call that added the script. */
const OUR_APPEND = /(?<=^Uncaught SyntaxError: )Failed to execute 'append' on 'Element': /;
const MAX_STACK_LINES = 8;

// V8 keeps ten frames by default, and Cap'n Web's own can fill them.
Object.assign(Error, { stackTraceLimit: 30 });

/** The lines of an error's stack trace, without those of this script. */
function traceOf(error: Error): string[] {
  return String(error.stack)
    .split("\n")
    .filter((line) => STACK_LINE.test(line) && !line.includes("cos-sandbox.js"))
    .slice(0, MAX_STACK_LINES)
    .map((line) => `    ${line.trim()}`);
}

function jsonValue(_key: string, value: unknown): unknown {
  if (typeof value === "bigint" || value instanceof Error) return String(value);
  return value instanceof Map || value instanceof Set ? [...value] : value;
}

function describe(value: unknown): string {
  try {
    if (value instanceof Error)
      return [clip(String(value), MAX_LOG_TEXT / 2), ...traceOf(value)].join("\n");
    if (typeof value === "object" && !(value instanceof Node))
      return JSON.stringify(value, jsonValue);
    return String(value);
  } catch {
    // It is cyclic, or a getter threw.
    return Object.prototype.toString.call(value);
  }
}

function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** Ends the first line of `text` with `place`, shortening the text so that the place always fits. */
function located(text: string, place: string | undefined): string {
  const suffix = place ? ` (${place})` : "";
  return clip(text, MAX_LOG_TEXT - suffix.length).replace(/$/m, suffix);
}

function placeOf(error: unknown): string | undefined {
  return error instanceof Error ? CLIENT_PLACE.exec(traceOf(error).join())?.[0] : undefined;
}

export function captureConsole(log: (level: LogLevel, text: string) => void): void {
  for (const level of LOG_LEVELS) {
    const original = console[level];
    console[level] = (...values: unknown[]) => {
      original(...values);
      log(level, located(values.map(describe).join(" "), placeOf(new Error())));
    };
  }
}

export function captureErrors(report: (error: unknown, text: string) => void): void {
  listen("error", ({ error, message, filename, lineno }) => {
    // A syntax error has no trace, and browsers put it down to the page that holds the script.
    const inClient =
      lineno > 0 && (filename === CLIENT_FILE || filename.startsWith("about:srcdoc"));
    const place = placeOf(error) ?? (inClient ? `${CLIENT_FILE}:${lineno}` : undefined);
    const text = error === null ? message : `Uncaught ${describe(error)}`;
    report(error, located(text.replace(OUR_APPEND, ""), place));
  });
  listen("unhandledrejection", ({ reason }) => {
    report(reason, located(`Unhandled rejection: ${describe(reason)}`, placeOf(reason)));
  });
}
