// The repository as it will be once the open actions are applied, for the length of one read.
import { collect } from "../shared/cursor.ts";
import { markerOf } from "../shared/markers.ts";
import { actionIdOf, extendsList, Grouping, Overlay, provisionalId } from "../shared/overlay.ts";
import type * as Api from "./api.d.ts";
import type { Action, Change, Context, Creation, Data, Result, Subject } from "./changes.ts";
import { hasLabel, isCreation, rewriteMentions, same } from "./changes.ts";
import { nounOf, type Remote } from "./remote.ts";
import * as Wire from "./wire.ts";

/** An open action, with every id that has a number by now replaced by it. */
export interface Queued<Kind extends Change = Change> {
  action: Action;
  subject: Subject;
  change: Kind;
}

/** Repeating one changes nothing, so it does not matter whether GitHub has it already. */
function simulate(details: Wire.Details, { change, action }: Queued): void {
  const setState = (state: Api.GitHubIssueState): void => {
    details.state = state;
    details.closedAt = state === "closed" ? (details.closedAt ?? action.created) : undefined;
  };
  if (action.created > details.updatedAt) details.updatedAt = action.created;
  switch (change.kind) {
    case "title":
      details.title = change.title;
      break;
    case "body":
      details.bodyMarkdown = change.body;
      break;
    case "createIssue":
    case "addLabels":
      for (const name of change.labels ?? []) {
        if (!hasLabel(details, name)) details.labels.push({ name });
      }
      break;
    case "removeLabels":
      details.labels = details.labels.filter(
        (label) => !change.labels.some((name) => same(label.name, name)),
      );
      break;
    case "state":
      if (!("merged" in details && details.merged)) setState(change.state);
      break;
    case "merge":
      setState("closed");
      Object.assign(details, { merged: true, mergeable: undefined });
      break;
  }
}

const bySubject = new Grouping(({ subject }: Queued) => subject.id);
const byCreation = new Grouping(({ change }: Queued) => (isCreation(change) ? change.marker : ""));

/** An id gets its number only as an action closes, so until then the next view goes on from this. */
let latest: View | undefined;

export class View {
  readonly remote: Remote;
  readonly overlay: Overlay<Data, Result>;
  readonly queued: readonly Queued[];

  private constructor(remote: Remote, overlay: Overlay<Data, Result>, queued: readonly Queued[]) {
    this.remote = remote;
    this.overlay = overlay;
    this.queued = queued;
  }

  static async take(ctx: Context, remote: Remote): Promise<View> {
    const overlay = await Overlay.take(ctx);
    const known =
      latest && extendsList(overlay.actions, latest.overlay.actions) ? latest.queued : [];
    const added: Queued[] = [];
    for (const action of overlay.actions.slice(known.length)) {
      const { subject, change } = await settle(action.data, (id) => overlay.find(id));
      const id = subject.id || provisionalId(action);
      added.push({ action, change, subject: { ...subject, id } });
    }
    latest = new View(remote, overlay, added.length ? known.concat(added) : known);
    return latest;
  }

  /** Gives its number if it has one. Throws for a provisional id that leads nowhere. */
  async resolve(subject: Subject): Promise<Subject> {
    const id = actionIdOf(subject.id);
    if (!id) return subject;
    const action = await this.overlay.find(id);
    if (action?.data.change.kind !== (subject.pull ? "createPull" : "createIssue")) {
      throw new Error(`This binding has created no ${nounOf(subject)} ${subject.id}.`);
    }
    if (action.state === "rejected") throw new Error(`The creation of ${subject.id} was rejected.`);
    return { ...subject, id: String(action.result?.number ?? subject.id) };
  }

  // The methods below take a resolved subject.

  queuedFor({ id }: Subject): Queued[] {
    return bySubject.of(this.queued).get(id)?.slice() ?? [];
  }

  creationOf(subject: Subject): Queued<Creation> | undefined {
    const [first] = this.queuedFor(subject);
    return first && isCreation(first.change) ? { ...first, change: first.change } : undefined;
  }

