// What the kernel API's methods return. `make api` copies this into docs/api.md. Any string here
// may have been written by a gadget, a gatekeeper, a service or another user.

import type { LogEntry, ShareTarget } from "./methods.ts";

export interface User {
  name: string;
  admin: boolean;
  agent?: { id: string; name: string };
}

/** What a user stores, in bytes. `data` is the part that is gadgets' own data. */
export interface StorageUse {
  used: number;
  data: number;
  /** `COS_USER_STORAGE`. */
  limit: number;
  /** How much more they may store now. It is less than the rest of `limit` if Redis is filling up. */
  free: number;
  /** How many they own. */
  gadgets: number;
  /** Up to ten of those, largest first. */
  largest: { id: string; title: string; size: number; data: number }[];
}

export type UserTopic =
  "gadgets" | "blueprints" | "actions" | "accounts" | "agents" | "requests" | "config";
export type GadgetTopic =
  | "metadata"
  | "code"
  | "presence"
  | "troubles"
  | "logs"
  | "bindings"
  | "actions"
  | "shares"
  | "ended";

export type SharedRole = "use" | "build";
export type Role = SharedRole | "owner";

export interface GadgetInfo {
  id: string;
  title: string;
  owner: string;
  /** The caller's. */
  role: Role;
  version: number;
  created: Date;
  updated: Date;
  /** For an agent: the gadget's name in executeCode's `env`. */
  envName?: string;
  /** While it is paused: the admin who did that. */
  pausedBy?: string;
}

export interface UiBundle {
  version: number;
  title: string;
  /** client.js */
  code: string | null;
  /** The sandbox level that gadget.json asks for. */
  ui: string | null;
  /** As in GadgetInfo. */
  pausedBy?: string;
}

export type LogLevel = "debug" | "info" | "log" | "warn" | "error";

export interface LoggedEntry extends LogEntry {
  time: Date;
  source: "server" | "client";
}

export interface Problem {
  file: string;
  line: number | null;
  message: string;
}

export interface CodeChange {
  version: number;
  /** Those that did not stop it. */
  problems: Problem[];
}

export interface Version {
  version: number;
  created: Date;
  /** `agent` is a name. */
  author: { user: string; agent?: string; operator?: true };
  /** The first 100 files that were added, edited or removed. */
  changed: string[];
  /** The version that it rolled back to. */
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
  created: Date;
  updated: Date;
  installed: boolean;
  /** Only in listBlueprints. */
  featured?: true;
  /** Its publisher. */
  owner: string | null;
  version: number;
  /** Those that are kept. */
  versions: number[];
  bindings: Record<
    string,
    { gatekeeper: string; kind?: string; description?: string; urlPattern?: string }
  >;
}

export interface ShareChange {
  /** All who are lowered or cut off. */
  affected: { user: string; from: Role; to: Role | null }[];
  /** What the user who was named now has. */
  role: Role | null;
  changed: boolean;
}

interface Grant {
  by: string;
  role: Role;
  created: Date;
  /** Whether `by` has access. */
  active: boolean;
}

export interface Shares {
  grants: (Grant & ShareTarget)[];
  links: (Grant & {
    id: string;
    expires: Date | null;
    uses: number | null;
    used: number;
    guests: string[];
  })[];
  /** The owner first. A path has its last 16 steps. */
  people: { user: string; role: Role; path: (ShareTarget & { by: string })[] }[];
  prohibited: boolean;
}

export interface Branding {
  /** Up to 80 bytes. */
  name: string;
  /** Like "#1a73e8". */
  accentColor: string | null;
  /** A base64 data: URL of a PNG, JPEG or WebP image, up to 128 KiB. */
  logo: string | null;
}

export interface Binding {
  name: string;
  gatekeeper: string;
  account?: string | null;
  /** Whose account it uses. */
  user: string;
  created: Date;
  url: string;
  title: string;
  snippet?: string;
  kind: string;
  tsType?: string;
  tools?: Record<string, "read" | "action">;
  /** Its rules name a method and a path. */
  requestRules?: true;
}
