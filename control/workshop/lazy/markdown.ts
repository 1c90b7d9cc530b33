// The Markdown parser. It gives tokens, never HTML: ui/markdown.tsx decides what is drawn.

import MarkdownIt from "markdown-it";

const parser = new MarkdownIt({ html: false, breaks: true, maxNesting: 20 });
// A definition draws nothing, and so could hide text from whoever decides on it.
parser.disable("reference");

export const parse = (text: string) => parser.parse(text, {});

export type Token = ReturnType<typeof parse>[number];
