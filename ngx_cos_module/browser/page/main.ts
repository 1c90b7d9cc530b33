// The script of a page under cos_sandbox, and of the empty page that is at every address below a marker.

import { markedAddress, unmarked } from "./address.ts";
import { carriedText, FRAME_NAME, folder, kind, type Page, ticket } from "./carrier.ts";
import { draw } from "./draw.ts";
import { type Follow, followForms, followLinks, keepHistory } from "./navigation.ts";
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

if (kind) {
  const page = { kind, place, base: ticket ? markedAddress(folder, ticket) : undefined };
  void carriedText().then((text) => drawInTab({ ...page, text, hash: location.hash }));
} else if (window.name === FRAME_NAME && parent !== window) {
  parent.postMessage(location.href, "*");
} else {
  location.replace(unmarked(location.href));
}
