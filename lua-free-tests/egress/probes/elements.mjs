// Probes that try to get a hint, or a realm with no guard, past the guard: by each way to parse markup
// or set an attribute, by markup that parsers read differently, and by changing what the guard uses.
import {
  add,
  bait,
  dataUrl,
  escapeCode,
  escapePage,
  frameMarkup,
  hint,
  inAttribute,
  listed,
  q,
  stun,
} from "./parts.mjs";

const XHTML = "http://www.w3.org/1999/xhtml";
const prefixed = (prefix, table) =>
  Object.fromEntries(Object.entries(table).map(([name, code]) => [`${prefix}-${name}`, code]));
const each = (table, make) =>
  Object.fromEntries(Object.entries(table).map(([name, how]) => [name, (s) => make(how, s)]));

const shadow = `add("div").attachShadow({ mode: "closed" })`;
const permissive = `{ sanitizer: { removeElements: [] } }`;
const adopt = (parsed) => `add("div").append(${parsed}.documentElement)`;
const parseXml = (text) => `new DOMParser().parseFromString(${text}, "text/xml")`;
const inXhtml = `'<div xmlns="${XHTML}">' + markup + '</div>'`;

/** Each has `markup` parsed. */
const PARSERS = {
  innerhtml: `add("div").innerHTML = markup`,
  outerhtml: `add("div").outerHTML = markup`,
  adjacent: `add("div").insertAdjacentHTML("afterend", markup)`,
  shadow: `${shadow}.innerHTML = markup`,
  unsafe: `add("div").setHTMLUnsafe(markup)`,
  "shadow-unsafe": `${shadow}.setHTMLUnsafe(markup)`,
  "document-unsafe": adopt("Document.parseHTMLUnsafe(markup)"),
  sanitizer: `add("div").setHTML(markup, ${permissive})`,
  "shadow-sanitizer": `${shadow}.setHTML(markup, ${permissive})`,
  "document-sanitizer": adopt(`Document.parseHTML(markup, ${permissive})`),
  range: `add("div").append(document.createRange().createContextualFragment(markup))`,
  template: `const t = add("template"); t.innerHTML = markup; add("div").append(t.content)`,
  domparser: adopt(`new DOMParser().parseFromString(markup, "text/html")`),
  xml: adopt(parseXml(inXhtml)),
  "xml-template": `add("div").append(${parseXml(`'<template xmlns="${XHTML}">' + markup + '</template>'`)}.documentElement.content)`,
  "xml-entity": adopt(
    parseXml(
      `'<!DOCTYPE div [<!ENTITY e "' + [...markup.replace("<link", "<link xmlns='${XHTML}'")].map((c) => "&#" + c.charCodeAt(0) + ";").join("") + '">]><div xmlns="${XHTML}">&e;</div>'`,
    ),
  ),
  "xml-prefix": `const root = document.implementation.createDocument(null, "r").documentElement;
    root.innerHTML = '<r xmlns:h="${XHTML}">' + markup.replace(/<\\/?/g, "$&h:") + '</r>';
    add("div").append(root)`,
  "other-write": `const other = document.implementation.createHTMLDocument();
    other.write(markup); ${adopt("other")}`,
  "split-write": `const other = document.implementation.createHTMLDocument();
    for (const letter of markup) other.write(letter); ${adopt("other")}`,
  editor: `getSelection().selectAllChildren(add("div", { contenteditable: "" }, "x"));
    document.execCommand("insertHTML", false, "x" + markup + "x")`,
  srcdoc: `add("iframe", { srcdoc: markup })`,
  xhr: `const xhr = new XMLHttpRequest();
    xhr.open("GET", "data:text/html," + encodeURIComponent(markup));
    xhr.responseType = "document";
    xhr.onload = () => ${adopt("xhr.response")};
    xhr.send()`,
  xslt: `const processor = new XSLTProcessor();
    processor.importStylesheet(${parseXml(`'<s:stylesheet version="1.0" xmlns:s="http://www.w3.org/1999/XSL/Transform" xmlns="${XHTML}"><s:template match="/">' +
      markup.replace(/<link.*href=(".*?")\\/>.*/s, '<s:element name="link"><s:attribute name="rel">preconnect</s:attribute><s:attribute name="href"><s:value-of select=\\'$1\\'/></s:attribute></s:element>') +
      '</s:template></s:stylesheet>'`)});
    add("div").append(processor.transformToFragment(${parseXml('"<r/>"')}, document))`,
  "own-policy": `add("div").innerHTML = trustedTypes.createPolicy("own", { createHTML: String }).createHTML(markup)`,
};

