// Turns pages of the manual into a man page, so that each fact is written once. A table becomes a
// list, since its cells are too wide for a terminal.
//
// usage: node deploy/install/man.mjs NAME.SECTION SUMMARY FILE.md ...
import { readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";

const [page, summary, ...files] = process.argv.slice(2);
const [name, section] = page.split(".");
const changelog = readFileSync("deploy/debian/changelog", "utf8");
const [, version, date] = /\((.*?)\).*?> {2}(.*?)\n/s.exec(changelog);

const GLYPHS = { "\\": "\\e", "-": "\\-", "'": "\\(aq", "`": "\\(ga", '"': "\\(dq" };
const plain = (text) =>
  text.replace(
    /[^ -~\n]|[-\\'`"]/gu,
    (char) =>
      GLYPHS[char] ?? `\\[u${char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}]`,
  );
/** A line that starts with a dot would be a request. */
const guarded = (text) => text.replace(/^\./gm, "\\&.");
const FONTS = { strong_open: "\\fB", em_open: "\\fI", strong_close: "\\fR", em_close: "\\fR" };

function inline({ children }) {
  const parts = children.map(({ type, content }) => {
    if (type === "code_inline") return `\\fB${plain(content).replaceAll("/", "/\\:")}\\fR`;
    return type === "softbreak" ? "\n" : (FONTS[type] ?? plain(content));
  });
  return guarded(parts.join(""));
}

/** The first cell is the term. The others are named by their column, where it has a name. */
function row([term, ...cells], [, ...columns]) {
  const lines = cells.map((cell, i) =>
    cell && columns[i] ? `\\fI${columns[i]}:\\fR ${cell}` : cell,
  );
  return `.TP\n${term}\n${lines.filter(Boolean).join("\n.br\n") || "\\&"}`;
}

function* convert(tokens, isFirst) {
  let cells;
  let columns;
  for (const [i, token] of tokens.entries()) {
    const before = tokens[i - 1];
    if (token.type === "tr_open") cells = [];
    else if (token.type === "thead_close") columns = cells;
    else if (token.type === "tr_close" && tokens[i + 1].type !== "thead_close")
      yield row(cells, columns);
    else if (token.type === "list_item_open") yield ".IP \\(bu 2";
    else if (token.type === "code_block" || token.type === "fence")
      yield `.IP\n.nf\n${guarded(plain(token.content))}.fi`;
    else if (token.type !== "inline") continue;
    else if (["th", "td"].includes(before.tag)) cells.push(inline(token));
    else if (before.tag === "p") yield (before.hidden ? "" : ".PP\n") + inline(token);
    else if (before.tag === "h1" && isFirst) yield ".SH DESCRIPTION";
    else yield `.SH "${plain(token.content.replaceAll("`", "").toUpperCase())}"`;
  }
}

const day = new Date(date).toISOString().slice(0, 10);
const lines = [
  `.TH ${name.toUpperCase()} ${section} ${day} "ngx_cos ${version}"\n.nh\n.ad l`,
  `.SH NAME\n${name} \\- ${summary}`,
  ...files.flatMap((file, i) => [
    ...convert(new MarkdownIt().parse(readFileSync(file, "utf8"), {}), !i),
  ]),
  `.SH "SEE ALSO"\n.BR ${name === "cosd" ? "cosctl (1)" : "cosd (8)"},\n.BR nginx (8)`,
  ".PP\nThe whole manual is in \\fBshare/doc/cosd/manual\\fR, below \\fB/usr\\fR or your own prefix.",
];
console.log(lines.join("\n"));
