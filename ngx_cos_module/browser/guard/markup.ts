// Makes any markup safe to parse, in any context, and leaves all but a few tags byte for byte.
//
// No parser makes an element without its name after a "<" in the text. So each such place, whether
// or not it is a tag, is replaced: by a tag that is written here, or by something that cannot be
// one. The browser's parser says which (survey.ts), and a wrong answer can only spoil the text.

import { ENGINE, find, lowerCase, replaceAll, slice, startsWith } from "./builtins.ts";
import { FRAME_PREFIX } from "./nested.ts";
import { readTag, survey } from "./survey.ts";

/** The elements that are looked for, each with its one attribute that matters. */
export const VETTED: Record<string, string | undefined> = Object.assign(
  Object.create(null),
  { link: "rel", iframe: "srcdoc", template: "shadowrootmode" },
  // WebKit connects to a link that is to open in a new window, though none may open.
  ENGINE === "WebKit" && { a: "target", area: "target", base: "target" },
);

const NAMES = Object.keys(VETTED);
const BEGINNINGS = NAMES.flatMap((name) => [...name].map((_, end) => name.slice(0, end + 1)));

/** XML may have a prefix. At the end of the text, a later document.write() could finish the name. */
const SUSPECT = new RegExp(
  `<([^\\t\\n\\f\\r /<>]*:)?(${NAMES.join("|")})(?=[\\t\\n\\f\\r />])|<(?:${BEGINNINGS.join("|")})?$`,
  "gi",
);
/** The page's code must not get hold of the pattern itself, which it could change. */
const SUSPECT_SOURCE = SUSPECT.source;
const PLAIN_NAME = /^[^\0- "'/<=>]+$/;
/** The kinds of <link> that ask the policy before they touch the network. */
const CHECKED_LINK =
  /^ *(?:(?:alternate|icon|modulepreload|preload|shortcut|stylesheet)(?: +|$))*$/i;
/** A name with "<" in it counts as "_blank". */
const NEW_WINDOW = /^_blank$|</i;
const SPECIAL = /[&"<]/g;

const charCodeOf: Record<string, string> = Object.create(null);
for (const name of NAMES.flatMap((name) => [name, name.toUpperCase()])) {
  charCodeOf[name.charAt(0)] = name.charCodeAt(0).toString(16);
}

const entityOf = (found: string): string =>
  found === "&" ? "&amp;" : found === '"' ? "&quot;" : "&lt;";

/** The value that an attribute may have instead of `value`. The names are in lower case. */
export function vet(element: string, attribute: string, value: string): string {
  if (VETTED[element] !== attribute) return value;
  if (attribute === "rel") return find(CHECKED_LINK, value) ? value : "";
  if (attribute === "target") return find(NEW_WINDOW, value) ? "_new" : value;
  if (attribute === "srcdoc") return FRAME_PREFIX + defuse(pageOf(value));
  return "open";
}

/** A frame's `srcdoc` as the page gave it. */
export function pageOf(srcdoc: string): string {
  return startsWith(srcdoc, FRAME_PREFIX) ? slice(srcdoc, FRAME_PREFIX.length) : srcdoc;
}

function writeAttributes(element: string, attributes: ArrayLike<Attr>): string {
  let text = "";
  for (let i = 0; i < attributes.length; i++) {
    const name = `${attributes[i]?.name}`;
    if (!find(PLAIN_NAME, name)) continue;
    const value = vet(element, lowerCase(name), `${attributes[i]?.value}`);
    text += ` ${name}="${replaceAll(value, SPECIAL, entityOf)}"`;
  }
  return text;
}

export function defuse(markup: string): string {
  let found = find(SUSPECT, markup);
  if (!found) return markup;
  const places = survey(markup, SUSPECT_SOURCE);
  let result = "";
  let done = 0;
  for (; found; found = find(SUSPECT, markup, done)) {
    const prefix = found[1] ?? "";
    const name = found[2];
    const place = name && places.get(found.index);
    result += slice(markup, done, found.index);
    done = found.index + found[0].length;
    const tag = place === "tag" && readTag(markup, done);
    if (tag) {
      const attributes = writeAttributes(lowerCase(name), tag.attributes);
      result += `${found[0]}${attributes}${tag.selfClosing ? "/" : ""}>`;
      done += `${tag.text}`.length;
    } else if (place === "script") {
      // This means the same in a name, a string, a regular expression and JSON.
      result += `<${prefix}\\u00${charCodeOf[slice(name, 0, 1)]}${slice(name, 1)}`;
    } else {
      result += `&lt;${slice(found[0], 1)}`;
    }
  }
  return result + slice(markup, done);
}
