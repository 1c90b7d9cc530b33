import type {
  Description,
  Driver,
  Grant,
  Outcome,
  ResourcePage,
  Verifier,
} from "ngx_cos:gatekeeper";
import types from "api-text";
import { serviceOf } from "../shared/context.ts";
import { collect } from "../shared/cursor.ts";
import { Attempt } from "./apply.ts";
import type { Action, Change, Context, Result } from "./changes.ts";
import { ACCOUNT_TEAMS } from "./documents.ts";
import { Endpoint, LinearError, type Page } from "./graphql.ts";
import { Remote } from "./remote.ts";
import { Binding, IssueSession, TeamSession } from "./session.ts";
import { View } from "./view.ts";

interface Teams {
  organization: { urlKey: string };
  page: Page<{ key: string; name: string; description: string | null }>;
}

export class Gatekeeper implements Driver<Change, Result> {
  readonly #ctx: Context;
  #own?: Remote;

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  get #remote(): Remote {
    this.#own ??= new Remote(this.#ctx);
    return this.#own;
  }

  async describe(): Promise<Description> {
    const { metadata, issue } = await this.#remote.readRoot();
    if (!issue) {
      const { key, name, description: snippet } = metadata;
      return {
        title: `${name} (${key})`,
        snippet,
        suggestedBindingName: "LINEAR_TEAM",
        tsType: "LinearTeam",
      };
    }
    const { id, title } = await new View(this.#ctx, this.#remote, []).issue(issue);
    return {
      title: `${id}: ${title}`,
      suggestedBindingName: "LINEAR_ISSUE",
      tsType: "LinearIssue",
    };
  }

  getTypeScriptTypes(): string {
    return types;
  }

  startSession(): TeamSession | IssueSession {
    const binding = new Binding(this.#ctx, this.#remote);
    return this.#remote.kind === "team" ? new TeamSession(binding) : new IssueSession(binding);
  }

  async listResources({
    query = "",
    cursor,
  }: {
    query?: string;
    cursor?: string;
  }): Promise<ResourcePage> {
    const wanted = { containsIgnoreCase: query.trim() };
    const filter = query.trim() ? { or: [{ name: wanted }, { key: wanted }] } : undefined;
    const endpoint = new Endpoint(this.#ctx, this.#ctx.fetch);
    const { organization, page } = await endpoint.query<Teams>(ACCOUNT_TEAMS, {
      filter,
      after: cursor || undefined,
    });
    const resources = page.nodes.map(({ key, name, description }) => ({
      url: `${serviceOf(this.#ctx).site}/${organization.urlKey}/team/${key}`,
      title: `${name} (${key})`,
      snippet: description ?? undefined,
    }));
    return { resources, cursor: page.pageInfo.hasNextPage ? page.pageInfo.endCursor : undefined };
  }

  /** `teams` are those whose issues the account can read. One issue shared with it is not enough. */
  async addObserver(_id: string, verifier: Verifier): Promise<void> {
    const remote = new Remote(this.#ctx, verifier.fetch);
    try {
      const { team, issue } = await remote.readRoot();
      if (issue && !(await collect(remote.list("teams", { id: team.id }))).length) {
        throw new LinearError("This Linear account cannot read the issue's team.", true);
      }
    } catch (error) {
      if (error instanceof LinearError && !error.denied) {
        throw Object.assign(error, { retryAt: new Date() });
      }
      throw error;
    }
  }

  applyAction(action: Action, grant: Grant): Promise<Outcome<Result>> {
    return new Attempt(this.#remote, action, grant).apply();
  }

  revertAction(action: Action, grant: Grant): Promise<{ message?: string }> {
    return new Attempt(this.#remote, action, grant).revert();
  }
}
