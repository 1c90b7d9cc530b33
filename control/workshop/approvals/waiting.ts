// Loads what waits for the user's decision.

import { type Data, type Page, useData, usePaged } from "../app/data.ts";
import {
  type Action,
  api,
  type Binding,
  failureOf,
  type InboxAction,
  type IntroductionRequest,
  type LentBinding,
  type Rule,
} from "../app/server.ts";

/** The gadget or agent that asked for some actions, and what puts those in context. */
export interface Asker {
  id: string;
  title: string;
  isAgent: boolean;
  owner?: string;
  bindings: Binding[];
  /** Undefined while the user is not verified. */
  rules?: Rule[];
}

export type Waiting = InboxAction & { asker: Asker };

export const inTrouble = ({ state }: Action): boolean => state === "failed" || state === "unknown";

/** Undefined if the user may not know: they can still decide without it. */
export async function ifAllowed<Value>(call: PromiseLike<Value>): Promise<Value | undefined> {
  try {
    return await call;
  } catch (error) {
    if (failureOf(error) === "unavailable") throw error;
    return undefined;
  }
}

export async function fetchActions(
  cursor: string | undefined,
  underWay = false,
): Promise<Page<InboxAction>> {
  const page = await api().listPendingActions({ cursor, underWay });
  return { items: page.actions, cursor: page.cursor };
}

export async function fetchLent(cursor: string | undefined): Promise<Page<LentBinding>> {
  const page = await api().listLentBindings({ cursor });
  return { items: page.bindings, cursor: page.cursor };
}

/** For someone who may not list a gadget's bindings: those of them that are their own. */
export async function lentTo(id: string): Promise<Binding[]> {
  const found: Binding[] = [];
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page: Page<LentBinding> = await fetchLent(cursor || undefined);
    found.push(...page.items.filter(({ gadget }) => gadget === id));
    cursor = found.length > 0 ? null : page.cursor;
  }
  return found;
}

export async function fetchWaiting(cursor: string | undefined): Promise<Page<Waiting>> {
  const page = await fetchActions(cursor);
  if (page.items.length === 0) return { items: [], cursor: page.cursor };
  const kernel = api();
  const groups = [...Map.groupBy(page.items, ({ gadget }) => gadget)].map(async ([id, own]) => {
    const gadget = kernel.openGadget(id);
    const isAgent = own.some(({ agent }) => agent !== undefined);
    const [about, bound, ruled] = await Promise.all([
      isAgent ? undefined : ifAllowed(gadget.getMetadata()),
      ifAllowed(gadget.listBindings()),
      ifAllowed(gadget.listRules()),
    ]);
    const asker: Asker = {
      id,
      title: own[0]?.gadgetTitle ?? "",
      isAgent,
      owner: about?.owner,
      bindings: bound?.bindings ?? (await lentTo(id)),
      rules: ruled?.rules,
    };
    return own.map((action) => ({ ...action, asker }));
  });
  return { items: (await Promise.all(groups)).flat(), cursor: page.cursor };
}

/** With the title of the gadget that it names, if the user can open that. */
export type Request = IntroductionRequest & { gadgetTitle?: string };

async function fetchRequests(): Promise<Request[]> {
  const { requests } = await api().listIntroductionRequests();
  if (!requests.some(({ gadget }) => gadget)) return requests;
  const kernel = api();
  return Promise.all(
    requests.map(async (request) => {
      if (!request.gadget) return request;
      const about = await ifAllowed(kernel.openGadget(request.gadget).getMetadata());
      return { ...request, gadgetTitle: about?.title };
    }),
  );
}

export const useRequests = (): Data<Request[]> =>
  useData(fetchRequests, [], ["requests", "agents"]);

/** It is exact up to 100. */
export function useWaitingCount(): number {
  const actions = usePaged(fetchActions, [], ["actions"], 100).value;
  const asked = useData(() => api().listIntroductionRequests(), [], ["requests", "agents"]).value;
  return (actions?.length ?? 0) + (asked?.requests.length ?? 0);
}
