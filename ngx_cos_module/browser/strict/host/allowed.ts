// All that a strict gadget can draw. Nothing here makes a browser look up, connect to, load or run
// anything. docs/strict.md lists the same.

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

export const HTML_ELEMENTS = words(`
  a abbr address article aside b bdi blockquote br button caption cite code col colgroup datalist dd
  del details dfn dialog div dl dt em fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header
  hr i input ins kbd label legend li main mark menu meter nav ol optgroup option output p pre progress
  q s samp search section select small span strong sub summary sup table tbody td textarea tfoot th
  thead time tr u ul var wbr`);

export const SVG_ELEMENTS = words(
  "svg g circle ellipse line path polygon polyline rect text tspan",
);

const ATTRIBUTES = words(`
  autocomplete autofocus checked class cols colspan datetime dir disabled enterkeyhint for hidden high
  id inert inputmode label lang list low max maxlength method min minlength multiple name novalidate
  open optimum pattern placeholder readonly required reversed role rows rowspan scope selected size
  span spellcheck start step tabindex title type value wrap
  cx cy d dominant-baseline dx dy fill-opacity fill-rule font-size font-weight height opacity points
  preserveAspectRatio r rx ry stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin
  stroke-opacity stroke-width text-anchor transform viewBox width x x1 x2 y y1 y2`);

/** Properties for which CSS has no value with an address in it. */
const PLAIN_PROPERTIES = words(`
  accent-color appearance aspect-ratio bottom box-shadow box-sizing caption-side caret-color clear
  color color-scheme direction display empty-cells field-sizing fill-opacity fill-rule float height
  hyphens isolation left letter-spacing line-height list-style-position list-style-type opacity order
  perspective pointer-events position resize right rotate row-gap scale tab-size table-layout top
  touch-action translate user-select vertical-align visibility width writing-mode z-index`);

const PLAIN_FAMILIES =
  /^(--|(align|animation|background(?!-image)|border(?!-image|-shape)|column|container|counter|flex|font|grid|inset|justify|margin|max|min|outline|overflow|overscroll|padding|scroll|scrollbar|text|transform|transition|white-space|word)(-|$)|stroke-|(block|inline)-size$)/;

/** These could take an address, so their values must be spelled out, with no var(). */
const GUARDED_PROPERTIES = words("background-image clip-path content cursor fill filter stroke");

const FUNCTIONS = words(`
  rgb rgba hsl hsla hwb lab lch oklab oklch color color-mix light-dark calc min max clamp counter
  linear-gradient radial-gradient conic-gradient repeating-linear-gradient repeating-radial-gradient
  blur brightness contrast drop-shadow grayscale invert opacity saturate circle ellipse inset polygon`);

/** A backslash could hide a function's name, so none may be in a value that has a function. */
function isSpelledOut(value: string): boolean {
  const calls = [...value.matchAll(/(?<![\w-])([\w-]*)\(/g)];
  return (
    value !== "" &&
    calls.every(([, name = ""]) => !value.includes("\\") && FUNCTIONS.has(name.toLowerCase()))
  );
}

/** `property` is a longhand, as the browser's parser gives it. */
export function allowsStyle(property: string, value: string): boolean {
  if (GUARDED_PROPERTIES.has(property)) return isSpelledOut(value);
  return PLAIN_PROPERTIES.has(property) || PLAIN_FAMILIES.test(property);
}

export function allowsAttribute(tag: string, name: string, value: string): boolean {
  if (name === "fill" || name === "stroke") return isSpelledOut(value);
  // A form's name would hide the member of `document` that has it.
  if (name === "name" && tag === "form") return false;
  return ATTRIBUTES.has(name) || /^(aria|data)-[a-z0-9_-]+$/.test(name);
}
