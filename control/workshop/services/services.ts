// The gatekeepers on offer, and the user's accounts with them.

import { type Data, useData } from "../app/data.ts";
import { type Account, api, type Gatekeeper } from "../app/server.ts";

export interface Services {
  gatekeepers: Gatekeeper[];
  accounts: Account[];
}

export type AnyAccount = Omit<Account, "state">;

export async function loadServices(): Promise<Services> {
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

/** The one that a binding, say, names. */
export function accountWithId<Each extends AnyAccount>(
  accounts: Each[],
  id: string | null | undefined,
): Each | undefined {
  return accounts.find((each) => [each.id, ...each.otherIds].some((one) => one === id));
}

/** What tells an account from the user's others with its gatekeeper. It may be empty. */
export function accountDetail({ identity, site }: AnyAccount): string {
  return [identity, site?.replace(/^https:\/\//, "")].filter(Boolean).join(" at ");
}

export function accountName(services: Services, account: AnyAccount): string {
  const detail = accountDetail(account);
  return serviceName(services, account) + (detail && ` (${detail})`);
}

/** The cause and the remedies of an account that is "unreadable". */
export const WRONG_KEY =
  "This server does not have the key that the sign-in was stored under. It works again once whoever runs the server restores COS_SECRET_KEY, or once the account’s owner reconnects it.";
