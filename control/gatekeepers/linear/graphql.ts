// Linear's endpoint: requests, errors and rate limits.
import type { Context, Fetch } from "ngx_cos:gatekeeper";
import { serviceOf } from "../shared/context.ts";
import { RateLimit } from "../shared/rate-limit.ts";

export const HEADERS = { "content-type": "application/json" };

interface Problem {
  message?: string;
  extensions?: { code?: string; type?: string; userPresentableMessage?: string };
}

export interface Page<T> {
  nodes: T[];
  pageInfo: { hasNextPage: boolean; endCursor?: string };
}

export class LinearError extends Error {
  /** The account lacks access. Linear's statuses do not tell that from its own faults. */
  readonly denied: boolean;

  constructor(message: string, denied: boolean) {
    super(message);
    this.denied = denied;
  }
}

function errorOf({ status }: Response, { message, extensions }: Problem = {}): LinearError {
  const explanation = extensions?.userPresentableMessage ?? message;
  const denied = /authentication|forbidden|not found/i.test(
    `${extensions?.code} ${extensions?.type} ${message}`,
  );
  const refused = denied || /input/i.test(`${extensions?.code} ${extensions?.type}`);
  const text = explanation
    ? `Linear ${refused ? "refused" : "reported an error"}: ${explanation.slice(0, 500)}`
    : `Linear answered ${status}.`;
  return new LinearError(text, denied);
}

/** When the last of the limits that are used up ends. NaN if that is not said. */
function resetOf({ headers }: Response): number {
  const spent = ["requests", "endpoint-requests", "complexity"].filter(
    (limit) => Number(headers.get(`x-ratelimit-${limit}-remaining`) ?? NaN) <= 0,
  );
  return Math.max(
    ...spent.map((limit) => Number(headers.get(`x-ratelimit-${limit}-reset`) ?? NaN)),
  );
}

export class Endpoint {
  readonly url: string;
  readonly #fetch: Fetch;
  readonly #limit = new RateLimit("Linear");
  /** Searches have a much lower limit of their own. */
  readonly #searchLimit = new RateLimit("Linear");

  constructor(ctx: Context, fetch: Fetch) {
    this.url = `${serviceOf(ctx).api}/graphql`;
    this.#fetch = fetch;
  }

  /** Part of an answer counts as none. */
  async post<T>(body: string, fetch = this.#fetch, limit = this.#limit): Promise<T> {
    limit.check();
    const response = await fetch(this.url, { method: "POST", headers: HEADERS, body });
    const answer: { data?: T; errors?: Problem[] } | null = await response.json().catch(() => null);
    const limited = answer?.errors?.some(({ extensions }) => extensions?.code === "RATELIMITED");
    if (limited || response.status === 429) throw limit.reached(resetOf(response));
    if (!response.ok || !answer?.data || answer.errors?.length)
      throw errorOf(response, answer?.errors?.[0]);
    return answer.data;
  }

  query<T>(query: string | undefined, variables: object): Promise<T> {
    const limit = query?.includes("searchIssues") ? this.#searchLimit : this.#limit;
    return this.post(JSON.stringify({ query, variables }), this.#fetch, limit);
  }
}
