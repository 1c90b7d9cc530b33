import type { Action, Context } from "ngx_cos:gatekeeper";

/** The id by which a gadget knows what an action creates. */
export const provisionalId = (action: { id: number }): string => `~${action.id}`;

/** The action behind a provisional id, which may go on after a dot; or undefined. */
export function actionIdOf(id: string): number | undefined {
  const digits = /^~([1-9]\d{0,14})(\.\d+)?$/.exec(id)?.[1];
  return digits ? Number(digits) : undefined;
}

/**
 * The actions to lay over one read. Take it before reading the service: an action that is applied
 * meanwhile is then seen twice rather than missed, and recheck() tells which those can be.
 */
export class Overlay<Data, Result> {
  readonly actions: Action<Data, Result>[];
  readonly #ctx: Context<Data, Result>;
  readonly #closed = new Map<number, Action<Data, Result> | null>();
  #first?: number;

  private constructor(ctx: Context<Data, Result>, actions: Action<Data, Result>[]) {
    this.#ctx = ctx;
    this.actions = actions;
  }

  static async take<Data, Result>(ctx: Context<Data, Result>): Promise<Overlay<Data, Result>> {
    return new Overlay(ctx, await ctx.listOpenActions());
  }

  /** Any action of the binding: as it was when this was taken, if it was open then. */
  async find(id: number): Promise<Action<Data, Result> | null> {
    const open = this.actions.find((action) => action.id === id);
    if (!open && !this.#closed.has(id)) this.#closed.set(id, await this.#ctx.getAction(id));
    return open ?? this.#closed.get(id) ?? null;
  }

  /** Call it after reading the service, and before the two below. */
  async recheck(): Promise<void> {
    if (!this.actions.length) return;
    const open = new Set((await this.#ctx.listOpenActions()).map(({ id }) => id));
    [this.#first] = open;
    for (const { id } of this.actions) {
      if (open.has(id) || this.#closed.has(id)) continue;
      this.#closed.set(id, await this.#ctx.getAction(id));
    }
  }

  /** Actions are applied in order, so of the open ones only the first can have been sent. */
  mayBeSent({ id }: Action<Data, Result>): boolean {
    return id === this.#first || this.#closed.has(id);
  }

  /** Its result, if it has been applied since this was taken. */
  resultOf({ id }: Action<Data, Result>): Result | undefined {
    return this.#closed.get(id)?.result;
  }
}
