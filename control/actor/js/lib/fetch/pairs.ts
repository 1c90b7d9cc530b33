/** Iteration over names and values, which Headers and FormData share. */
import { requireFunction } from "../web/idl.ts";

export type Pair<Value> = [name: string, value: Value];

export abstract class Pairs<Value> {
  abstract entries(): IterableIterator<Pair<Value>>;

  *keys(): IterableIterator<string> {
    for (const [name] of this.entries()) yield name;
  }

  *values(): IterableIterator<Value> {
    for (const [, value] of this.entries()) yield value;
  }

  forEach(visit: (value: Value, name: string, owner: this) => void, self?: unknown): void {
    requireFunction(visit, "The callback of forEach()");
    for (const [name, value] of this.entries()) visit.call(self, value, name, this);
  }

  [Symbol.iterator](): IterableIterator<Pair<Value>> {
    return this.entries();
  }
}
