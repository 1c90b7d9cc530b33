// GitHub's REST API: requests, errors, rate limits and paging.
import type { Fetch } from "ngx_cos:gatekeeper";
import type { Source } from "../shared/cursor.ts";

export const PAGE_MAX = 100;

/** So that a list which never ends, or a filter that nothing passes, cannot use up the account. */
const PAGES_MAX = 1000;

const HEADERS = {
  accept: "application/vnd.github+json",
  "user-agent": "ngx_cos",
  "x-github-api-version": "2022-11-28",
};

export type Query = Record<string, string | number | undefined>;

export interface Page<T> {
  entries: T[];
  next?: Query;
}

export class GitHubError extends Error {
  readonly status: number;
  /** For a rate limit. */
  declare readonly retryAt?: Date;

  constructor(message: string, status: number, retryAt?: Date) {
    super(message);
    this.status = status;
    if (retryAt) Object.assign(this, { retryAt });
  }
}

/** For catch(). */
export function ifMissing(error: unknown): undefined {
  if (!(error instanceof GitHubError && [404, 410].includes(error.status))) throw error;
}

/** GitHub may have acted before a server error, or an answer that was lost. */
export const leavesDoubt = (error: unknown): boolean =>
  !(error instanceof GitHubError) || error.status >= 500;

async function explanationOf(response: Response): Promise<string> {
  type Problem = string | { message?: string; field?: string; code?: string };
  const body: { message?: string; errors?: Problem[] } | null = await response
    .json()
    .catch(() => null);
  const problems = (Array.isArray(body?.errors) ? body.errors : []).map((problem) =>
    typeof problem === "string" ? problem : (problem.message ?? `${problem.field} ${problem.code}`),
  );
  return [body?.message, ...problems].filter(Boolean).join("; ").slice(0, 500);
}

/** Undefined unless it is a rate limit, which a 403 may or may not be. */
function retryTimeOf({ status, headers }: Response, explanation: string): Date | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const millisecondsIn = (name: string): number => Number(headers.get(name) ?? NaN) * 1000;
  const spent = headers.get("x-ratelimit-remaining") === "0";
  return [
    Date.now() + millisecondsIn("retry-after"),
    spent ? millisecondsIn("x-ratelimit-reset") : NaN,
    spent || status === 429 || /rate limit/i.test(explanation) ? Date.now() + 60_000 : NaN,
  ]
    .map((time) => new Date(time))
    .find((date) => date.getTime() > 0);
}

async function errorOf(response: Response): Promise<GitHubError> {
  const { status } = response;
  const explanation = await explanationOf(response);
  const retryAt = retryTimeOf(response, explanation);
  const message = retryAt
    ? `GitHub's rate limit has been reached. Try again after ${retryAt.toISOString()}.`
    : status === 301 || status === 307
      ? "This has moved on GitHub, by a rename or a transfer. Bind its new URL."
      : `GitHub answered ${status}${explanation && `: ${explanation}`}`;
  return new GitHubError(message, status, retryAt);
}

/** Only the link's query: its path names the repository by a number, which no manifest can. */
function nextQueryOf({ headers }: Response): Query | undefined {
  const query = /<[^>?]*\?([^>]*)>; *rel="next"/.exec(headers.get("link") ?? "")?.[1];
  return query === undefined ? undefined : Object.fromEntries(new URLSearchParams(query));
}

/** Each `url` is absolute, and has no query. */
export class Rest {
  readonly #fetch: Fetch;
  /** GitHub may ban a client that goes on asking. Searches have a limit of their own. */
  readonly #limits = new Map<boolean, GitHubError>();

  constructor(fetch: Fetch) {
    this.#fetch = fetch;
  }

  async #request(method: string, url: string, body?: string): Promise<Response> {
    const searches = url.includes("/search/issues?");
    const limit = this.#limits.get(searches);
    if (limit?.retryAt && limit.retryAt > new Date()) throw limit;
    const headers = body ? { ...HEADERS, "content-type": "application/json" } : HEADERS;
    const response = await this.#fetch(url, { method, headers, body });
    if (response.ok) return response;
    const error = await errorOf(response);
    if (error.retryAt) this.#limits.set(searches, error);
    throw error;
  }

  async get<T>(url: string): Promise<T> {
    return (await this.#request("GET", url)).json();
  }

  /** Undefined if the answer has no body, or had one too large for cosd to replay. */
  async send<T>(method: string, url: string, body?: string): Promise<T | undefined> {
    const text = await (await this.#request(method, url, body)).text();
    return text ? JSON.parse(text) : undefined;
  }

  async page<T>(url: string, query: Query): Promise<Page<T>> {
    const given = Object.entries({ per_page: PAGE_MAX, ...query }).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)]],
    );
    const response = await this.#request("GET", `${url}?${new URLSearchParams(given)}`);
    const body: T[] | { items: T[] } = await response.json();
    return { entries: Array.isArray(body) ? body : body.items, next: nextQueryOf(response) };
  }

  list<T>(url: string, query: Query = {}): Source<T> {
    let position: Query | undefined = {};
    let count = 0;
    return async () => {
      if (!position) return null;
      if (count === PAGES_MAX) throw new Error(`A list is limited to ${PAGES_MAX} pages.`);
      const page: Page<T> = await this.page<T>(url, { ...position, ...query });
      position = page.next;
      count++;
      return page.entries;
    };
  }
}
