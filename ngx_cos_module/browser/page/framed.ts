// The first script of the frame that a page is drawn in under cos_frame.

import { addPragma } from "../guard/seal.ts";
import { unmarked } from "./address.ts";
import type { FromPage, Start } from "./carrier.ts";
import { innerAddress } from "./data-address.ts";
import { draw } from "./draw.ts";
import { type Follow, followForms, followLinks, goToFragment, keepHistory } from "./navigation.ts";

const { data, ports } = window.event as MessageEvent<Start>;
const tell = (message: FromPage): void => ports[0]?.postMessage(message);
const tellTitle = (): void => tell({ type: "title", text: document.title });

/** What the page has made its query with `history`, which `location` cannot show. */
let search = location.search;

/** Pages build addresses on `location.href`, which nothing can be relative to. */
function mendUrls(): void {
  const Native = URL;
  function mend(address: unknown): unknown {
    const inner = address === undefined ? address : innerAddress(`${address}`);
    if (inner === undefined) return address;
    const url = new Native(inner);
    if (url.search === location.search) url.search = search;
    return url;
  }
  globalThis.URL = new Proxy(Native, {
    construct: (_, addresses, kind) => Reflect.construct(Native, addresses.map(mend), kind),
  });
}

/** Chromium takes no `data:` document for a secure context, and so leaves this out. */
crypto.randomUUID ??= () => {
  const url = URL.createObjectURL(new Blob());
  URL.revokeObjectURL(url);
  return url.slice(-36) as ReturnType<Crypto["randomUUID"]>;
};

const follow: Follow = (url, way) => {
  const here = unmarked(location.href);
  here.hash = url.hash;
  if (way === "here" && url.hash && url.href === here.href) location.hash = url.hash;
  else tell({ type: "link", text: url.href, way });
};

window.onmessage = null;
// The wrapper's policy, which this frame has a copy of, lets in `data:` frames.
addPragma("Content-Security-Policy", "frame-src 'none'");
mendUrls();
ports[0]?.addEventListener("message", ({ data: hash }) => goToFragment(hash));
ports[0]?.start();

draw(data.page, false, () => {
  followForms(follow);
  followLinks(follow);
  keepHistory((url) => {
    search = url.search;
    tell({ type: "hash", text: url.hash });
  });
  addEventListener("scroll", () => tell({ type: "place", place: scrollY }));
  addEventListener("DOMContentLoaded", () => {
    tellTitle();
    new MutationObserver(tellTitle).observe(document.head, { childList: true, subtree: true });
  });
});
