import type { Context, Observation, Verifier } from "ngx_cos:gatekeeper";

const ATTEMPTS_MAX = 8;
/** Fewer than a gatekeeper may have out, so that its other calls get through. */
const CHECKS_AT_ONCE = 24;
/** Nobody is asked about after this, so that a crowd at a slow service does not stop the read. */
const PATIENCE_MS = 10_000;

/** Calls `work` on each of `items`, `width` at a time. After a throw, it starts no more. */
export async function forEachAtOnce<Item>(
  items: Item[],
  width: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const left = items.toReversed();
  async function lane(): Promise<void> {
    try {
      while (left.length > 0) await work(left.pop() as Item);
    } finally {
      left.length = 0;
    }
  }
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, lane));
}

/**
 * authorizeObservation(), for a read that not every observer may be able to make. `maySee` is asked
 * once about each whom it concerns, even one who arrives meanwhile. It gives undefined if it cannot
 * tell, and a throw from it means no.
 */
export async function authorizeForEach(
  ctx: Pick<Context, "listObservers" | "authorizeObservation">,
  observation: Observation,
  maySee: (verifier: Verifier) => Promise<boolean | undefined>,
  atOnce = CHECKS_AT_ONCE,
): Promise<void> {
  const verdicts = new Map<string, boolean | undefined>();
  const deadline = observation.track ? Date.now() + PATIENCE_MS : Infinity;
  const judged = (verdict?: boolean): string[] =>
    [...verdicts.keys()].filter((id) => verdicts.get(id) === verdict);

  for (let attempt = 1; ; attempt++) {
    const concerned = await ctx.listObservers(observation.track);
    const unasked = concerned.filter(({ id }) => !verdicts.has(id));
    await forEachAtOnce(unasked, Math.min(atOnce, CHECKS_AT_ONCE), async ({ id, verifier }) => {
      const late = Date.now() > deadline;
      verdicts.set(id, late ? undefined : await maySee(verifier).catch(() => false));
    });
    try {
      return await ctx.authorizeObservation({
        ...observation,
        checkedObservers: [...verdicts.keys()],
        excludeObservers: judged(false),
        unsureObservers: judged(undefined),
      });
    } catch (error) {
      if ((error as { code?: string }).code !== "retry" || attempt === ATTEMPTS_MAX) throw error;
    }
  }
}
