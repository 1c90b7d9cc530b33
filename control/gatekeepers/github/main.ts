import type {
  Description,
  Driver,
  Grant,
  Outcome,
  ResourcePage,
  Verifier,
} from "ngx_cos:gatekeeper";
import types from "api-text";
import { resourceOf, serviceOf } from "../shared/context.ts";
import { Attempt } from "./apply.ts";
import { Binding } from "./binding.ts";
import type { Action, Context, Data, Result } from "./changes.ts";
import { Issue, PullRequest } from "./items.ts";
import { Remote } from "./remote.ts";
import { Repo } from "./repo.ts";
import { Rest } from "./rest.ts";
import type * as Wire from "./wire.ts";

/** How many pages one listResources() reads while none has a match. */
const PAGES_SCANNED = 10;

export class Gatekeeper implements Driver<Data, Result> {
  readonly #ctx: Context;

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  async describe(): Promise<Description> {
    const { kind, params } = resourceOf(this.#ctx);
    const remote = new Remote(this.#ctx);
    if (kind === "repo") {
      const { fullName: title, description: snippet } = await remote.metadata();
      return { title, snippet, suggestedBindingName: "GITHUB_REPO", tsType: "GitHubRepo" };
    }
    const pull = kind === "pull";
    const { title } = await remote.item({ id: params.number, pull });
    return {
      title: `${remote.ref.fullName}#${params.number}: ${title}`,
      suggestedBindingName: pull ? "GITHUB_PULL_REQUEST" : "GITHUB_ISSUE",
      tsType: pull ? "GitHubPullRequest" : "GitHubIssue",
    };
  }

  getTypeScriptTypes(): string {
    return types;
  }

  startSession(): Repo | Issue | PullRequest {
    const { kind, params } = resourceOf(this.#ctx);
    const binding = new Binding(this.#ctx);
    if (kind === "repo") return new Repo(binding);
    return new (kind === "pull" ? PullRequest : Issue)(binding, String(Number(params.number)));
  }

  /** The account's repositories, by name. The cursor is a page's number. */
  async listResources(options: { query?: string; cursor?: string }): Promise<ResourcePage> {
    const { site, api } = serviceOf(this.#ctx);
    const rest = new Rest(this.#ctx.fetch);
    const wanted = (options.query ?? "").trim().toLowerCase();
    const first = Number(options.cursor || 1);
    if (!Number.isSafeInteger(first) || first < 1) throw new TypeError("The cursor is not valid.");
    for (let page = first; ; page++) {
      const query = { sort: "full_name", page };
      const { entries, next } = await rest.page<Wire.Repo>(`${api}/user/repos`, query);
      const resources = entries
        .filter(({ full_name }) => full_name.toLowerCase().includes(wanted))
        .map(({ full_name: title, description }) => ({
          url: `${site}/${title}`,
          title,
          snippet: description ?? undefined,
        }));
      if (!next) return { resources };
      if (resources.length || page + 1 - first === PAGES_SCANNED) {
        return { resources, cursor: String(page + 1) };
      }
    }
  }

  /** A token can be limited to a repository's metadata, or to its issues, so each kind is tried. */
  async addObserver(_id: string, verifier: Verifier): Promise<void> {
    const { kind, params } = resourceOf(this.#ctx);
    const remote = new Remote({ ...this.#ctx, fetch: verifier.fetch });
    if (kind !== "repo") {
      await remote.item({ id: params.number, pull: kind === "pull" });
      return;
    }
    await remote.metadata();
    await Promise.all(["issues", "pulls"].map((path) => remote.list(path, { per_page: 1 })()));
  }

  applyAction(action: Action, grant: Grant): Promise<Outcome<Result>> {
    return new Attempt(this.#ctx, action, grant).apply();
  }

  async revertAction(action: Action, grant: Grant): Promise<undefined> {
    await new Attempt(this.#ctx, action, grant).revert();
  }
}
