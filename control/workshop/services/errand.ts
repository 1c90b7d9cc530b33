// Mending an account is often an errand from a gadget's page, which the address remembers.

import { resync } from "../app/live.ts";
import { moveTo, navigate, route } from "../app/router.ts";

export function errandGadget(query = route.value.query): string | undefined {
  return /^[0-9a-f]{32}$/.exec(query.get("gadget") ?? "")?.[0];
}

/** The path at which an account is mended, as part of the same errand. */
export function mendPath(account: string, gadget = errandGadget()): string {
  return `/connectors?reconnect=${account}${gadget ? `&gadget=${gadget}` : ""}`;
}

/** Where the errand ends; undefined if there is none. */
export function errandEnd(): string | undefined {
  const gadget = errandGadget();
  if (!route.value.query.has("reconnect")) return undefined;
  return gadget ? `/g/${gadget}` : "/connectors";
}

/** An account works again. */
export function endErrand(): void {
  const end = errandEnd();
  if (end === "/connectors") navigate(end, { replace: true });
  else if (end) moveTo(end);
  resync();
}
