// Lays the open edits over a document, going on from the last time wherever that still holds.
import { type Block, keyOf } from "./blocks.ts";
import { type Edit, MatchError, simulate } from "./edits.ts";

/** The limit on CPU is for work without a pause. */
const EDITS_AT_ONCE = 10;

/** `edits` turn `start` into `blocks`. */
interface Progress {
  start: Block[];
  edits: Edit[];
  blocks: Block[];
}

const same = (a: Block[], b: Block[]): boolean =>
  a === b || (a.length === b.length && a.every((block, at) => keyOf(block) === keyOf(b[at])));

function simulateAll(start: Block[], edits: Edit[]): Block[] {
  let blocks = start;
  for (const edit of edits) {
    try {
      blocks = simulate(blocks, edit);
    } catch (error) {
      // Its text has changed since, so it would fail if it were approved.
      if (!(error instanceof MatchError)) throw error;
    }
  }
  return blocks;
}

/** What holds of `last`, whose first few edits may be in the document by now. */
function stillTrue(last: Progress, start: Block[], edits: Edit[]): Progress | undefined {
  const applied = last.edits.findIndex(({ marker }) => marker === edits[0]?.marker);
  if (applied < 0 || applied > EDITS_AT_ONCE) return undefined;
  const rest = last.edits.slice(applied);
  return rest.every(({ marker }, at) => marker === edits[at]?.marker) &&
    same(simulateAll(last.start, last.edits.slice(0, applied)), start)
    ? { start, edits: rest, blocks: last.blocks }
    : undefined;
}

export class Replay {
  #last: Progress = { start: [], edits: [], blocks: [] };

  /** Those that run side by side take up each other's progress. */
  async run(start: Block[], edits: Edit[]): Promise<Block[]> {
    for (let own: Progress = { start, edits: [], blocks: start }; ; ) {
      const shared = this.#last === own ? own : stillTrue(this.#last, start, edits);
      if (shared && shared.edits.length > own.edits.length) own = shared;
      const done = edits.slice(0, own.edits.length + EDITS_AT_ONCE);
      own = { start, edits: done, blocks: simulateAll(own.blocks, done.slice(own.edits.length)) };
      this.#last = own;
      if (done.length === edits.length) return own.blocks;
      await new Promise((resolve) => setTimeout(resolve));
    }
  }
}
