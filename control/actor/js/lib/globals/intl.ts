/** Has Intl and the built-ins' locale methods come from lib:intl, once they are used. */
import type * as Library from "lib:intl";
import { defineMembers } from "../web/idl.ts";
import { lazyMembers } from "./lazy.ts";

export const EngineIntl = Intl;
const compareByDefault = String.prototype.localeCompare;

let library: typeof Library | undefined;
const load = () => (library ??= require("lib:intl") as typeof Library);

lazyMembers(globalThis, "Intl", load);
lazyMembers(Number.prototype, "toLocaleString", () => load().methodsOf(Number));
lazyMembers(BigInt.prototype, "toLocaleString", () => load().methodsOf(BigInt));
lazyMembers(
  Date.prototype,
  "toLocaleString toLocaleDateString toLocaleTimeString",
  () => load().dateMethods,
);
defineMembers(String.prototype, {
  localeCompare(this: string, other: string, locales = undefined, options = undefined): number {
    if ((locales === undefined && options === undefined) || this === undefined || this === null)
      return compareByDefault.call(this, other);
    return load().collator(locales, options).compare(this, other);
  },
});
