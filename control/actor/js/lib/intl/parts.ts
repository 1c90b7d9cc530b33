/** Turning ICU's nested fields into the flat lists of the `...ToParts` methods. */
import type { Field, Formatted } from "native:numbers";

/** UFieldCategory. */
export const CATEGORY = { date: 1, number: 2, list: 3 };
const FIRST_SPAN_CATEGORY = 0x1000;

export interface Part {
  type: string;
  value: string;
  source?: string;
  unit?: string;
}

/** A field's type, or `undefined` to ignore it. `end` is 1 within the second half of a range. */
export type Namer = (category: number, field: number, end: number) => string | undefined;

export function isRange([, ...fields]: Formatted): boolean {
  return fields.some(([category]) => category >= FIRST_SPAN_CATEGORY);
}

export function toParts([text, ...fields]: Formatted, name: Namer, withSource = false): Part[] {
  // Each character belongs to the smallest field that covers it, and perhaps to one end of a range.
  const owners = new Array<Field | undefined>(text.length);
  const ends = new Array<number | undefined>(text.length);
  for (const entry of fields.sort((a, b) => b[3] - b[2] - (a[3] - a[2]))) {
    const [category, field, start, end] = entry;
    if (category < FIRST_SPAN_CATEGORY) {
      if (name(category, field, 0)) owners.fill(entry, start, end);
    } else if (withSource) {
      ends.fill(field, start, end);
    }
  }

  const parts: Part[] = [];
  for (let start = 0, at = 1; at <= text.length; at++) {
    const [owner, end] = [owners[start], ends[start]];
    if (at < text.length && owners[at] === owner && ends[at] === end) continue;
    const type = (owner && name(owner[0], owner[1], end ?? 0)) ?? "literal";
    const part: Part = { type, value: text.slice(start, at) };
    if (withSource) part.source = end === undefined ? "shared" : end ? "endRange" : "startRange";
    parts.push(part);
    start = at;
  }
  return parts;
}

export function joinParts(parts: Part[]): string {
  return parts.map(({ value }) => value).join("");
}

export function requireEnds(from: unknown, to: unknown): void {
  if (from === undefined || to === undefined) throw new TypeError("A range needs both its ends.");
}
