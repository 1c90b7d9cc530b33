/** Conversions between strings and bytes. `undefined` means that the input is not valid. */

type Bytes = Uint8Array<ArrayBuffer>;
type Source = ArrayBufferLike | ArrayBufferView;

/** Lone surrogates become U+FFFD. */
export function encodeUtf8(text: string): Bytes;
export function decodeUtf8(bytes: Source): string;
export function decodeUtf8(bytes: Source, fatal: boolean): string | undefined;

/** How many bytes at the end begin a character that more bytes could finish. */
export function unfinishedUtf8(bytes: Source): number;

export function encodeLatin1(text: string): Bytes | undefined;
export function decodeLatin1(bytes: Source): string;

/** The standard alphabet. White space is skipped, and padding is optional. */
export function fromBase64(text: string): Bytes | undefined;
export function toBase64(bytes: Source): string;
export function toHex(bytes: Source): string;

export function fillRandom<View extends ArrayBufferView>(view: View): View;
