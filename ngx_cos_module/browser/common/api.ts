// The kernel API (methods.ts) as our pages use it, over HTTP batches.

import { type RpcPromise, RpcSession } from "capnweb";
import { batchTransport, Refusal, wantsSignIn } from "./batch.ts";
import type * as methods from "./methods.ts";

export interface AuthenticatedApi extends methods.AuthenticatedApi {
  /** Only the pages that are for admins call it. Anyone else gets null. */
  getAdminApi(): methods.AdminApi;
}

export interface PublicApi extends methods.PublicApi {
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
  if (error instanceof DOMException && error.name === "TimeoutError") {
    return "The server is taking too long to answer. It may be waiting for another service.";
  }
  // The browser's own errors have numbers for codes.
  if (error instanceof Error && "code" in error && typeof error.code === "string")
    return error.message;
  return failureOf(error) === "no-access"
    ? "The server does not let you in. You may have been suspended."
    : "The server is not answering. It may be restarting.";
}
