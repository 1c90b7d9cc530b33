// The page around an untrusted page under cos_frame. Its policy lets the frame go nowhere but below
// the marker, where the module answers with an empty page. Whatever comes from the frame is hostile.

import innerPage from "cos:page";
import style from "cos:style";
import { element, panel } from "../common/dom.ts";
import { LinkPrompt } from "../shell/links.ts";
import { markedAddress, pathBelow, unmarked } from "./address.ts";
import {
  carriedText,
  FRAME_NAME,
  folder,
  inline,
  kind,
  loaded,
  type ToPage,
  ticket,
  to,
} from "./carrier.ts";
import { keepPlace, place } from "./place.ts";

/** With this argument, the module lets a navigation end only under cos_frame. */
const FOLLOWED = /[?&]cos-link=(\w*)$/;
const MAX_REDIRECTS = 10;
/** The frame's first message can come a little after its `load` event. */
const GREETING_MS = 1500;
/** If the tab is still here after this, what it went to was a download. */
const LEAVING_MS = 1500;

const links = new LinkPrompt(console.warn, "page");
let scrolled = place ?? 0;

const isInline = inline !== undefined;

/** `note` is "save", "inline", "out", or a count of redirects. */
function noted(address: URL | string, note: string | number): URL {
  const url = new URL(address);
  url.search += `${url.search ? "&" : ""}cos-link=${note}`;
  return url;
}

/** The address by which to follow a link, if it is in the folder. */
const checked = (url: URL, note: string | number = isInline ? "inline" : 0): URL | undefined =>
  pathBelow(folder, url) === undefined ? undefined : noted(url, note);

function follow(address: string, way: unknown): void {
  const url = URL.parse(address);
  const link = url && checked(url, way === "save" ? way : undefined);
  if (link && way === "tab") open(link, "_blank", "noopener");
  else if (link) location.assign(link);
  else if (!isInline) void links.offer(address);
  // Chromium lets this wrapper open nothing outside, so another one asks.
  else location.assign(`${location.origin}${location.pathname}?cos-link=out#${address}`);
}

const explain = (title: string, text: string): void => document.body.append(panel({ title, text }));

/** The module has stopped a link at a redirect, or at a location that is not confined. */
function passOn(note: string): void {
  const here = new URL(location.href);
  here.search = here.search.replace(FOLLOWED, "");
  const url = URL.parse(to, here.href) ?? here;
  url.hash ||= location.hash;
  const count = note === "save" ? MAX_REDIRECTS : (Number(note) || 0) + 1;
  const link = kind === "redirect" && count <= MAX_REDIRECTS && checked(url, count);
  if (link) {
    location.replace(link);
    return;
  }
  explain("Link not followed", "It leads out of the page's folder.");
  void links.confirm(note === "out" ? location.hash.slice(1) : url.href);
}

/** Where the frame cannot be fetched, this asks for a wrapper that may hold the page itself. */
function goInline(): void {
  if (note !== "inline") location.replace(noted(location.href, "inline"));
  else {
    explain(
      "This page cannot be shown",
      `A proxy or a header blocks ${folder}.cos-*/, and the argument cos-link does not reach nginx. Whoever runs this site can let either through.`,
    );
  }
}

/** With no `address` it is a `srcdoc` frame, which needs no request but has no query. */
function show(address: string | undefined): void {
  const frame = element("iframe", {
    title: "Page",
    name: FRAME_NAME,
    sandbox: "allow-scripts allow-forms",
  });
  const life = new AbortController();
  const { signal } = life;
  let port: MessagePort | undefined;

  function end(then: () => void): void {
    if (signal.aborted) return;
    life.abort();
    port?.close();
    frame.remove();
    then();
  }

  async function greet(greeted: MessagePort): Promise<void> {
    port = greeted;
    port.onmessage = ({ data }) => {
      const { type, text, way, place } = Object(data);
      if (type === "place" && typeof place === "number") scrolled = place;
      if (typeof text !== "string") return;
      if (type === "title") document.title = text;
      if (type === "link") follow(text, way);
      if (type === "hash") setAddress(location.search, text.replace(/^[^#]/, "#$&"));
    };
    const tell = (message: ToPage): void => greeted.postMessage(message);
    await loaded;
    const base = address || !ticket ? undefined : markedAddress(folder, ticket);
    tell({ kind: kind ?? "html", text: carriedText(), hash: location.hash, place: scrolled, base });
    addEventListener("hashchange", () => tell(location.hash), { signal });
    if (top === window) frame.focus();
  }

  /** The page has sent its frame to another address, by a script or a refresh. */
  function moved(to: string): void {
    const link = URL.canParse(to) && checked(unmarked(to));
    if (!link) return;
    if (navigator.userActivation.isActive) setTimeout(() => end(() => show(address)), LEAVING_MS);
    location.replace(link);
  }

  addEventListener(
    "message",
    ({ source, data, ports: [greeted] }) => {
      if (source !== frame.contentWindow || !greeted || typeof data !== "string") return;
      if (port) moved(data);
      else void greet(greeted);
    },
    { signal },
  );

  if (address) {
    const giveUp = (): void => {
      if (!port) end(goInline);
    };
    addEventListener(
      "securitypolicyviolation",
      (event) => event.effectiveDirective === "frame-src" && giveUp(),
      { signal },
    );
    frame.addEventListener("load", () => setTimeout(giveUp, GREETING_MS));
    frame.src = address;
  } else {
    console.warn(`The page has no query, as a proxy or a header blocks ${folder}.cos-*/`);
    const policy = { "http-equiv": "Content-Security-Policy", content: "frame-src 'none'" };
    document.head.append(element("meta", policy));
    frame.srcdoc = `<!doctype html>${innerPage}`;
  }
  document.body.prepend(frame);
}

/** The page never chooses the query here, as a reload would send that unchecked. */
function setAddress(search: string, hash: string): void {
  history.replaceState(null, "", `${location.origin}${location.pathname}${search}${hash}`);
}

// The frame could reach it through `top`.
window.opener = null;
document.head.append(element("style", {}, style));

const note = FOLLOWED.exec(location.search)?.[1];
if (kind === "redirect" || kind === "outside") {
  passOn(note ?? "");
} else {
  if (note !== undefined) setAddress(location.search.replace(FOLLOWED, ""), location.hash);
  keepPlace(() => scrolled);
  const address = markedAddress(folder, ticket);
  if (isInline) show(undefined);
  else if (address) show(address);
  else goInline();
}
