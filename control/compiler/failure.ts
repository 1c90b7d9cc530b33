import { evaluate } from "native:modules";
import type { Failure } from "./program.ts";

/** An error whose first stack frame, in the engine's own notation, is the place in the source. */
export function errorOf(file: string, { type, message, line, column }: Failure): Error {
  const make = evaluate("(type, message) => new type(message)", "source") as (
    type: new (message: string) => Error,
    message: string,
  ) => Error;
  const error = make(type === "Error" ? Error : SyntaxError, message);
  error.stack = error.stack?.replace(/source:1:\d+/, () => `${file}:${line}:${column}`);
  return error;
}
