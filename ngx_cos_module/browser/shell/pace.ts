// How soon the shell tries things again.

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

/** Doubles with each failure. The jitter keeps a restarted server's pages from returning at once. */
export function retryDelay(failures: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
}

const FREE_RELOADS = 3;
const HEALTHY_LIFE_MS = 60_000;
const FIRST_PAUSE_MS = 30_000;
const LONGEST_PAUSE_MS = 600_000;

/** Slows the reloads of a frame that keeps needing another. */
export class ReloadPace {
  #streak = 0;

  /** How long to wait before replacing a frame that lived for `life` milliseconds. */
  delayAfter(life: number): number {
    if (life >= HEALTHY_LIFE_MS) this.reset();
    const excess = this.#streak++ - FREE_RELOADS;
    return excess < 0 ? 0 : Math.min(FIRST_PAUSE_MS * 2 ** excess, LONGEST_PAUSE_MS);
  }

  reset(): void {
    this.#streak = 0;
  }
}
