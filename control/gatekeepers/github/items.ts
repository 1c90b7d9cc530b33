// An issue and a pull request, as a gadget holds them.
import { RpcTarget } from "cloudflare:workers";
import { type Cursor, mapPages, sourceOf } from "../shared/cursor.ts";
import { newMarker } from "../shared/markers.ts";
import type * as Api from "./api.d.ts";
import type { Binding } from "./binding.ts";
import type { Change, Post, Subject } from "./changes.ts";
import { diffFileOf } from "./diff.ts";
import { findThread, readDiscussion, readThreads } from "./discussion.ts";
import * as check from "./options.ts";
import { nounOf } from "./remote.ts";
import type * as Wire from "./wire.ts";

export const postOf = (body = ""): Post => ({ body, marker: newMarker() });

export const nameOf = ({ remote }: Binding, subject: Subject): string =>
  `${nounOf(subject)} ${remote.ref.fullName}#${subject.id}`;

const sizeOf = (options: unknown): number => check.page(options, "options").resultsPerPage;

class Item<Details extends Wire.Details> extends RpcTarget {
  readonly #binding: Binding;
  readonly #subject: Subject;

  constructor(binding: Binding, subject: Subject) {
    super();
    this.#binding = binding;
    this.#subject = subject;
  }

  async #write(change: Change): Promise<void> {
    await this.#binding.write(this.#subject, change);
  }

  async #relabel(kind: "addLabels" | "removeLabels", given: unknown): Promise<void> {
    const labels = [...new Set(check.labels(given, "labels"))];
    if (labels.length) await this.#write({ kind, labels });
  }

  getDetails(): Promise<Details> {
    const title = `Read ${nameOf(this.#binding, this.#subject)}`;
    return this.#binding.read(
      title,
      async (view) => (await view.details(await view.resolve(this.#subject))) as Details,
    );
  }

  async setTitle(title: unknown): Promise<void> {
    await this.#write({ kind: "title", title: check.title(title, "title") });
  }

  async setBody(body: unknown): Promise<void> {
    await this.#write({ kind: "body", body: check.body(body, "bodyMarkdown") });
  }

  addLabels(labels: unknown): Promise<void> {
    return this.#relabel("addLabels", labels);
  }

  removeLabels(labels: unknown): Promise<void> {
    return this.#relabel("removeLabels", labels);
  }

  async close(given?: unknown): Promise<void> {
    const reason = check.reason(given, "reason")?.replace("notPlanned", "not_planned");
    await this.#write({ kind: "state", state: "closed", reason });
  }

  reopen(): Promise<void> {
    return this.#write({ kind: "state", state: "open" });
  }

  async readDiscussion(options?: unknown): Promise<Cursor<Api.GitHubDiscussionEntry>> {
    const title = `Read the discussion of ${nameOf(this.#binding, this.#subject)}`;
    return this.#binding.cursor(title, sizeOf(options), async (view) =>
      readDiscussion(view, await view.resolve(this.#subject)),
    );
  }

  async postComment(body: unknown): Promise<void> {
    await this.#write({ kind: "comment", ...postOf(check.comment(body, "bodyMarkdown")) });
  }
}

export class Issue extends Item<Api.GitHubIssueDetails> implements Api.GitHubIssue {
  constructor(binding: Binding, id: string) {
    super(binding, { id, pull: false });
  }
}

export class PullRequest
  extends Item<Api.GitHubPullRequestDetails>
  implements Api.GitHubPullRequest
{
  readonly #binding: Binding;
  readonly #subject: Subject;
  readonly #name: string;

  constructor(binding: Binding, id: string) {
    const subject = { id, pull: true };
    super(binding, subject);
    this.#binding = binding;
    this.#subject = subject;
    this.#name = nameOf(binding, subject);
  }

  async readDiff(options?: unknown): Promise<Api.GitHubPullRequestDiff> {
    const size = sizeOf(options);
    const { base, head } = await this.getDetails();
    const files = this.#binding.cursor(`Read the diff of ${this.#name}`, size, async (view) => {
      const subject = await view.resolve(this.#subject);
      const creation = view.creationOf(subject)?.change;
      const source =
        creation?.kind === "createPull"
          ? sourceOf((await view.remote.compare(creation.base, creation.head))?.files ?? [])
          : view.remote.list<Wire.File>(`pulls/${subject.id}/files`, { per_page: size });
      return mapPages(source, (page) => page.map(diffFileOf));
    });
    return { revision: { baseSha: base.sha, headSha: head.sha }, files };
  }

  async readDiffThreads(options?: unknown): Promise<Cursor<Api.GitHubDiffThread>> {
    const title = `Read the diff threads of ${this.#name}`;
    return this.#binding.cursor(title, sizeOf(options), async (view) =>
      sourceOf(await readThreads(view, await view.resolve(this.#subject))),
    );
  }

  async postReview(given: unknown): Promise<void> {
    const { revision, decision, bodyMarkdown, diffComments = [] } = check.review(given, "review");
    if (decision !== "approve" && !bodyMarkdown?.trim() && !diffComments.length) {
      throw new TypeError("A review that does not approve needs a body or diff comments.");
    }
    await this.#binding.write(this.#subject, {
      kind: "review",
      decision,
      sha: revision.headSha,
      posts: diffComments.map((draft) => ({ target: draft.target, ...postOf(draft.bodyMarkdown) })),
      ...postOf(bodyMarkdown),
    });
  }

  async replyToDiffComment(commentId: unknown, body: unknown): Promise<void> {
    const id = check.commentId(commentId, "commentId");
    const post = postOf(check.comment(body, "bodyMarkdown"));
    const title = `Look for diff comment ${id} of ${this.#name}`;
    await this.#binding.readAndWrite(title, this.#subject, async (view) => {
      const thread = await findThread(view, await view.resolve(this.#subject), id);
      return { kind: "reply", thread, ...post };
    });
  }

  async merge(options?: unknown): Promise<void> {
    const { method, commitTitle, commitMessage, expectedHeadSha } = check.merge(options, "options");
    if (expectedHeadSha === "") throw new TypeError("options.expectedHeadSha cannot be empty.");
    const change = { method, title: commitTitle, body: commitMessage, sha: expectedHeadSha };
    await this.#binding.write(this.#subject, { kind: "merge", ...change });
  }
}
