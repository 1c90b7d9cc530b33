/** `storage.transaction()`. While one is open, every storage call is part of it, `txn` or not. */
import { enterSection } from "lib:sections";
import * as store from "native:store";
import { markOpaque } from "./opaque.ts";
import { Operations } from "./operations.ts";

interface Progress {
  depth: number;
  state: "open" | "committed" | "rolled back";
  /** Set once its callback has settled. */
  finish?: () => void;
}

/** Innermost last. One finishes only after those that began inside it, awaited or not. */
const running: Progress[] = [];

function requireOpen({ state }: Progress, method: string): void {
  if (state === "rolled back") throw new Error(`Cannot ${method}() on rolled back transaction`);
  if (state === "committed") {
    throw new Error(
      `Cannot call ${method}() on transaction that has already committed: ` +
        "did you move `txn` outside of the closure?",
    );
  }
}

function end(progress: Progress, keep: boolean): void {
  if (progress.state !== "open") return;
  progress.state = keep ? "committed" : "rolled back";
  store.end(keep);
}

class DurableObjectTransaction extends Operations {
  readonly #progress: Progress;

  constructor(progress: Progress) {
    super("DurableObjectTransaction", (method) => requireOpen(progress, method));
    this.#progress = progress;
  }

  deleteAll(): never {
    throw new Error("Cannot call deleteAll() within a transaction");
  }

  rollback(): void {
    if (this.#progress.state === "rolled back") return;
    requireOpen(this.#progress, "rollback");
    if (store.depth() !== this.#progress.depth) {
      throw new Error("Cannot roll back a transaction while one inside it is still open.");
    }
    end(this.#progress, false);
  }
}

markOpaque({ DurableObjectTransaction });

export type TransactionCallback = (txn: DurableObjectTransaction) => unknown;

export function transaction(callback: TransactionCallback): Promise<unknown> {
  return new Promise((resolve, reject) => {
    enterSection((leave) => {
      const progress: Progress = { depth: store.begin(true), state: "open" };
      running.push(progress);
      const settle = (keep: boolean) => (outcome: unknown) => {
        progress.finish = () => {
          end(progress, keep);
          leave();
          (keep ? resolve : reject)(outcome);
        };
        while (running.at(-1)?.finish) running.pop()?.finish?.();
      };
      Promise.resolve(new DurableObjectTransaction(progress))
        .then(callback)
        .then(settle(true), settle(false));
    });
  });
}
