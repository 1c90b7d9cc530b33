import { RpcPromise } from "cloudflare:workers";
import type { Context, Observation, Submission } from "ngx_cos:gatekeeper";

const ignore = (): void => {};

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

  /**
   * Waits for the writes so far. Use it before a read that authorizes itself.
   *
   * What follows an RpcPromise runs in a turn of its own, as its own caller's work. After a plain
   * promise it would run in the turn of the write ahead, and an action would name both callers.
   */
  async settled(): Promise<void> {
    await new RpcPromise(this.#writes);
  }

  async read<T>(observation: Observation, read: () => Promise<T>): Promise<T> {
    await this.settled();
    await this.#ctx.authorizeObservation(observation);
    return read();
  }

  /** Resolves to the action's id. `prepare` must not wait for this gate. */
  write(prepare: () => Submission<Data> | Promise<Submission<Data>>): Promise<number> {
    const submitted = this.settled().then(async () => {
      const submission = await prepare();
      // JSON has no `undefined`, which optional members may hold.
      const data = JSON.parse(JSON.stringify(submission.data ?? null)) as Data;
      return this.#ctx.submitAction({ ...submission, data });
    });
    this.#writes = submitted.then(ignore, ignore);
    return submitted;
  }
}
