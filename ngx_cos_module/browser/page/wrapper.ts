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
  kind,
  loaded,
  type ToPage,
  ticket,
  to,
} from "./carrier.ts";

/** With this argument, the module lets a navigation end only under cos_frame. */
const FOLLOWED = /[?&]cos-link=(\w*)$/;
const MAX_REDIRECTS = 10;
/** The frame's first message can come a little after its `load` event. */
const GREETING_MS = 1500;
/** If the tab is still here after this, what it went to was a download. */
const LEAVING_MS = 1500;

const links = new LinkPrompt(console.warn, "page");

/** The address by which to follow a link, if it is in the folder. `note` is "save", or a count. */
function checked(url: URL, note: string | number): URL | undefined {
  if (pathBelow(folder, url) === undefined) return undefined;
  const link = new URL(url);
  link.search += `${link.search ? "&" : ""}cos-link=${note}`;
  return link;
}

function follow(address: string, way: unknown): void {
  const url = URL.parse(address);
  const link = url && checked(url, way === "save" ? way : 0);
  if (!link) void links.offer(address);
  else if (way === "tab") open(link, "_blank", "noopener");
  else location.assign(link);
}

/** The module has stopped a link at a redirect, or at a location that is not confined. */
function passOn(note: string): void {
  const here = new URL(location.href);
  here.search = here.search.replace(FOLLOWED, "");
  const url = URL.parse(to, here.href) ?? here;
  url.hash ||= location.hash;
  const count = note === "save" ? MAX_REDIRECTS : Number(note) + 1;
  const link = kind === "redirect" && count <= MAX_REDIRECTS && checked(url, count);
  if (link) {
    location.replace(link);
    return;
  }
  document.body.append(
    panel({ title: "Link not followed", text: "It leads out of the page's folder." }),
  );
  void links.confirm(url.href);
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

  function replace(next: string | undefined): void {
    if (signal.aborted) return;
    life.abort();
    port?.close();
    frame.remove();
    show(next);
  }

  async function greet(greeted: MessagePort): Promise<void> {
    port = greeted;
    port.onmessage = ({ data }) => {
      const { type, text, way } = Object(data);
      if (typeof text !== "string") return;
      if (type === "title") document.title = text;
      if (type === "link") follow(text, way);
      if (type === "hash") setAddress(location.search, text.replace(/^[^#]/, "#$&"));
    };
    const tell = (message: ToPage): void => greeted.postMessage(message);
    await loaded;
    const base = address || !ticket ? undefined : markedAddress(folder, ticket);
    tell({ kind: kind ?? "html", text: carriedText(), hash: location.hash, base });
    addEventListener("hashchange", () => tell(location.hash), { signal });
    if (top === window) frame.focus();
  }

  /** The page has sent its frame to another address, by a script or a refresh. */
  function moved(to: string): void {
    const link = URL.canParse(to) && checked(unmarked(to), 0);
    if (!link) return;
    if (navigator.userActivation.isActive) setTimeout(() => replace(address), LEAVING_MS);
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
      if (port) return;
      console.warn(
        `The page has no query, as a proxy or a header blocks its frame, ${folder}.cos-*/`,
      );
      replace(undefined);
    };
    addEventListener(
      "securitypolicyviolation",
      (event) => event.effectiveDirective === "frame-src" && giveUp(),
      { signal },
    );
    frame.addEventListener("load", () => setTimeout(giveUp, GREETING_MS));
    frame.src = address;
  } else {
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
  show(markedAddress(folder, ticket));
}
