// Markdown that somebody else wrote. HTML in it stays text, an image is only named, and a link is
// followed by its address, and cannot be clicked.

import { type ComponentChildren, h, type VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { loadScript } from "../app/lazy.ts";
import { Store, useStore } from "../app/store.ts";
import type { Token } from "../lazy/markdown.ts";
import { Exact, marked } from "./text.tsx";

/** A longer text is shown as it was written. */
const MAX_LENGTH = 64 * 1024;
const TAGS = new Set("p ul ol li blockquote em strong s table thead tbody tr th td".split(" "));

const parser = new Store<((text: string) => Token[]) | undefined>(undefined);

function target(token: Token, attribute: string): ComponentChildren {
  const title = token.attrGet("title");
  return [" (", <Exact text={String(token.attrGet(attribute))} />, title && ` ${title}`, ")"];
}

function leaf(token: Token): ComponentChildren {
  switch (token.type) {
    case "inline":
      return draw([...(token.children ?? [])].reverse());
    case "code_inline":
      return <Exact text={token.content} />;
    case "code_block":
    case "fence":
      return (
        <pre>
          <Exact text={token.content.replace(/\n$/, "")} />
        </pre>
      );
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      return ["Image: ", marked(token.content), target(token, "src")];
    default:
      return marked(token.content);
  }
}

function branch(token: Token, content: ComponentChildren): ComponentChildren {
  if (token.type === "link_open") {
    return token.markup === "autolink" ? content : [content, target(token, "href")];
  }
  // Not a heading of the page, for which it could otherwise pass.
  if (token.type === "heading_open") return <p class="title">{content}</p>;
  if (token.hidden || !TAGS.has(token.tag)) return content;
  return h(token.tag, { start: token.attrGet("start") }, content);
}

/** Takes tokens from the end of `rest`, up to the one that closes the present level. */
function draw(rest: Token[]): ComponentChildren[] {
  const nodes: ComponentChildren[] = [];
  for (let token = rest.pop(); token && token.nesting >= 0; token = rest.pop()) {
    nodes.push(token.nesting > 0 ? branch(token, draw(rest)) : leaf(token));
  }
  return nodes;
}

/** Until the parser has loaded, and if it cannot, the text is shown as it was written. */
export function Markdown({ text }: { text: string }): VNode {
  const parse = useStore(parser);
  useEffect(() => {
    if (parse) return;
    loadScript("markdown").then(
      (script) => (parser.value = script.parse),
      () => {},
    );
  }, []);
  const nodes = useMemo(
    () => (parse && text.length <= MAX_LENGTH ? draw(parse(text).reverse()) : undefined),
    [parse, text],
  );
  return <div class={nodes ? "markdown" : "markdown raw"}>{nodes ?? marked(text)}</div>;
}
