// Carries out approved changes, and undoes them.
import type { Grant, Outcome } from "ngx_cos:gatekeeper";
import { find } from "../shared/cursor.ts";
import { markerOf } from "../shared/markers.ts";
import { actionIdOf } from "../shared/overlay.ts";
import type { Action, Change, Context, Edit, Result, Subject, Undo } from "./changes.ts";
import { hasLabel, isCreation } from "./changes.ts";
import { Remote } from "./remote.ts";
import { type Step, stepsOf } from "./requests.ts";
import { ifMissing, leavesDoubt, Rest } from "./rest.ts";
import { settle } from "./view.ts";
import type * as Wire from "./wire.ts";

/** How far GitHub's clock may be behind ours. */
const SKEW_MS = 24 * 60 * 60 * 1000;

type Created = Partial<Wire.Comment & Wire.Item>;

const isEdit = (change: Change | Undo): change is Edit =>
  ["title", "body", "state", "addLabels", "removeLabels"].includes(change.kind);

/** The edit that takes `item` back to how it is now, after `edit`. None if that changes nothing. */
function inverseOf(edit: Edit, item: Wire.Item): Edit | undefined {
  switch (edit.kind) {
    case "title":
      return item.title === edit.title.trim() ? undefined : { kind: "title", title: item.title };
    case "body":
      return (item.body ?? "") === edit.body ? undefined : { kind: "body", body: item.body ?? "" };
    case "state": {
      const reason = (item.state === "closed" && item.state_reason) || undefined;
      const kept = item.state === edit.state && (!edit.reason || !reason || reason === edit.reason);
      return kept ? undefined : { kind: "state", state: item.state, reason };
    }
    default: {
      const adds = edit.kind === "addLabels";
      const labels = edit.labels.filter((name) => hasLabel(item, name) !== adds);
      return labels.length ? { kind: adds ? "removeLabels" : "addLabels", labels } : undefined;
    }
  }
}

/** What `sending` gives; or, if its failure leaves a doubt, what `look` finds at GitHub. */
async function orFound<T>(sending: Promise<T>, look: () => Promise<T | undefined>): Promise<T> {
  try {
    return await sending;
  } catch (error) {
    const found = leavesDoubt(error) && (await look().catch(() => undefined));
    if (!found) throw error;
    return found;
  }
}

/** One call of applyAction() or revertAction(). */
export class Attempt {
  readonly #ctx: Context;
  readonly #action: Action;
  readonly #resumed: boolean;
  readonly #remote: Remote;
  readonly #granted: Rest;

  constructor(ctx: Context, action: Action, grant: Grant) {
    this.#ctx = ctx;
    this.#action = action;
    this.#resumed = grant.resumed;
    this.#remote = new Remote(ctx);
    this.#granted = new Rest(grant.fetch);
  }

  async #settled(): Promise<{ subject: Subject; change: Change }> {
    const data = await settle(this.#action.data, (id) => this.#ctx.getAction(id));
    const unknown = [data.subject.id, ...data.mentions].find(actionIdOf);
    if (unknown) throw new Error(`It needs ${unknown}, which has not been created.`);
    return data;
  }

  async apply(): Promise<Outcome<Result>> {
    const { subject, change } = await this.#settled();
    const result = await this.#carryOut(subject, change);
    const { undo } = result;
    return { result, revertRequests: undo && stepsOf(this.#remote, subject, undo) };
  }

  async #carryOut(subject: Subject, change: Change): Promise<Result> {
    if (isEdit(change)) {
      const undo = inverseOf(change, await this.#remote.item(subject));
      if (undo || !this.#resumed) await this.#edit(subject, change, undo);
      return { undo };
    }
    if (change.kind === "merge") {
      const isMerged = async (): Promise<boolean> => {
        const pull = (await this.#remote.item(subject)) as Wire.Pull;
        return Boolean(pull.merged_at) && (!change.sha || pull.head.sha === change.sha);
      };
      if (!this.#resumed || !(await isMerged())) await this.#send(subject, change, isMerged);
      return {};
    }
    if (change.kind === "reply" && change.thread.marker) {
      const first = await this.#look(`pulls/${subject.id}/comments`, change.thread.marker);
      if (!first) throw new Error("The comment that this replies to is not on GitHub.");
      change.thread = { id: String(first.id) };
    }

    const created: Created[] = [];
    for (const step of stepsOf(this.#remote, subject, change))
      created.push(await this.#create(step));
    const [{ id, number }] = created;
    if (isCreation(change)) return { number };
    if (change.kind === "review" || !id) return {};
    return { undo: { kind: change.kind === "comment" ? "deleteComment" : "deleteReply", id } };
  }

  async #send(
    subject: Subject,
    change: Change | Undo,
    isDone: () => Promise<boolean>,
  ): Promise<void> {
    for (const { method, url, body } of stepsOf(this.#remote, subject, change)) {
      const sent = this.#granted.send(method, url, body);
      await orFound(method === "DELETE" ? sent.catch(ifMissing) : sent, isDone);
    }
  }

  /** Of several removals, an earlier attempt may have made some: `undo` names those that remain. */
  async #edit(subject: Subject, edit: Edit, undo?: Edit): Promise<void> {
    const holds = async () => !inverseOf(edit, await this.#remote.item(subject));
    if (edit.kind !== "removeLabels") return this.#send(subject, edit, holds);
    const labels = undo?.kind === "addLabels" ? undo.labels : [];
    return this.#send(subject, { ...edit, labels }, holds);
  }

  /** Lists, rather than searches: GitHub's search lags behind its writes. */
  #look(list: string, marker: string): Promise<Created | undefined> {
    const isWanted = ({ body }: Created): boolean => markerOf(body) === marker;
    const since = new Date(this.#action.created.getTime() - SKEW_MS).toISOString();
    if (list !== "issues" && list !== "pulls") return find(this.#remote.list(list), isWanted);
    const newestFirst = { state: "all", sort: "created", direction: "desc" };
    return find<Created>(
      this.#remote.list(list, newestFirst),
      (item) => isWanted(item) || String(item.created_at) < since,
    ).then((item) => (item && isWanted(item) ? item : undefined));
  }

  async #create({ method, url, body, creates }: Step): Promise<Created> {
    const look = async (): Promise<Created | undefined> =>
      creates && this.#look(creates.list, creates.marker);
    const created =
      (this.#resumed ? await look() : undefined) ??
      (await orFound(this.#granted.send<Created>(method, url, body), look)) ??
      (await look());
    if (!created) throw new Error("GitHub accepted it, but it can no longer be found there.");
    return created;
  }

  async revert(): Promise<void> {
    const { subject, change } = await this.#settled();
    const undo = this.#action.result?.undo;
    if (!undo) throw new Error("GitHub cannot undo this.");
    if (!isEdit(undo)) {
      const remote = this.#remote;
      const list = undo.kind === "deleteComment" ? remote.comments : remote.diffComments;
      const isGone = async () =>
        !(await find<Wire.Comment>(list.call(remote, subject), (c) => c.id === undo.id));
      if (!this.#resumed || !(await isGone())) await this.#send(subject, undo, isGone);
      return;
    }
    const item = await this.#remote.item(subject);
    const redo = inverseOf(undo, item);
    if (!redo) return;
    if ((change.kind === "title" || change.kind === "body") && inverseOf(change, item)) {
      throw new Error(`The ${change.kind} has been changed since, so it was left alone.`);
    }
    await this.#edit(subject, undo, redo);
  }
}
