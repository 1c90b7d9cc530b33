// The browser parses the gadget's CSS, and what is not allowed is taken out before anything is drawn
// with it. So there is no second parser to disagree with the first.

import { allowsStyle } from "./allowed.ts";

/** Hears what was left out. */
export type Refuse = (what: string) => void;

const RULES = new Set([
  "CSSStyleRule",
  "CSSNestedDeclarations",
  "CSSMediaRule",
  "CSSSupportsRule",
  "CSSContainerRule",
  "CSSKeyframesRule",
  "CSSKeyframeRule",
]);

/** What a shorthand leaves in the longhands that the gadget did not mean to set. */
const UNMEANT = new Set(["", "initial", "none", "0", "1", "100%", "stretch"]);

export function filterStyle(style: CSSStyleDeclaration, refuse: Refuse): void {
  for (const property of [...style]) {
    const value = style.getPropertyValue(property);
    if (allowsStyle(property, value)) continue;
    style.removeProperty(property);
    if (!UNMEANT.has(value)) refuse(`this value of the style ${property}`);
  }
}

function filterRules(parent: CSSStyleSheet | CSSGroupingRule, refuse: Refuse): void {
  for (const [index, rule] of [...[...parent.cssRules].entries()].reverse()) {
    if (!RULES.has(rule.constructor.name)) {
      refuse(`the rule ${/^\S*/.exec(rule.cssText)}`);
      parent.deleteRule(index);
      continue;
    }
    if ("style" in rule) filterStyle(rule.style as CSSStyleDeclaration, refuse);
    if ("cssRules" in rule) filterRules(rule as CSSGroupingRule, refuse);
  }
}

/** A constructed sheet ignores @import, and loads nothing until it is adopted. */
export function filteredSheet(text: string, refuse: Refuse): CSSStyleSheet {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(text);
  filterRules(sheet, refuse);
  return sheet;
}
