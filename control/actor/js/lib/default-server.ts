// The server of a gadget that has no server.js.
import type * as Fetch from "lib:fetch";
import type { createStorage } from "lib:storage";
import { env, RpcPromise } from "lib:workers";

type Storage = ReturnType<typeof createStorage>;

function methodOf(action: string): (...args: unknown[]) => unknown {
  const [, name = "", method = ""] = /^([^.]+)\.([^.]+)$/.exec(action) ?? [];
  // A stub's own methods, such as dup(), are not the binding's.
  if (!Object.hasOwn(env, name) || method in RpcPromise.prototype) {
    throw new Error("Action not permitted");
  }
  return Reflect.get(env[name] as object, method);
}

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

  /** `action` is "NAME.method", for a binding; or "fetchUrl", which gives a page's text. */
  async invoke(action: string, args: unknown = []): Promise<unknown> {
    const list: unknown[] = Array.isArray(args) ? args : [args];
    if (action !== "fetchUrl") return await methodOf(String(action))(...list);
    const response = (await methodOf("ALLOWED_FETCH.fetch")(list[0])) as Fetch.Response;
    if (!response.ok) throw new Error(`fetchUrl: the server answered ${response.status}.`);
    return response.text();
  }
}
