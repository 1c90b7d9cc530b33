// Sends a decision, and says what came of it. It names its actions, so it never covers one that was
// not shown.

import { resync } from "../app/live.ts";
import { type Action, api, explain, failureOf, type InboxAction } from "../app/server.ts";
import { toast } from "../ui/toast.tsx";
import { inTrouble } from "./waiting.ts";

/** A decision answers within this time. What is still being sent by then is shown as such. */
export const BRIEFLY = { wait: 2000 };

const RESULTS: Record<Action["state"], string> = {
  applied: "applied",
  rejected: "rejected",
  reverted: "reverted",
  pending: "approved and waiting for an earlier one",
  failed: "failed",
  unknown: "with an unknown outcome",
};

type GadgetApi = ReturnType<ReturnType<typeof api>["openGadget"]>;
export type Decision = (gadget: GadgetApi, ids: number[]) => PromiseLike<Action[]>;

export const approve: Decision = (gadget, ids) => gadget.approveActions(ids, BRIEFLY);
export const reject: Decision = (gadget, ids) => gadget.rejectActions(ids, BRIEFLY);
export const retry: Decision = (gadget, ids) =>
  Promise.all(ids.map((id) => gadget.retryAction(id, BRIEFLY)));

function resultOf({ state, sending, reverting, error }: Action): string {
  if (state === "applied" && reverting) return "being reverted";
  if (state === "applied" && error) return "not reverted";
  return sending ? "being sent" : RESULTS[state];
}

const summarize = (results: Action[]): string[] =>
  [...Map.groupBy(results, resultOf)].map(([label, { length }]) => `${length} ${label}.`);

export async function decide(
  decision: Decision,
  which: InboxAction[],
  reload: () => Promise<void>,
): Promise<undefined> {
  const results: Action[] = [];
  const problems = new Set<string>();
  const calls = [...Map.groupBy(which, ({ gadget }) => gadget)].map(async ([gadget, own]) => {
    const ids = own.map(({ id }) => id);
    try {
      results.push(...(await decision(api().openGadget(gadget), ids)));
    } catch (error) {
      problems.add(explain(error));
      if (failureOf(error) === "unavailable") problems.add("The decision may still take effect.");
    }
  });
  await Promise.all(calls);
  await reload();
  resync();
  const troubled = problems.size > 0 || results.some(inTrouble);
  toast([...summarize(results), ...problems].join(" "), troubled ? "problem" : "done");
}
