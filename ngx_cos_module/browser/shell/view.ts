// The shell's own part of the window: a bar above the frame and one below it, or a panel in its place.
// It also keeps places for the Workshop's controls.

import { button, element, type Panel, panel } from "../common/dom.ts";

export interface Notice {
  text: string;
  detail?: string;
  action?: { label: string; run: () => void };
}

export class View {
  // Live regions are announced only if they exist before their content does.
  readonly #bar = element("div", { id: "notice", role: "status" });
  readonly #panel = element("div", { id: "panel", role: "alert" });
  readonly #waiting = element("div", { id: "strip", role: "status" });
  readonly #limit = element("div", { id: "limit" });
  readonly places = {
    bar: element("header", { id: "bar", hidden: "" }),
    stage: element("main", {}, this.#panel),
    side: element("div", { id: "side" }),
  };
  readonly #shown = new Map<HTMLElement, string | undefined>();
  #count = 0;

  constructor() {
    document.documentElement.lang ||= "en";
    const { bar, stage, side } = this.places;
    const notices = element("div", { id: "notices" }, this.#limit, this.#bar);
    document.body.append(bar, notices, stage, side, this.#waiting);
  }

  showNotice(notice: Notice | undefined): void {
    this.#fill(this.#bar, notice);
  }

  showLimit(notice: Notice | undefined): void {
    this.#limit.role = notice ? "alert" : null;
    this.#fill(this.#limit, notice);
  }

  #fill(bar: HTMLElement, notice: Notice | undefined): void {
    // Writing the same words again would have a screen reader repeat them.
    const words = JSON.stringify(notice);
    if (words === this.#shown.get(bar)) return;
    this.#shown.set(bar, words);
    bar.replaceChildren();
    if (!notice) return;
    const { text, detail, action } = notice;
    bar.append(element("p", {}, element("strong", {}, text), detail ? ` ${detail}` : ""));
    if (action) bar.append(button(action.label, action.run));
  }

  /** The link opens a tab of its own, so that the gadget keeps its place. */
  showWaiting(count: number, href: string): void {
    if (count === this.#count) return;
    this.#count = count;
    const text = count === 1 ? "1 action waits for you" : `${count} actions wait for you`;
    this.#waiting.replaceChildren();
    if (count > 0) this.#waiting.append(element("a", { href, target: "_blank" }, text));
  }

  showFrame(frame: HTMLIFrameElement): void {
    this.#panel.replaceChildren();
    if (!frame.isConnected) this.places.stage.append(frame);
  }

  showPanel(content: Panel): void {
    this.#panel.replaceChildren(panel(content));
  }
}