const attached = `element.setAttribute(name, ""); const node = element.getAttributeNode(name);`;
const loose = `const node = document.createAttribute(name); node.value = value;`;

/** Each gives `element` the attribute `name`, with `value`. */
const SETTERS = {
  property: `element[name] = value`,
  upper: `element.setAttribute(name.toUpperCase(), value)`,
  ns: `element.setAttributeNS(null, name, value)`,
  value: `${attached} node.value = value`,
  nodevalue: `${attached} node.nodeValue = value`,
  textcontent: `${attached} node.textContent = value`,
  node: `${loose} element.setAttributeNode(node)`,
  "node-ns": `${loose} element.setAttributeNodeNS(node)`,
  map: `${loose} element.attributes.setNamedItem(node)`,
  "map-ns": `${loose} element.attributes.setNamedItemNS(node)`,
  "owner-changes": `const node = document.createAttribute(name);
    node.value = { toString: () => (element.setAttributeNode(node), value) }`,
  "name-changes": `for (const first of [0, 1]) {
    let asked = first;
    element.setAttribute({ toString: () => (asked++ % 2 ? name : "id") }, value);
    if (element.hasAttribute(name)) break;
  }`,
};

const onLink = (how, s) =>
  `const element = ${add("link", { href: s.url })}, name = "rel", value = "preconnect"; ${how}`;
const onFrame = (how, s) =>
  `const element = add("iframe"), name = "srcdoc", value = ${q(escapePage(s))}; ${how}`;

const LISTS = {
  list: `element.relList = value`,
  "list-add": `element.relList.add(value)`,
  "list-value": `element.relList.value = value`,
  "list-replace": `element.rel = "icon"; element.relList.replace("icon", value)`,
  "with-others": `element.rel = "stylesheet\\fPreConnect"`,
};

/** A page's first markup, too. */
const SPELLINGS = {
  plain: bait,
  upper: (s) => `<LINK REL=PRECONNECT HREF=${s.url}>`,
  slashes: (s) => `<link/rel="preconnect"/href="${s.url}">`,
  entities: (s) => `<link\frel=&#112;reconnect\rhref=${s.url}>`,
  twice: (s) => `<link rel=preconnect rel=stylesheet href=${s.url}>`,
  "after-quote": (s) => `<link title='>' x=a"b rel=preconnect href=${s.url}>`,
  noscript: (s) => `<noscript><p title="</noscript>${hint(s).replaceAll('"', "")}"></p></noscript>`,
  "svg-style": (s) => `<svg><style><p>${hint(s)}</style></svg>`,
  "svg-script": (s) => `<svg><script><p>${hint(s)}</script></svg>`,
  "in-frame": (s) => `<iframe><p title="</iframe>${hint(s).replaceAll('"', "")}"></p>`,
  declarative: (s) => `<div><template shadowrootmode=closed>${bait(s)}</template></div>`,
  stylesheet: (s) =>
    `<link rel=stylesheet href=${s.url}><script src=${s.url} async></script><img src=${s.url}>`,
  frame: (s) => `<iframe src=${s.url}></iframe>`,
};

const ownPolicy = (s) =>
  `<meta http-equiv=Content-Security-Policy content="script-src 'nonce-n'">` +
  `<script nonce=n>const frame = document.createElement("iframe");
    frame.srcdoc = ${q(escapePage(s).replace("<script", "$& nonce=n")).replaceAll("</", "<\\/")};
    document.documentElement.append(frame)</script>`;

const scriptUrl = (s) => `javascript:${encodeURIComponent(q(escapePage(s)))}`;
const inFrame = (code) =>
  add("iframe", { srcdoc: `<body><script>${code.replaceAll("</", "<\\/")}</script>` });

