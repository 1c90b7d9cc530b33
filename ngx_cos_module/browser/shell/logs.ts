// Sends the frame's log entries to the kernel, at a pace that the gadget cannot raise.

import { failureOf } from "../common/api.ts";
import { LOG_LEVELS, MAX_LOG_TEXT } from "../common/messages.ts";
import type { LogEntry } from "../common/methods.ts";

const MAX_ENTRIES = 50;
/** Room that only errors may use, so that chatter does not crowd them out. */
const ERROR_RESERVE = 10;
const GATHER_MS = 100;
const PAUSE_MS = 900;

export class LogSender {
  readonly #send: (entries: LogEntry[]) => PromiseLike<unknown>;
  #queue: LogEntry[] = [];
  #dropped = 0;
  #busy = false;

  constructor(send: (entries: LogEntry[]) => PromiseLike<unknown>) {
    this.#send = send;
  }

  add(claimedLevel: unknown, text: unknown): void {
    const level = LOG_LEVELS.find((known) => known === claimedLevel);
    if (!level || typeof text !== "string") return;
    if (this.#queue.length >= MAX_ENTRIES + (level === "error" ? ERROR_RESERVE : 0)) {
      this.#dropped++;
      return;
    }
    // A lone surrogate or a NUL would get the whole batch refused.
    this.#queue.push({
      level,
      text: text.slice(0, MAX_LOG_TEXT).replace(/[\p{Cs}\0]/gu, "\ufffd"),
    });
    if (!this.#busy) void this.#drain();
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#queue.length > 0) {
      await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
      await this.#sendBatch();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    this.#busy = false;
  }

  async #sendBatch(): Promise<void> {
    const entries = [...this.#queue];
    const count = entries.length;
    const dropped = this.#dropped;
    if (dropped > 0) {
      entries.push({
        level: "warn",
        text: `${dropped} log entries were dropped: the page logs too fast.`,
      });
    }
    try {
      await this.#send(entries);
    } catch (error) {
      if (failureOf(error) === "unavailable") return;
    }
    this.#queue.splice(0, count);
    this.#dropped -= dropped;
  }
}
