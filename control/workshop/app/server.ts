// Where the server is, and the ways to ask it.

import { kernel } from "../../../ngx_cos_module/browser/common/api.ts";

export type * from "../../../ngx_cos_module/browser/common/accounts.ts";
export type * from "../../../ngx_cos_module/browser/common/actions.ts";
export type * from "../../../ngx_cos_module/browser/common/admin.ts";
export type * from "../../../ngx_cos_module/browser/common/agents.ts";
export { complaint, explain, failureOf } from "../../../ngx_cos_module/browser/common/api.ts";
export { wantsSignIn } from "../../../ngx_cos_module/browser/common/batch.ts";
export type * from "../../../ngx_cos_module/browser/common/methods.ts";
export type * from "../../../ngx_cos_module/browser/common/observers.ts";
export type * from "../../../ngx_cos_module/browser/common/records.ts";

const TIMEOUT_MS = 30_000;

/** The mount point, with no trailing slash. */
export const base = new URL("..", import.meta.url).pathname.slice(0, -1);

/**
 * Starts a batch of kernel calls, which is sent in the next task: call it again after an `await`.
 * Calls do not use the live socket, where a slow one would hold up all that follow.
 */
export const api = () => kernel(base);

export const socketUrl = (): string => `${location.origin.replace("http", "ws")}${base}/api`;

/** Resolves to undefined if no answer came. */
export function post(path: string, body = ""): Promise<Response | undefined> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return fetch(base + path, { method: "POST", body, signal, redirect: "manual" }).catch(
    () => undefined,
  );
}
