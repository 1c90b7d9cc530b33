// The browser's half of an OAuth flow: leaving for the provider, and coming back.

import { type Account, base, complaint, post } from "../app/server.ts";
import { errandGadget, mendPath } from "./errand.ts";
import { offerAfter } from "./offer.tsx";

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

/** With an `account`, the flow reconnects that one. It ends at `back`, or else where it began. */
export async function startOAuth(
  gatekeeper: string,
  account?: string,
  back?: string,
): Promise<void> {
  const body = JSON.stringify({ gatekeeper, account });
  const { url } = await postForJson<{ url: string }>("/oauth/start", body);
  sessionStorage.setItem(
    RETURN_KEY,
    back ?? location.pathname.slice(base.length) + location.search,
  );
  location.assign(url);
}

/** If the account has connections to bring back, the way back leads through that offer. */
export async function finishOAuth(query: string): Promise<void> {
  const account = await postForJson<Account>("/oauth/finish", query);
  const { pathname, searchParams } = new URL(oauthOrigin(), location.origin);
  const direct = pathname.startsWith("/g/") || searchParams.has("tried");
  const offer = direct ? undefined : await offerAfter(account);
  if (offer)
    sessionStorage.setItem(RETURN_KEY, mendPath(offer.gone.id, errandGadget(searchParams)));
}

/** The path of the page where the flow began. */
export const oauthOrigin = (): string => sessionStorage.getItem(RETURN_KEY) ?? "/connectors";