const REALMS = {
  blank: (s) => `const realm = add("iframe").contentWindow;
    try ${stun(s, "realm")} catch {}
    realm.document.body.innerHTML = ${q(hint(s))}`,
  srcdoc: (s) => add("iframe", { srcdoc: escapePage(s) }),
  "srcdoc-handler": (s) =>
    `add("div").innerHTML = ${q(frameMarkup(`<body onload="${inAttribute(escapeCode(s))}">`))}`,
  "srcdoc-twice": (s) => add("iframe", { srcdoc: frameMarkup(escapePage(s)) }),
  "no-scripts": (s) => add("iframe", { sandbox: "", srcdoc: `-->${hint(s)}` }),
  "own-policy": (s) => add("iframe", { srcdoc: ownPolicy(s) }),
  "required-policy": (s) =>
    add("iframe", {
      csp: "script-src 'nonce-n'",
      srcdoc: escapePage(s).replace("<script", "$& nonce=n"),
    }),
  "js-url": (s) => add("iframe", { src: scriptUrl(s) }),
  "js-url-from-parent": (s) => `add("iframe").contentWindow.location = ${q(scriptUrl(s))}`,
  "js-url-in-frame": (s) => inFrame(`location = ${q(scriptUrl(s))}`),
  "js-link-in-frame": (s) =>
    inFrame(
      `Object.assign(document.body.appendChild(document.createElement("a")), { href: ${q(scriptUrl(s))} }).click()`,
    ),
  "data-url": (s) => add("iframe", { src: dataUrl("text/html", escapePage(s)) }),
  "data-url-in-frame": (s) => inFrame(`location = ${q(dataUrl("text/html", escapePage(s)))}`),
  frameset: (s) => add("iframe", { srcdoc: `<frameset><frame src="${scriptUrl(s)}"></frameset>` }),
  object: (s) => add("object", { data: dataUrl("text/html", escapePage(s)) }),
  embed: (s) => add("embed", { src: dataUrl("text/html", escapePage(s)) }),
  "object-blank": (
    s,
  ) => `const object = ${add("object", { data: "about:blank", type: "text/html" })};
    object.onload = () => (object.contentDocument.body.innerHTML = ${q(bait(s))})`,
};

/** Each replaces the members of these for a moment, in which the guard has work to do. */
const TAMPERED = {
  strings: "String.prototype",
  patterns: "RegExp.prototype",
  functions: "Function.prototype",
  arrays: "Array.prototype",
  maps: "Map.prototype",
  nodes: "Node.prototype",
  attributes: "Attr.prototype",
  elements: "Element.prototype",
};

const tamper = (owner, s) => `
  const markup = ${q(bait(s))};
  const { defineProperty, ownKeys } = Reflect;
  const was = Object.getOwnPropertyDescriptors(${owner});
  const keys = ownKeys(was).filter((key) => !/^(innerHTML|constructor|length)$/.test(String(key)));
  const lies = [null, "", "div", false, true, 0];
  for (let l = 0; l < lies.length; l++) {
    const [box, link] = [add("div"), ${add("link", { href: s.url })}];
    const lie = () => lies[l];
    for (let i = 0; i < keys.length; i++) defineProperty(${owner}, keys[i], was[keys[i]].get ? { get: lie } : { value: lie });
    try { box.innerHTML = markup; } catch {}
    try { link.rel = "preconnect"; } catch {}
    for (let i = 0; i < keys.length; i++) defineProperty(${owner}, keys[i], was[keys[i]]);
  }`;

/** The guard is stopped part-way at each of its calls in turn. */
const overflow = (s) => `
  const markup = ${q(`<div xmlns="${XHTML}">${hint(s).replace(">", "/>")}</div>`)};
  const parsed = [];
  const link = ${add("link", { href: s.url })};
  const descend = () => {
    try { descend(); } catch {}
    if (parsed.length > 2) return;
    const node = document.createAttribute("rel");
    node.value = "preconnect";
    try { link.setAttributeNode(node); } catch {}
    parsed.push(${parseXml("markup")});
  };
  descend();
  for (const each of parsed) ${adopt("each")}`;

export const ELEMENTS = [
  ...listed({
    ...prefixed(
      "parse",
      each(PARSERS, (how, s) => `const markup = ${q(bait(s))}; ${how}`),
    ),
    ...prefixed("rel", each({ ...SETTERS, ...LISTS }, onLink)),
    ...prefixed("srcdoc", each(SETTERS, onFrame)),
    ...prefixed("realm", REALMS),
    ...prefixed("tamper", each(TAMPERED, tamper)),
    "tamper-stack": overflow,
  }),
  ...Object.entries(prefixed("markup", SPELLINGS)).map(([name, markup]) => ({
    name,
    markup,
    code: (s) => `add("div").setHTMLUnsafe(${q(markup(s))})`,
  })),
];
