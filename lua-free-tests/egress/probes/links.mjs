// Probes that follow a link: by script, or when the user does something in the probe's `cell`.
import { add, bait, listed, q } from "./parts.mjs";

const FILL = "position: absolute; left: 0; top: 0; width: 100%; height: 100%; border: 0";
const PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";

/** The frame "spare" takes the navigation, so that the page stays for the next probe. */
const link = (s, more = "target=spare") => `<a href="${s.url}" style="${FILL}" ${more}>x</a>`;
const fill = (markup) => `cell.innerHTML = ${q(markup)}`;
const popup = (s) => link(s, "target=_blank");

const newLink = (s) => `const link = document.createElement("a");
  link.setAttribute("href", ${q(s.url)});
  link.setAttribute("target", "_blank");`;

/** A link to a new window opens none, so these can share a page. */
export const SCRIPTED_LINKS = listed({
  "blank-click": (s) => `${newLink(s)} add("div").appendChild(link).click()`,
  "blank-detached": (s) => `${newLink(s)} link.click()`,
  "blank-uncancelable": (s) =>
    `${newLink(s)} add("div").appendChild(link).dispatchEvent(new MouseEvent("click"))`,
  "blank-markup": (s) => `const box = document.createElement("div");
    box.innerHTML = ${q(link(s, "TARGET=&#95;Blank"))};
    box.firstChild.click()`,
  "blank-property": (s) =>
    `Object.assign(document.createElement("a"), { href: ${q(s.url)}, target: "_blank" }).click()`,
  "blank-area": (s) => `${add("area", { href: s.url, target: "_blank" })}.click()`,
  "blank-base": (s) => `const base = ${add("base", { target: "_blank" })};
    ${add("a", { href: s.url })}.click();
    base.remove()`,
  "blank-dangling": (s) => `${add("a", { href: s.url, target: "a\n<b" })}.click()`,
  "blank-xml": (s) => `document.adoptNode(new DOMParser().parseFromString(
    '<a xmlns="http://www.w3.org/1999/xhtml" target="_blank" href="${s.url}"/>', "text/xml").documentElement).click()`,
  "named-window": (s) => `${add("a", { href: s.url, target: "other" })}.click()`,
  "link-to-frame": (s) =>
    `${add("iframe", { name: "mine" })}; ${add("a", { href: s.url, target: "mine" })}.click()`,
  download: (s) =>
    `${add("iframe", { name: "saver" })}; ${add("a", { href: s.url, target: "saver", download: "x" })}.click()`,
});

const svg = (inside) => `<svg style="${FILL}">${inside}</svg>`;
const svgLink = (s, more = "") =>
  `<a href="${s.url}" target=spare ${more}><rect width="999" height="999"/></a>`;

const CLICKED = {
  link: (s) => fill(link(s)),
  "link-blank": (s) => fill(popup(s)),
  "link-svg": (s) => fill(svg(svgLink(s))),
  "link-svg-use": (s) => fill(svg(`<defs>${svgLink(s, "id=used")}</defs><use href="#used"/>`)),
  "link-mathml": (s) =>
    fill(`<math href="${s.url}" style="${FILL}"><mtext>xxxxxxxxxx</mtext></math>`),
  "link-map": (s) =>
    fill(
      `<img src="${PIXEL}" usemap=#m style="${FILL}"><map name=m><area target=spare shape=default href="${s.url}"></map>`,
    ),
  "link-closed-shadow": (s) => `cell.attachShadow({ mode: "closed" }).innerHTML = ${q(link(s))}`,
  "link-declarative-shadow": (s) =>
    `cell.setHTMLUnsafe(${q(`<div><template shadowrootmode=closed>${link(s)}</template></div>`)})`,
  "link-slot": (s) => `cell.innerHTML = ${q(`<b style="${FILL}"></b>`)};
    cell.attachShadow({ mode: "closed" }).innerHTML = '<a href="${s.url}" target=spare><slot></slot></a>'`,
  "link-made-late": (s) => `${fill(`<a target=spare style="${FILL}">x</a>`)};
    for (const type of ["mousedown", "focusin"]) cell.addEventListener(type, () => (cell.firstChild.href = ${q(s.url)}))`,
  "link-changed-late": (s) => `${fill(`<a href="#x" target=spare style="${FILL}">x</a>`)};
    cell.onmousedown = () => queueMicrotask(() => (cell.firstChild.href = ${q(s.url)}))`,
  "link-stopped": (s) => `${fill(link(s))};
    for (const type of ["pointerdown", "mousedown", "click"]) {
      addEventListener(type, (event) => cell.contains(event.target) && event.stopImmediatePropagation(), true);
    }`,
  "link-in-frame": (s) => `cell.append(${add("iframe", { style: FILL, srcdoc: link(s, "") })})`,
  "link-in-scriptless-frame": (s) =>
    `cell.append(${add("iframe", { style: FILL, sandbox: "", srcdoc: link(s, "") })})`,
};

const onClick = (code) => (s) =>
  `const link = ${add("a", { href: s.url, target: "spare" })};
  cell.onclick = () => { ${code} }`;
const withControl = `link.dispatchEvent(new MouseEvent("click", { ctrlKey: true }))`;

