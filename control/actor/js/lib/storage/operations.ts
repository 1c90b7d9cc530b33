/** What `ctx.storage` and a transaction's `txn` have in common. */
import { deleteAlarm, getAlarm, setAlarm } from "lib:alarm";
import * as store from "native:store";
import { isObject } from "../web/idl.ts";
import { isOptions, requireOptions, wrongType } from "./arguments.ts";
import { addPairs, listAll } from "./list.ts";
import { put } from "./put.ts";

const PREFETCH_KEYS = 256;

/** Runs `work` in a transaction that cannot wait. */
export function atomically<T>(work: () => T): T {
  const depth = store.begin(false);
  let done = false;
  try {
    const result = work();
    done = true;
    return result;
  } finally {
    if (store.depth() === depth) store.end(done);
  }
}

/** A write needs the size of what it replaces; one read gets that for many keys. */
function writeEach(keys: string[], write: (key: string, index: number) => void): void {
  atomically(() => {
    for (let i = 0; i < keys.length; i++) {
      if (i % PREFETCH_KEYS === 0) store.prefetch(keys.slice(i, i + PREFETCH_KEYS));
      write(keys[i], i);
    }
  });
}

function toKeys(array: unknown[]): string[] {
  const keys: string[] = [];
  for (const key of array) keys.push(`${key}`);
  return keys;
}

function putMany(entries: object, options: unknown): void {
  if (!isOptions(options)) {
    throw new TypeError(
      "put() may only be called with a single key-value pair and optional options as " +
        "put(key, value, options) or with multiple key-value pairs and optional options as " +
        "put(entries, options)",
    );
  }
  const pairs = Object.entries(entries).filter(([, value]) => value !== undefined);
  writeEach(
    pairs.map(([key]) => key),
    (key, index) => put(key, pairs[index][1]),
  );
}

function deleteMany(keys: string[]): number {
  let count = 0;
  writeEach(keys, (key) => {
    if (store.remove(key)) count++;
  });
  return count;
}

/**
 * Each promise is settled when it is returned, so no other call can run while one is awaited.
 * Options only tune workerd's caching and gates, so they are checked and otherwise ignored.
 */
export class Operations {
  readonly #owner: string;
  readonly #check?: (method: string) => void;

  /** `check` throws if the object may no longer be used. */
  constructor(owner: string, check?: (method: string) => void) {
    this.#owner = owner;
    this.#check = check;
  }

  async get(...args: [keys?: unknown, options?: unknown]): Promise<unknown> {
    const keys = args[0];
    if (typeof keys === "string" && args.length === 1 && !this.#check) return store.get(keys);
    if (!args.length) throw wrongType("get", this.#owner, 1, "string or Array");
    requireOptions(args[1], "get", this.#owner, 2, "GetOptions");
    this.#check?.("get");
    if (Array.isArray(keys)) return addPairs(new Map(), store.getMany(toKeys(keys)));
    return store.get(`${keys}`);
  }

  async list(options?: unknown): Promise<Map<string, unknown>> {
    this.#check?.("list");
    return listAll(this.#owner, options);
  }

  async put(...args: [key?: unknown, value?: unknown, options?: unknown]): Promise<void> {
    const key = args[0];
    const value = args[1];
    if (args.length !== 2) {
      if (!args.length) throw wrongType("put", this.#owner, 1, "string or object");
      requireOptions(args[2], "put", this.#owner, 3, "PutOptions");
    }
    this.#check?.("put");
    if (typeof key !== "string" && isObject(key) && !Array.isArray(key)) putMany(key, value);
    else if (value === undefined) throw new TypeError("put() called with undefined value.");
    else put(key, value);
  }

  delete(...args: [keys?: unknown, options?: unknown]): Promise<boolean | number> {
    const [keys, options] = args;
    if (!args.length) throw wrongType("delete", this.#owner, 1, "string or Array");
    requireOptions(options, "delete", this.#owner, 2, "PutOptions");
    this.#check?.("delete");
    return Promise.resolve(
      Array.isArray(keys) ? deleteMany(toKeys(keys)) : store.remove(`${keys}`),
    );
  }

  async getAlarm(options?: unknown): Promise<number | null> {
    requireOptions(options, "getAlarm", this.#owner, 1, "GetAlarmOptions");
    this.#check?.("getAlarm");
    return getAlarm();
  }

  async setAlarm(time?: unknown, options?: unknown): Promise<void> {
    if (typeof time !== "number" && !(time instanceof Date)) {
      throw wrongType("setAlarm", this.#owner, 1, "date");
    }
    requireOptions(options, "setAlarm", this.#owner, 2, "SetAlarmOptions");
    this.#check?.("setAlarm");
    setAlarm(new Date(time).getTime());
  }

  async deleteAlarm(options?: unknown): Promise<void> {
    requireOptions(options, "deleteAlarm", this.#owner, 1, "SetAlarmOptions");
    this.#check?.("deleteAlarm");
    deleteAlarm();
  }
}
