// What AdminApi's methods return. `make api` copies this into docs/admin.md.

import type { Gatekeeper } from "./accounts.ts";
import type { Branding } from "./records.ts";

export interface AdminConfig {
  branding: Branding;
  /** Up to 32 KiB. */
  agentInstructions: string;
  /** Whether users may name the readers of what a service would otherwise be asked about. */
  namedReaders: boolean;
  gatekeepers: Record<string, Gatekeeper["mode"]>;
}

export interface Member {
  name: string;
  admin: boolean;
  suspended: boolean;
  /** The bytes that count against their `COS_USER_STORAGE`. */
  storage: number;
}

export type Usage = "memory" | "cpu" | "storage";

export interface RunningGadget {
  id: string;
  title: string;
  owner: string;
  node: string;
  started: Date;
  sessions: number;
  /** Bytes. */
  memory: number | null;
  /** Milliseconds. */
  cpu: number | null;
  /** Bytes. */
  storage: number;
}

export interface PausedGadget {
  id: string;
  title: string;
  owner: string;
  paused: Date;
  /** The admin's name. */
  pausedBy: string;
}

export interface ServerNode {
  id: string;
  /** Null if it did not answer within 2 s. */
  running: number | null;
}

/** It has more members, which depend on its event. */
export interface AuditEntry {
  id: string;
  time: Date;
  event: string;
  user?: string;
  agent?: string;
  operator?: boolean;
  gadget?: string;
  title?: string;
  target?: string;
  group?: string;
  url?: string;
  gatekeeper?: string;
  label?: string;
}

export interface Transfer {
  /** Gadgets' ids. Those that are kept have read what must not be shared. */
  transferred: string[];
  kept: string[];
  /** The old owner's stores, and the new owner's copies, which the gadgets then use. */
  namespaces: { from: string; to: string }[];
  /** A row for each source that the new owner does not pass. `user` is whose account it is on. */
  willNotOpen: { id: string; title: string; service: string; user: string; cause: string }[];
}
