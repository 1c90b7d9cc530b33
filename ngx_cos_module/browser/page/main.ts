// The first script of the document that an untrusted page is drawn in: the tab itself under
// cos_sandbox, and the wrapper's frame under cos_frame.

import { markedAddress, unmarked } from "./address.ts";
import {
  carriedText,
  FRAME_NAME,
  type FromPage,
  folder,
  kind,
  loaded,
  type Page,
  type ToPage,
  ticket,
} from "./carrier.ts";
import { draw } from "./draw.ts";
import { type Follow, followForms, followLinks, goToFragment, keepHistory } from "./navigation.ts";
import { keepPlace, place } from "./place.ts";

function drawInTab(page: Page): void {
  const follow: Follow = (url) => location.assign(url);
  draw(page, true, () => {
    followForms(follow);
    if (page.base) followLinks(follow);
    keepHistory(() => {});
    keepPlace(() => scrollY);
  });
}

function drawInFrame(page: Page, tell: (message: FromPage) => void): void {
  const follow: Follow = (url, way) => {
    const here = unmarked(document.baseURI);
    here.hash = url.hash;
    if (way === "here" && url.hash && url.href === here.href) location.hash = url.hash;
    else tell({ type: "link", text: url.href, way });
  };
  const tellTitle = (): void => tell({ type: "title", text: document.title });
  draw(page, false, () => {
    followForms(follow);
    followLinks(follow);
    keepHistory(() => tell({ type: "hash", text: location.hash }));
    addEventListener("scroll", () => tell({ type: "place", place: scrollY }));
    addEventListener("DOMContentLoaded", () => {
      tellTitle();
      new MutationObserver(tellTitle).observe(document.head, { childList: true, subtree: true });
    });
  });
}

if (kind) {
  const base = ticket ? markedAddress(folder, ticket) : undefined;
  const page = { kind, place, base };
  void loaded.then(() => drawInTab({ ...page, text: carriedText(), hash: location.hash }));
} else if (window.name === FRAME_NAME && parent !== window) {
  const { port1, port2 } = new MessageChannel();
  parent.postMessage(location.href, "*", [port2]);
  port1.onmessage = async ({ data }: MessageEvent<ToPage>) => {
    await loaded;
    if (typeof data === "string") goToFragment(data);
    else drawInFrame(data, (message) => port1.postMessage(message));
  };
} else {
  location.replace(unmarked(location.href));
}
