// The order in which linked modules run: Evaluate() of ECMAScript's cyclic module records.
import type { Steps } from "../../../../compiler/program.ts";

export class Evaluation {
  static #turns = 0;
  requests: Evaluation[] = [];

  readonly #steps: Steps;
  readonly #awaits: boolean;
  #state: "linked" | "running" | "waiting" | "done" = "linked";
  #thrown?: { error: unknown };
  #outcome?: PromiseWithResolvers<void>;

  // Tarjan's algorithm finds each cycle, which ends as one.
  #low = 0;
  #root: Evaluation = this;

  /** While it awaits, or waits for a module that does: its place among all such. Otherwise 0. */
  #turn = 0;
  #pending = 0;
  readonly #waiters: Evaluation[] = [];

  /** Only the last of the `steps` is left by the time that it runs. */
  constructor(steps: Steps, awaits: boolean) {
    this.#steps = steps;
    this.#awaits = awaits;
  }

  /** Runs it and all that it imports, unless that has been done. */
  run(): Promise<void> {
    const root = this.#root;
    if (root.#outcome) return root.#outcome.promise;
    const outcome = Promise.withResolvers<void>();
    root.#outcome = outcome;
    const stack: Evaluation[] = [];
    try {
      root.#visit(stack);
      if (!root.#turn) outcome.resolve();
    } catch (error) {
      for (const module of stack) {
        module.#state = "done";
        module.#thrown = { error };
      }
      outcome.reject(error);
    }
    return outcome.promise;
  }

  #visit(stack: Evaluation[]): void {
    if (this.#thrown) throw this.#thrown.error;
    if (this.#state !== "linked") return;
    const index = stack.push(this) - 1;
    this.#state = "running";
    this.#low = index;
    for (let i = 0; i < this.requests.length; i++) {
      const request = this.requests[i];
      request.#visit(stack);
      if (request.#state === "running") this.#low = Math.min(this.#low, request.#low);
      const needed = request.#root;
      if (needed.#thrown) throw needed.#thrown.error;
      if (needed.#turn) {
        this.#pending++;
        needed.#waiters.push(this);
      }
    }
    if (this.#pending || this.#awaits) this.#turn = ++Evaluation.#turns;
    if (!this.#pending) this.#execute();
    if (this.#low < index) return;
    while (stack.length > index) {
      const module = stack.pop() as Evaluation;
      module.#state = module.#turn ? "waiting" : "done";
      module.#root = this;
    }
  }

  #execute(): void {
    const step = this.#steps.next();
    if (!this.#awaits) return;
    (step as Promise<unknown>).then(
      () => this.#fulfil(),
      (error: unknown) => this.#reject(error),
    );
  }

  #finish(): void {
    this.#state = "done";
    this.#turn = 0;
    this.#outcome?.resolve();
  }

  #fulfil(): void {
    if (this.#state === "done") return;
    this.#finish();
    const ready: Evaluation[] = [];
    this.#release(ready);
    for (const module of ready.sort((a, b) => a.#turn - b.#turn)) {
      if (module.#state === "done") continue;
      try {
        module.#execute();
        if (!module.#awaits) module.#finish();
      } catch (error) {
        module.#reject(error);
      }
    }
  }

  #release(ready: Evaluation[]): void {
    for (const waiter of this.#waiters) {
      if (waiter.#root.#thrown || --waiter.#pending) continue;
      ready.push(waiter);
      if (!waiter.#awaits) waiter.#release(ready);
    }
  }

  #reject(error: unknown): void {
    if (this.#state === "done") return;
    this.#state = "done";
    this.#thrown = { error };
    this.#outcome?.reject(error);
    for (const waiter of this.#waiters) waiter.#reject(error);
  }
}
