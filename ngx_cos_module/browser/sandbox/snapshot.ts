// The page as it is now, as HTML. The gadget shares this realm, so the result is as hostile as it
// is: /frame/export makes it safe.

const rulesOf = (sheet: CSSStyleSheet | null): string =>
  [...(sheet?.cssRules ?? [])].map((rule) => rule.cssText).join("\n");

/** A sanitizer drops a style that seems to hold markup, as one with an SVG in a `data:` URL does. */
const escapeMarkup = (css: string): string => css.replace(/<(?=[/\w!])/g, "\\3c ");

function pictureOf(source: HTMLImageElement): string {
  const canvas = document.createElement("canvas");
  canvas.width = source.naturalWidth;
  canvas.height = source.naturalHeight;
  if (source.naturalWidth > 0) canvas.getContext("2d")?.drawImage(source, 0, 0);
  return canvas.toDataURL();
}

/** Writes into `copy` what `live` shows, but does not have in its markup. */
function freeze(live: Element, copy: Element): void {
  if (live instanceof HTMLInputElement) {
    copy.toggleAttribute("checked", live.checked);
    copy.setAttribute("value", ["password", "hidden"].includes(live.type) ? "" : live.value);
  } else if (live instanceof HTMLTextAreaElement) {
    copy.textContent = live.value;
  } else if (live instanceof HTMLOptionElement) {
    copy.toggleAttribute("selected", live.selected);
  } else if (live instanceof HTMLStyleElement) {
    copy.textContent = escapeMarkup(live.textContent.trim() || rulesOf(live.sheet));
  } else if (live instanceof HTMLLinkElement && live.sheet) {
    const style = copy.ownerDocument.createElement("style");
    style.media = live.media;
    style.textContent = escapeMarkup(rulesOf(live.sheet));
    copy.replaceWith(style);
  } else if (live instanceof HTMLImageElement && live.src.startsWith("blob:")) {
    copy.setAttribute("src", pictureOf(live));
  } else if (live instanceof HTMLCanvasElement) {
    const picture = copy.ownerDocument.createElement("img");
    for (const node of copy.attributes) picture.setAttributeNode(node.cloneNode() as Attr);
    picture.src = live.toDataURL();
    picture.style.width = getComputedStyle(live).width;
    copy.replaceWith(picture);
  } else if (live instanceof HTMLScriptElement) {
    copy.remove();
  }
}

export function snapshot(): string {
  // In a document with no window, a copy loads nothing and runs no constructor.
  const inert = document.implementation.createHTMLDocument();
  const root = inert.importNode(document.documentElement, true);
  const copies = root.querySelectorAll("*");
  for (const [index, live] of document.documentElement.querySelectorAll("*").entries()) {
    freeze(live, copies[index] as Element);
  }
  for (const sheet of document.adoptedStyleSheets) {
    root.appendChild(inert.createElement("style")).textContent = escapeMarkup(rulesOf(sheet));
  }
  return `<!doctype html>${root.outerHTML}`;
}
