// The store that cosd keeps for a namespace. Values are JSON text, and null is no value.
import type { Fetch, PlannedRequest } from "ngx_cos:gatekeeper";

export const PAGE_MAX = 1000;

export interface Write {
  key: string;
  json: string | null;
}

const urlOf = (key: string): string => `store:/${encodeURIComponent(key)}`;

function check(response: Response): Response {
  if (!response.ok) throw new Error(`The store answered ${response.status}.`);
  return response;
}

export async function load(fetch: Fetch, key: string): Promise<string | null> {
  const response = await fetch(urlOf(key));
  return response.status === 404 ? null : check(response).text();
}

export async function loadKeys(fetch: Fetch, prefix: string, after: string, count: number) {
  const keys: string[] = [];
  while (keys.length < count) {
    const limit = Math.min(count - keys.length, PAGE_MAX);
    const [start, from] = [prefix, keys.at(-1) ?? after].map(encodeURIComponent);
    const response = await fetch(`store:/?prefix=${start}&after=${from}&limit=${limit}`);
    const page = (await check(response).json()) as string[];
    keys.push(...page);
    if (page.length < limit) break;
  }
  return keys;
}

export function requestFor({ key, json }: Write): PlannedRequest {
  return { method: json === null ? "DELETE" : "PUT", url: urlOf(key), body: json ?? undefined };
}

export async function save(fetch: Fetch, write: Write): Promise<void> {
  const { url, method } = requestFor(write);
  check(await fetch(url, { method, body: write.json }));
}

/** The store's order. JavaScript's own differs from it above U+FFFF. */
export function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
