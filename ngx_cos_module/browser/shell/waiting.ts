// Finds out how many of the gadget's actions wait for this user. It asks only when something may
// have changed, so an idle page costs nothing.

import { failureOf } from "../common/api.ts";

/** A gadget may reply before its gatekeeper has submitted the action. */
const SETTLE_MS = 500;
const PAUSE_MS = 3000;

export class WaitingActions {
  readonly #count: () => PromiseLike<number>;
  readonly #onCount: (count: number) => void;
  #stale = false;
  #busy = false;
  #refused = false;

  constructor(count: () => PromiseLike<number>, onCount: (count: number) => void) {
    this.#count = count;
    this.#onCount = onCount;
  }

  /** The user's role may be another on each connection. */
  connected(): void {
    this.#refused = false;
    this.mayHaveChanged();
  }

  mayHaveChanged(): void {
    this.#stale = true;
    if (!this.#busy) void this.#follow();
  }

  async #follow(): Promise<void> {
    this.#busy = true;
    while (this.#stale && !this.#refused && !document.hidden) {
      await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
      this.#stale = false;
      try {
        this.#onCount(await this.#count());
      } catch (error) {
        this.#refused = failureOf(error) !== "unavailable";
        if (this.#refused) this.#onCount(0);
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    this.#busy = false;
  }
}
