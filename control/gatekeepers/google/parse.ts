// From Markdown to blocks. What a Doc has no form for stays as it was written.
import markdownIt, { type Token } from "markdown-it";
import { type Block, DROPPED, PLAIN, type Run, type Shape, tidyBlocks } from "./blocks.ts";

const parser = markdownIt({ html: true });
parser.disable(["blockquote", "code", "html_block", "reference", "table"]);
parser.normalizeLink = (url) => url;
parser.normalizeLinkText = (text) => text;

const MARKS = new Map<string, "bold" | "italic" | "strikethrough">([
  ["strong", "bold"],
  ["b", "bold"],
  ["em", "italic"],
  ["i", "italic"],
  ["s", "strikethrough"],
  ["del", "strikethrough"],
]);

export const isLink = (url: string): boolean =>
  /^[^\s\p{Cc}][^\p{Cc}]*$/u.test(url) && parser.validateLink(url);

function literalOf(token: Token): string {
  const { type, markup, content } = token;
  if (type === "softbreak" || type === "hardbreak") return "\n";
  if (type === "image") return `![${content}](${token.attrGet("src")})`;
  if (type === "hr") return "---";
  if (type === "fence") return `${markup}${token.info}\n${content.replace(/\n?$/, "\n")}${markup}`;
  if (type === "html_inline") return content.replace(/^<br ?\/?>$/i, "\n");
  return type === "code_inline" ? markup + content + markup : content;
}

function runsOf(tokens: Token[]): Run[] {
  const runs: Run[] = [];
  const open = { bold: 0, italic: 0, strikethrough: 0 };
  let link: string | undefined;
  for (const token of tokens) {
    const html = token.type === "html_inline" ? /^<(\/?)(\w+)>$/.exec(token.content) : null;
    const mark = MARKS.get(html?.[2].toLowerCase() ?? token.tag);
    if (mark) {
      open[mark] = Math.max(0, open[mark] + (html ? (html[1] ? -1 : 1) : token.nesting));
    } else if (token.tag === "a") {
      link = [String(token.attrGet("href") ?? "")].find(isLink);
    } else {
      runs.push({
        text: literalOf(token).replaceAll("\n", "\v").replace(DROPPED, ""),
        link,
        bold: open.bold > 0 || undefined,
        italic: open.italic > 0 || undefined,
        strikethrough: open.strikethrough > 0 || undefined,
      });
    }
  }
  return runs;
}

export function parse(markdown: string): Block[] {
  const blocks: Block[] = [];
  const lists: Shape["list"][] = [];
  let heading = 0;
  let item: Block | undefined;
  for (const token of parser.parse(markdown, {})) {
    const { type, tag, nesting } = token;
    if (tag === "ul" || tag === "ol") {
      if (nesting > 0) lists.push(tag === "ul" ? "bullet" : "number");
      else lists.pop();
    } else if (tag === "li") {
      item = undefined;
    } else if (/^h\d/.test(tag)) {
      heading = nesting > 0 ? Number(tag[1]) : 0;
    } else if (["inline", "fence", "hr"].includes(type)) {
      const runs = runsOf(token.children ?? [token]);
      if (item) {
        item.runs = [...item.runs, { text: "\v" }, ...runs];
      } else if (lists.length) {
        item = { heading: 0, list: lists.at(-1), depth: lists.length - 1, runs };
        blocks.push(item);
      } else {
        blocks.push({ ...PLAIN, heading, runs });
      }
    }
  }
  return tidyBlocks(blocks);
}
