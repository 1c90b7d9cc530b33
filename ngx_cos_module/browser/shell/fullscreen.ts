// A gadget that fills the screen could draw a browser of its own there. The browser's warning fades,
// so the shell keeps a mark on top for as long as it lasts.

import { element } from "../common/dom.ts";

export function markFullScreen(): void {
  const label = element("span", {}, "A gadget fills the screen. Press Esc to leave.");
  const mark = element("div", { id: "fullscreen", popover: "manual" }, label);
  document.body.append(mark);
  // The top layer is drawn in the order of entry, and the frame can enter it again.
  document.addEventListener("fullscreenchange", () => {
    mark.togglePopover(false);
    if (document.fullscreenElement) mark.showPopover();
  });
}
