// What the kernel API's methods for agents and tokens return. `make api` copies this into
// docs/api.md.

import type { LogEntry } from "./methods.ts";
import type { SharedRole } from "./records.ts";

export interface Agent {
  id: string;
  name: string;
  created: Date;
}

export interface Token {
  id: string;
  label: string | null;
  created: Date;
  expires: Date;
  agent: { id: string; name: string } | null;
  /** The OAuth client that holds it. */
  client: string | null;
}

export interface IntroductionRequest {
  id: number;
  agent: { id: string; name: string };
  kind: "resource" | "gadget";
  reason: string;
  url?: string;
  name?: string;
  gatekeeper?: string;
  gadget?: string;
  role?: SharedRole;
  state: "pending" | "granted" | "denied";
  created: Date;
  decided?: Date;
  message?: string;
}

/** Something that an agent has read. */
export interface Source {
  id: string;
  gatekeeper: string;
  url: string;
  /** Whose account it came through. */
  user: string;
}

export interface Execution {
  /** As JSON if that can hold it, or else as the console shows it. Absent if undefined. */
  result?: string;
  error?: { name: string; message: string; stack: string; line?: number; column?: number };
  logs: LogEntry[];
  /** The result or the logs were cut. */
  truncated?: true;
}
