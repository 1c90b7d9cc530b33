/** MessageChannel, within the actor. Ports cannot be transferred. */
import type * as Clone from "lib:clone";
import { MessageEvent } from "./kinds.ts";
import { Event, EventTarget, fire, HandlerSlot, INTERNAL, requireInternal } from "./target.ts";

let entangle: (a: MessagePort, b: MessagePort) => void;

export class MessagePort extends EventTarget {
  #peer: MessagePort | undefined;
  /** The messages that came before `start()`. */
  #early: unknown[] | undefined = [];
  readonly #onmessage = new HandlerSlot();

  static {
    entangle = (a, b) => {
      a.#peer = b;
      b.#peer = a;
    };
  }

  constructor(key?: unknown) {
    requireInternal(key);
    super();
  }

  #receive(data: unknown): void {
    if (this.#early) {
      this.#early.push(data);
      return;
    }
    void Promise.resolve().then(() => {
      fire(this, new MessageEvent("message", { data }));
    });
  }

  postMessage(message: unknown): void {
    const data = (require("lib:clone") as typeof Clone).structuredClone(message);
    if (this.#peer) this.#peer.#receive(data);
  }

  start(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const data of early) this.#receive(data);
  }

  close(): void {
    const peer = this.#peer;
    if (!peer) return;
    this.#peer = peer.#peer = undefined;
    for (const port of [peer, this]) fire(port, new Event("close"));
  }

  get onmessage(): unknown {
    return this.#onmessage.get();
  }

  set onmessage(handler: unknown) {
    this.#onmessage.set(this, "message", handler);
    this.start();
  }
}

export class MessageChannel {
  readonly port1 = new MessagePort(INTERNAL);
  readonly port2 = new MessagePort(INTERNAL);

  constructor() {
    entangle(this.port1, this.port2);
  }
}
