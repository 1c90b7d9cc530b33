// The part of the kernel API (docs/api.md) with which a user manages their agents and tokens.

import type { RpcTarget } from "capnweb";
import type { BindOptions, GadgetInfo, SharedRole } from "./records.ts";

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

export type RequestChoice = BindOptions & { url?: string; gadget?: string; role?: SharedRole };

interface AgentApi extends RpcTarget {
  getMetadata(): Agent;
  createToken(options: { label?: string; expires?: Date }): Token & { token: string };
  listGadgets(): { gadgets: GadgetInfo[] };
  introduceGadget(id: string, role: SharedRole): GadgetInfo;
  withdrawGadget(id: string): void;
  listRequests(): { requests: IntroductionRequest[] };
  grantRequest(id: number, choice: RequestChoice): IntroductionRequest;
  denyRequest(id: number, options: { message?: string }): IntroductionRequest;
  listSources(): { sources: Source[]; prohibited: boolean };
  clearSources(): void;
  delete(): void;
}

export interface AgentMethods {
  listAgents(): { agents: Agent[] };
  createAgent(name: string): Agent;
  openAgent(id: string): AgentApi;
  listTokens(): { tokens: Token[] };
  revokeToken(id: string): void;
  listIntroductionRequests(): { requests: IntroductionRequest[] };
}
