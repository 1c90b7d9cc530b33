/** ICU's operations on text. */

/** UTS 46 as the URL Standard uses it. `undefined` if the name is not valid. */
export function domainToAscii(domain: string): string | undefined;

export interface Converter {
  readonly converter: unique symbol;
}

export function openConverter(name: string, fatal: boolean): Converter;
/** Keeps an unfinished character for the next call, unless `last`. `undefined` for a fatal error. */
export function convert(converter: Converter, bytes: Uint8Array, last: boolean): string | undefined;
