/** ICU's operations on text. A `locale` is a BCP 47 tag. */

export interface Collator {
  readonly collator: unique symbol;
}

/** Its settings are the tag's "-u-" keywords. */
export function openCollator(locale: string): Collator;
export function collatorSettings(of: Collator): { upperFirst: boolean; ignorePunctuation: boolean };
/** Converts both to strings. */
export function compare(collator: Collator, a: unknown, b: unknown): number;

export interface Breaker {
  readonly breaker: unique symbol;
}

/** `granularity`: 0 for graphemes, 1 for words, 2 for sentences. */
export function openBreaker(locale: string, granularity: number): Breaker;
/** The bytes of an Int32Array: where each segment ends, negated unless it is like a word. */
export function findBreaks(breaker: Breaker, text: string): Uint8Array<ArrayBuffer>;

export function changeCase(locale: string, text: string, upper: boolean): string;

/** UTS 46 as the URL Standard uses it. `undefined` if the name is not valid. */
export function domainToAscii(domain: string): string | undefined;

export interface Converter {
  readonly converter: unique symbol;
}

export function openConverter(name: string, fatal: boolean): Converter;
/** Keeps an unfinished character for the next call, unless `last`. `undefined` for a fatal error. */
export function convert(converter: Converter, bytes: Uint8Array, last: boolean): string | undefined;
