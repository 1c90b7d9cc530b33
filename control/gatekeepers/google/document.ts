// From the Docs API's document to blocks that know where they are. Indexes count UTF-16 units.
import { type Block, DROPPED, type Run, type Shape, tidyBlocks } from "./blocks.ts";
import { isLink } from "./parse.ts";

interface WireElement {
  startIndex: number;
  textRun?: {
    content: string;
    textStyle?: {
      bold?: boolean;
      italic?: boolean;
      strikethrough?: boolean;
      link?: { url?: string };
    };
    suggestedInsertionIds?: string[];
  };
}

interface WireParagraph {
  elements: WireElement[];
  paragraphStyle?: { namedStyleType?: string };
  bullet?: { listId: string; nestingLevel?: number };
  positionedObjectIds?: string[];
}

export interface WireDocument {
  title?: string;
  /** Only an editor is given one. */
  revisionId?: string;
  body: { content: { startIndex: number; endIndex: number; paragraph?: WireParagraph }[] };
  lists?: Record<string, { listProperties?: { nestingLevels?: { glyphType?: string }[] } }>;
  namedRanges?: Record<string, unknown>;
}

export interface Piece extends Run {
  start: number;
}

export interface Paragraph extends Block {
  start: number;
  /** Just after its newline. */
  end: number;
  /** These two are as the Doc has them, whatever tidying does to the block. */
  shape: Shape;
  pieces: Piece[];
  /** It holds something that the Markdown does not show. */
  hides: boolean;
  /** Its newline cannot be deleted: it is the last, or a table or the like follows. */
  fixed: boolean;
}

export interface Body {
  /** Those that the Markdown shows. */
  shown: Paragraph[];
  last: Paragraph;
}

function shapeOf({ bullet, paragraphStyle }: WireParagraph, { lists }: WireDocument): Shape {
  if (!bullet) {
    const name = paragraphStyle?.namedStyleType ?? "";
    return {
      heading: name === "TITLE" ? 1 : Number(/^HEADING_([1-6])$/.exec(name)?.[1] ?? 0),
      depth: 0,
    };
  }
  const depth = bullet.nestingLevel ?? 0;
  const glyph = lists?.[bullet.listId]?.listProperties?.nestingLevels?.[depth]?.glyphType ?? "";
  return { heading: 0, list: /DECIMAL|ALPHA|ROMAN/.test(glyph) ? "number" : "bullet", depth };
}

function piecesOf({ startIndex, textRun }: WireElement): Piece[] {
  // Someone who can only view the document passes the observer check, but sees no suggestions.
  if (!textRun || textRun.suggestedInsertionIds?.length) return [];
  const { bold, italic, strikethrough, link } = textRun.textStyle ?? {};
  const style = {
    link: [link?.url ?? ""].find(isLink),
    bold: bold || undefined,
    italic: italic || undefined,
    strikethrough: strikethrough || undefined,
  };
  const parts = textRun.content.replace(DROPPED, "\n").matchAll(/[^\n]+/g);
  return [...parts].map((part) => ({ ...style, text: part[0], start: startIndex + part.index }));
}

export function bodyOf(document: WireDocument): Body {
  const { content } = document.body;
  const all = content.flatMap(({ startIndex: start, endIndex: end, paragraph }, at) => {
    if (!paragraph) return [];
    const shape = shapeOf(paragraph, document);
    const pieces = paragraph.elements.flatMap(piecesOf);
    const length = pieces.reduce((sum, { text }) => sum + text.length, 0);
    const hides = length < end - start - 1 || Boolean(paragraph.positionedObjectIds?.length);
    const fixed = !content[at + 1]?.paragraph;
    return { ...shape, runs: pieces, start, end, shape, pieces, hides, fixed };
  });
  return { shown: tidyBlocks(all), last: all[all.length - 1] };
}
