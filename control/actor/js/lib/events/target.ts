/** Event and EventTarget. There is no tree, so an event has one target and one phase. */
import { DOMException } from "lib:exception";
import { defineConstants, isObject, toText } from "../web/idl.ts";

const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

export interface EventInit {
  bubbles?: unknown;
  cancelable?: unknown;
  composed?: unknown;
}

interface EventState {
  readonly type: string;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly composed: boolean;
  target?: EventTarget;
  dispatching?: boolean;
  trusted?: boolean;
  prevented?: boolean;
  stopped?: boolean;
  stoppedAtOnce?: boolean;
}

let stateOf: (event: Event) => EventState;

export class Event {
  readonly #state: EventState;

  static {
    stateOf = (event) => event.#state;
  }

  constructor(type: unknown, init?: EventInit | null) {
    if (type === undefined) throw new TypeError("An event needs a type.");
    this.#state = {
      type: toText(type),
      bubbles: Boolean(init?.bubbles),
      cancelable: Boolean(init?.cancelable),
      composed: Boolean(init?.composed),
    };
  }

  get type(): string {
    return this.#state.type;
  }

  get bubbles(): boolean {
    return this.#state.bubbles;
  }

  get cancelable(): boolean {
    return this.#state.cancelable;
  }

  get composed(): boolean {
    return this.#state.composed;
  }

  get eventPhase(): number {
    return this.#state.dispatching ? PHASES.AT_TARGET : PHASES.NONE;
  }

  get target(): EventTarget | undefined {
    return this.#state.target;
  }

  get srcElement(): EventTarget | undefined {
    return this.#state.target;
  }

  get currentTarget(): EventTarget | null {
    return this.composedPath()[0] ?? null;
  }

  get timeStamp(): number {
    return 0;
  }

  get isTrusted(): boolean {
    return Boolean(this.#state.trusted);
  }

  get defaultPrevented(): boolean {
    return Boolean(this.#state.prevented);
  }

  get returnValue(): boolean {
    return !this.#state.prevented;
  }

  get cancelBubble(): boolean {
    return Boolean(this.#state.stopped);
  }

  set cancelBubble(stop: unknown) {
    if (stop) this.stopPropagation();
  }

  composedPath(): EventTarget[] {
    const { dispatching, target } = this.#state;
    return dispatching && target ? [target] : [];
  }

  /** As on workerd, it works whether or not the event is cancelable. */
  preventDefault(): void {
    this.#state.prevented = true;
  }

  stopPropagation(): void {
    this.#state.stopped = true;
  }

  stopImmediatePropagation(): void {
    this.#state.stopped = this.#state.stoppedAtOnce = true;
  }
}

defineConstants(Event, PHASES);

type Handler = (this: EventTarget, event: Event) => unknown;
type Callback = Handler | { handleEvent(event: Event): unknown };

interface ListenerOptions {
  capture?: unknown;
  once?: unknown;
  signal?: EventTarget & { aborted: boolean };
}

interface Listener {
  callback: Callback;
  capture: boolean;
  once: boolean;
  /** Takes it out of its list. */
  remove(): void;
}

function captures(options: ListenerOptions | boolean | undefined): boolean {
  return Boolean(isObject(options) ? options.capture : options);
}

export class EventTarget {
  readonly #listeners = new Map<string, Set<Listener>>();

  #find(type: unknown, callback: unknown, capture: boolean): Listener | undefined {
    for (const listener of this.#listeners.get(toText(type)) ?? []) {
      if (listener.callback === callback && listener.capture === capture) return listener;
    }
    return undefined;
  }

  addEventListener(
    type: unknown,
    callback: Callback | null | undefined,
    options?: ListenerOptions | boolean,
  ): void {
    if (callback === null || callback === undefined) return;
    if (!isObject(callback)) throw new TypeError("A listener must be a function or an object.");
    const { once, signal } = isObject(options) ? options : ({} as ListenerOptions);
    const capture = captures(options);
    if (signal?.aborted || this.#find(type, callback, capture)) return;

    const listeners = this.#listeners.get(toText(type)) ?? new Set();
    const remove = (): void => {
      listeners.delete(listener);
      if (listeners.size === 0) this.#listeners.delete(toText(type));
      signal?.removeEventListener("abort", remove);
    };
    const listener = { callback, capture, once: Boolean(once), remove };
    signal?.addEventListener("abort", remove);
    this.#listeners.set(toText(type), listeners.add(listener));
  }

  removeEventListener(type: unknown, callback: unknown, options?: ListenerOptions | boolean): void {
    this.#find(type, callback, captures(options))?.remove();
  }

  /** As on workerd, a listener's exception ends the dispatch and reaches the caller. */
  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) throw new TypeError("dispatchEvent() needs an Event.");
    const state = stateOf(event);
    if (state.dispatching) {
      throw new DOMException("The event is already being dispatched.", "InvalidStateError");
    }
    state.target = this;
    state.dispatching = true;
    const listeners = this.#listeners.get(state.type) ?? new Set();
    try {
      for (const listener of [...listeners]) {
        if (state.stoppedAtOnce) break;
        if (!listeners.has(listener)) continue;
        if (listener.once) listener.remove();
        if (typeof listener.callback === "function") listener.callback.call(this, event);
        else listener.callback.handleEvent(event);
      }
    } finally {
      state.dispatching = state.stopped = state.stoppedAtOnce = false;
    }
    return !state.prevented;
  }
}

/** Dispatches an event that the runtime made. */
export function fire(target: EventTarget, event: Event): void {
  stateOf(event).trusted = true;
  target.dispatchEvent(event);
}

/** The value of an attribute such as `onabort`. It keeps its place among the listeners. */
export class HandlerSlot {
  #handler: Handler | null = null;

  get(): Handler | null {
    return this.#handler;
  }

  set(target: EventTarget, type: string, handler: unknown): void {
    this.#handler = typeof handler === "function" ? (handler as Handler) : null;
    if (this.#handler) target.addEventListener(type, this);
    else target.removeEventListener(type, this);
  }

  handleEvent(event: Event): void {
    if (event.target) this.#handler?.call(event.target, event);
  }
}

/** Makes one of the classes whose constructor gadgets may not call. */
export const INTERNAL = Symbol("internal");

export function requireInternal(key: unknown): void {
  if (key !== INTERNAL) throw new TypeError("Illegal constructor");
}