  /** Whether GitHub's item is one that this view shows under a provisional id. Recheck first. */
  isSimulated(item: Wire.Item): boolean {
    const marker = markerOf(item.body);
    return (
      (!!marker && byCreation.of(this.queued).has(marker)) ||
      this.overlay.newResults().some(({ number }) => number === item.number)
    );
  }

  async details(subject: Subject): Promise<Wire.Details> {
    const creation = this.creationOf(subject);
    if (creation) return this.#withChanges(await this.#invent(creation), subject);
    const item = await this.remote.item(subject);
    if (this.queuedFor(subject).length) await this.overlay.recheck();
    return this.detailsOf(item);
  }

  /** Recheck first. */
  detailsOf(item: Wire.Item): Promise<Wire.Details> {
    const subject = { id: String(item.number), pull: Wire.isPull(item) };
    return this.#withChanges(Wire.detailsOf(item, this.remote.ref), subject);
  }

  async #withChanges(details: Wire.Details, subject: Subject): Promise<Wire.Details> {
    const queued = this.queuedFor(subject);
    for (const entry of queued) simulate(details, entry);
    const comments = queued.flatMap(({ change, action }) =>
      change.kind === "comment" ? [{ action, marker: change.marker }] : [],
    );
    if (details.commentCount && comments.some(({ action }) => this.overlay.mayBeSent(action))) {
      const real = (await collect(this.remote.comments(subject))).map(({ body }) => markerOf(body));
      const unsent = comments.filter(({ marker }) => !real.includes(marker));
      details.commentCount = real.length + unsent.length;
    } else {
      details.commentCount += comments.length;
    }
    return details;
  }

  async #invent({ action, subject, change }: Queued<Creation>): Promise<Wire.Details> {
    const { remote } = this;
    const logins = (change.kind === "createIssue" && change.assignees) || [];
    const issue: Api.GitHubIssueDetails = {
      repo: remote.ref,
      id: subject.id,
      url: remote.pageOf(subject),
      title: change.title,
      bodyMarkdown: change.body,
      state: "open",
      author: await remote.viewer(),
      assignees: logins.map((login) => ({ login, url: `${remote.site}/${login}` })),
      labels: [],
      commentCount: 0,
      createdAt: action.created,
      updatedAt: action.created,
    };
    if (change.kind === "createIssue") return issue;

    const comparison = await remote.compare(change.base, change.head);
    const files = comparison?.files ?? [];
    const baseSha = comparison?.base_commit.sha ?? "";
    const [ref, owner = remote.ref.owner] = change.head.split(":").reverse();
    const fullName = `${owner}/${remote.ref.name}`;
    const repo = { ...remote.ref, owner, fullName, url: `${remote.site}/${fullName}` };
    return {
      ...issue,
      head: { repo, ref, sha: comparison?.commits.at(-1)?.sha ?? baseSha },
      base: { repo: remote.ref, ref: change.base, sha: baseSha },
      draft: change.draft ?? false,
      merged: false,
      requestedReviewers: [],
      commits: comparison?.total_commits ?? 0,
      changedFiles: files.length,
      additions: files.reduce((sum, file) => sum + file.additions, 0),
      deletions: files.reduce((sum, file) => sum + file.deletions, 0),
    };
  }
}

/** Replaces the provisional ids of what has been created by now. */
export async function settle(data: Data, find: (id: number) => Promise<Action | null>) {
  const numbers = new Map<string, string>();
  for (const id of [data.subject.id, ...data.mentions]) {
    const actionId = actionIdOf(id);
    const number = actionId && (await find(actionId))?.result?.number;
    if (number) numbers.set(id, String(number));
  }
  const replace = (id: string): string => numbers.get(id) ?? id;
  return {
    subject: { ...data.subject, id: replace(data.subject.id) },
    change: rewriteMentions(data.change, replace),
    mentions: data.mentions.filter((id) => !numbers.has(id)),
  } satisfies Data;
}
