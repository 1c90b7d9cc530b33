/** The objects that describe the runtime and its clock. */
import type { AbortSignal } from "lib:events";
import { now, startTimer, stopTimer } from "native:events";
import { nameClasses } from "./web/idl.ts";

class Performance {
  readonly #origin = Date.now() - now();

  get timeOrigin(): number {
    return this.#origin;
  }

  now(): number {
    return now();
  }
}

class Scheduler {
  async wait(delay: unknown, options?: { signal?: AbortSignal }): Promise<void> {
    const signal = options?.signal;
    signal?.throwIfAborted();
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const wake = (): void => {
      resolve(undefined);
    };
    const timer = startTimer(wake, Number(delay) || 0, false);
    signal?.addEventListener("abort", wake);
    await promise;
    stopTimer(timer);
    signal?.removeEventListener("abort", wake);
    signal?.throwIfAborted();
  }
}

export class Navigator {
  /** Libraries look for this very text to choose the code that suits this global scope. */
  readonly userAgent = "Cloudflare-Workers";
  readonly language = "en";
  readonly languages = ["en"];
  readonly platform = "";
  readonly hardwareConcurrency = 1;

  /** There is no network, so nothing is ever queued. */
  sendBeacon(): boolean {
    return false;
  }
}

nameClasses({ Performance, Scheduler, Navigator });

export const performance = new Performance();
export const scheduler = new Scheduler();
export const navigator = new Navigator();
export const Cloudflare = { compatibilityFlags: Object.freeze({}) };
