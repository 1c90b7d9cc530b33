// The part of the kernel API (docs/api.md) that our pages use, over HTTP batches.

import { type RpcPromise, RpcSession, type RpcTarget } from "capnweb";
import type { AdminApi } from "./admin.ts";
import type { AgentMethods } from "./agents.ts";
import { batchTransport, Refusal, wantsSignIn } from "./batch.ts";
import type {
  Account,
  Action,
  ActiveRule,
  Binding,
  BindOptions,
  Blueprint,
  Branding,
  ChangeOptions,
  CodeChange,
  ExportFormat,
  Files,
  GadgetInfo,
  GadgetTopic,
  Gatekeeper,
  InboxAction,
  LogEntry,
  LoggedEntry,
  ResourcePage,
  ResourceQuery,
  Rule,
  ShareChange,
  SharedRole,
  Shares,
  ShareTarget,
  UiBundle,
  User,
  UserTopic,
  Verification,
  Version,
} from "./records.ts";

interface Paging {
  cursor?: string;
}

export interface ArchiveImport extends RpcTarget {
  write(bytes: Uint8Array): void;
  finish(): string;
}

export interface GadgetApi extends RpcTarget {
  getMetadata(): GadgetInfo;
  setTitle(title: string): void;
  watch(listener: (changed: GadgetTopic[]) => void): RpcTarget;
  listPresent(): { users: string[] };
  delete(): void;

  getUiBundle(): UiBundle;
  getFiles(options: { version?: number }): Files;
  changeFiles(files: Record<string, string | null>, options: ChangeOptions): CodeChange;
  rollBack(version: number, options: ChangeOptions): CodeChange;
  listVersions(options: Paging): { versions: Version[]; cursor: string | null };
  getLogs(): LoggedEntry[];
  appendLogs(entries: LogEntry[]): void;

  getExportFormats(): ExportFormat[];
  exportArchive(): Uint8Array;
  publishBlueprint(options: { blueprint?: string; title?: string; description?: string }): {
    id: string;
    version: number;
  };

  share(grant: ShareTarget & { role: SharedRole }): ShareChange;
  unshare(target: ShareTarget): ShareChange;
  previewUnshare(target: ShareTarget): ShareChange;
  createShareLink(link: { role: SharedRole; expires?: Date; uses?: number }): { url: string };
  listShares(): Shares;
  getVerification(): Verification[];
  chooseAccount(source: string, account: string): void;

  listBindings(): { bindings: Binding[] };
  bind(name: string, url: string, options: BindOptions): Binding;
  unbind(name: string): void;
  getBindingTypes(name: string): string;
  listRules(): { rules: Rule[] };

  countPendingActions(): number;
  approveActions(ids: number[]): Action[];
  rejectActions(ids: number[]): Action[];
  retryAction(id: number): Action;
  revertAction(id: number): Action;
  listActions(options: { open: boolean }): { actions: Action[] };
  setRule(binding: string, actionKind: string, on: boolean): void;
}

interface BlueprintApi extends RpcTarget {
  getMetadata(): Blueprint;
  createGadget(options: { bindings?: Record<string, string> }): string;
  exportArchive(): Uint8Array;
  delete(): void;
}

interface AccountApi extends RpcTarget {
  reconnect(credential: { token: string }): Account;
  listResources(options: ResourceQuery): ResourcePage;
  getPicker(): string | null;
  disconnect(): void;
}

export interface AuthenticatedApi extends RpcTarget, AgentMethods {
  whoami(): User;
  getBranding(): Branding;
  watch(listener: (changed: UserTopic[]) => void): RpcTarget;

  listGadgets(options: Paging & { query?: string; filter?: "mine" | "shared" }): {
    gadgets: GadgetInfo[];
    cursor: string | null;
  };
  createGadget(gadget: { title: string; files: Files }): string;
  beginImport(): ArchiveImport;
  openGadget(id: string): GadgetApi;
  leaveGadget(id: string): ShareChange;
  redeemShareLink(key: string): string;

  listBlueprints(): { blueprints: Blueprint[] };
  openBlueprint(id: string): BlueprintApi;

  listGatekeepers(): { gatekeepers: Gatekeeper[] };
  listAccounts(): { accounts: Account[] };
  connectAccount(account: { gatekeeper: string; url?: string; token?: string }): Account;
  openAccount(id: string): AccountApi;
  listPendingActions(options: Paging): { actions: InboxAction[]; cursor: string | null };
  listDecidedActions(options: Paging): { actions: InboxAction[]; cursor: string | null };
  listActiveRules(options: Paging): { rules: ActiveRule[]; cursor: string | null };

  /** Only the pages that are for admins call it. Anyone else gets null. */
  getAdminApi(): AdminApi;
}

export interface PublicApi extends RpcTarget {
  authenticate(): AuthenticatedApi;
}

/** Starts a batch below the mount point `base`. Calls made before the next task are sent with it. */
export function kernel(base: string): RpcPromise<AuthenticatedApi> {
  return new RpcSession<PublicApi>(batchTransport(`${base}/api`)).getRemoteMain().authenticate();
}

export type Failure = "signed-out" | "no-access" | "unverified" | "refused" | "unavailable";

/** Sorts an error of a kernel call by what the user can do about it. */
export function failureOf(error: unknown): Failure {
  if (!(error instanceof Error)) return "unavailable";
  if (wantsSignIn(error)) return "signed-out";
  // That is how a suspended user is refused.
  if (error instanceof Refusal && error.status === 403) return "no-access";
  switch ("code" in error && error.code) {
    case "signed-out":
      return "signed-out";
    case "not-found":
    case "denied":
      return "no-access";
    case "unverified":
      return "unverified";
    case "invalid":
    case "limit":
    case "conflict":
    case "load-failed":
      return "refused";
    default:
      return "unavailable";
  }
}

/** An error of the page's own, with a message that is written for people. */
export const complaint = (message: string): Error =>
  Object.assign(new Error(message), { code: "invalid" });

/** What to tell the user about an error of a kernel call. The kernel's own are written for people. */
export function explain(error: unknown): string {
  if (failureOf(error) === "signed-out") return "You are signed out. Sign in, then try again.";
  if (error instanceof Error && "code" in error) return error.message;
  return failureOf(error) === "no-access"
    ? "The server does not let you in. You may have been suspended."
    : "The server is not answering. It may be restarting.";
}
