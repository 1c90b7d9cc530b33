// How grants and roles are put into words.

import type { Role, Shares, ShareTarget } from "../app/server.ts";

export const ROLES: Record<Role, string> = { use: "Can use", build: "Can build", owner: "Owner" };

/** A link's key is never shown again, so a link goes by the start of its id. */
export const linkName = (id: string): string => `link ${id.slice(0, 6)}`;

export function targetName({ user, group, link }: ShareTarget): string {
  return user ?? (group === undefined ? linkName(link ?? "") : `the group ${group}`);
}

function stepWords({ by, group, link }: ShareTarget & { by: string }): string {
  if (group !== undefined) return `in the group ${group}, added by ${by}`;
  return link === undefined ? `added by ${by}` : `let in by ${linkName(link)}, made by ${by}`;
}

/** From the person back to the owner: "Added by bob, who was added by alice". */
export function pathWords(path: Shares["people"][number]["path"]): string {
  const steps = path.toReversed().map((step, index) => {
    const verb = step.group === undefined ? "was" : "is";
    return index === 0 ? stepWords(step) : `who ${verb} ${stepWords(step)}`;
  });
  return steps.join(", ").replace(/^./, (first) => first.toUpperCase());
}
