/** ICU's formats for numbers, plurals, relative times and lists. A `locale` is a BCP 47 tag. */

/** `category` is a UFieldCategory, and `field` one of that category's. Fields nest. */
export type Field = [category: number, field: number, start: number, end: number];
export type Formatted = [text: string, ...fields: Field[]];

/** A string is an exact decimal. */
export type Amount = number | string;

export interface Handle<Kind> {
  readonly kind: Kind;
}

export function openNumber(locale: string, skeleton: string): Handle<"number">;
export function numberText(format: Handle<"number">, value: Amount): string;
export function formatNumber(format: Handle<"number">, value: Amount): Formatted;

export function openRange(locale: string, skeleton: string): Handle<"range">;
export function formatRange(format: Handle<"range">, from: Amount, to: Amount): Formatted;

export function openPlurals(locale: string, ordinal: boolean): Handle<"plurals">;
export function pluralCategories(rules: Handle<"plurals">): string[];
export function selectPlural(rules: Handle<"plurals">, as: Handle<"number">, value: Amount): string;
export function selectRangePlural(
  rules: Handle<"plurals">,
  as: Handle<"range">,
  from: Amount,
  to: Amount,
): string;

/** `width`: 0 to 2 for long, short and narrow. `unit`: 0 to 7 for year to second. */
export function openRelative(locale: string, width: number): Handle<"relative">;
export function formatRelative(
  format: Handle<"relative">,
  offset: number,
  unit: number,
  numeric: boolean,
): Formatted;

/** `type`: 0 to 2 for and, or and units. */
export function openList(locale: string, type: number, width: number): Handle<"list">;
export function formatList(format: Handle<"list">, items: string[], count: number): Formatted;
