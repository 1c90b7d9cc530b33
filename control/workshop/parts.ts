// Small pieces that several screens are made of.

import { button, type Child, element } from "../../ngx_cos_module/browser/common/dom.ts";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Characters that draw nothing, or that change the order in which others are drawn. */
const UNSEEN = /((?:(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])+)/u;
const OVERRIDES = /([\u202d\u202e]+)/;

export function time(date: Date, prefix = ""): HTMLElement {
  return element("time", { datetime: date.toISOString() }, prefix + DATE.format(date));
}

function codePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Fills `node` with `text`, and names the characters that `pattern` captures in their place. */
function marked(node: HTMLElement, text: string, pattern: RegExp): HTMLElement {
  for (const [index, part] of text.split(pattern).entries()) {
    node.append(index % 2 ? element("mark", {}, [...part].map(codePoint).join(" ")) : part);
  }
  return node;
}

/** Another's words, which cannot be drawn backwards or reorder those around them. */
export function words(text: string, className = ""): HTMLElement {
  return marked(element("bdi", className ? { class: className } : {}), text, OVERRIDES);
}

/** Text that the user is to decide on: in the order of its bytes, and with nothing unseen. */
export function exact(text: string): HTMLElement {
  return marked(element("code", { class: "exact" }), text, UNSEEN);
}

export function hint(...content: Child[]): HTMLElement {
  return element("p", { class: "hint" }, ...content);
}

export function badge(text: string, kind: "plain" | "problem" = "plain"): HTMLElement {
  return element("span", { class: `badge ${kind}` }, text);
}

/** `subject` tells a screen reader which of several alike this button is. */
export function buttonFor(subject: string, label: string, onClick: () => void): HTMLButtonElement {
  const node = button(label, onClick);
  node.setAttribute("aria-label", `${label}: ${subject}`);
  return node;
}

export function controls(...content: Child[]): HTMLElement {
  return element("div", { class: "controls" }, ...content);
}

/** An item of `cards`: what it is, and beside that what can be done with it. */
export function card(about: Child[], ...actions: Child[]): HTMLElement {
  const text = element("div", { class: "about" }, ...about);
  return element("li", { class: "card" }, text, controls(...actions));
}

export function cards(items: HTMLElement[]): HTMLElement {
  const list = element("ul", { class: "cards" });
  for (const item of items) list.append(item);
  return list;
}

export function input(name: string, attributes: Record<string, string> = {}): HTMLInputElement {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return element("input", { name, ...plain, ...attributes });
}

export function field(label: string, control: HTMLElement, help?: string): HTMLElement {
  const node = element("label", { class: "field" }, element("span", {}, label), control);
  if (help) node.append(element("small", {}, help));
  return node;
}

/** Cards under a heading, or `ifEmpty` in their place. */
export function section(
  id: string,
  heading: string,
  items: HTMLElement[],
  ifEmpty: string,
): HTMLElement {
  const body = items.length > 0 ? cards(items) : element("p", { class: "empty" }, ifEmpty);
  return element("section", { id }, element("h2", {}, heading), body);
}
