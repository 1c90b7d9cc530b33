// remote-dom's HTML parser drops a lone "<" or ">", as in the selector "ul > li", and knows only five
// named characters. So markup is first put in a form that it reads as a browser would.

import { decodeHTMLStrict } from "entities/decode";

const COMMENT_TAG_OR_BRACKET = /<!--[\s\S]*?-->|<\/?[a-z](?:"[^"]*"|'[^']*'|[^"'<>])*>|[<>]/gi;

const numbered = (text: string): string =>
  Array.from(text, (character) => `&#${character.codePointAt(0)};`).join("");

function simplify(html: string): string {
  return html
    .replace(COMMENT_TAG_OR_BRACKET, (token) => {
      if (token.startsWith("<!--")) return "";
      return token.length === 1 ? numbered(token) : token;
    })
    .replace(/&\w+;/g, (reference) => numbered(decodeHTMLStrict(reference)));
}

export function extendMarkup(): void {
  const own = Object.getOwnPropertyDescriptor(Element.prototype, "innerHTML");
  Object.defineProperty(Element.prototype, "innerHTML", {
    ...own,
    set(this: Element, html: unknown) {
      own?.set?.call(this, simplify(String(html ?? "")));
    },
  });
}
