// Every way in which a script can give an attribute its value, as the DOM standard lists them.

import { copy, localName, lowerCase, namespace, nodeType, wrap } from "./builtins.ts";
import { pageOf, VETTED, vet } from "./markup.ts";

const HTML = "http://www.w3.org/1999/xhtml";
const ATTRIBUTE_NODE = 2;

const nameOf = copy(Attr.prototype, "name", "get");
const ownerOf = copy(Attr.prototype, "ownerElement", "get");
const valueIn = copy(Attr.prototype, "value", "get");
const setValue = copy(Attr.prototype, "value", "set");

/** It is called for every attribute that a page sets, so most names get through on their length. */
function vetOn(element: Element | null, name: string, value: unknown): unknown {
  if (name.length !== 3 && name.length !== 6) return value;
  if (!element || namespace(element) !== HTML) return value;
  const kind = localName(element);
  return VETTED[kind] ? vet(kind, lowerCase(name), `${value}`) : value;
}

/** Converting a value can run the page's code, which could give the attribute another owner. */
function vetIn(attribute: Attr, value: unknown): unknown {
  const text = `${value}`;
  return vetOn(ownerOf(attribute), nameOf(attribute), text);
}

function guardMethods(): void {
  wrap(
    Element.prototype,
    "setAttribute",
    (set) =>
      function (name, value) {
        const text = `${name}`;
        return set(this, text, vetOn(this, text, value));
      },
  );
  wrap(
    Element.prototype,
    "setAttributeNS",
    (set) =>
      function (space, name, value) {
        const text = `${name}`;
        return set(this, space, text, vetOn(this, text, value));
      },
  );
}

function guardNodes(): void {
  for (const [owner, name] of [
    [Attr.prototype, "value"],
    [Node.prototype, "nodeValue"],
    [Node.prototype, "textContent"],
  ] as const) {
    wrap(
      owner,
      name,
      (set) =>
        function (value) {
          set(
            this,
            value !== null && nodeType(this) === ATTRIBUTE_NODE ? vetIn(this, value) : value,
          );
        },
      "set",
    );
  }
}

/** Which element a NamedNodeMap is of cannot be asked, so the node is attached while it is empty. */
function guardAttaching(): void {
  for (const [owner, name] of [
    [Element.prototype, "setAttributeNode"],
    [Element.prototype, "setAttributeNodeNS"],
    [NamedNodeMap.prototype, "setNamedItem"],
    [NamedNodeMap.prototype, "setNamedItemNS"],
  ] as const) {
    wrap(
      owner,
      name,
      (attach) =>
        function (attribute: Attr) {
          const kind = nameOf(attribute);
          if (kind !== "rel" && kind !== "srcdoc" && kind !== "target")
            return attach(this, attribute);
          const value = valueIn(attribute);
          setValue(attribute, "");
          try {
            return attach(this, attribute);
          } finally {
            setValue(attribute, vetIn(attribute, value));
          }
        },
    );
  }
}

function guardProperties(): void {
  const setAttribute = copy(Element.prototype, "setAttribute");
  const link = HTMLLinkElement.prototype;
  const frame = HTMLIFrameElement.prototype;
  const properties = Object.entries(VETTED)
    .filter(([kind]) => kind !== "template")
    .map(([kind, name = ""]): [object, string, string] => {
      return [Object.getPrototypeOf(document.createElement(kind)), name, name];
    });
  properties.push([link, "relList", "rel"]);
  for (const [owner, name, attribute] of properties) {
    wrap(
      owner,
      name,
      () =>
        function (value) {
          setAttribute(this, attribute, value);
        },
      "set",
    );
  }
  wrap(
    frame,
    "srcdoc",
    (get) =>
      function () {
        return pageOf(get(this));
      },
    "get",
  );

  // The list is that of another element, which nothing leads to.
  const create = copy(Document.prototype, "createElement");
  const relOf = copy(link, "rel", "get");

  wrap(
    link,
    "relList",
    (get) =>
      function () {
        const other = create(document, "link");
        setAttribute(other, "rel", relOf(this));
        return get(other);
      },
    "get",
  );
}

export function guardAttributes(): void {
  guardMethods();
  guardNodes();
  guardAttaching();
  guardProperties();
}
