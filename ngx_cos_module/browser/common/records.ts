// What the kernel API gives and takes, as far as our pages use it. Any string here may have been
// written by a gadget, a gatekeeper, a service or another user.

import type { LogLevel } from "./messages.ts";

export interface User {
  name: string;
  admin: boolean;
}

export type UserTopic =
  "gadgets" | "blueprints" | "actions" | "accounts" | "agents" | "requests" | "config";
export type GadgetTopic =
  "metadata" | "code" | "presence" | "logs" | "bindings" | "actions" | "shares" | "ended";

export type SharedRole = "use" | "build";
export type Role = SharedRole | "owner";

export interface GadgetInfo {
  id: string;
  title: string;
  owner: string;
  role: Role;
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

export interface LoggedEntry extends LogEntry {
  time: Date;
  source: "server" | "client";
}

export type Files = Record<string, string>;

export interface ChangeOptions {
  expectedVersion?: number;
  force?: boolean;
}

export interface CodeChange {
  version: number;
  problems: { file: string; line: number | null; message: string }[];
}

export interface Version {
  version: number;
  created: Date;
  author: { user: string; agent?: string };
  changed: string[];
  restored?: number;
}

export interface ExportFormat {
  id: string;
  label: string;
  mode: string;
  contentType: string;
  fileExtension: string;
}

export interface Blueprint {
  id: string;
  title: string;
  description: string;
  installed: boolean;
  featured?: boolean;
  owner: string | null;
  bindings: Record<string, { gatekeeper: string; kind?: string; description?: string }>;
}

/** Exactly one of the three. */
export interface ShareTarget {
  user?: string;
  group?: string;
  link?: string;
}

export interface ShareChange {
  affected: { user: string; from: Role; to: Role | null }[];
  role: Role | null;
  changed: boolean;
}

interface Grant {
  by: string;
  role: Role;
  active: boolean;
}

export interface Shares {
  grants: (Grant & ShareTarget)[];
  links: (Grant & {
    id: string;
    created: Date;
    expires: Date | null;
    uses: number | null;
    used: number;
  })[];
  people: { user: string; role: Role; path: (ShareTarget & { by: string })[] }[];
  prohibited: boolean;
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
  mode: "disabled" | "optional" | "enabled";
  site: string | null;
  selfHosted: boolean;
  token: boolean;
  oauth: boolean;
  picker: boolean;
  resources: { kind: string; url: string }[];
  actionKinds: { tag: string; label: string }[];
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
export interface BindOptions {
  gatekeeper?: string;
  account?: string;
  tools?: string[];
  readOnly?: string[];
}

export interface Binding {
  name: string;
  gatekeeper: string;
  account?: string | null;
  user: string;
  url: string;
  title: string;
  snippet?: string;
  kind: string;
  tools?: Record<string, "read" | "action">;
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
  /** Pending, and waiting its turn or being applied. */
  approved?: boolean;
  binding: string;
  /** The agent whose own it is; or those that had its gadget open. */
  agent?: string;
  agentsPresent?: string[];
  created: Date;
  finished?: Date;
  dependsOn?: number[];
  actionKind?: string;
  autoApprovable?: boolean;
  revertible?: boolean;
  message?: string;
  /** Its text is left out, since the user has not been verified. */
  hidden?: boolean;
  requests?: DeclaredRequest[];
  reverting?: boolean;
  revertRequests?: DeclaredRequest[];
  error?: string;
}

export interface InboxAction extends Action {
  gadget: string;
  gadgetTitle: string;
}

export interface Rule {
  binding: string;
  actionKind: string;
  label: string;
  on: boolean;
}

export interface ActiveRule extends Omit<Rule, "on"> {
  gadget: string;
  gadgetTitle: string;
  url: string;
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
