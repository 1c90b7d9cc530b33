// State that belongs to the page rather than to one component.

import { useLayoutEffect, useState } from "preact/hooks";

export class Store<Value> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set value(value: Value) {
    this.#value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const { value } = store;
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    if (store.value !== value) redraw({});
    return store.subscribe(() => redraw({}));
  }, [store]);
  return value;
}
