// An edit is kept as the gadget made it, and is matched again whenever it is simulated or applied.
import { block, paragraphs } from "../shared/markdown.ts";
import { compare, type Plan, planAppend, planRewrite } from "./batch.ts";
import type { Block } from "./blocks.ts";
import { bodyOf, type WireDocument } from "./document.ts";
import { parse } from "./parse.ts";
import { render } from "./render.ts";

/** An action's data. With no `old`, it appends. */
export interface Edit {
  old?: string;
  text: string;
  /** The name of a range that its batch creates: proof, in the document, that it went through. */
  marker: string;
}

const MARKER_PREFIX = "ngx_cos ";
const MARKERS_KEPT = 20;

export const newMarker = (): string => `${MARKER_PREFIX}${Date.now()} ${crypto.randomUUID()}`;

export const isApplied = ({ marker }: Edit, { namedRanges }: WireDocument): boolean =>
  Object.hasOwn(namedRanges ?? {}, marker);

export class MatchError extends Error {}

function replaced(blocks: Block[], old: string, text: string): Block[] {
  const content = render(blocks);
  const at = content.indexOf(old);
  if (at < 0) throw new MatchError("The text to replace is not in the document.");
  if (content.includes(old, at + 1)) {
    throw new MatchError(
      "The text to replace is in the document more than once; include more of what is around it.",
    );
  }
  return parse(content.slice(0, at) + text + content.slice(at + old.length));
}

export function simulate(blocks: Block[], { old, text }: Edit): Block[] {
  return old === undefined ? [...blocks, ...parse(text)] : replaced(blocks, old, text);
}

/** None, if the document is already as the edit would leave it. */
export function requestsFor(document: WireDocument, { old, text, marker }: Edit): object[] {
  const body = bodyOf(document);
  const { requests, end }: Plan =
    old === undefined
      ? planAppend(body, parse(text))
      : planRewrite(body, replaced(body.shown, old, text));
  // A range cannot be empty. In an empty document, a second try would find nothing to replace.
  if (!requests.length || end <= 2) return requests;
  const stale = Object.keys(document.namedRanges ?? {})
    .filter((name) => name.startsWith(MARKER_PREFIX))
    .sort()
    .slice(0, 1 - MARKERS_KEPT);
  return [
    ...stale.map((name) => ({ deleteNamedRange: { name } })),
    ...requests,
    { createNamedRange: { name: marker, range: { startIndex: 1, endIndex: end - 1 } } },
  ];
}

/** In full, since the request's body is made only once the edit is approved. */
const blocksOf = (text: string): string =>
  paragraphs(...(text.match(/.{1,30000}/gsu) ?? []).map(block));

export function describe({ old, text }: Edit): string {
  if (old === undefined) return paragraphs("Add this at the end:", blocksOf(text));
  const stretches = compare(old.split("\n"), text.split("\n"), 100);
  const lines = stretches.flatMap(({ same, from, to }) => {
    const marked = (mark: string, some: string[]): string[] =>
      some.map((line) => `${mark} ${line}`);
    if (!same) return [...marked("-", from), ...marked("+", to)];
    if (from.length <= 5) return marked(" ", from);
    const skipped = `@ ${from.length - 4} unchanged lines`;
    return [...marked(" ", from.slice(0, 2)), skipped, ...marked(" ", from.slice(-2))];
  });
  return paragraphs(
    "Replace the lines marked `-` with those marked `+`:",
    blocksOf(lines.join("\n")),
  );
}
