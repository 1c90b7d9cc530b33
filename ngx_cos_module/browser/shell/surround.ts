// Loads the Workshop's bar and panels around the gadget. The gadget does not wait for them.

import { element } from "../common/dom.ts";
import type { ShellParts, SurroundScript } from "../common/surround.ts";

/**
 * Not in another site's frame, whose page could trick the user into sharing; nor at a cos_app
 * location, where the gadget is the whole app.
 */
export const wantsSurround = (id: string): boolean =>
  top === self && location.pathname.endsWith(`/g/${id}`);

function loadStyle(href: string): Promise<unknown> {
  const link = element("link", { rel: "stylesheet", href });
  document.head.append(link);
  return new Promise((resolve, reject) => {
    link.onload = resolve;
    link.onerror = reject;
  });
}

export class Surround {
  readonly #base: string;
  readonly #parts: ShellParts;
  #script: Promise<SurroundScript> | undefined;
  #failures = 0;
  #unmount: (() => void) | undefined;

  constructor(base: string, parts: ShellParts) {
    this.#base = base;
    this.#parts = parts;
    parts.bar.hidden = false;
  }

  /** After a failure, the next call tries again. */
  async show(): Promise<void> {
    this.#parts.bar.hidden = false;
    try {
      const { mount } = await (this.#script ??= this.#load());
      if (!this.#parts.bar.hidden) this.#unmount ??= mount(this.#parts);
    } catch {
      this.#script = undefined;
      this.#failures++;
    }
  }

  hide(): void {
    this.#parts.bar.hidden = true;
    this.#unmount?.();
    this.#unmount = undefined;
  }

  async #load(): Promise<SurroundScript> {
    // A browser remembers that a script's address failed.
    const retry = this.#failures ? `?${this.#failures}` : "";
    const [script] = await Promise.all([
      import(`${this.#base}/assets/workshop-gadget.js${retry}`),
      loadStyle(`${this.#base}/assets/workshop.css`),
    ]);
    return script;
  }
}
