// The admins' part of the kernel API (docs/admin.md).

import type { RpcTarget } from "capnweb";
import type { Branding, Gatekeeper } from "./records.ts";

export interface AdminConfig {
  branding: Branding;
  agentInstructions: string;
}

/** An empty text puts back the default. */
export interface ConfigChanges {
  branding?: Partial<Record<keyof Branding, string>>;
  agentInstructions?: string;
  gatekeepers?: Record<string, Gatekeeper["mode"]>;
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
  memory: number | null;
  cpu: number | null;
  storage: number;
}

export interface ServerNode {
  id: string;
  /** Null if it did not answer. */
  running: number | null;
}

export interface AuditFilter {
  text?: string;
  user?: string;
  gadget?: string;
  event?: string;
  since?: Date;
  before?: Date;
  observations?: boolean;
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

export interface AdminApi extends RpcTarget {
  getConfig(): AdminConfig;
  updateConfig(changes: ConfigChanges): AdminConfig;
  listGatekeepers(): { gatekeepers: Gatekeeper[] };
  setFeatured(blueprint: string, featured: boolean): void;

  listUsers(options: { cursor?: string; query?: string }): {
    users: Member[];
    cursor: string | null;
  };
  suspendUser(name: string): void;
  restoreUser(name: string): void;
  transferGadgets(from: string, to: string): { transferred: string[]; kept: string[] };

  listRunningGadgets(options: { cursor?: string; orderBy: Usage }): {
    gadgets: RunningGadget[];
    nodes: ServerNode[];
    cursor: string | null;
  };
  stopGadget(id: string): void;

  listAudit(options: AuditFilter & { cursor?: string; newestFirst: boolean }): {
    entries: AuditEntry[];
    cursor: string | null;
  };
}
