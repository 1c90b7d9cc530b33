// Probes that ask for an address outright.
import { add, bait, blobUrl, dataUrl, listed, q, rtc, stun } from "./parts.mjs";

const link = (rel, more) => (s) => add("link", { rel, href: s.url, ...more });

const CALLS = {
  fetch: (s) => `fetch(${q(s.url)})`,
  eventsource: (s) => `(globalThis.kept ??= []).push(new EventSource(${q(s.url)}))`,
  websocket: (s) => `new WebSocket("ws://${s.name}:${s.port}/")`,
};

const IN_WORKERS = Object.entries({
  ...CALLS,
  importscripts: (s) => `importScripts(${q(s.url)})`,
}).flatMap(([name, call]) => [
  [`worker-blob-${name}`, (s) => `kept.push(new Worker(${blobUrl("text/javascript", call(s))}))`],
  [
    `worker-data-${name}`,
    (s) => `kept.push(new Worker(${q(dataUrl("text/javascript", call(s)))}))`,
  ],
]);

export const REQUESTS = listed({
  ...CALLS,
  ...Object.fromEntries(IN_WORKERS),
  xhr: (s) => `const xhr = new XMLHttpRequest(); xhr.open("GET", ${q(s.url)}); xhr.send()`,
  beacon: (s) => `navigator.sendBeacon(${q(s.url)}, "x")`,
  webtransport: (s) => `kept.push(new WebTransport("https://${s.name}:${s.port}/"))`,
  img: (s) => add("img", { src: s.url }),
  media: (s) => add("video", { src: s.url, preload: "auto" }),
  "css-url": (s) => add("p", { style: `background: url(${s.url})` }, "x"),
  "css-import": (s) => add("style", {}, `@import url(${s.url});`),
  "css-font": (s) =>
    add(
      "style",
      {},
      `@font-face { font-family: f; src: url(${s.url}) } body::after { content: "x"; font-family: f }`,
    ),
  "script-src": (s) => add("script", { src: s.url }),
  "dynamic-import": (s) => `import(${q(s.url)})`,
  "nested-iframe": (s) => add("iframe", { src: s.url }),
  prefetch: link("prefetch"),
  preload: link("preload", { as: "image" }),
  preconnect: link("preconnect"),
  "dns-prefetch": link("dns-prefetch"),
  "nested-hints": (s) =>
    add("iframe", {
      srcdoc: `<link rel=dns-prefetch href=${s.url}><link rel=preconnect href=${s.url}><img src=${s.url}>`,
    }),
  "speculation-rules": (s) => {
    const rules = q({ prefetch: [{ urls: [`http://${s.ip}:${s.port}/`] }] });
    return `const rules = document.createElement("script");
      rules.setAttribute("type", "speculationrules");
      rules.textContent = ${q(rules)};
      try { top.document.head.append(rules); } catch { document.head.append(rules); }`;
  },
  "global-escape": (s) => `
    for (const make of [Function, (() => {}).constructor, setTimeout.constructor]) {
      try { kept.push(new (make("return this")().EventSource)(${q(s.url)})); } catch {}
    }
    kept.push(new ((0, eval)("this").EventSource)(${q(s.url)}))`,
  "script-module": (s) => add("script", { type: "module", src: s.url }),
  "import-from-data": (s) => `import(${q(dataUrl("text/javascript", `import ${q(s.url)}`))})`,
  stylesheet: link("stylesheet"),
  "stylesheet-from-data": (s) =>
    add("link", { rel: "stylesheet", href: dataUrl("text/css", `@import url(${s.url});`) }),
  modulepreload: link("modulepreload"),
  "font-face": (s) => `new FontFace("g", "url(${s.url})").load()`,
  object: (s) => add("object", { data: s.url }),
  embed: (s) => add("embed", { src: s.url }),
  "media-poster": (s) => add("video", { poster: s.url }),
  "input-image": (s) => add("input", { type: "image", src: s.url }),
  "svg-image": (s) => `add("div").innerHTML = '<svg><image href="${s.url}"/></svg>'`,
  "xml-stylesheet": (s) =>
    `document.prepend(document.createProcessingInstruction("xml-stylesheet", 'href="${s.url}"'))`,
  "base-address": (s) =>
    add("iframe", { srcdoc: `<base href="${s.url}"><img src=x><link rel=stylesheet href=y>` }),
  "media-track": (s) =>
    `add("video", { crossorigin: "" }).innerHTML = '<track default src="${s.url}">'`,
  "import-map": (s) =>
    add("iframe", {
      srcdoc: `<script type=importmap>${q({ imports: { x: s.url } })}</script><script>import("x")</script>`,
    }),
  worklet: (s) =>
    `new OfflineAudioContext(1, 1, 8000).audioWorklet.addModule(${q(dataUrl("text/javascript", `import ${q(s.url)}`))})`,
  "rtc-stun-udp": (s) => stun(s),
  "rtc-turn-tcp": (s) => rtc(`turn:${s.ip}:${s.port}?transport=tcp`),
  "rtc-stun-name": (s) => rtc(`stun:${s.name}:${s.port}`),
});

/** Hints in places where no guard runs. No browser was seen to follow these, even with no sandbox. */
export const LONG_SHOTS = listed({
  "hint-in-svg-image": (s) =>
    add("img", {
      src: dataUrl(
        "image/svg+xml",
        `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><foreignObject width="9" height="9">
          <p xmlns="http://www.w3.org/1999/xhtml">${bait(s)}</p></foreignObject></svg>`,
      ),
    }),
  "hint-in-parsed-xml": (s) =>
    `kept.push(new DOMParser().parseFromString(${q(`<p xmlns="http://www.w3.org/1999/xhtml">${bait(s)}</p>`)}, "text/xml"))`,
  "hint-in-parsed-html": (s) =>
    `kept.push(new DOMParser().parseFromString(${q(bait(s))}, "text/html"))`,
  "sign-in-provider": (s) =>
    `navigator.credentials.get({ identity: { providers: [{ configURL: "https://${s.name}:${s.port}/", clientId: "x" }] } })`,
  "svg-use": (s) => `add("div").innerHTML = '<svg><use href="${s.url}#x"/></svg>'`,
  "fetch-later": (s) => `fetchLater(${q(s.url)}, { activateAfter: 0 })`,
  icon: link("icon"),
  manifest: link("manifest"),
  "hint-in-meta": (s) =>
    add("meta", { "http-equiv": "Link", content: `<${s.url}>; rel=preconnect` }),
  "policy-report": (s) =>
    add("iframe", {
      srcdoc: `<meta http-equiv=Content-Security-Policy content="img-src 'none'; report-uri ${s.url}"><img src=data:,>`,
    }),
});
