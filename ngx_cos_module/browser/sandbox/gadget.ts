// The `gadget` global: a stub that always stands for the newest session with the gadget's server.

import { RpcPromise, RpcSession } from "capnweb";
import { Transport } from "./transport.ts";

/** How long a gadget has, once connected again, to replace the callbacks that were lost. */
const RESUBSCRIBE_MS = 2000;

type Stub = ((...args: unknown[]) => unknown) & Record<PropertyKey, unknown>;

/** Acts as whatever `current` returns at each use, so that even a saved method stays good. */
function follow(current: () => Stub, own: Record<PropertyKey, unknown> = {}): Stub {
  return new Proxy((() => {}) as Stub, {
    apply: (_target, _this, args: unknown[]) => current()(...args),
    get(_target, key) {
      if (Object.hasOwn(own, key)) return own[key];
      const remote = typeof key === "string" && !(key in RpcPromise.prototype);
      return remote ? follow(() => current()[key] as Stub) : current()[key];
    },
    has: (_target, key) => key in current(),
    set: (_target, key, value) => Reflect.set(current(), key, value),
    getPrototypeOf: () => Reflect.getPrototypeOf(current()),
  });
}

export class GadgetStub {
  /** It never breaks, and cannot be disposed. */
  readonly stub: Stub = follow(() => this.#main, {
    dup: () => this.stub,
    onRpcBroken() {},
    [Symbol.dispose]() {},
  });

  readonly #onStale: () => void;
  readonly #losses = new WeakSet<Error>();
  #transport!: Transport;
  #main!: Stub;
  #next: MessagePort | undefined;
  /** How many callbacks the server must hold again for the page to count as live. */
  #owed = 0;
  #review: ReturnType<typeof setTimeout> | undefined;

  constructor(onStale: () => void) {
    this.#onStale = onStale;
    this.#openSession();
  }

  /** Whether the page awaits an answer from the server. */
  get busy(): boolean {
    return this.#transport.ledger.awaited > 0;
  }

  connect(port: MessagePort): void {
    // Ports are not ordered among themselves, so this one may overtake the end of the last.
    if (this.#transport.connected) {
      this.#next?.close();
      this.#next = port;
      return;
    }
    this.#transport.connect(port);
    this.#reviewSoon();
  }

  /**
   * Tells whether `error`, which the gadget did not catch, came from a lost connection. If so, the
   * gadget was cut off in the middle of something, such as its first load, and needs a reload.
   */
  noteUncaught(error: unknown): boolean {
    if (!(error instanceof Error && this.#losses.has(error))) return false;
    this.#owed = Infinity;
    if (this.#transport.connected) this.#reviewSoon();
    return true;
  }

  #openSession(): void {
    this.#transport = new Transport((reason) => this.#sessionEnded(reason));
    this.#main = new RpcSession(this.#transport).getRemoteMain() as unknown as Stub;
  }

  #sessionEnded(reason: unknown): void {
    clearTimeout(this.#review);
    if (reason instanceof Error) this.#losses.add(reason);
    this.#owed = Math.max(this.#owed, this.#transport.ledger.callbacks);
    this.#openSession();
    const next = this.#next;
    this.#next = undefined;
    if (next) this.connect(next);
  }

  #reviewSoon(): void {
    clearTimeout(this.#review);
    this.#review = setTimeout(() => {
      if (this.#transport.ledger.callbacks < this.#owed) this.#onStale();
      else this.#owed = 0;
    }, RESUBSCRIBE_MS);
  }
}
