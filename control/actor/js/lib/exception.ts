import { defineConstants, defineMembers, nameClasses, toText } from "./web/idl.ts";

/** A legacy code: its constant, its number, and whether errors of that name still have it. */
type Code = { s: string; c: number; m: 0 | 1 };

const CODES = require("core-js/internals/dom-exception-constants.js") as Record<string, Code>;

export class DOMException extends Error {
  constructor(message: unknown = "", name: unknown = "Error") {
    super(toText(message));
    defineMembers(this, { name: toText(name) });
  }

  get code(): number {
    const code: Code | undefined = CODES[this.name];
    return code?.m ? code.c : 0;
  }
}

nameClasses({ DOMException });
defineConstants(DOMException, Object.fromEntries(Object.values(CODES).map(({ s, c }) => [s, c])));
