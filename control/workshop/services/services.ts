// The gatekeepers on offer, and the user's accounts with them.

import { type Data, useData } from "../app/data.ts";
import { type Account, api, type Gatekeeper } from "../app/server.ts";

export interface Services {
  gatekeepers: Gatekeeper[];
  accounts: Account[];
}

async function loadServices(): Promise<Services> {
  const kernel = api();
  const [{ gatekeepers }, { accounts }] = await Promise.all([
    kernel.listGatekeepers(),
    kernel.listAccounts(),
  ]);
  return { gatekeepers, accounts };
}

export const useServices = (): Data<Services> => useData(loadServices, [], ["accounts", "config"]);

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
