import type {
  Action,
  Context,
  Description,
  Driver,
  Grant,
  Outcome,
  Verifier,
} from "ngx_cos:gatekeeper";
import types from "api-text";
import { resourceOf } from "../shared/context.ts";
import { Namespace } from "./namespace.ts";
import { load, requestFor, save, type Write } from "./store.ts";

/** An action's result is the write that undoes it. */
export class Gatekeeper implements Driver<Write, Write> {
  readonly #ctx: Context<Write, Write>;

  constructor(ctx: Context<Write, Write>) {
    this.#ctx = ctx;
  }

  get #name(): string {
    return resourceOf(this.#ctx).params.namespace;
  }

  describe(): Description {
    return { title: this.#name, suggestedBindingName: "KV", tsType: "KvNamespace" };
  }

  getTypeScriptTypes(): string {
    return types;
  }

  startSession(): Namespace {
    return new Namespace(this.#ctx, this.#name);
  }

  async addObserver(_id: string, verifier: Verifier): Promise<void> {
    if (!(await verifier.isNamed())) throw new Error("They are not among its readers.");
  }

  async applyAction({ data }: Action<Write>, grant: Grant): Promise<Outcome<Write>> {
    const undo = { key: data.key, json: await load(this.#ctx.fetch, data.key) };
    // cosd makes a write to its own store once, however often it is sent.
    await save(grant.fetch, data);
    // What was read may be the earlier attempt's work, and then the old value is lost.
    if (grant.resumed && undo.json === data.json) return {};
    return { result: undo, revertRequests: [requestFor(undo)] };
  }

  async revertAction({ data, result }: Action<Write, Write>, grant: Grant): Promise<undefined> {
    const current = await load(this.#ctx.fetch, data.key);
    if (!result || current === result.json) return;
    if (current !== data.json)
      throw new Error("The value has changed since, so it was left alone.");
    await save(grant.fetch, result);
  }
}
