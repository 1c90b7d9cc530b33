// Finds out whether a proxy keeps a gadget from starting, which a browser does not tell the page.

import { whyUnusable } from "../common/front.ts";

/** There is no event to wait for: Firefox has none for a frame that a header forbids. */
const START_MS = 2500;

export class Obstacle {
  readonly #isBlank: () => boolean;
  readonly #onChange: () => void;
  #frame: HTMLIFrameElement | undefined;
  #cause: string | undefined;

  constructor(isBlank: () => boolean, onChange: () => void) {
    this.#isBlank = isBlank;
    this.#onChange = onChange;
  }

  /** The cause and the remedy, for as long as the frame shows nothing. */
  get cause(): string | undefined {
    return this.#isStuck() ? this.#cause : undefined;
  }

  watch(frame: HTMLIFrameElement): void {
    this.#frame = frame;
    setTimeout(() => this.look(), START_MS);
    new MutationObserver(this.#onChange).observe(frame, { attributeFilter: ["class"] });
  }

  async look(): Promise<void> {
    if (!this.#frame || !this.#isStuck()) return;
    this.#cause = await whyUnusable(this.#frame.src, "text/html");
    this.#onChange();
  }

  #isStuck(): boolean {
    if (!this.#frame?.isConnected) return false;
    return !this.#frame.classList.contains("started") || this.#isBlank();
  }
}
