// What the objects that a gadget holds have in common: observed reads, and queued writes.
import { Cursor, type Source } from "../shared/cursor.ts";
import { Gate } from "../shared/gate.ts";
import { actionIdOf } from "../shared/overlay.ts";
import type { Subject } from "./changes.ts";
import { type Change, type Context, type Data, isCreation, rewriteMentions } from "./changes.ts";
import { Remote } from "./remote.ts";
import { stepsOf } from "./requests.ts";
import { settle, View } from "./view.ts";
import { wordingOf } from "./wording.ts";

/** Only what can be reverted is offered for approval by rule. */
const ACTION_KINDS: Partial<Record<Change["kind"], string>> = {
  comment: "comment",
  reply: "comment",
  addLabels: "label",
  removeLabels: "label",
};

export class Binding {
  readonly remote: Remote;
  readonly #ctx: Context;
  readonly #gate: Gate<Data>;

  constructor(ctx: Context) {
    this.#ctx = ctx;
    this.#gate = new Gate(ctx);
    this.remote = new Remote(ctx);
  }

  #view(): Promise<View> {
    return View.take(this.#ctx, this.remote);
  }

  read<T>(title: string, read: (view: View) => Promise<T>): Promise<T> {
    return this.#gate.read({ title }, async () => read(await this.#view()));
  }

  cursor<T>(title: string, size: number, open: (view: View) => Promise<Source<T>>): Cursor<T> {
    return new Cursor<T>(
      (read) => this.#gate.read({ title }, read),
      size,
      async () => open(await this.#view()),
    );
  }

  /** Queues a change, and gives its action's id. */
  write(subject: Subject, change: Change): Promise<number> {
    return this.#gate.write(() => this.#submission(subject, change));
  }

  /** The same, for a change that depends on what a read finds. */
  readAndWrite(title: string, subject: Subject, make: (view: View) => Promise<Change>) {
    return this.#gate.write(async () => {
      await this.#ctx.authorizeObservation({ title });
      return this.#submission(subject, await make(await this.#view()));
    });
  }

  /** "#~3" is plain text unless action 3 is one of this binding's creations. */
  async #mentionsIn(change: Change): Promise<string[]> {
    const found = new Set<string>();
    rewriteMentions(change, (id) => {
      found.add(id);
      return id;
    });
    const mentions: string[] = [];
    for (const id of found) {
      const actionId = actionIdOf(id);
      const action = actionId && (await this.#ctx.getAction(actionId));
      if (action && isCreation(action.data.change)) mentions.push(id);
    }
    return mentions;
  }

  async #submission(subject: Subject, given: Change) {
    const mentions = await this.#mentionsIn(given);
    const data = await settle({ subject, change: given, mentions }, (id) =>
      this.#ctx.getAction(id),
    );
    const { change } = data;
    const needs = [
      data.subject.id,
      ...data.mentions,
      change.kind === "reply" ? change.thread.id : "",
    ];
    const steps = stepsOf(this.remote, data.subject, change);
    const actionKind = ACTION_KINDS[change.kind];
    return {
      ...wordingOf(data, this.remote.ref.fullName),
      data,
      // A body that mentions a provisional id is not known in full yet.
      requests: steps.map(({ method, url, body }) => ({
        method,
        url,
        body: data.mentions.length ? undefined : (body ?? ""),
      })),
      dependsOn: [...new Set(needs.flatMap((id) => actionIdOf(id) ?? []))],
      actionKind,
      autoApprovable: actionKind !== undefined,
    };
  }
}
