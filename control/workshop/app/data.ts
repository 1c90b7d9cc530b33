// Hooks that load from the kernel, and load again when it says that something has changed.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { listen, type Topic } from "./live.ts";
import { failureOf } from "./server.ts";
import { checkSession } from "./session.ts";
import { Store, useStore } from "./store.ts";

/** A run of notices causes one load in this time. */
const PAUSE_MS = 250;
const RETRY_MS = 3000;
/** The kernel's pages may be short or empty. One of ours is made of at most this many. */
const MAX_FETCHES = 20;

export interface Data<Value> {
  /** Undefined until it is loaded, and after a refusal. It outlasts a gap in the connection. */
  value: Value | undefined;
  /** Why there is no value, unless it is still loading. */
  error: unknown;
  /** Resolves once what is shown is no older than this call. It never rejects. */
  reload(): Promise<void>;
}

class Loader<Value> extends Store<{ value?: Value; error?: unknown }> {
  readonly #load: () => PromiseLike<Value>;
  #running: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #startedAt = 0;
  #stopped = false;

  constructor(load: () => PromiseLike<Value>) {
    super({});
    this.#load = load;
  }

  /** One load runs at a time, and at most one waits for it. */
  readonly reload = (): Promise<void> =>
    (this.#queued ??= this.#running.then(() => {
      this.#queued = undefined;
      return (this.#running = this.#run());
    }));

  reloadSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.reload, this.#startedAt + PAUSE_MS - performance.now());
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  async #run(): Promise<void> {
    if (this.#stopped) return;
    clearTimeout(this.#timer);
    this.#startedAt = performance.now();
    try {
      this.value = { value: await this.#load() };
    } catch (error) {
      const failure = failureOf(error);
      if (failure === "signed-out") void checkSession();
      if (failure !== "unavailable" || this.value.value === undefined) this.value = { error };
      if (failure === "unavailable" && !document.hidden) {
        clearTimeout(this.#timer);
        this.#timer = setTimeout(this.reload, RETRY_MS);
      }
    }
  }
}

/** `load` and `topics` may use only what is in `inputs`. When those change, it starts afresh. */
export function useData<Value>(
  load: () => PromiseLike<Value>,
  inputs: unknown[],
  topics: Topic[] = [],
): Data<Value> {
  const loader = useMemo(() => new Loader(load), inputs);
  const { value, error } = useStore(loader);
  useLayoutEffect(() => {
    void loader.reload();
    const stopListening = listen(topics, () => loader.reloadSoon());
    return () => {
      stopListening();
      loader.stop();
    };
  }, [loader]);
  return { value, error, reload: loader.reload };
}

export interface Page<Item> {
  items: Item[];
  cursor: string | null;
}

export interface Paged<Item> extends Data<Item[]> {
  /** From 1. */
  page: number;
  /** Each is undefined at its end of the list. */
  previous: (() => void) | undefined;
  next: (() => void) | undefined;
}

/** Holds one page at a time, of at least `size` items if there are so many. */
export function usePaged<Item>(
  fetchPage: (cursor: string | undefined) => PromiseLike<Page<Item>>,
  inputs: unknown[],
  topics: Topic[] = [],
  size = 50,
): Paged<Item> {
  const list = useMemo(() => ({}), inputs);
  const [trail, setTrail] = useState({ list, cursors: [] as string[] });
  const cursors = trail.list === list ? trail.cursors : [];
  const start = cursors.at(-1);

  async function load(): Promise<Page<Item>> {
    const page = await fetchPage(start);
    for (let n = 1; page.cursor && page.items.length < size && n < MAX_FETCHES; n++) {
      const { items, cursor } = await fetchPage(page.cursor);
      page.items.push(...items);
      page.cursor = cursor;
    }
    return page;
  }
  const { value, error, reload } = useData(load, [list, start], topics);
  const cursor = value?.cursor;
  return {
    value: value?.items,
    error,
    reload,
    page: cursors.length + 1,
    previous: start ? () => setTrail({ list, cursors: cursors.slice(0, -1) }) : undefined,
    next: cursor ? () => setTrail({ list, cursors: [...cursors, cursor] }) : undefined,
  };
}

/** For what the kernel sends no notice of: loads `data` again `ms` after each load, unless it is 0. */
export function usePolling({ reload }: Data<unknown>, ms: number): void {
  useLayoutEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function poll(): Promise<void> {
      if (!document.hidden) await reload();
      timer &&= setTimeout(poll, ms);
    }
    if (ms) timer = setTimeout(poll, ms);
    return () => {
      clearTimeout(timer);
      timer = undefined;
    };
  }, [reload, ms]);
}

/** `value`, once it has stayed the same for a moment: for what is typed into a search box. */
export function useSettled<Value>(value: Value, ms = 200): Value {
  const [settled, setSettled] = useState(value);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}
