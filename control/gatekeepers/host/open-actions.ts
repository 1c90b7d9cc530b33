// A gatekeeper's copy of its binding's open actions. cosd tells it only what has changed
// (kernel/host/mirror.c), and it asks before each use.
import { promiseFor } from "lib:rpc";

interface Action {
  id: number;
}

export interface News {
  /** New ones, and those whose state has changed. */
  opened: Action[];
  closed: number[];
  more: boolean;
}

/** It catches up after so many submissions, so that no one read pays for a long run of them. */
const UNSEEN_MAX = 32;

function freeze<T>(value: T): T {
  if (typeof value === "object" && value) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

/** Texts, which are the bulk of it, are not copied. */
function thaw(value: unknown): unknown {
  if (typeof value !== "object" || !value) return value;
  if (value instanceof Date) return new Date(value);
  if (Array.isArray(value)) return value.map(thaw);
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, thaw(each)]));
}

function withNews(old: readonly Action[], { opened, closed }: News): readonly Action[] {
  if (!opened.length && !closed.length) return old;
  const last = old.at(-1)?.id ?? 0;
  const changed = opened.filter(({ id }) => id <= last).map(({ id }) => id);
  const gone = new Set([...closed, ...changed]);
  const all = (gone.size ? old.filter(({ id }) => !gone.has(id)) : old).concat(freeze(opened));
  return Object.freeze(changed.length ? all.sort((a, b) => a.id - b.id) : all);
}

export class OpenActions {
  readonly #ask: (afresh: boolean) => PromiseLike<News>;
  /** Undefined while it is not known to be what cosd has told. */
  #known?: readonly Action[];
  #running: Promise<unknown> = Promise.resolve();
  #queued?: Promise<void>;
  #latest?: readonly Action[];
  #unseen = 0;

  constructor(ask: (afresh: boolean) => PromiseLike<News>) {
    this.#ask = ask;
  }

  async #sync(): Promise<void> {
    this.#queued = undefined;
    this.#unseen = 0;
    for (let more = true; more; ) {
      const known = this.#known;
      this.#known = undefined;
      const news = await this.#ask(!known);
      this.#known = withNews(known ?? Object.freeze([]), news);
      more = news.more;
    }
    this.#latest = this.#known;
  }

  /**
   * Those who ask while a question is out share the next. Through promiseFor() each goes on in a
   * turn of their own, so that an action names only its own caller.
   */
  async view(): Promise<readonly Action[]> {
    if (!this.#queued) {
      this.#queued = this.#running.then(() => this.#sync());
      this.#running = this.#queued.catch(() => {});
    }
    await promiseFor(this.#queued);
    return this.#latest ?? [];
  }

  noteSubmission(): void {
    if (this.#latest && ++this.#unseen === UNSEEN_MAX) this.view().catch(() => {});
  }

  async copy(): Promise<unknown> {
    return thaw(await this.view());
  }
}
