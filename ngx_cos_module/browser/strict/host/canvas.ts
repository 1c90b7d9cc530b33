// Applies the worker's remote-dom mutations to the real page, leaving out whatever is not allowed.
// remote-dom's own receiver throws at such a thing instead, after which the two trees differ for good.

import {
  createRemoteConnection,
  NODE_TYPE_ELEMENT,
  NODE_TYPE_TEXT,
  type RemoteMutationRecord,
  type RemoteNodeSerialization,
  UPDATE_PROPERTY_TYPE_ATTRIBUTE,
} from "@remote-dom/core";
import { allowsAttribute, HTML_ELEMENTS, SVG_ELEMENTS } from "./allowed.ts";
import { filteredSheet, filterStyle, type Refuse } from "./styles.ts";

const MAX_NODES = 200_000;

type Drawn = HTMLElement | SVGElement;

/** A form's controls hide its members by their names, so nothing here reads a member of an element. */
interface Entry {
  id: string;
  node: Node;
  /** Missing for text, and for a comment that holds the place of something left out. */
  tag?: string;
  children: Entry[];
}

function create(tag: string): Drawn | undefined {
  if (HTML_ELEMENTS.has(tag)) return document.createElement(tag);
  if (SVG_ELEMENTS.has(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  // An inert element holds a style sheet's text.
  return tag === "style" ? document.createElement("template") : undefined;
}

function write(element: Drawn, name: string, value: string | undefined): void {
  if (value === undefined) Element.prototype.removeAttribute.call(element, name);
  else Element.prototype.setAttribute.call(element, name, value);
}

export class Canvas {
  readonly #refuse: Refuse;
  readonly #entries = new Map<string, Entry>();
  readonly #ids = new WeakMap<object, string>();
  readonly #holders = document.getElementsByTagName("template");
  #sheets = new Map<string, CSSStyleSheet>();

  readonly #connection = createRemoteConnection({
    call() {},
    insertChild: (id, child, index) => this.#insert(this.#entries.get(id), child, index),
    removeChild: (id, index) => {
      const [child] = this.#entries.get(id)?.children.splice(index, 1) ?? [];
      if (!child) return;
      this.#forget(child);
      if (child.tag) Element.prototype.remove.call(child.node);
      else (child.node as CharacterData).remove();
    },
    updateText: (id, text) => {
      const node = this.element(id);
      if (node instanceof Text) node.data = text;
    },
    updateProperty: (id, name, value, type) => {
      const entry = this.#entries.get(id);
      if (!entry?.tag) return;
      if (type === UPDATE_PROPERTY_TYPE_ATTRIBUTE) this.#setAttribute(entry, name, value);
      else this.#setProperty(entry, name, value);
    },
  });

  constructor(refuse: Refuse) {
    this.#refuse = refuse;
    document.body.replaceChildren();
    const head = document.head.appendChild(document.createElement("div"));
    const children = [
      this.#add({ id: "head", node: head, tag: "head", children: [] }),
      this.#add({ id: "body", node: document.body, tag: "body", children: [] }),
    ];
    this.#add({ id: "html", node: document.documentElement, tag: "html", children });
  }

  element(id: string): Node | undefined {
    return this.#entries.get(id)?.node;
  }

  idOf(node: object | null): string | undefined {
    return node ? this.#ids.get(node) : undefined;
  }

  apply(records: RemoteMutationRecord[]): void {
    this.#connection.mutate(records);
    this.#adoptSheets();
  }

  #adoptSheets(): void {
    const texts = [...this.#holders].map((holder) => holder.textContent);
    const sheets = texts.map((text) => this.#sheets.get(text) ?? filteredSheet(text, this.#refuse));
    this.#sheets = new Map(sheets.map((sheet, index) => [texts[index] as string, sheet]));
    const old = document.adoptedStyleSheets;
    if (old.length !== sheets.length || sheets.some((sheet, index) => sheet !== old[index])) {
      document.adoptedStyleSheets = sheets;
    }
  }

  #add(entry: Entry): Entry {
    if (this.#entries.size >= MAX_NODES) {
      throw new RangeError(`a page is limited to ${MAX_NODES} nodes`);
    }
    this.#entries.set(entry.id, entry);
    this.#ids.set(entry.node, entry.id);
    return entry;
  }

  #forget(entry: Entry): void {
    if (this.#entries.get(entry.id) === entry) this.#entries.delete(entry.id);
    for (const child of entry.children) this.#forget(child);
  }

  #insert(parent: Entry | undefined, remote: RemoteNodeSerialization, index: number): void {
    if (!parent?.tag) return;
    const entry = this.#build(remote);
    Node.prototype.insertBefore.call(parent.node, entry.node, parent.children[index]?.node ?? null);
    parent.children.splice(index, 0, entry);
  }

  #build(remote: RemoteNodeSerialization): Entry {
    const { id } = remote;
    if (remote.type !== NODE_TYPE_ELEMENT) {
      const node = remote.type === NODE_TYPE_TEXT ? new Text(remote.data) : new Comment();
      return this.#add({ id, node, children: [] });
    }
    const tag = String(remote.element);
    const node = create(tag);
    if (!node) {
      this.#refuse(`the element <${tag}>`);
      return this.#add({ id, node: new Comment(), children: [] });
    }
    const entry = this.#add({ id, node, tag, children: [] });
    for (const [name, value] of Object.entries(remote.attributes ?? {})) {
      this.#setAttribute(entry, name, value);
    }
    for (const [index, child] of remote.children.entries()) this.#insert(entry, child, index);
    // A <select> can take a value only once it has its options.
    for (const [name, value] of Object.entries(remote.properties ?? {})) {
      this.#setProperty(entry, name, value);
    }
    return entry;
  }

  #setAttribute({ node, tag = "" }: Entry, name: string, given: unknown): void {
    const element = node as Drawn;
    const value = given == null ? undefined : String(given);
    if (name === "style") {
      const kind = element instanceof SVGElement ? SVGElement : HTMLElement;
      const style: CSSStyleDeclaration = Reflect.get(kind.prototype, "style", element);
      style.cssText = value ?? "";
      filterStyle(style, this.#refuse);
    } else if (tag === "a" && name === "href") {
      // The address stays in the worker, which hands it to the shell when this is clicked.
      write(element, "role", value === undefined ? value : "link");
      write(element, "tabindex", value === undefined ? value : "0");
    } else if (value === undefined || allowsAttribute(tag, name, value)) {
      write(element, name, value);
    } else if (tag !== "a" || !["target", "rel"].includes(name)) {
      this.#refuse(`the attribute ${name} of <${tag}>`);
    }
  }

  #setProperty({ node, tag = "" }: Entry, name: string, value: unknown): void {
    if (name === "value" && ["input", "select", "textarea"].includes(tag)) {
      (node as HTMLInputElement).value = String(value);
    } else if (name === "checked" && node instanceof HTMLInputElement) {
      node.checked = Boolean(value);
    }
  }
}
