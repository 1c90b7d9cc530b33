// Asks the browser's parser what the suspect places in some markup are. Nothing here is relied on
// for safety, so it uses the page's built-ins, and parses only text that has no such places left.

export type Place = "tag" | "script";

const MARK = /<cos-(\d+)/g;
const CODE = /^$|script$|json$|^(module|importmap|speculationrules)$/i;
/** From the end of a tag's name to the end of the tag. */
const TAG_REST = /(?:[^=>]+|=\s*(?:"[^"]*"|'[^']*')?)*(>)?/y;

function parse(markup: string): DocumentFragment {
  const template = document.createElement("template");
  template.innerHTML = markup;
  return template.content;
}

/** By their offsets. Those that are left out are text. */
export function survey(markup: string, suspect: string): Map<number, Place> {
  let marked = "";
  let done = 0;
  for (const found of markup.matchAll(new RegExp(suspect, "gi"))) {
    marked += `${markup.slice(done, found.index)}<cos-${found.index}`;
    done = found.index + found[0].length;
  }
  const places = new Map<number, Place>();
  for (const element of parse(`${marked}>`).querySelectorAll("*")) {
    if (element.localName.startsWith("cos-")) places.set(Number(element.localName.slice(4)), "tag");
    if (element.localName !== "script") continue;
    const place = CODE.test(element.getAttribute("type") ?? "") ? "script" : "tag";
    for (const [, offset] of element.textContent.matchAll(MARK)) places.set(Number(offset), place);
  }
  return places;
}

export interface Tag {
  /** From the end of its name. */
  text: string;
  attributes: ArrayLike<Attr>;
  selfClosing: boolean;
}

/** The tag whose name ends at `start`, if it is whole. */
export function readTag(markup: string, start: number): Tag | undefined {
  TAG_REST.lastIndex = start;
  const [text = "", end] = TAG_REST.exec(markup) ?? [];
  const element = end && parse(`<p${text.replaceAll("<", "&lt;")}`).firstElementChild;
  if (!element) return undefined;
  return { text, attributes: element.attributes, selfClosing: text.endsWith("/>") };
}
