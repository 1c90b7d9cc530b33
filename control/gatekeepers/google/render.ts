// From tidy blocks to Markdown that parse() turns into those very blocks. Gadgets match on this
// text, so each block gets the plainest spelling that does.
import { type Block, keyOf, type Run, STYLES } from "./blocks.ts";
import { parse } from "./parse.ts";

interface Spelling {
  marks: Record<"bold" | "italic" | "strikethrough", [string, string]>;
  text(text: string): string;
}

const MARKERS: Spelling["marks"] = {
  bold: ["**", "**"],
  italic: ["*", "*"],
  strikethrough: ["~~", "~~"],
};

const escaped = (text: string): string =>
  text
    .replace(/[\\*_~`[\]<&]|!$/g, "\\$&")
    .replace(/(^|\v)([-+#=])/g, "$1\\$2")
    .replace(/(^|\v)(\d+)([.)])/g, "$1$2\\$3")
    .replace(/(\s)(#+)$/, "$1\\$2");

const DOUBTFUL: Spelling[] = [
  { marks: MARKERS, text: (text) => text },
  { marks: MARKERS, text: escaped },
];

/** Markers do not work everywhere: not in `**a.**b`, say. */
const SURE: Spelling = {
  marks: { bold: ["<b>", "</b>"], italic: ["<i>", "</i>"], strikethrough: ["<s>", "</s>"] },
  text: (text) => escaped(text).replaceAll("\v", "<br>"),
};

const HARMLESS = /^(?![-+#=]|\d+[.)])[^\\*_~`[<&#\v]*$/;

function destinationOf(url: string): string {
  if (!/[\s()<>\\]|&#?\w+;/.test(url)) return url;
  return `<${url.replace(/[<>\\&]/g, "\\$&")}>`;
}

function spell(runs: Run[], { marks, text }: Spelling): string {
  const open: { name: (typeof STYLES)[number]; value: unknown; closer: string }[] = [];
  let line = "";
  for (const run of [...runs, { text: "" }]) {
    const ended = open.findIndex(({ name, value }) => run[name] !== value);
    for (const { closer } of ended < 0 ? [] : open.splice(ended).reverse()) line += closer;
    for (const name of STYLES) {
      const value = run[name];
      if (!value || open.some((mark) => mark.name === name)) continue;
      const [opener, closer] =
        name === "link" ? ["[", `](${destinationOf(String(value))})`] : marks[name];
      open.push({ name, value, closer });
      line += opener;
    }
    line += text(run.text);
  }
  return line;
}

/** Every item is "1.", so that adding one changes no other's text. */
function prefixOf({ heading, list }: Block): string {
  if (list) return list === "number" ? "1. " : "- ";
  return heading ? `${"#".repeat(heading)} ` : "";
}

function renderBlock(block: Block, indent: string): string {
  const prefix = prefixOf(block);
  const lines = (spelling: Spelling, outer: string): string =>
    outer +
    prefix +
    spell(block.runs, spelling).replaceAll("\v", `\n${outer}${prefix.replace(/./g, " ")}`);
  const [first] = block.runs;
  if (block.runs.length === 1 && !STYLES.some((name) => first[name]) && HARMLESS.test(first.text)) {
    return indent + prefix + first.text;
  }
  const wanted = keyOf({ ...block, depth: 0 });
  const works = (spelling: Spelling): boolean =>
    parse(lines(spelling, "")).map(keyOf).join() === wanted;
  return lines(DOUBTFUL.find(works) ?? SURE, indent);
}

/** The blocks of the latest render(), by key. Finding a spelling is slow, and most blocks recur. */
let recent = new Map<string, string>();

export function render(blocks: Block[]): string {
  const known = recent;
  recent = new Map();
  const indents = [""];
  const parts = blocks.map((block, at) => {
    const indent = indents[block.depth];
    indents[block.depth + 1] = indent + " ".repeat(prefixOf(block).length);
    const tight = at === 0 || (block.list && blocks[at - 1].list);
    const key = indent + keyOf(block);
    const text = known.get(key) ?? renderBlock(block, indent);
    recent.set(key, text);
    return `${tight ? "" : "\n"}${text}\n`;
  });
  return parts.join("");
}
