// The script of every page of the Workshop.

import { accounts } from "./accounts.ts";
import { approvals } from "./approvals.ts";
import { connections } from "./connections.ts";
import { home } from "./home.ts";
import { signIn } from "./login.ts";
import { finishOAuth } from "./oauth.ts";
import { route } from "./page.ts";
import { openShareLink } from "./share.ts";
import { verify } from "./verify.ts";

/** A second link opened in the same tab changes only the fragment. */
function forEachLink(open: () => Promise<void>): void {
  addEventListener("hashchange", () => void open());
  void open();
}

const pages: Record<string, (() => void) | undefined> = {
  "/accounts": () => accounts.start(),
  "/approvals": () => approvals.start(),
  "/connections": () => connections.start(),
  "/login": () => forEachLink(signIn),
  "/oauth/callback": () => void finishOAuth(),
  "/share": () => forEachLink(openShareLink),
  "/verify": () => verify.start(),
};

(pages[route] ?? (() => home.start()))();
