/** What ICU knows of locales. Each `tag` is a well-formed BCP 47 tag. */
import type { Handle } from "native:numbers";

/** Puts case, order and keywords in their standard form. Leaves outdated subtags as they are. */
export function normalize(tag: string): string;
export function maximize(tag: string): string;
export function minimize(tag: string): string;

/** Whether there is data for exactly this tag, which has no extensions. */
export function isAvailable(tag: string): boolean;

/** These give ICU's long names, such as "gregorian". The locale's default calendar is first. */
export function calendars(tag: string): string[];
export function usualCalendars(tag: string): string[];
export function collations(tag: string): string[];

/** For these the tag is "und". */
export function allCollations(tag: string): string[];
export function currencies(tag: string): string[];
export function numberingSystems(tag: string): string[];

/** Those of the tag's region, or all if it has none. */
export function timeZones(tag: string): string[];

/** `undefined` if the tag asks for an unknown system, or for one that is not a set of digits. */
export function numberingSystem(tag: string): string | undefined;

export function currencyDigits(code: string): number;

/** Days are 1 to 7 from Sunday. `weekend` has the bit of each such day set. */
export function describe(tag: string): { firstDay: number; weekend: number; rightToLeft: boolean };

/** A string in one of ICU's resource bundles. */
export function resourceText(bundle: string, ...path: string[]): string | undefined;

export function openNames(
  tag: string,
  long: boolean,
  dialect: boolean,
  substitute: boolean,
): Handle<"names">;
/** `type`: 0 to 4 for a language, region, script, calendar or currency. */
export function displayName(names: Handle<"names">, type: number, code: string): string | undefined;
