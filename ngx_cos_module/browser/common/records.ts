// What the kernel API gives and takes, as far as our pages use it. Any string here may have been
// written by a gadget, a gatekeeper, a service or another user.

import type { LogLevel } from "./messages.ts";

export interface GadgetInfo {
  id: string;
  title: string;
  owner: string;
  role: "owner" | "build" | "use";
  version: number;
  updated: Date;
}

export interface UiBundle {
  version: number;
  title: string;
  code: string | null;
  /** The sandbox level that gadget.json asks for. */
  ui: string | null;
}

export interface LogEntry {
  level: LogLevel;
  text: string;
}

export interface Branding {
  name: string;
  accentColor: string | null;
  logo: string | null;
}

export interface Gatekeeper {
  name: string;
  title: string;
  description: string;
  signIn: "required" | "optional" | "none";
  site: string | null;
  selfHosted: boolean;
  token: boolean;
  oauth: boolean;
  picker: boolean;
}

export interface Account {
  id: string;
  gatekeeper: string;
  site: string | null;
  identity: string | null;
  method: "oauth" | "token" | "none";
  state: "connected" | "expired";
}

export interface ResourceQuery {
  query?: string;
  cursor?: string;
}

export interface ResourcePage {
  resources: { url: string; title: string; snippet?: string }[];
  cursor: string | null;
}

/** What a new binding is to use. The kernel chooses whatever is left out. */
export interface Through {
  gatekeeper?: string;
  account?: string;
}

export interface Binding {
  name: string;
  gatekeeper: string;
  account?: string | null;
  user: string;
  url: string;
  title: string;
  snippet?: string;
}

export interface DeclaredRequest {
  method: string;
  url: string;
  /** Bytes only if it is not UTF-8. */
  body?: string | Uint8Array;
}

export interface Action {
  id: number;
  title: string;
  description?: string;
  state: "pending" | "applied" | "rejected" | "failed" | "unknown" | "reverted";
  binding: string;
  created: Date;
  dependsOn?: number[];
  requests?: DeclaredRequest[];
  reverting?: boolean;
  revertRequests?: DeclaredRequest[];
  error?: string;
}

export interface InboxAction extends Action {
  gadget: string;
  gadgetTitle: string;
}

export interface Verification {
  source: string;
  gatekeeper: string;
  title: string;
  state:
    | "verified"
    | "waiting"
    | "needs-account"
    | "choose-account"
    | "refused"
    | "timed-out"
    | "unreachable";
  /** The user's accounts that fit, if the check can use one; the one in use; and their site. */
  accounts?: Account[];
  account?: string;
  site?: string | null;
}
