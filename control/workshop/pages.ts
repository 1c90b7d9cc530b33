// The Workshop's pages. Each path is also a row of the route table in cosd/routes/routes.c.

import type { FunctionComponent } from "preact";
import { Admin } from "./admin/admin.tsx";
import { Agents } from "./agents/agents.tsx";
import { Approvals } from "./approvals/approvals.tsx";
import { Connectors } from "./pages/connectors.tsx";
import { Consent } from "./pages/consent.tsx";
import { Home } from "./pages/home.tsx";
import { OAuthCallback, ShareLink, SignIn } from "./pages/links.tsx";
import { Verify } from "./pages/verify.tsx";
import type { IconName } from "./ui/icon.tsx";

export interface PageEntry {
  path: string;
  view: FunctionComponent;
  /** Its place in the navigation, if it has one. */
  tab?: { label: string; icon: IconName };
  /** It also takes the paths one level down. */
  nested?: true;
  /** `anyone` needs no sign-in, and is drawn with no navigation. */
  audience?: "anyone" | "admins";
}

export const PAGES: PageEntry[] = [
  { path: "/", view: Home, tab: { label: "Home", icon: "home" } },
  { path: "/approvals", view: Approvals, tab: { label: "Approvals", icon: "inbox" } },
  { path: "/connectors", view: Connectors, tab: { label: "Connectors", icon: "plug" } },
  { path: "/agents", view: Agents, tab: { label: "Agents", icon: "agent" } },
  { path: "/admin", view: Admin, tab: { label: "Admin", icon: "shield" }, audience: "admins" },
  { path: "/verify", view: Verify },
  { path: "/oauth/authorize", view: Consent },
  { path: "/login", view: SignIn, audience: "anyone" },
  { path: "/share", view: ShareLink, audience: "anyone" },
  { path: "/oauth/callback", view: OAuthCallback, audience: "anyone" },
];

export function pageAt(path: string): PageEntry | undefined {
  return PAGES.find(
    (page) => page.path === path || (page.nested && path.startsWith(`${page.path}/`)),
  );
}
