import type { Action, Context, Description, Driver, Grant, Verifier } from "ngx_cos:gatekeeper";
import types from "api-text";
import { resourceOf } from "../shared/context.ts";
import { quoted } from "../shared/markdown.ts";
import { compareTracked } from "./observed.ts";
import { bodyOf, toBase64, type Write } from "./request.ts";
import { Session } from "./session.ts";

/** A redirect is never followed. These two mean "done, and the result is over there". */
const succeeded = (method: string, { ok, status }: Response): boolean =>
  ok || status === 303 || (status === 302 && method === "POST");

export class Gatekeeper implements Driver<Write> {
  readonly #ctx: Context<Write>;

  constructor(ctx: Context<Write>) {
    this.#ctx = ctx;
  }

  describe(): Description {
    return { title: resourceOf(this.#ctx).url, suggestedBindingName: "HTTP", tsType: "HttpPrefix" };
  }

  getTypeScriptTypes(): string {
    return types;
  }

  startSession(): Session {
    return new Session(this.#ctx, resourceOf(this.#ctx).params.prefix);
  }

  addObserver(_id: string, verifier: Verifier): Promise<void> {
    return compareTracked(this.#ctx, verifier);
  }

  async applyAction({ data }: Action<Write>, grant: Grant): Promise<undefined> {
    const { method, url, headers } = data;
    let response: Response;
    try {
      response = await grant.fetch(url, { method, headers, body: bodyOf(data) });
    } catch (error) {
      // A read is weaker evidence than the answer itself, so it is asked only for want of one.
      if (grant.resumed && (await this.#showsAsDone(data).catch(() => false))) return;
      throw error;
    }
    if (succeeded(method, response)) return;
    const text = (await response.text()).trim();
    throw new Error(`The server answered ${response.status}${text && `: ${quoted(text)}`}.`);
  }

  async #showsAsDone({ method, url, base64 }: Write): Promise<boolean> {
    if (method !== "PUT" && method !== "DELETE") return false;
    const response = await this.#ctx.fetch(url);
    if (method === "DELETE") return response.status === 404 || response.status === 410;
    return response.ok && base64 !== "" && toBase64(await response.bytes()) === base64;
  }
}
