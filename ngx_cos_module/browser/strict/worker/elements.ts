// remote-dom's elements are bare nodes with attributes. This adds what pages commonly use of them.

import { remoteId } from "@remote-dom/core/elements";
import { EVENTS, METHODS } from "../messages.ts";
import { call } from "./host.ts";

const TEXTS = `className dir href htmlFor lang max method min name pattern placeholder role src step
  tabIndex target title type`.split(/\s+/);
const FLAGS = "autofocus disabled hidden multiple open readOnly required selected".split(" ");
const RENAMED: Record<string, string> = { className: "class", htmlFor: "for" };

const dashed = (name: string): string => name.replace(/[A-Z]/g, (c) => `-${c.toLowerCase()}`);

export function defineProperty<Value>(
  name: string,
  get: (element: Element) => Value,
  set?: (element: Element, value: Value) => void,
): void {
  Object.defineProperty(Element.prototype, name, {
    configurable: true,
    get(this: Element) {
      return get(this);
    },
    set(this: Element, value: Value) {
      set?.(this, value);
    },
  });
}

function classListOf(element: Element): object {
  const names = (): string[] => element.className.split(/\s+/).filter(Boolean);
  const list = {
    contains: (name: string) => names().includes(name),
    add(...added: string[]) {
      element.className = [...new Set([...names(), ...added])].join(" ");
    },
    remove(...removed: string[]) {
      element.className = names()
        .filter((name) => !removed.includes(name))
        .join(" ");
    },
    toggle(name: string, on: boolean = !names().includes(name)) {
      list[on ? "add" : "remove"](name);
      return Boolean(on);
    },
    [Symbol.iterator]: () => names().values(),
  };
  return list;
}

/** A view of the style attribute. It knows nothing of shorthands. */
function styleOf(element: Element): object {
  const text = (): string => element.getAttribute("style") ?? "";
  const declarations = (): Map<string, string> =>
    new Map(
      [...text().matchAll(/([\w-]+)\s*:([^;]*)/g)].map(([, name = "", value = ""]) => [
        name,
        value.trim(),
      ]),
    );
  const methods = {
    getPropertyValue: (name: string) => declarations().get(name) ?? "",
    removeProperty: (name: string) => methods.setProperty(name, ""),
    setProperty(name: string, value: unknown): void {
      const all = declarations();
      all.delete(name);
      if (value != null && value !== "") all.set(name, String(value));
      element.setAttribute("style", [...all].map((pair) => pair.join(": ")).join("; "));
    },
  };
  return new Proxy(methods, {
    get(_methods, key) {
      if (typeof key !== "string" || key in methods) return Reflect.get(methods, key);
      return key === "cssText" ? text() : methods.getPropertyValue(dashed(key));
    },
    set(_methods, key, value: string) {
      if (key === "cssText") element.setAttribute("style", value);
      else methods.setProperty(dashed(String(key)), value);
      return true;
    },
  });
}

function datasetOf(element: Element): object {
  const attribute = (key: string | symbol): string => `data-${dashed(String(key))}`;
  return new Proxy(
    {},
    {
      get: (_target, key) => element.getAttribute(attribute(key)) ?? undefined,
      has: (_target, key) => element.hasAttribute(attribute(key)),
      set(_target, key, value: string) {
        element.setAttribute(attribute(key), value);
        return true;
      },
      deleteProperty(_target, key) {
        element.removeAttribute(attribute(key));
        return true;
      },
    },
  );
}

/** `onclick` and its like, on elements and on the document. */
function defineHandler(type: string): void {
  const handlers = new WeakMap<EventTarget, unknown>();
  function listener(this: EventTarget, event: Event): void {
    const handler = handlers.get(this);
    if (typeof handler === "function" && handler.call(this, event) === false)
      event.preventDefault();
  }
  Object.defineProperty(Node.prototype, `on${type}`, {
    get(this: EventTarget) {
      return handlers.get(this) ?? null;
    },
    set(this: EventTarget, handler: unknown) {
      handlers.set(this, handler);
      this.addEventListener(type, listener);
    },
  });
}

const POSITIONS = {
  beforebegin: "before",
  afterbegin: "prepend",
  beforeend: "append",
  afterend: "after",
} as const;

const ELEMENT_METHODS: Partial<Record<keyof Element, unknown>> & ThisType<Element> = {
  matches(selector: string) {
    return this.closest(selector) === this;
  },
  closest(selector: string) {
    const line: Element[] = [];
    for (let node: Element | null = this; node; node = node.parentElement) line.push(node);
    const root = line.at(-1)?.parentNode ?? line.at(-1);
    const found = new Set(root?.querySelectorAll(selector));
    return line.find((node) => found.has(node)) ?? null;
  },
  insertAdjacentHTML(position: InsertPosition, html: string) {
    const holder = document.createElement("div");
    holder.innerHTML = html;
    this[POSITIONS[position]](...holder.childNodes);
  },
};

export function extendElements(): void {
  for (const name of TEXTS) {
    const attribute = RENAMED[name] ?? name.toLowerCase();
    defineProperty(
      name,
      (element) => element.getAttribute(attribute) ?? "",
      (element, value) => element.setAttribute(attribute, value),
    );
  }
  for (const name of FLAGS) {
    defineProperty(
      name,
      (element) => element.hasAttribute(name),
      (element, on) => element.toggleAttribute(name, Boolean(on)),
    );
  }
  defineProperty(
    "innerText",
    (element) => element.textContent,
    (element, text) => (element.textContent = text),
  );
  defineProperty("classList", classListOf);
  defineProperty("dataset", datasetOf);
  defineProperty("style", styleOf, (element, text) => element.setAttribute("style", String(text)));
  for (const type of EVENTS) defineHandler(type);
  Object.assign(Element.prototype, ELEMENT_METHODS);
  for (const method of METHODS) {
    Reflect.set(Element.prototype, method, function (this: Element) {
      return call(remoteId(this), method);
    });
  }
}
