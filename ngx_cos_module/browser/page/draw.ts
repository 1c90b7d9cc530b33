// Replaces this document with an untrusted page, which is parsed only once the guard is in place.

import { element } from "../common/dom.ts";
import { provideStorage } from "../common/storage.ts";
import { guard, seal } from "../guard/install.ts";
import type { Page } from "./carrier.ts";
import { goToFragment } from "./navigation.ts";

/** An element ahead of this would put the page in quirks mode. */
const DOCTYPE = /^(?:\s|<!-{2}(?:(?!-->).)*-->|<\?[^>]*>)*<!doctype[^>]*>/is;

/** Closed from outside its parser, Chromium calls a page "complete" before its deferred scripts run. */
const CLOSER = "document.currentScript.remove(); document.close()";

const NO_SCRIPTS = "This page's scripts are off, as this browser is too old to confine them.";
const NOTICE_STYLE =
  "all: initial; display: block; padding: 8px; font: 13px system-ui; background: #fdf2d0";

/** `listen` is called when the old document's listeners are gone, and before the page runs. */
export function draw(
  { kind, text, hash, place, base }: Page,
  mayLeave: boolean,
  listen: () => void,
): void {
  const guarded = guard({ mayLeave });
  if (!guarded) seal();
  provideStorage();

  if (hash !== location.hash) goToFragment(hash);
  document.open();
  listen();

  if (kind === "text") {
    document.write("<!doctype html><body>");
    document.body.append(element("pre", { style: "white-space: pre-wrap" }, text));
    document.close();
    return;
  }

  addEventListener("DOMContentLoaded", () => {
    if (!guarded) document.body?.prepend(element("p", { style: NOTICE_STYLE }, NO_SCRIPTS));
    if (hash && hash === location.hash && !place) goToFragment(hash);
  });
  if (place) addEventListener("load", () => scrollTo({ top: place, behavior: "instant" }));

  const baseElement = base ? element("base", { href: base }) : undefined;
  // A page that opens its document anew takes the element away.
  if (baseElement) {
    new MutationObserver(() => {
      if (document.baseURI === location.href) document.head?.prepend(baseElement);
    }).observe(document, { childList: true });
  }

  const doctype = DOCTYPE.exec(text.slice(0, 4096))?.[0] ?? "";
  document.write(
    doctype || (kind === "xml" ? "<!doctype html>" : ""),
    baseElement?.outerHTML ?? "",
    guarded ? `<script>${CLOSER}</script>` : "",
    text.slice(doctype.length),
  );
  document.close();
}
