// The requests that turn a Doc into other blocks, touching only what differs, so that the rest
// keeps its fonts, comments and images.
import { diffArrays } from "diff";
import {
  type Block,
  depthAfter,
  keyOf,
  PLAIN,
  type Run,
  type Shape,
  STYLES,
  type Style,
  sameShape,
  textOf,
} from "./blocks.ts";
import type { Body, Paragraph } from "./document.ts";

/** The search takes time by the square of these. Past them, all between the ends counts as changed. */
const PARAGRAPH_EDITS_MAX = 400;
const WORD_EDITS_MAX = 30;

const PRESETS = { bullet: "BULLET_DISC_CIRCLE_SQUARE", number: "NUMBERED_DECIMAL_ALPHA_ROMAN" };

interface Stretch {
  same: boolean;
  from: string[];
  to: string[];
}

export function compare(from: string[], to: string[], maxEditLength: number): Stretch[] {
  const shorter = Math.min(from.length, to.length);
  let [head, tail] = [0, 0];
  while (head < shorter && from[head] === to[head]) head++;
  while (head + tail < shorter && from.at(-1 - tail) === to.at(-1 - tail)) tail++;
  const [old, fresh] = [from, to].map((all) => all.slice(head, all.length - tail));
  const kept = (value: string[]): Stretch => ({ same: true, from: value, to: value });
  const stretches = [kept(from.slice(0, head))];
  const changes = diffArrays(old, fresh, { maxEditLength });
  if (!changes) stretches.push({ same: false, from: old, to: fresh });
  for (const { added, removed, value } of changes ?? []) {
    if (!added && !removed) {
      stretches.push(kept(value));
      continue;
    }
    if (stretches[stretches.length - 1].same) stretches.push({ same: false, from: [], to: [] });
    stretches[stretches.length - 1][added ? "to" : "from"] = value;
  }
  return [...stretches, kept(from.slice(from.length - tail))];
}

interface Range {
  startIndex: number;
  endIndex: number;
}

/** A paragraph as the text's edits leave it, before any change of shape. */
interface Place extends Range {
  shape: Shape;
}

/** One UTF-16 unit in the Doc. It has no style yet if it is new. */
interface Unit {
  index: number;
  style?: Style;
}

const wordsOf = (runs: Run[]): string[] => textOf(runs).match(/\s+|\S+/g) ?? [];

/** The units of the text that the Markdown shows, and those of the blanks before it. */
function unitsOf({ pieces, runs }: Paragraph): { blanks: Unit[]; units: Unit[] } {
  const all = pieces.flatMap((piece) =>
    Array.from({ length: piece.text.length }, (_, at) => ({
      index: piece.start + at,
      style: piece,
    })),
  );
  const blanks = all.splice(0, textOf(pieces).search(/\S/));
  return { blanks, units: all.slice(0, textOf(runs).length) };
}

/** Works down the document. `shift` is how far the edits so far have moved all that is below. */
class Batch {
  readonly requests: object[] = [];
  shift = 0;
  readonly #reshapes: Place[] = [];
  #previous?: Place;
  #previousBlock?: Block;

