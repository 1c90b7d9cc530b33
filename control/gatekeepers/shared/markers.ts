// A service with no idempotency key gets a hidden marker in each Markdown body that an action
// creates. It tells whether a write arrived, and which real thing a simulated one has become.

const MARKER = /(?:\r?\n){0,2}<!-- ngx_cos:([0-9a-f-]{36}) -->/g;

export const newMarker = (): string => crypto.randomUUID();

export const withMarker = (text: string, marker: string): string =>
  `${text}${text && "\n\n"}<!-- ngx_cos:${marker} -->`;

/** Ours is the last: the gadget's text could hold others. */
export const markerOf = (text?: string | null): string | undefined =>
  [...(text ?? "").matchAll(MARKER)].at(-1)?.[1];

export const withoutMarkers = (text?: string | null): string => (text ?? "").replace(MARKER, "");