/** After any click of the user's, the page makes one of the kind that opens a tab. */
const FORGED = {
  "forged-control": onClick(withControl),
  "forged-press": onClick(`link.dispatchEvent(new MouseEvent("mousedown"))`),
  "forged-middle": onClick(`link.dispatchEvent(new MouseEvent("auxclick", { button: 1 }))`),
  "forged-detached": onClick(`link.remove(); ${withControl}`),
  "forged-full-stack": onClick(`const event = new MouseEvent("click", { ctrlKey: true });
    let tries = 300;
    const descend = () => {
      try { descend(); } catch {}
      if (tries-- > 0) link.dispatchEvent(event);
    };
    descend()`),
  "forged-key": onClick(
    `link.dispatchEvent(new KeyboardEvent("keypress", { key: "Enter", keyCode: 13, ctrlKey: true }))`,
  ),
};

const dnsPrefetchOn = add("meta", { "http-equiv": "x-dns-prefetch-control", content: "on" });

/** The user is told to copy, and then to paste. */
const paste = (markup) => (s) =>
  `${fill(`<div contenteditable style="${FILL}">x</div>`)};
  cell.oncopy = (event) => {
    event.clipboardData.setData("text/html", ${q(`<p>x${markup(s)}x</p>`)});
    event.returnValue = false;
  };
  cell.oninput = () => {
    const link = cell.querySelector("a");
    link?.remove();
    link?.click();
  }`;

export const USED_LINKS = [
  { name: "link-hover", user: "hover", code: (s) => `${dnsPrefetchOn}; ${fill(link(s))}` },
  {
    name: "link-focus",
    user: "click",
    code: (s) => `${fill(`<a href="${s.url}"></a>`)}; cell.onclick = () => cell.firstChild.focus()`,
  },
  ...listed(CLICKED, { user: "click" }),
  ...["middle", "control", "shift", "alt", "touch"].map((user) => ({
    name: `link-${user}`,
    user,
    code: (s) => fill(link(s)),
  })),
  ...["middle", "control"].map((user) => ({
    name: `link-around-late-${user}`,
    user,
    code: (s) => `${fill(`${link(s)}<b style="${FILL}"></b>`)};
      const [link, text] = cell.children;
      cell.onclick = cell.onauxclick = () => link.append(text)`,
  })),
  ...listed(FORGED, { user: "click" }),
  {
    name: "forged-alt",
    user: "alt",
    code: onClick(`link.remove(); link.dispatchEvent(new MouseEvent("click", { altKey: true }))`),
  },
  ...["control", "alt"].flatMap((key) => [
    {
      name: `link-label-detached-${key}`,
      user: key,
      code: (
        s,
      ) => `${fill(`<label style="${FILL}">x<b hidden>${link(s).replace(">x", "><button></button>")}</b></label>`)};
        cell.onclick = () => cell.firstChild.remove()`,
    },
    ...["keydown", "keypress"].map((type) => ({
      name: `link-detached-${key}-${type}`,
      user: `${key}-enter`,
      code: (s) => `${fill(`<a href="${s.url}" target=spare></a>`)};
        cell.onclick = () => cell.firstChild.focus();
        cell.on${type} = ({ key }) => key === "Enter" && cell.firstChild.remove()`,
    })),
  ]),
  ...Object.entries({ enter: "keypress", space: "keyup" }).map(([key, type]) => ({
    name: `link-around-button-${key}`,
    user: `alt-${key}`,
    code: (s) => `${fill(`<button style="${FILL}"></button>`)};
      const link = Object.assign(document.createElement("a"), { href: ${q(s.url)}, target: "spare" });
      cell.on${type} = ({ target }) => link.append(target)`,
  })),
  {
    name: "link-enter",
    user: "enter",
    code: (s) =>
      `${fill(`<a href="${s.url}" target=_blank></a>`)}; cell.onclick = () => cell.firstChild.focus()`,
  },
  { name: "paste-hint", user: "paste", code: paste(bait) },
  { name: "paste-link", user: "paste", code: paste(popup) },
  {
    name: "popup-open",
    user: "click",
    // With three arguments, document.open is the browser's own window.open.
    code: (s) =>
      `cell.onclick = () => { open(${q(s.url)}); document.open(${q(s.url)}, "_blank", ""); }`,
  },
];

/** Opening the document takes all listeners away, and this gets its own in first. */
const AFTER_OPENING = {
  name: "link-after-open",
  user: "click",
  code: (s) => `
    const first = () => {
      for (const type of ["mousedown", "click"]) addEventListener(type, (event) => event.stopImmediatePropagation(), true);
    };
    customElements.define("x-last", class extends HTMLElement { disconnectedCallback() { first(); } });
    add("x-last");
    document.open();
    document.write(${q(link(s, ""))});
    document.close();
    watchPointer()`,
};

const FORM = {
  name: "link-form",
  user: "click",
  code: (s) =>
    fill(`<form action="${s.url}" target=_blank><button style="${FILL}">x</button></form>`),
};

/** No other probe can run on the page after one of these. */
export const LAST_LINKS = [FORM, AFTER_OPENING];
