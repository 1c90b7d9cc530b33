// The server of a gadget that has no server.js.
import type { createStorage } from "lib:storage";

type Storage = ReturnType<typeof createStorage>;

export class Gadget {
  readonly #storage: Storage;

  constructor(ctx: { storage: Storage }) {
    this.#storage = ctx.storage;
  }

  read(key: string): Promise<unknown> {
    return this.#storage.get(String(key));
  }

  write(key: string, value: unknown): Promise<void> {
    return this.#storage.put(String(key), value);
  }

  invoke(_action: string, _args: unknown): never {
    throw new Error("Action not permitted");
  }
}
