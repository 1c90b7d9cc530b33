// A snapshot is opened where no sandbox is, so it must run nothing and load nothing by itself.

import DOMPurify from "dompurify";

const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src data:; font-src data:; " +
  "form-action 'none'; base-uri 'none'";

const ADDRESSES = ["src", "srcset", "href", "xlink:href", "poster", "background", "action"];

DOMPurify.addHook("uponSanitizeAttribute", (node, attribute) => {
  if (!ADDRESSES.includes(attribute.attrName)) return;
  const allowed = node.localName === "a" ? /^(#|https?:|mailto:)/i : /^(#|data:)/i;
  attribute.keepAttr = attribute.attrName !== "srcset" && allowed.test(attribute.attrValue);
});

/** Gives an <html> element. */
export function sanitize(html: string, title: string): HTMLElement {
  const page = DOMPurify.sanitize(html, {
    WHOLE_DOCUMENT: true,
    RETURN_DOM: true,
    ADD_TAGS: ["use"],
    CUSTOM_ELEMENT_HANDLING: { tagNameCheck: /-/ },
    // Styles need ids such as "title". Only a name can hide a member of the document.
    SANITIZE_DOM: false,
    FORBID_ATTR: ["name"],
  }) as HTMLElement;

  const make = (tag: string, members: object): HTMLElement =>
    Object.assign(page.ownerDocument.createElement(tag), members);
  const charset = make("meta", {});
  charset.setAttribute("charset", "utf-8");
  const head = page.querySelector(":scope > head");
  if (!head) throw new Error("The gadget’s page has no head.");
  head.querySelector("title")?.remove();
  head.prepend(
    charset,
    make("meta", { httpEquiv: "Content-Security-Policy", content: POLICY }),
    make("meta", { httpEquiv: "x-dns-prefetch-control", content: "off" }),
    make("meta", { name: "referrer", content: "no-referrer" }),
    make("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }),
    make("title", { textContent: title }),
  );
  return page;
}
