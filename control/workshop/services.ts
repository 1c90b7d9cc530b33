// The gatekeepers on offer, and the user's accounts with them.

import { kernel } from "../../ngx_cos_module/browser/common/api.ts";
import type { Account, Gatekeeper } from "../../ngx_cos_module/browser/common/records.ts";
import { base } from "./page.ts";

export interface Services {
  gatekeepers: Gatekeeper[];
  accounts: Account[];
}

export async function loadServices(): Promise<Services> {
  const api = kernel(base);
  const [{ gatekeepers }, { accounts }] = await Promise.all([
    api.listGatekeepers(),
    api.listAccounts(),
  ]);
  return { gatekeepers, accounts };
}

/** Undefined if it has been disabled or removed. */
export function gatekeeperOf(
  { gatekeepers }: Services,
  user: { gatekeeper: string },
): Gatekeeper | undefined {
  return gatekeepers.find(({ name }) => name === user.gatekeeper);
}

export function serviceName(services: Services, user: { gatekeeper: string }): string {
  return gatekeeperOf(services, user)?.title ?? user.gatekeeper;
}

/** What tells an account from the user's others with its gatekeeper. It may be empty. */
export function accountDetail({ identity, site }: Account): string {
  return [identity, site?.replace(/^https:\/\//, "")].filter(Boolean).join(" at ");
}

export function accountName(services: Services, account: Account): string {
  const detail = accountDetail(account);
  return serviceName(services, account) + (detail && ` (${detail})`);
}
