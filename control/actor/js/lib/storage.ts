/** `ctx.storage`, as a SQLite-backed Durable Object has it. */
import { SqlStorage } from "lib:sql";
import * as store from "native:store";
import { requireOptions, wrongType } from "./storage/arguments.ts";
import { ListIterator } from "./storage/list.ts";
import { markOpaque } from "./storage/opaque.ts";
import { atomically, Operations } from "./storage/operations.ts";
import { put } from "./storage/put.ts";
import { type TransactionCallback, transaction } from "./storage/transaction.ts";

const KV = "SyncKvStorage";
const STORAGE = "DurableObjectStorage";
const NO_RECOVERY =
  "This Durable Object's storage back-end does not implement point-in-time recovery.";

class SyncKvStorage {
  get(...args: [key?: unknown]): unknown {
    if (!args.length) throw wrongType("get", KV, 1, "string");
    return store.get(args[0] as string);
  }

  list(options?: unknown): ListIterator {
    return new ListIterator(KV, options);
  }

  put(...args: [key?: unknown, value?: unknown]): void {
    if (args.length < 2)
      throw wrongType("put", KV, args.length + 1, args.length ? "Value" : "string");
    put(args[0], args[1]);
  }

  delete(...args: [key?: unknown]): boolean {
    if (!args.length) throw wrongType("delete", KV, 1, "string");
    return store.remove(args[0] as string);
  }
}

class DurableObjectStorage extends Operations {
  readonly kv = new SyncKvStorage();
  readonly sql = new SqlStorage();

  async deleteAll(options?: unknown): Promise<void> {
    requireOptions(options, "deleteAll", STORAGE, 1, "PutOptions");
    store.clear();
  }

  /** Nothing can leave the actor before its writes are durable, so there is nothing to wait for. */
  async sync(): Promise<void> {
    store.commit();
  }

  async transaction(callback: TransactionCallback): Promise<unknown> {
    if (typeof callback !== "function") throw wrongType("transaction", STORAGE, 1, "function");
    return await transaction(callback);
  }

  transactionSync(callback: () => unknown): unknown {
    if (typeof callback !== "function") throw wrongType("transactionSync", STORAGE, 1, "function");
    return atomically(callback);
  }

  async getCurrentBookmark(): Promise<never> {
    throw new Error(NO_RECOVERY);
  }

  async getBookmarkForTime(): Promise<never> {
    throw new Error(NO_RECOVERY);
  }

  async onNextSessionRestoreBookmark(): Promise<never> {
    throw new Error(NO_RECOVERY);
  }
}

markOpaque({ SyncKvStorage, DurableObjectStorage });

export function createStorage(): DurableObjectStorage {
  return new DurableObjectStorage(STORAGE);
}
