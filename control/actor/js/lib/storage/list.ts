/** Listing keys, for `storage.list()` and `storage.kv.list()`. */
import * as store from "native:store";
import { requireOptions } from "./arguments.ts";
import { markOpaque } from "./opaque.ts";

const LIMIT_MAX = 2 ** 31 - 1;

/** An iterator may be dropped at any point, so it reads ahead only as far as it has come. */
const FIRST_READ_AHEAD = 32;

/** As on workerd, only the latest listing may go on. */
let latest: Listing | undefined;

function toKey(value: unknown): string | undefined {
  return value === undefined ? undefined : `${value}`;
}

function toLimit(value: unknown): number {
  if (value === undefined) return LIMIT_MAX;
  const limit = Math.trunc(+(value as number));
  if (Number.isFinite(limit) && (limit > LIMIT_MAX || limit < -LIMIT_MAX - 1)) {
    throw new TypeError(
      `Value out of range. Must be between ${-LIMIT_MAX - 1} and ${LIMIT_MAX} (inclusive).`,
    );
  }
  if (!(limit > 0 && limit <= LIMIT_MAX)) throw new TypeError("List limit must be positive.");
  return limit;
}

class Listing {
  readonly range: store.Range;
  left: number;

  constructor(owner: string, options: unknown) {
    requireOptions(options, "list", owner, 1, "ListOptions");
    const given = (options ?? {}) as Record<string, unknown>;
    this.range = {
      start: toKey(given.start),
      startAfter: toKey(given.startAfter),
      end: toKey(given.end),
      prefix: toKey(given.prefix),
      reverse: Boolean(given.reverse),
    };
    if (this.range.start !== undefined && this.range.startAfter !== undefined) {
      throw new TypeError("list() cannot be called with both start and startAfter values.");
    }
    this.left = toLimit(given.limit);
    latest = this;
  }

  take(limit: number, wanted: number): store.Pairs {
    if (!this.left) return [];
    const pairs = store.list(this.range, Math.min(limit, this.left), Math.min(wanted, this.left));
    this.left = pairs.length && this.left - pairs.length / 2;
    this.range[this.range.reverse ? "end" : "startAfter"] = pairs.at(-2) as string;
    return pairs;
  }
}

export function addPairs(map: Map<string, unknown>, pairs: store.Pairs): Map<string, unknown> {
  for (let i = 0; i < pairs.length; i += 2) map.set(pairs[i] as string, pairs[i + 1]);
  return map;
}

export function listAll(owner: string, options: unknown): Map<string, unknown> {
  const listing = new Listing(owner, options);
  const map = new Map<string, unknown>();
  while (listing.left) addPairs(map, listing.take(LIMIT_MAX, LIMIT_MAX));
  return map;
}

export class ListIterator {
  readonly #listing: Listing;
  #readAhead = FIRST_READ_AHEAD;

  constructor(owner: string, options: unknown) {
    this.#listing = new Listing(owner, options);
  }

  next(): { done: boolean; value?: store.Pairs } {
    if (this.#listing.left && this.#listing !== latest) {
      throw new Error(
        "kv.list() iterator was invalidated because a new call to kv.list() was started. " +
          "Only one kv.list() iterator can exist at a time.",
      );
    }
    const value = this.#listing.take(1, this.#readAhead++);
    return value.length ? { done: false, value } : { done: true, value: undefined };
  }
}

markOpaque({ ListIterator });
Object.setPrototypeOf(ListIterator.prototype, Iterator.prototype);
