// The page around an untrusted page under cos_frame. Its policy lets the frame go nowhere but below
// the marker, where the module answers with an empty page. Whatever comes from the frame is hostile.

import script from "cos:framed";
import style from "cos:style";
import { button, element, panel } from "../common/dom.ts";
import { addPragma } from "../guard/seal.ts";
import { LinkPrompt } from "../shell/links.ts";
import { markedAddress, pathBelow, unmarked } from "./address.ts";
import {
  carriedText,
  FRAME_NAME,
  folder,
  kind,
  type Page,
  type Start,
  ticket,
  to,
} from "./carrier.ts";
import { dataAddress, GREETING } from "./data-address.ts";
import { goWhereTold, openOutside } from "./outside.ts";
import { keepPlace, place } from "./place.ts";

/** With this argument, the module lets a navigation end only under cos_frame. */
const FOLLOWED = /[?&]cos-link=(\w*)$/;
const MAX_REDIRECTS = 10;
/** Below what nginx takes by default. */
const MAX_ADDRESS = 8000;
/** If the tab is still here after this, what it went to was a download. */
const LEAVING_MS = 1500;
const RELOAD_MS = 900;

const BLOCKED =
  "A Content-Security-Policy from a proxy in front of nginx forbids its frame. Whoever runs this site can leave that header off here.";

const links = new LinkPrompt(console.warn, "page", openOutside);
let scrolled = place ?? 0;
let drawnAt = 0;

/** The address by which to follow a link, if it is in the folder. */
function checked(address: URL, save = false, redirects = 0): URL | undefined {
  if (pathBelow(folder, address) === undefined) return undefined;
  // nginx would answer these with the server's error page, before it knows that they are links.
  const { pathname, search } = address;
  if (/%(00|(?![\da-f]{2}))/i.test(pathname) || (pathname + search).length > MAX_ADDRESS)
    return undefined;
  const url = new URL(address);
  url.search += `${url.search ? "&" : ""}cos-link=${save ? "save" : ""}${redirects}`;
  return url;
}

function follow(address: string, way: unknown): void {
  const url = URL.parse(address);
  const link = url && checked(url, way === "save");
  if (link && way === "tab") open(link, "_blank", "noopener");
  else if (link) location.assign(link);
  else void links.offer(address);
}

function explain(title: string, text: string, ...actions: HTMLElement[]): void {
  document.querySelector("iframe, .panel")?.remove();
  document.body.append(panel({ title, text, actions }));
}

const showAgain = button("Show the page again", () => location.reload());

const lost = (text: string): void => explain("The page has closed", text, showAgain);

/** For a tab that has nothing left to show. */
function leaveFor(link: URL, back: HTMLElement): void {
  const text = "It is a download, or a page that is slow to come.";
  setTimeout(() => explain("Opening the link", text, back), LEAVING_MS);
  location.replace(link);
}

/** The module has stopped a link at a redirect, or at a location that is not confined. */
function passOn(note: string): void {
  const here = new URL(location.href);
  here.search = here.search.replace(FOLLOWED, "");
  const url = URL.parse(to, here.href) ?? here;
  url.hash ||= location.hash;
  const count = (Number(note.replace("save", "")) || 0) + 1;
  const link =
    kind === "redirect" && count <= MAX_REDIRECTS && checked(url, note.startsWith("save"), count);
  if (link) {
    leaveFor(
      link,
      button("Back", () => history.back()),
    );
    return;
  }
  explain("Link not followed", "It leads out of the page's folder.");
  void links.confirm(url.href);
}

/** A page that loads itself anew as soon as it runs would do so for ever. */
function again(load: () => void): void {
  if (navigator.userActivation.isActive || performance.now() - drawnAt > RELOAD_MS) load();
  else lost("It tried to load itself again at once.");
}

const reloaded = (): void => again(() => location.reload());

/** The page has sent its frame to another address of the folder, by a script or a refresh. */
function moved(to: string): void {
  const url = URL.canParse(to) && unmarked(to);
  const link = url && checked(url);
  if (!url || !link) return;
  if (url.href === location.href) again(() => leaveFor(link, showAgain));
  else leaveFor(link, showAgain);
}

function listenTo(port: MessagePort): void {
  port.onmessage = ({ data }) => {
    const { type, text, way, place } = Object(data);
    if (type === "place" && typeof place === "number") scrolled = place;
    if (typeof text !== "string") return;
    if (type === "title") document.title = text;
    if (type === "link") follow(text, way);
    if (type === "hash") setAddress(location.search, text.replace(/^[^#]/, "#$&"));
  };
  addEventListener("hashchange", () => port.postMessage(location.hash));
}

function show(kind: Page["kind"]): void {
  const base = markedAddress(folder, ticket);
  const text = carriedText();
  const frame = element("iframe", {
    title: "Page",
    name: FRAME_NAME,
    sandbox: "allow-scripts allow-forms",
    src: dataAddress(base),
  });
  let started = false;

  async function start(inner: Window): Promise<void> {
    started = true;
    // Any other `data:` document would have no guard.
    addPragma("Content-Security-Policy", "frame-src http: https:");
    const { port1, port2 } = new MessageChannel();
    listenTo(port1);
    const page = { kind, base, text: await text, hash: location.hash, place: scrolled };
    inner.postMessage({ script, page } satisfies Start, "*", [port2]);
    drawnAt = performance.now();
    if (top === window) frame.focus();
  }

  addEventListener("message", ({ source, data }) => {
    if (!source || source !== frame.contentWindow || typeof data !== "string") return;
    if (data !== GREETING) moved(data);
    else if (started) reloaded();
    else void start(source);
  });
  addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
    if (effectiveDirective !== "frame-src") return;
    if (!started) explain("This page cannot be shown", BLOCKED);
    // Chromium gives nothing for a `data:` address.
    else if (/^(data|$)/.test(blockedURI)) reloaded();
    // Some browsers keep the page, and others load an error page.
    else
      frame.onload = () => lost("A script may go only to a relative address in the page's folder.");
  });
  document.body.prepend(frame);
}

/** The page never chooses the query here, as a reload would send that unchecked. */
function setAddress(search: string, hash: string): void {
  history.replaceState(null, "", `${location.origin}${location.pathname}${search}${hash}`);
}

const { opener } = window;
// The frame could reach it through `top`, and so could the site that a link leads to.
window.opener = null;
document.head.append(element("style", {}, style));

const note = FOLLOWED.exec(location.search)?.[1];
if (kind === "outside" && note === "out" && opener) {
  goWhereTold(opener, () => explain("Link opened", "You can close this tab."));
} else if (kind === "redirect" || kind === "outside") {
  passOn(note ?? "");
} else if (kind) {
  if (note !== undefined) setAddress(location.search.replace(FOLLOWED, ""), location.hash);
  keepPlace(() => scrolled);
  show(kind);
}
