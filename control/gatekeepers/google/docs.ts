// The Docs API, for one document.
import type { Context, Fetch } from "ngx_cos:gatekeeper";
import { resourceOf, serviceOf } from "../shared/context.ts";
import { RateLimit } from "../shared/rate-limit.ts";
import type { WireDocument } from "./document.ts";

interface WireError {
  error?: { message?: string; status?: string; errors?: { reason?: string }[] };
}

export class Docs {
  readonly updateUrl: string;
  readonly #url: string;
  readonly #fetch: Fetch;
  readonly #limit = new RateLimit("Google");

  constructor(ctx: Context, fetch: Fetch = ctx.fetch) {
    this.#url = `${serviceOf(ctx).api}/v1/documents/${encodeURIComponent(resourceOf(ctx).params.id)}`;
    this.updateUrl = `${this.#url}:batchUpdate`;
    this.#fetch = fetch;
  }

  async #request(fetch: Fetch, url: string, init?: RequestInit): Promise<Response> {
    this.#limit.check();
    const response = await fetch(url, init);
    if (response.ok) return response;
    const { error }: WireError = (await response.json().catch(() => null)) ?? {};
    const reasons = `${error?.status} ${error?.errors?.[0]?.reason}`;
    if (response.status === 429 || /RESOURCE_EXHAUSTED|rateLimit/i.test(reasons)) {
      throw this.#limit.reached(
        Date.now() + Number(response.headers.get("retry-after") ?? NaN) * 1000,
      );
    }
    const explanation = error?.message ? `: ${error.message.slice(0, 500)}` : "";
    throw new Error(`Google answered ${response.status}${explanation}`);
  }

  async get(): Promise<WireDocument> {
    return (await this.#request(this.#fetch, `${this.#url}?prettyPrint=false`)).json();
  }

  async title(): Promise<string> {
    const response = await this.#request(this.#fetch, `${this.#url}?fields=documentId,title`);
    const { documentId, title }: { documentId?: string; title?: string } = await response.json();
    if (!documentId) throw new Error("The answer is not a Google Doc.");
    return title || "Untitled document";
  }

  /** All or nothing, and nothing unless the document is still at that revision. */
  async update(fetch: Fetch, requests: object[], requiredRevisionId: string): Promise<void> {
    await this.#request(fetch, this.updateUrl, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ requests, writeControl: { requiredRevisionId } }),
    });
  }
}
