/** Conversions between strings and bytes. `undefined` means that the input is not valid. */

type Bytes = Uint8Array<ArrayBuffer>;
type Source = ArrayBufferLike | Uint8Array;

/** Lone surrogates become U+FFFD. */
export function encodeUtf8(text: string): Bytes;
export function decodeUtf8(bytes: Source): string;
export function decodeUtf8(bytes: Source, fatal: boolean): string | undefined;

/** How many bytes at the end begin a character that more bytes could finish. */
export function unfinishedUtf8(bytes: Source): number;

export function encodeLatin1(text: string): Bytes | undefined;
export function decodeLatin1(bytes: Source): string;

export function fillRandom<View extends Uint8Array>(view: View): View;
