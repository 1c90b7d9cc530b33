import type { Action, Context, Description, Driver, Grant, Verifier } from "ngx_cos:gatekeeper";
import types from "api-text";
import { Docs } from "./docs.ts";
import { type Edit, isApplied, requestsFor } from "./edits.ts";
import { Session } from "./session.ts";

export class Gatekeeper implements Driver<Edit> {
  readonly #ctx: Context<Edit>;
  #own?: Docs;

  constructor(ctx: Context<Edit>) {
    this.#ctx = ctx;
  }

  get #docs(): Docs {
    this.#own ??= new Docs(this.#ctx);
    return this.#own;
  }

  async describe(): Promise<Description> {
    const title = await this.#docs.title();
    return { title, suggestedBindingName: "GOOGLE_DOC", tsType: "GoogleDocSession" };
  }

  getTypeScriptTypes(): string {
    return types;
  }

  startSession(): Session {
    return new Session(this.#ctx, this.#docs);
  }

  async addObserver(_id: string, verifier: Verifier): Promise<void> {
    await new Docs(this.#ctx, verifier.fetch).title();
  }

  /**
   * An earlier attempt that has arrived left its marker. One that is still on its way requires the
   * same revision as this one, or an older, so at most one of them is taken.
   */
  async applyAction({ data }: Action<Edit>, grant: Grant): Promise<undefined> {
    const document = await this.#docs.get();
    if (isApplied(data, document)) return;
    if (!document.revisionId) throw new Error("This Google account cannot edit the document.");
    const requests = requestsFor(document, data);
    try {
      if (requests.length) await this.#docs.update(grant.fetch, requests, document.revisionId);
    } catch (error) {
      const now = await this.#docs.get().catch(() => document);
      if (!isApplied(data, now)) throw error;
    }
  }
}
