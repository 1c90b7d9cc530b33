import { DOMException } from "lib:exception";
import { startTimer } from "native:events";
import { Event, EventTarget, fire, HandlerSlot, INTERNAL, requireInternal } from "./target.ts";

let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal extends EventTarget {
  #reason: unknown;
  readonly #onabort = new HandlerSlot();
  /** The signals of `any()` that follow this one, and those that this one follows. */
  readonly #followers = new Set<AbortSignal>();
  #leaders: AbortSignal[] = [];

  static {
    abort = (signal, reason = new DOMException("The operation was aborted", "AbortError")) => {
      // Every follower is aborted before any listener runs.
      for (const each of signal.#settle(reason)) fire(each, new Event("abort"));
    };
  }

  constructor(key?: unknown) {
    requireInternal(key);
    super();
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(INTERNAL);
    abort(signal, reason);
    return signal;
  }

  static timeout(delay: unknown): AbortSignal {
    const signal = new AbortSignal(INTERNAL);
    const expire = (): void => {
      abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    };
    startTimer(expire, Number(delay) || 0, false);
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const leaders = [...signals];
    const first = leaders.find((leader) => leader.#reason !== undefined);
    if (first) return AbortSignal.abort(first.#reason);
    const signal = new AbortSignal(INTERNAL);
    signal.#leaders = leaders;
    for (const leader of leaders) leader.#followers.add(signal);
    return signal;
  }

  /** Returns the signals that it has aborted. */
  #settle(reason: unknown): AbortSignal[] {
    if (this.#reason !== undefined) return [];
    this.#reason = reason;
    for (const leader of this.#leaders.splice(0)) leader.#followers.delete(this);
    return [this, ...[...this.#followers].flatMap((follower) => follower.#settle(reason))];
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): unknown {
    return this.#onabort.get();
  }

  set onabort(handler: unknown) {
    this.#onabort.set(this, "abort", handler);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }
}

export class AbortController {
  readonly #signal = new AbortSignal(INTERNAL);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}
