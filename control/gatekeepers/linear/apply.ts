// Sends a change, or takes it back. What Linear already shows is not sent again.
import type { Grant, Outcome } from "ngx_cos:gatekeeper";
import {
  type Action,
  bodyOf,
  type Change,
  type Input,
  inputOf,
  type Result,
  requestOf,
} from "./changes.ts";
import { HEADERS } from "./graphql.ts";
import type { WireIssue } from "./issues.ts";
import type { Remote } from "./remote.ts";

interface Payload {
  done: { success: boolean; issue?: { title: string; description: string | null } };
}

/** The input that would take an issue from how `input` leaves it back to how it is. */
function undoing(input: Input, issue: WireIssue): Input {
  const { addedLabelIds, removedLabelIds, ...fields } = input as Record<
    string,
    string[] | undefined
  >;
  const has = (id: string): boolean => issue.labels.nodes.some((label) => label.id === id);
  const now: Input = {
    ...issue,
    description: issue.description ?? "",
    stateId: issue.state.id,
    assigneeId: issue.assignee?.id,
    projectId: issue.project?.id,
    parentId: issue.parent?.id,
  };
  const undo = Object.keys(fields).map((name) => [name, now[name] ?? null]);
  const labels = Object.entries({
    removedLabelIds: addedLabelIds?.filter((id) => !has(id)),
    addedLabelIds: removedLabelIds?.filter(has),
  });
  return Object.fromEntries([
    ...undo.filter(([name, value]) => value !== input[name as string]),
    ...labels.filter(([, ids]) => ids?.length),
  ]);
}

const holds = (issue: WireIssue, input: Input): boolean =>
  !Object.keys(undoing(input, issue)).length;

/** A label is not taken back: deleting it would strip it from every issue. */
function revertOf(change: Change, result?: Result): string | undefined {
  switch (change.kind) {
    case "create":
    case "unarchive":
      return bodyOf("archive", { id: change.issue });
    case "archive":
      return bodyOf("unarchive", { id: change.issue });
    case "comment":
      return bodyOf("deleteComment", { id: change.id });
    case "update":
      return result && bodyOf("update", { id: change.issue, input: result.before });
    default:
      return undefined;
  }
}

export class Attempt {
  readonly #remote: Remote;
  readonly #change: Change;
  readonly #result?: Result;
  readonly #grant: Grant;

  constructor(remote: Remote, { data, result }: Action, grant: Grant) {
    this.#remote = remote;
    this.#change = data;
    this.#result = result;
    this.#grant = grant;
  }

  /** It may have moved to another team since the action was queued. */
  async #issue(uuid: string): Promise<WireIssue> {
    const [issue] = await this.#remote.byUuid([uuid]);
    if (!issue) throw new Error("The issue is no longer in the team.");
    return issue;
  }

  async #isDone(): Promise<boolean> {
    const change = this.#change;
    if (change.kind === "label")
      return (await this.#remote.labels()).some(({ id }) => id === change.label.id);
    if (change.kind === "create") return (await this.#remote.byUuid([change.issue])).length > 0;
    const issue = await this.#issue(change.issue);
    if (change.kind === "update") return holds(issue, inputOf(change.patch));
    if (change.kind !== "comment") return Boolean(issue.archivedAt) === (change.kind === "archive");
    return (await this.#remote.comments(change.issue, { id: { eq: change.id } })).length > 0;
  }

  /** Linear's refusal to create something twice, or a lost answer, may mean that it is done. */
  async #send(body: string, isDone: () => Promise<boolean>): Promise<Payload | undefined> {
    try {
      const payload = await this.#remote.endpoint.post<Payload>(body, this.#grant.fetch);
      if (!payload.done.success) throw new Error("Linear did not make the change.");
      return payload;
    } catch (error) {
      if (!(await isDone().catch(() => false))) throw error;
      return undefined;
    }
  }

  #outcome(result?: Result): Outcome<Result> {
    const body = revertOf(this.#change, result);
    const { url } = this.#remote.endpoint;
    return {
      result,
      revertRequests: body ? [{ method: "POST", url, headers: HEADERS, body }] : undefined,
    };
  }

  async apply(): Promise<Outcome<Result>> {
    const change = this.#change;
    if (await this.#isDone()) return this.#grant.resumed ? this.#outcome() : {};
    if ("patch" in change && change.patch.parent) await this.#issue(change.patch.parent.uuid);
    const issue = change.kind === "update" && (await this.#issue(change.issue));
    const payload = await this.#send(requestOf(change), () => this.#isDone());
    if (!issue || change.kind !== "update") return this.#outcome();
    const after = inputOf(change.patch);
    const before = undoing(after, issue);
    // Linear rewrites text in its own way.
    for (const name of ["title", "description"] as const) {
      if (name in after && payload?.done.issue) after[name] = payload.done.issue[name] ?? "";
    }
    return this.#outcome({ before, after });
  }

  async #isReverted(): Promise<boolean> {
    const change = this.#change;
    if (change.kind === "create") return Boolean((await this.#issue(change.issue)).archivedAt);
    if (change.kind !== "update") return !(await this.#isDone());
    return holds(await this.#issue(change.issue), this.#result?.before ?? {});
  }

  async revert(): Promise<{ message?: string }> {
    const [change, result] = [this.#change, this.#result];
    const body = revertOf(change, result);
    if (!body || (await this.#isReverted())) return {};
    if (
      change.kind === "update" &&
      result &&
      !holds(await this.#issue(change.issue), result.after)
    ) {
      throw new Error("The issue has changed since, so it was left alone.");
    }
    await this.#send(body, () => this.#isReverted());
    return change.kind === "create" ? { message: "The issue has been archived." } : {};
  }
}
