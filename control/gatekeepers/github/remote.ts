// One repository as GitHub has it, with nothing simulated.
import { resourceOf, serviceOf } from "../shared/context.ts";
import type { Source } from "../shared/cursor.ts";
import type * as Api from "./api.d.ts";
import type { Context, Subject } from "./changes.ts";
import { GitHubError, ifMissing, type Query, Rest } from "./rest.ts";
import * as Wire from "./wire.ts";

export const nounOf = ({ pull }: Pick<Subject, "pull">): string =>
  pull ? "pull request" : "issue";

export class Remote {
  readonly rest: Rest;
  readonly site: string;
  readonly api: string;
  /** The repository's address in the API. */
  readonly url: string;
  readonly ref: Api.GitHubRepoRef;
  #viewer?: Api.GitHubActor;

  constructor(ctx: Context) {
    const { owner, repo: name } = resourceOf(ctx).params;
    // They go into URLs and searches as they are.
    if (!/^[\w.-]+$/.test(owner + name)) throw new Error("No repository can have that name.");
    const fullName = `${owner}/${name}`;
    ({ site: this.site, api: this.api } = serviceOf(ctx));
    this.rest = new Rest(ctx.fetch);
    this.url = `${this.api}/repos/${fullName}`;
    this.ref = { owner, name, fullName, url: `${this.site}/${fullName}` };
  }

  /** Who queued writes will be by. */
  async viewer(): Promise<Api.GitHubActor> {
    this.#viewer ??= Wire.actorOf(await this.rest.get(`${this.api}/user`));
    return this.#viewer;
  }

  async metadata(): Promise<Api.GitHubRepoMetadata> {
    return Wire.metadataOf(await this.rest.get(this.url));
  }

  pageOf({ id, pull }: Subject): string {
    return `${this.ref.url}/${pull ? "pull" : "issues"}/${id}`;
  }

  async item(subject: Subject): Promise<Wire.Item> {
    const { id, pull } = subject;
    const url = `${this.url}/${pull ? "pulls" : "issues"}/${id}`;
    const item = await this.rest.get<Wire.Item>(url).catch(ifMissing);
    if (!item)
      throw new GitHubError(`There is no ${nounOf(subject)} ${this.ref.fullName}#${id}.`, 404);
    if (!pull && item.pull_request) throw new Error(`#${id} is a pull request, not an issue.`);
    return item;
  }

  list<T>(path: string, query?: Query): Source<T> {
    return this.rest.list(`${this.url}/${path}`, query);
  }

  comments({ id }: Subject): Source<Wire.Comment> {
    return this.list(`issues/${id}/comments`);
  }

  diffComments({ id }: Subject): Source<Wire.DiffComment> {
    return this.list(`pulls/${id}/comments`);
  }

  reviews({ id }: Subject): Source<Wire.Review> {
    return this.list(`pulls/${id}/reviews`);
  }

  /** Undefined if a branch is missing; it may be pushed before the pull request is approved. */
  compare(base: string, head: string): Promise<Wire.Comparison | undefined> {
    const range = [base, head].map(encodeURIComponent).join("...");
    return this.rest.get<Wire.Comparison>(`${this.url}/compare/${range}`).catch(ifMissing);
  }
}
