import type { Context, Observation, Submission } from "ngx_cos:gatekeeper";

/**
 * The way through for a gadget's calls. Each read is authorized before it starts, since even its
 * failure tells something. A call sees the writes made ahead of it, awaited or not.
 */
export class Gate<Data> {
  readonly #ctx: Context<Data>;
  #writes: Promise<unknown> = Promise.resolve();

  constructor(ctx: Context<Data>) {
    this.#ctx = ctx;
  }

  /** For a read that authorizes itself, since that depends on what it finds. */
  async settled(): Promise<void> {
    await this.#writes;
  }

  async read<T>(observation: Observation, read: () => Promise<T>): Promise<T> {
    await this.#writes;
    await this.#ctx.authorizeObservation(observation);
    return read();
  }

  /** Resolves to the action's id. `prepare` must not wait for this gate. */
  write(prepare: () => Submission<Data> | Promise<Submission<Data>>): Promise<number> {
    const submitted = this.#writes.then(async () => {
      const submission = await prepare();
      // JSON has no `undefined`, which optional members may hold.
      const data = JSON.parse(JSON.stringify(submission.data ?? null)) as Data;
      return this.#ctx.submitAction({ ...submission, data });
    });
    this.#writes = submitted.catch(() => {});
    return submitted;
  }
}
