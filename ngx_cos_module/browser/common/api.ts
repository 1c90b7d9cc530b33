// The part of the kernel API (docs/api.md) that our pages use, over HTTP batches.

import { newHttpBatchRpcSession, type RpcPromise, type RpcTarget } from "capnweb";
import type { LogLevel } from "./messages.ts";

const TIMEOUT_MS = 30_000;

export interface GadgetInfo {
  id: string;
  title: string;
  owner: string;
  version: number;
  updated: Date;
}

export interface UiBundle {
  version: number;
  title: string;
  code: string | null;
}

export interface LogEntry {
  level: LogLevel;
  text: string;
}

interface GadgetApi extends RpcTarget {
  getMetadata(): GadgetInfo;
  getUiBundle(): UiBundle;
  appendLogs(entries: LogEntry[]): void;
}

interface AuthenticatedApi extends RpcTarget {
  whoami(): { name: string };
  listGadgets(options: { cursor?: string }): { gadgets: GadgetInfo[]; cursor: string | null };
  openGadget(id: string): GadgetApi;
}

interface PublicApi extends RpcTarget {
  authenticate(): AuthenticatedApi;
}

/** Starts a batch below the mount point `base`. Calls made before the next task are sent with it. */
export function kernel(base: string): RpcPromise<AuthenticatedApi> {
  const request = new Request(`${base}/api`, {
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return newHttpBatchRpcSession<PublicApi>(request).authenticate();
}

export type Failure = "signed-out" | "no-access" | "refused" | "unavailable";

/** Sorts an error of a kernel call by what the user can do about it. */
export function failureOf(error: unknown): Failure {
  if (!(error instanceof Error)) return "unavailable";
  // A sign-in proxy in front of us answers 401, or with a redirect, which shows as status 0.
  if (/^RPC request failed: (401|0)\b/.test(error.message)) return "signed-out";
  switch ("code" in error && error.code) {
    case "signed-out":
      return "signed-out";
    case "not-found":
    case "denied":
      return "no-access";
    case "invalid":
    case "limit":
      return "refused";
    default:
      return "unavailable";
  }
}
