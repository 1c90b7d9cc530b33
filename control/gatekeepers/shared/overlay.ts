import type { Action, Context } from "ngx_cos:gatekeeper";

/** The id by which a gadget knows what an action creates. */
export const provisionalId = (action: { id: number }): string => `~${action.id}`;

/** The action behind a provisional id, which may go on after a dot; or undefined. */
export function actionIdOf(id: string): number | undefined {
  const digits = /^~([1-9]\d{0,14})(\.\d+)?$/.exec(id)?.[1];
  return digits ? Number(digits) : undefined;
}

/** Whether `all` is `old` with more at its end. */
export const extendsList = <Item>(all: readonly Item[], old: readonly Item[]): boolean =>
  all === old || old.every((item, at) => item === all[at]);

/** Groups the open actions by a key, and does the work again only for those that are new. */
export class Grouping<Item> {
  readonly #keyOf: (item: Item) => string;
  #items: readonly Item[] = [];
  #groups = new Map<string, Item[]>();

  constructor(keyOf: (item: Item) => string) {
    this.#keyOf = keyOf;
  }

  /** The result is good until the next `await`. */
  of(items: readonly Item[]): ReadonlyMap<string, Item[]> {
    const known = extendsList(items, this.#items) ? this.#items.length : 0;
    if (!known) this.#groups = new Map();
    for (const item of items.slice(known)) {
      const key = this.#keyOf(item);
      const group = this.#groups.get(key);
      if (group) group.push(item);
      else this.#groups.set(key, [item]);
    }
    this.#items = items;
    return this.#groups;
  }
}

const byId = new Grouping<Action>(({ id }) => String(id));

/**
 * The actions to lay over one read. Take it before reading the service: an action that is applied
 * meanwhile is then seen twice rather than missed, and recheck() tells which those can be.
 */
export class Overlay<Data, Result> {
  readonly actions: readonly Action<Data, Result>[];
  readonly #ctx: Context<Data, Result>;
  readonly #closed = new Map<number, Action<Data, Result> | null>();
  #first?: number;

  private constructor(ctx: Context<Data, Result>, actions: readonly Action<Data, Result>[]) {
    this.#ctx = ctx;
    this.actions = actions;
  }

  static async take<Data, Result>(ctx: Context<Data, Result>): Promise<Overlay<Data, Result>> {
    return new Overlay(ctx, await ctx.viewOpenActions());
  }

  /** Any action of the binding: as it was when this was taken, if it was open then. */
  async find(id: number): Promise<Action<Data, Result> | null> {
    const open = byId.of(this.actions).get(String(id))?.[0] as Action<Data, Result> | undefined;
    if (!open && !this.#closed.has(id)) this.#closed.set(id, await this.#ctx.getAction(id));
    return open ?? this.#closed.get(id) ?? null;
  }

  /** Call it after reading the service, and before the two below. */
  async recheck(): Promise<void> {
    if (!this.actions.length) return;
    const now = await this.#ctx.viewOpenActions();
    this.#first = now[0]?.id;
    if (extendsList(now, this.actions)) return;
    const open = new Set(now.map(({ id }) => id));
    for (const { id } of this.actions) {
      if (open.has(id) || this.#closed.has(id)) continue;
      this.#closed.set(id, await this.#ctx.getAction(id));
    }
  }

  /** Actions are applied in order, so of the open ones only the first can have been sent. */
  mayBeSent({ id }: Action<Data, Result>): boolean {
    return id === this.#first || this.#closed.has(id);
  }

  /** The results of those that have been applied since this was taken. */
  newResults(): Result[] {
    return [...this.#closed].flatMap(([id, action]) =>
      action?.result && byId.of(this.actions).has(String(id)) ? [action.result] : [],
    );
  }
}
