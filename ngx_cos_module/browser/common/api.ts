// The part of the kernel API (docs/api.md) that our pages use, over HTTP batches.

import { type RpcPromise, RpcSession, type RpcTarget } from "capnweb";
import { batchTransport, Refusal, wantsSignIn } from "./batch.ts";
import type {
  Account,
  Action,
  Binding,
  Branding,
  GadgetInfo,
  Gatekeeper,
  InboxAction,
  LogEntry,
  ResourcePage,
  ResourceQuery,
  Through,
  UiBundle,
  Verification,
} from "./records.ts";

interface Paging {
  cursor?: string;
}

interface GadgetApi extends RpcTarget {
  getMetadata(): GadgetInfo;
  getUiBundle(): UiBundle;
  appendLogs(entries: LogEntry[]): void;
  listBindings(): { bindings: Binding[] };
  bind(name: string, url: string, through: Through): Binding;
  unbind(name: string): void;
  countPendingActions(): number;
  approveActions(ids: number[]): Action[];
  rejectActions(ids: number[]): Action[];
  retryAction(id: number): Action;
  getVerification(): Verification[];
  chooseAccount(source: string, account: string): void;
}

interface AccountApi extends RpcTarget {
  reconnect(credential: { token: string }): Account;
  listResources(options: ResourceQuery): ResourcePage;
  getPicker(): string | null;
  disconnect(): void;
}

interface AuthenticatedApi extends RpcTarget {
  whoami(): { name: string };
  getBranding(): Branding;
  listGadgets(options: Paging): { gadgets: GadgetInfo[]; cursor: string | null };
  openGadget(id: string): GadgetApi;
  redeemShareLink(key: string): string;
  listGatekeepers(): { gatekeepers: Gatekeeper[] };
  listAccounts(): { accounts: Account[] };
  connectAccount(account: { gatekeeper: string; url?: string; token?: string }): Account;
  openAccount(id: string): AccountApi;
  listPendingActions(options: Paging): { actions: InboxAction[]; cursor: string | null };
}

interface PublicApi extends RpcTarget {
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
      return "refused";
    default:
      return "unavailable";
  }
}

/** What to tell the user about an error of a kernel call. The kernel's own are written for people. */
export function explain(error: unknown): string {
  if (failureOf(error) === "signed-out") return "You are signed out. Sign in, then try again.";
  if (error instanceof Error && "code" in error) return error.message;
  return failureOf(error) === "no-access"
    ? "The server does not let you in. You may have been suspended."
    : "The server is not answering. It may be restarting.";
}