  #insert(index: number, text: string): void {
    this.requests.push({ insertText: { location: { index }, text } });
    this.shift += text.length;
  }

  #delete(start: number, end: number): void {
    const range = { startIndex: start + this.shift, endIndex: end + this.shift };
    this.requests.push({ deleteContentRange: { range } });
    this.shift -= end - start;
  }

  /** What is hidden between them stays. */
  #deleteUnits(units: Unit[]): void {
    let first = 0;
    for (const [at, { index }] of units.entries()) {
      if (units[at + 1]?.index === index + 1) continue;
      this.#delete(units[first].index, index + 1);
      first = at + 1;
    }
  }

  /** New text takes after its neighbours, so all its styles are set. */
  #style(range: Range, run: Run, had?: Style): void {
    const names = STYLES.filter((name) => !had || had[name] !== run[name]);
    if (!names.length) return;
    const all = { ...run, link: run.link && { url: run.link } };
    const textStyle = Object.fromEntries(names.map((name) => [name, all[name]]));
    this.requests.push({ updateTextStyle: { range, textStyle, fields: names.join() } });
  }

  #styleUnits(units: Unit[], runs: Run[]): void {
    let at = 0;
    for (const run of runs) {
      for (let first = at, end = at + run.text.length; at < end; at++) {
        const { index, style } = units[at];
        const next = at + 1 < end ? units[at + 1] : undefined;
        if (next?.index === index + 1 && next.style === style) continue;
        this.#style({ startIndex: units[first].index, endIndex: index + 1 }, run, style);
        first = at + 1;
      }
    }
  }

  #needsShape(had: Shape, block: Block): boolean {
    return !sameShape({ ...had, depth: depthAfter(this.#previousBlock, had) }, block);
  }

  #placed(place: Place, block: Block): void {
    if (this.#needsShape(place.shape, block)) this.#reshapes.push({ ...place, shape: block });
    [this.#previous, this.#previousBlock] = [place, block];
  }

  #rewrite(units: Unit[], from: Run[], to: Run[]): void {
    const result: Unit[] = [];
    let at = 0;
    for (const stretch of compare(wordsOf(from), wordsOf(to), WORD_EDITS_MAX)) {
      const [old, text] = [units.slice(at, at + stretch.from.join("").length), stretch.to.join("")];
      if (stretch.same) {
        for (const { index, style } of old) result.push({ index: index + this.shift, style });
      } else {
        // Inserting after the old text first gives the new its font.
        const last = old.at(-1) ?? units[at - 1];
        const index = last ? last.index + 1 : units[0].index;
        if (text)
          this.requests.push({ insertText: { location: { index: index + this.shift }, text } });
        this.#deleteUnits(old);
        for (let n = 0; n < text.length; n++) result.push({ index: index + this.shift + n });
        this.shift += text.length;
      }
      at += old.length;
    }
    this.#styleUnits(result, to);
  }

  keep(paragraph: Paragraph, block: Block, same: boolean): void {
    const { start, end, shape } = paragraph;
    const startIndex = start + this.shift;
    // Leading tabs would count as levels of a list.
    const trims = block.list && this.#needsShape(shape, block);
    if (trims || !same) {
      const { blanks, units } = unitsOf(paragraph);
      if (trims) this.#deleteUnits(blanks);
      this.#rewrite(units, paragraph.runs, block.runs);
    }
    this.#placed({ startIndex, endIndex: end + this.shift, shape }, block);
  }

  remove(paragraph: Paragraph): void {
    const { start, end, hides, fixed, shape } = paragraph;
    const startIndex = start + this.shift;
    if (hides) this.#deleteUnits(unitsOf(paragraph).units);
    else this.#delete(start, fixed ? end - 1 : end);
    if (fixed && !hides && !sameShape(shape, PLAIN)) {
      this.#reshapes.push({ startIndex, endIndex: startIndex + 1, shape: PLAIN });
    }
  }

  #fill(startIndex: number, block: Block, shape: Shape): void {
    let at = startIndex;
    for (const run of block.runs) {
      this.#style({ startIndex: at, endIndex: at + run.text.length }, run);
      at += run.text.length;
    }
    this.#placed({ startIndex, endIndex: at + 1, shape }, block);
  }

  /** After the previous paragraph; or, if there is none, before `next`. It takes that one's shape. */
  add(block: Block, next: Paragraph): void {
    const [previous, text] = [this.#previous, textOf(block.runs)];
    const start = previous?.endIndex ?? next.start + this.shift;
    if (previous) this.#insert(start - 1, `\n${text}`);
    else this.#insert(start, `${text}\n`);
    this.#fill(start, block, (previous ?? next).shape);
  }

  /** The first block at the very end, which may be below a table or an image. */
  addLast(block: Block, { shown, last }: Body): void {
    const { start, end, shape } = last;
    this.#previousBlock = shown.at(-1);
    if (end - start > 1) {
      this.#previous = { startIndex: start, endIndex: end, shape };
      this.add(block, last);
      return;
    }
    this.#insert(start, textOf(block.runs));
    this.#fill(start, block, shape);
  }

  /** Neighbours of one kind become a list together. The tabs that set their levels then go. */
  reshape(): void {
    const groups: Place[][] = [];
    for (const place of this.#reshapes) {
      const last = groups.at(-1)?.at(-1);
      const alike = last && sameShape({ ...last.shape, depth: place.shape.depth }, place.shape);
      if (alike && last.endIndex === place.startIndex) groups[groups.length - 1].push(place);
      else groups.push([place]);
    }
    for (const group of groups) {
      const [{ startIndex, shape }] = group;
      const range = { startIndex, endIndex: group[group.length - 1].endIndex };
      const paragraphStyle = {
        namedStyleType: shape.heading ? `HEADING_${shape.heading}` : "NORMAL_TEXT",
      };
      const fields = "namedStyleType,indentStart,indentFirstLine";
      this.requests.push(
        { deleteParagraphBullets: { range } },
        { updateParagraphStyle: { range, paragraphStyle, fields } },
      );
      if (!shape.list) continue;
      let endIndex = range.endIndex;
      for (const { startIndex: index, shape: item } of group.toReversed()) {
        const text = "\t".repeat(item.depth);
        if (text) this.requests.push({ insertText: { location: { index }, text } });
        endIndex += text.length;
      }
      const bulletPreset = PRESETS[shape.list];
      this.requests.push({
        createParagraphBullets: { range: { startIndex, endIndex }, bulletPreset },
      });
    }
  }
}

export interface Plan {
  requests: object[];
  /** The body's end, afterwards. */
  end: number;
}

function plan(body: Body, edit: (batch: Batch) => void): Plan {
  const batch = new Batch();
  edit(batch);
  batch.reshape();
  return { requests: batch.requests, end: body.last.end + batch.shift };
}

export function planAppend(body: Body, blocks: Block[]): Plan {
  return plan(body, (batch) => {
    for (const [at, block] of blocks.entries()) {
      if (at) batch.add(block, body.last);
      else batch.addLast(block, body);
    }
  });
}

export function planRewrite(body: Body, blocks: Block[]): Plan {
  const { shown } = body;
  return plan(body, (batch) => {
    let [a, b] = [0, 0];
    for (const { same, from, to } of compare(
      shown.map(keyOf),
      blocks.map(keyOf),
      PARAGRAPH_EDITS_MAX,
    )) {
      for (let n = 0; n < Math.max(from.length, to.length); n++) {
        if (n >= to.length) batch.remove(shown[a++]);
        else if (n >= from.length) batch.add(blocks[b++], shown[a] ?? body.last);
        else batch.keep(shown[a++], blocks[b++], same);
      }
    }
  });
}
