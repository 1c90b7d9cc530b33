// Every way in which a script can have markup parsed. Trusted Types sends nearly all of them through
// one policy, including those that browsers have yet to add.

import { copy, ENGINE, find, localName, namespace, wrap } from "./builtins.ts";
import { defuse, VETTED, vet } from "./markup.ts";
import { addPragma } from "./seal.ts";

interface PolicyFactory {
  createPolicy(
    name: string,
    rules: Record<string, (input: string, ...about: string[]) => string>,
  ): void;
}

/** What runs a string as it is. The one other user of createScript is a `javascript:` address. */
const RUNS_IN_PLACE = /^(?:eval|Function|Element on|(?:HTML|SVG)ScriptElement |Window set)/;

/** Members with "HTML" in their names that pass the policy, only read, or are wrapped here. */
const KNOWN_MEMBERS = /^(?:(?:inner|outer|get|insertAdjacent)HTML|(?:set|parse)HTML(?:Unsafe)?)$/;

const selectIn = copy(Document.prototype, "querySelectorAll");
const selectInFragment = copy(DocumentFragment.prototype, "querySelectorAll");
const item = copy(NodeList.prototype, "item");
const contentOf = copy(HTMLTemplateElement.prototype, "content", "get");
const attributeOf = copy(Element.prototype, "getAttributeNS");

/** Text that the policy lets through as it is, for the length of one call. */
let exempt: string | undefined;

function exempting<Result>(text: string, parse: () => Result): Result {
  exempt = text;
  try {
    return parse();
  } finally {
    exempt = undefined;
  }
}

const percentDecode = (text: string): string =>
  text.replace(/(?:%[\da-f]{2})+/gi, (bytes) => new URLSearchParams(`=${bytes}`).get("") ?? "");

/** If a `javascript:` address gave a string, that would be the next page, with no guard. */
function runApart(code: string): string {
  const script = document.createElement("script");
  script.text = ENGINE === "Gecko" ? percentDecode(code) : code;
  document.documentElement.append(script);
  script.remove();
  return "";
}

/** Tells whether the browser now obeys the policy. */
function requirePolicy(): boolean {
  const { trustedTypes } = globalThis as { trustedTypes?: PolicyFactory };
  let asked = false;
  trustedTypes?.createPolicy("default", {
    createHTML(markup, _type, sink) {
      asked = true;
      if (markup === exempt) return markup;
      return sink === "HTMLIFrameElement srcdoc" ? vet("iframe", "srcdoc", markup) : defuse(markup);
    },
    createScript: (code, _type, sink) => (find(RUNS_IN_PLACE, `${sink}`) ? code : runApart(code)),
    createScriptURL: (address) => address,
  });
  // A library that found it would make a policy of its own, and fail.
  Reflect.deleteProperty(globalThis, "trustedTypes");

  addPragma("Content-Security-Policy", "require-trusted-types-for 'script'; trusted-types default");
  document.createElement("p").innerHTML = "?";
  return asked;
}

/** A browser with no Trusted Types is an old one, so the list of its parsers is complete. */
function guardOldParsers(): void {
  const text = (markup: unknown): string => (markup === null ? "" : defuse(`${markup}`));
  for (const [owner, name, part] of [
    [Element.prototype, "innerHTML", "set"],
    [Element.prototype, "outerHTML", "set"],
    [ShadowRoot.prototype, "innerHTML", "set"],
    [Element.prototype, "setHTMLUnsafe", "value"],
    [ShadowRoot.prototype, "setHTMLUnsafe", "value"],
    [Document, "parseHTMLUnsafe", "value"],
    [Range.prototype, "createContextualFragment", "value"],
  ] as const) {
    wrap(
      owner,
      name,
      (parse) =>
        function (markup) {
          return parse(this, text(markup));
        },
      part,
    );
  }
  wrap(
    Element.prototype,
    "insertAdjacentHTML",
    (parse) =>
      function (where, markup) {
        return parse(this, where, text(markup));
      },
  );
  wrap(
    Document.prototype,
    "execCommand",
    (run) =>
      function (command, show, value = "") {
        const name = `${command}`;
        return run(this, name, show, find(/html/i, name) ? text(value) : value);
      },
  );
}

/** These are meant to be safe, so they skip the policy; but they let <link> through if asked to. */
function guardSanitizers(): void {
  for (const [owner, name] of [
    [Element.prototype, "setHTML"],
    [ShadowRoot.prototype, "setHTML"],
    [Document, "parseHTML"],
  ] as const) {
    wrap(
      owner,
      name,
      (parse) =>
        function (markup, options) {
          return parse(this, defuse(`${markup}`), options);
        },
    );
    for (const member of Object.getOwnPropertyNames(owner)) {
      if (member.includes("HTML") && !KNOWN_MEMBERS.test(member))
        Reflect.deleteProperty(owner, member);
    }
  }
}

/** In XML an entity can hide a tag, and a feed's <link> is harmless. So the tree is what is vetted. */
function guardDomParser(): void {
  const setAttribute = copy(Element.prototype, "setAttributeNS");
  const html = namespace(document.documentElement);
  const selector = Object.keys(VETTED).join();

  function vetAll(elements: NodeList): void {
    for (let i = 0, element: Element | null; (element = item(elements, i)); i++) {
      if (namespace(element) !== html) continue;
      const kind = localName(element);
      if (kind === "template") {
        vetAll(selectInFragment(contentOf(element), selector));
        continue;
      }
      const name = VETTED[kind];
      const value = attributeOf(element, null, name);
      if (value !== null) setAttribute(element, null, name, value);
    }
  }

  wrap(
    DOMParser.prototype,
    "parseFromString",
    (parse) =>
      function (markup, type) {
        const text = `${markup}`;
        const kind = `${type}`;
        const safe = kind === "text/html" ? defuse(text) : text;
        const parsed = exempting(safe, () => parse(this, safe, kind));
        if (kind !== "text/html") vetAll(selectIn(parsed, selector));
        return parsed;
      },
  );
}

/** Writing may open the document too. */
function guardWriting(beforeOpening: () => void): void {
  const write = copy(Document.prototype, "write");
  for (const [name, end] of [
    ["write", ""],
    ["writeln", "\n"],
  ] as const) {
    wrap(
      Document.prototype,
      name,
      () =>
        function (...parts) {
          let markup = "";
          for (let i = 0; i < parts.length; i++) markup += `${parts[i]}`;
          // Where there is no policy, this is still how a page is first written.
          const text = defuse(markup + end);
          beforeOpening();
          exempting(text, () => write(this, text));
        },
    );
  }
  wrap(
    Document.prototype,
    "open",
    (open) =>
      function (...args) {
        // With three arguments it is window.open().
        if (args.length > 2) return null;
        beforeOpening();
        return open(this);
      },
  );
}

/** Must come after guardAttributes(). Tells whether `javascript:` addresses now pass the guard too. */
export function guardParsers(beforeOpening: () => void): boolean {
  guardSanitizers();
  guardDomParser();
  guardWriting(beforeOpening);
  if (requirePolicy()) return true;
  guardOldParsers();
  return false;
}
