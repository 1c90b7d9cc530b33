// The browser's half of an OAuth flow: leaving for the provider, and /oauth/callback.

import { linkButton } from "../../ngx_cos_module/browser/common/dom.ts";
import { base, moveTo, post, route, showOutcome, showPanel } from "./page.ts";

const RETURN_KEY = `cos-return:${base}`;

/** Resolves to the route's answer, or to a sentence that says why there is none. */
async function call(path: string, body: string): Promise<{ url?: string } | string> {
  const response = await post(path, body);
  if (!response) return "The server is not answering. It may be restarting.";
  if (response.ok) return (await response.json()) as { url?: string };
  if (response.status === 401 || response.type === "opaqueredirect") {
    return "Your sign-in has expired. Reload this page to sign in again.";
  }
  // Anything else is a page from a proxy in front of us.
  const ours = response.headers.get("content-type")?.startsWith("text/plain");
  return ours ? (await response.text()).trim() : `The server refused (HTTP ${response.status}).`;
}

/** With an `account`, the flow reconnects that one. It ends on the page where it began. */
export async function startOAuth(gatekeeper: string, account?: string): Promise<void> {
  const answer = await call("/oauth/start", JSON.stringify({ gatekeeper, account }));
  if (typeof answer === "string") {
    showOutcome(answer, "problem");
    return;
  }
  sessionStorage.setItem(RETURN_KEY, route + location.search);
  location.assign(String(answer.url));
}

export async function finishOAuth(): Promise<void> {
  const query = location.search;
  history.replaceState(null, "", location.pathname);
  const back = sessionStorage.getItem(RETURN_KEY) ?? "/accounts";
  showPanel({ title: "Connecting…", text: "This takes a moment." });
  const answer = await call("/oauth/finish", query);
  if (typeof answer === "string") {
    showPanel({
      title: "The account was not connected",
      text: answer,
      actions: [linkButton("Go back", base + back)],
    });
  } else {
    moveTo(back);
  }
}
