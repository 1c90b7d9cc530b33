// A repository, as a gadget holds it.
import { RpcTarget } from "cloudflare:workers";
import type { Cursor } from "../shared/cursor.ts";
import { quoted } from "../shared/markdown.ts";
import { provisionalId } from "../shared/overlay.ts";
import type * as Api from "./api.d.ts";
import type { Binding } from "./binding.ts";
import type { Creation } from "./changes.ts";
import { Issue, nameOf, PullRequest, postOf } from "./items.ts";
import { type Filter, listItems } from "./lists.ts";
import * as check from "./options.ts";
import { nounOf } from "./remote.ts";

export class Repo extends RpcTarget implements Api.GitHubRepo {
  readonly #binding: Binding;
  readonly #ref: Api.GitHubRepoRef;

  constructor(binding: Binding) {
    super();
    this.#binding = binding;
    this.#ref = binding.remote.ref;
  }

  async #create(change: Creation): Promise<string> {
    const id = await this.#binding.write({ id: "", pull: change.kind === "createPull" }, change);
    return provisionalId({ id });
  }

  async #find(given: unknown, pull: boolean): Promise<string> {
    const subject = { id: check.id(given, "id"), pull };
    await this.#binding.read(`Look for ${nameOf(this.#binding, subject)}`, async (view) => {
      const resolved = await view.resolve(subject);
      if (!view.creationOf(resolved)) await view.remote.item(resolved);
    });
    return subject.id;
  }

  #list<Summary>(pull: boolean, options: Partial<Filter> & { resultsPerPage: number }) {
    const { text, head } = options;
    const filter: Filter = {
      ...options,
      pull,
      state: options.state ?? (text === undefined ? "open" : "all"),
      sort: options.sort ?? (text === undefined ? "created" : undefined),
      direction: options.direction ?? "desc",
      // GitHub ignores a head that names no owner.
      head: !head || head.includes(":") ? head : `${this.#ref.owner}:${head}`,
    };
    const what = `${nounOf(filter)}s of ${this.#ref.fullName}`;
    const title = text === undefined ? `List ${what}` : `Search ${what} for ${quoted(text)}`;
    const cursor = this.#binding.cursor(title, filter.resultsPerPage, (view) =>
      listItems(view, filter),
    );
    return cursor as Cursor<unknown> as Cursor<Summary>;
  }

  getMetadata(): Promise<Api.GitHubRepoMetadata> {
    return this.#binding.read(`Read about ${this.#ref.fullName}`, (view) => view.remote.metadata());
  }

  listOpenChanges(): Promise<Api.GitHubOpenChange[]> {
    return this.#binding.read(`List the open changes to ${this.#ref.fullName}`, async (view) =>
      view.queued.map(({ action, subject, change }) => ({
        id: action.id,
        state: action.state as Api.GitHubOpenChange["state"],
        kind: change.kind,
        itemId: subject.id,
        title: action.title,
        labels: "labels" in change ? change.labels : undefined,
        createdAt: action.created,
      })),
    );
  }

  async createIssue(options: unknown): Promise<Issue> {
    const { bodyMarkdown, ...fields } = check.newIssue(options, "options");
    const id = await this.#create({ kind: "createIssue", ...fields, ...postOf(bodyMarkdown) });
    return new Issue(this.#binding, id);
  }

  async createPullRequest(options: unknown): Promise<PullRequest> {
    const { bodyMarkdown, ...fields } = check.newPull(options, "options");
    const id = await this.#create({ kind: "createPull", ...fields, ...postOf(bodyMarkdown) });
    return new PullRequest(this.#binding, id);
  }

  async getIssue(id: unknown): Promise<Issue> {
    return new Issue(this.#binding, await this.#find(id, false));
  }

  async getPullRequest(id: unknown): Promise<PullRequest> {
    return new PullRequest(this.#binding, await this.#find(id, true));
  }

  async listIssues(options?: unknown): Promise<Cursor<Api.GitHubIssueSummary>> {
    return this.#list(false, check.issueFilter(options, "options"));
  }

  async searchIssues(query: unknown): Promise<Cursor<Api.GitHubIssueSummary>> {
    return this.#list(false, check.issueSearch(query, "query"));
  }

  async listPullRequests(options?: unknown): Promise<Cursor<Api.GitHubPullRequestSummary>> {
    return this.#list(true, check.pullFilter(options, "options"));
  }

  async searchPullRequests(query: unknown): Promise<Cursor<Api.GitHubPullRequestSummary>> {
    return this.#list(true, check.pullSearch(query, "query"));
  }
}
