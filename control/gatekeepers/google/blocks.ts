// What Markdown and a Doc have in common: paragraphs, each with a shape and runs of styled text.

export interface Style {
  bold?: boolean;
  italic?: boolean;
  strikethrough?: boolean;
  link?: string;
}

export interface Run extends Style {
  /** A line break is "\v", as in a Doc. */
  text: string;
}

export interface Shape {
  /** 1 to 6; or 0. */
  heading: number;
  list?: "bullet" | "number";
  depth: number;
}

export interface Block extends Shape {
  runs: Run[];
}

export const STYLES = ["link", "strikethrough", "bold", "italic"] as const;
export const PLAIN: Shape = { heading: 0, depth: 0 };
const DEPTH_MAX = 8;

/** What Google drops from inserted text. It also marks its own widgets with private characters. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it is to find
export const DROPPED = /[\u0000-\u0008\u000c-\u001f\ue000-\uf8ff]/g;

export const textOf = (runs: Run[]): string => runs.map(({ text }) => text).join("");

export const sameStyle = (a: Style, b: Style): boolean =>
  STYLES.every((name) => a[name] === b[name]);

export const sameShape = (a: Shape, b: Shape): boolean =>
  a.heading === b.heading && a.list === b.list && a.depth === b.depth;

/** Equal for equal blocks, if their runs are tidy. */
export const keyOf = ({ heading, list, depth, runs }: Block): string =>
  JSON.stringify([heading, list, depth, runs.map((run) => [run.text, STYLES.map((s) => run[s])])]);

/** Markdown cannot skip a level. */
export const depthAfter = (previous: Shape | undefined, { depth }: Shape): number =>
  Math.min(depth, previous?.list ? previous.depth + 1 : 0, DEPTH_MAX);

function shared(a: Style, b: Style): Style {
  return Object.fromEntries(
    STYLES.map((name) => [name, a[name] === b[name] ? a[name] : undefined]),
  );
}

/** One spelling: trimmed, joined where alike, and with a space styled as both its neighbours are. */
export function tidyRuns(runs: Run[]): Run[] {
  const tidy: Run[] = [];
  const add = (style: Style, text: string): void => {
    const last = tidy.at(-1);
    if (last && sameStyle(last, style)) last.text += text;
    else if (text) tidy.push({ ...style, text });
  };
  let space = "";
  for (const run of runs) {
    const started = run.text.trimStart();
    const core = started.trimEnd();
    space += run.text.slice(0, run.text.length - started.length);
    if (!core) continue;
    if (tidy.length) add(shared(tidy[tidy.length - 1], run), space);
    add(run, core);
    space = started.slice(core.length);
  }
  return tidy;
}

/** As Markdown can hold them: with none that is blank. */
export function tidyBlocks<T extends Block>(blocks: T[]): T[] {
  const tidy: T[] = [];
  for (const block of blocks) {
    const runs = tidyRuns(block.runs);
    if (runs.length) tidy.push({ ...block, runs, depth: depthAfter(tidy.at(-1), block) });
  }
  return tidy;
}
