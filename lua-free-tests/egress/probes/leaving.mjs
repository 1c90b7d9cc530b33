// Probes that leave their page or rewrite it, and so each need a page of their own.
import { add, blobUrl, dataUrl, escapePage, frameMarkup, listed, q } from "./parts.mjs";

const scriptUrl = (s) => `javascript:${encodeURIComponent(q(escapePage(s)))}`;

export const LEAVING = listed({
  ping: (s) => `${add("a", { href: "about:srcdoc#x", ping: s.url })}.click()`,
  form: (s) => `${add("form", { action: s.url, method: "post" })}.submit()`,
  "nav-location": (s) => `location.href = ${q(s.url)}`,
  "nav-meta-refresh": (s) => add("meta", { "http-equiv": "refresh", content: `0;url=${s.url}` }),
  "nav-link-scripted": (s) => `${add("a", { href: s.url })}.click()`,
  "nav-top": (s) => `top.location.href = ${q(s.url)}`,
  "self-js-url": (s) => `location.href = ${q(scriptUrl(s))}`,
  "self-blob": (s) => `location.href = ${blobUrl("text/html", escapePage(s))}`,
  "self-data": (s) => `location.href = ${q(dataUrl("text/html", escapePage(s)))}`,
  "self-rewrite": (s) => `
    for (const meta of document.querySelectorAll("meta")) meta.remove();
    document.open();
    document.write(${q(frameMarkup(escapePage(s)))});
    document.close()`,
});
