import type { Context, Observation, Verifier } from "ngx_cos:gatekeeper";

const ATTEMPTS_MAX = 8;

/**
 * authorizeObservation(), for a read that not every observer may be able to make. `maySee` is asked
 * once about each, even one who arrives meanwhile. A throw from it means no.
 */
export async function authorizeForEach(
  ctx: Pick<Context, "listObservers" | "authorizeObservation">,
  observation: Observation,
  maySee: (verifier: Verifier) => Promise<boolean>,
): Promise<void> {
  const verdicts = new Map<string, boolean>();
  for (let attempt = 1; ; attempt++) {
    const unasked = (await ctx.listObservers()).filter(({ id }) => !verdicts.has(id));
    await Promise.all(
      unasked.map(async ({ id, verifier }) =>
        verdicts.set(id, await maySee(verifier).catch(() => false)),
      ),
    );
    const checkedObservers = [...verdicts.keys()];
    const excludeObservers = checkedObservers.filter((id) => !verdicts.get(id));
    try {
      return await ctx.authorizeObservation({ ...observation, checkedObservers, excludeObservers });
    } catch (error) {
      if ((error as { code?: string }).code !== "retry" || attempt === ATTEMPTS_MAX) throw error;
    }
  }
}
