// The browser's half of an OAuth flow: leaving for the provider, and coming back.

import { base, complaint, post } from "../app/server.ts";

const RETURN_KEY = `cos-return:${base}`;

/** Resolves to the answer's JSON, or rejects with words for the user. */
export async function postForJson<Answer>(path: string, body: string): Promise<Answer> {
  const response = await post(path, body);
  if (!response) throw complaint("The server is not answering. It may be restarting.");
  if (response.ok) return (await response.json()) as Answer;
  if (response.status === 401 || response.type === "opaqueredirect") {
    throw complaint("Your sign-in has expired. Reload this page to sign in again.");
  }
  // Anything else is a page from a proxy in front of us.
  const ours = response.headers.get("content-type")?.startsWith("text/plain");
  throw complaint(
    ours ? (await response.text()).trim() : `The server refused (HTTP ${response.status}).`,
  );
}

/** With an `account`, the flow reconnects that one. It ends on the page where it began. */
export async function startOAuth(gatekeeper: string, account?: string): Promise<void> {
  const body = JSON.stringify({ gatekeeper, account });
  const { url } = await postForJson<{ url: string }>("/oauth/start", body);
  sessionStorage.setItem(RETURN_KEY, location.pathname.slice(base.length) + location.search);
  location.assign(url);
}

export const finishOAuth = (query: string): Promise<unknown> => postForJson("/oauth/finish", query);

/** The path of the page where the flow began. */
export const oauthOrigin = (): string => sessionStorage.getItem(RETURN_KEY) ?? "/connectors";
