// The kernel API's actions and rules. `make api` copies this into docs/api.md.

import type { Binding } from "./records.ts";

export interface DeclaredRequest {
  method: string;
  url: string;
  /** Bytes only if it is not UTF-8. With none, any may be sent. */
  body?: string | Uint8Array;
}

/** A person; one of their agents; or the gadget's alarm. */
export type Cause = { user: string; agent?: string } | { alarm: true };

export interface Decider {
  user: string;
  /** The label of their rule, if it was that which decided. */
  rule?: string;
  /** The operator did it, with cosctl. */
  operator?: true;
}

export interface Action {
  id: number;
  title: string;
  description?: string;
  state: "pending" | "applied" | "rejected" | "failed" | "unknown" | "reverted";
  /** Pending, and waiting its turn or being applied. */
  approved?: true;
  /** It is being applied, or reverted, at this moment. */
  sending?: true;
  binding: string;
  gatekeeper: string;
  /** Who decides. */
  user: string;
  /** The name of the agent whose own it is. */
  agent?: string;
  /** Whose call, or what, set it off. There are several if it could have been any of them. */
  causedBy?: Cause[];
  /** A rule approves an action only when its turn comes. */
  approvedBy?: Decider;
  rejectedBy?: Decider;
  retriedBy?: Decider;
  revertedBy?: Decider;
  /** The agents that had its gadget open when it was submitted. */
  agentsPresent?: string[];
  created: Date;
  finished?: Date;
  dependsOn?: number[];
  actionKind?: string;
  autoApprovable?: true;
  revertible?: true;
  message?: string;
  /** Its text is left out, since the caller has not been verified. */
  hidden?: true;
  requests?: DeclaredRequest[];
  reverting?: true;
  revertRequests?: DeclaredRequest[];
  error?: string;
  /** With `error`, the HTTP status of the request that did not succeed, if it was answered. */
  status?: number;
}

export interface InboxAction extends Action {
  /** For an agent's own action, the agent's id. */
  gadget: string;
  gadgetTitle: string;
}

export interface LentBinding extends Binding {
  gadget: string;
  /** Left out while the user has no role there. */
  gadgetTitle?: string;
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
