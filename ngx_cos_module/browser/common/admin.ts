// What AdminApi's methods return. `make api` copies this into docs/admin.md.

import type { Gatekeeper } from "./accounts.ts";
import type { Branding } from "./records.ts";

export interface AdminConfig {
  branding: Branding;
  /** Up to 32 KiB. */
  agentInstructions: string;
  gatekeepers: Record<string, Gatekeeper["mode"]>;
}

export interface Member {
  name: string;
  admin: boolean;
  suspended: boolean;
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
