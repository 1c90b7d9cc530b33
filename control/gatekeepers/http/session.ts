// What a gadget sees.
import { RpcTarget } from "cloudflare:workers";
import type { Action, Context } from "ngx_cos:gatekeeper";
import { Gate } from "../shared/gate.ts";
import { Grouping } from "../shared/overlay.ts";
import type { HttpPrefix } from "./api.d.ts";
import { authorizeForAll, observedFetch } from "./observed.ts";
import { resolve } from "./prefix.ts";
import * as request from "./request.ts";

const REDIRECTS_MAX = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

/** On each answer that is ours rather than the server's: the id of the action behind it. */
const ACTION_HEADER = "x-cos-action";

const byReplaced = new Grouping(({ data }: Action<request.Write>) =>
  ["PUT", "DELETE"].includes(data.method) ? data.url : "",
);

function simulate({ id, data }: Action<request.Write>, method: string): Response {
  const headers = new Headers({ [ACTION_HEADER]: String(id) });
  if (data.method === "DELETE") return new Response(null, { status: 404, headers });
  for (const [name, value] of Object.entries(data.headers)) {
    if (name.startsWith("content-")) headers.set(name, value);
  }
  const body = request.bodyOf(data);
  headers.set("content-length", String(body.length));
  return new Response(method === "HEAD" ? null : body, { headers });
}

export class Session extends RpcTarget implements HttpPrefix {
  readonly #ctx: Context<request.Write>;
  readonly #gate: Gate<request.Write>;
  readonly #prefix: string;

  constructor(ctx: Context<request.Write>, prefix: string) {
    super();
    this.#ctx = ctx;
    this.#gate = new Gate(ctx);
    this.#prefix = prefix;
  }

  async fetch(input: unknown, init?: unknown): Promise<Response> {
    const call = request.parseCall(this.#prefix, input, init);
    return request.isRead(call.method) ? this.#follow(call) : this.#queue(call);
  }

  async #follow(first: request.Call): Promise<Response> {
    for (let call = first, hops = 0; hops <= REDIRECTS_MAX; hops++) {
      const response = await this.#read(call);
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      if (!location || call.redirect === "manual") return response;
      if (call.redirect === "error") throw new TypeError(`${call.url} redirects.`);
      call = { ...call, url: resolve(this.#prefix, location, call.url) };
    }
    throw new TypeError(`${first.url} redirects more than ${REDIRECTS_MAX} times.`);
  }

  async #read(call: request.Call): Promise<Response> {
    const { method, url } = call;
    const wording = { title: `${method} ${url}`, description: request.describeHead(call) };
    await this.#gate.settled();
    const latest = byReplaced
      .of(await this.#ctx.viewOpenActions())
      .get(url)
      ?.at(-1);
    if (!latest) return observedFetch(this.#ctx, wording, call);
    await authorizeForAll(this.#ctx, wording);
    return simulate(latest, method);
  }

  async #queue(call: request.Call): Promise<Response> {
    const { method, url, headers } = call;
    const id = await this.#gate.write(async () => {
      const body = await request.readBody(call);
      const data = { method, url, headers, base64: request.toBase64(body) };
      return {
        title: `${method} ${url}`,
        description: request.describeWrite(data, body),
        data,
        requests: [{ method, url, headers, body }],
      };
    });
    return Response.json(
      { action: id, state: "pending" },
      { status: 202, statusText: "Accepted", headers: { [ACTION_HEADER]: String(id) } },
    );
  }
}
