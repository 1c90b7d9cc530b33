// The parts of index.html that the screens fill in.

import {
  button,
  type Child,
  element,
  type Panel,
  panel,
} from "../../ngx_cos_module/browser/common/dom.ts";
import type { Branding } from "../../ngx_cos_module/browser/common/records.ts";

const TIMEOUT_MS = 30_000;

/** The mount point, with no trailing slash. */
export const base = new URL("..", import.meta.url).pathname.slice(0, -1);
/** This page's path below it. */
export const route = location.pathname.slice(base.length);
/** The gadget that this page is about, if any. */
export const gadgetId = new URLSearchParams(location.search).get("gadget") ?? "";

export const LOGIN_COMMAND = "cosctl login YOUR_NAME";

const TABS = { "/": "Gadgets", "/approvals": "Approvals", "/accounts": "Accounts" };

let siteName = "Workshop";

function fill(selector: string, ...children: Child[]): void {
  document.querySelector(selector)?.replaceChildren(...children);
}

export function applyBranding({ name, accentColor, logo }: Branding): void {
  siteName = name;
  const root = document.documentElement;
  root.classList.toggle("branded", accentColor !== null);
  root.style.setProperty("--brand", accentColor);
  const mark = logo ? element("img", { src: logo, alt: "" }) : element("span", { class: "mark" });
  fill(".brand", mark, element("bdi", {}, name));
  document.querySelector(".brand")?.removeAttribute("aria-label");
}

/** With nothing about the user, there are no tabs either. */
export function showUser(...about: Child[]): void {
  const tabs = Object.entries(TABS).map(([path, label]) =>
    element("a", { href: base + path, "aria-current": path === route ? "page" : "false" }, label),
  );
  fill("nav", ...(about.length > 0 ? tabs : []));
  fill("#account", ...about);
}

function show(title: string, content: HTMLElement): void {
  if (!document.querySelector(".brand bdi")) {
    applyBranding({ name: siteName, accentColor: null, logo: null });
  }
  document.title = `${title} · ${siteName}`;
  fill("main", content);
}

/** A screen too long to be read out unasked. */
export function showPage(title: string, ...content: Child[]): void {
  const heading = element("h1", {}, title);
  show(title, element("div", { class: "page", "aria-live": "off" }, heading, ...content));
}

export function showPanel(content: Panel): void {
  show(content.title, panel(content));
}

export function showUnavailable(title: string, retry: () => Promise<void>): void {
  showPanel({
    title,
    text: "The server is not answering. It may be restarting.",
    actions: [button("Try again", () => void retry())],
  });
}

/** Says what came of the user's last step. It takes the focus, since the control may be gone. */
export function showOutcome(text: string, kind: "done" | "problem" = "done"): void {
  fill("#outcome", element("p", { class: `note ${kind}` }, text));
  document.querySelector<HTMLElement>("#outcome")?.focus();
}

/** Returns the address's fragment, and takes it out of the history. */
export function takeFragment(): string {
  const fragment = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  return fragment;
}

/** Leaves for a path below the mount point, and takes this page out of the history. */
export function moveTo(path: string): void {
  location.replace(location.origin + base + path);
}

/** Resolves to undefined if no answer came. */
export function post(path: string, body = ""): Promise<Response | undefined> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return fetch(base + path, { method: "POST", body, signal, redirect: "manual" }).catch(
    () => undefined,
  );
}
