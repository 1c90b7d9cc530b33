// Follows one session's Cap'n Web messages for facts that the library keeps to itself: how many ways
// the server has to reach this page, which calls are awaited, and which line made each.

/** Each side numbers these messages from 1, and the other side refers to them by that number. */
const NUMBERED = new Set<unknown>(["push", "stream", "pipe"]);

/** Quotes inside JSON strings are escaped, so no text can pass for one of these. */
const EXPORTED = /\["(?:export|writable)",(-\d+)\]/g;

export class Ledger {
  #sent = 0;
  #received = 0;
  /** The server's reference count for each callback that it holds and each stream that it feeds. */
  readonly #held = new Map<number, number>();
  readonly #callSites = new Map<number, Error>();
  readonly #awaited = new Set<unknown>();

  get awaited(): number {
    return this.#awaited.size;
  }

  get callbacks(): number {
    return this.#held.size;
  }

  /** Must be called while the gadget's call is still on the stack. */
  noteSent([type, id]: unknown[], json: string): void {
    if (NUMBERED.has(type)) this.#sent++;
    if (type === "push") this.#callSites.set(this.#sent, new Error());
    if (type === "pull") this.#awaited.add(id);
    if (type === "release") this.#awaited.delete(id);
    if (type === "release") this.#callSites.delete(Number(id));
    for (const [, exported] of json.matchAll(EXPORTED)) this.#count(Number(exported), 1);
  }

  /** Gives a server's error the trace of the call that failed, by changing `message`. */
  noteReceived(message: unknown[]): void {
    const [type, id, value] = message;
    if (NUMBERED.has(type)) this.#received++;
    if (type === "pipe") this.#count(this.#received, 1);
    if (type === "release") this.#count(Number(id), -Number(value));
    if (type === "reject" && Array.isArray(value) && value[0] === "error") {
      const trace = this.#callSites.get(Number(id))?.stack?.replace(/^Error\n/, "");
      if (trace) value[3] ??= `${String(value[1])}: ${String(value[2])}\n${trace}`;
    }
  }

  #count(id: number, change: number): void {
    const count = (this.#held.get(id) ?? 0) + change;
    if (count > 0) this.#held.set(id, count);
    else this.#held.delete(id);
  }
}
