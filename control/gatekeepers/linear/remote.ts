// What Linear has now. Each answer is checked to be of the bound workspace and team.
import type { Context, Fetch } from "ngx_cos:gatekeeper";
import { resourceOf, serviceOf } from "../shared/context.ts";
import { collect, mapPages, type Source } from "../shared/cursor.ts";
import type * as Api from "./api.d.ts";
import { type Kind, type ListName, PAGE_SIZE, readsOf } from "./documents.ts";
import { Endpoint, LinearError, type Page } from "./graphql.ts";
import { sameName, type WireIssue } from "./issues.ts";

const PAGES_MAX = 1000;

interface WireTeam<T> {
  id: string;
  key: string;
  name: string;
  description?: string;
  visibility: string;
  defaultIssueState?: Api.LinearIssueState;
  page?: Page<T>;
  issues?: { nodes: { page: Page<T> }[] };
}

interface Answer<T> {
  organization: { urlKey: string };
  teams?: { nodes: WireTeam<T>[] };
  issue?: { id: string; team: WireTeam<T> };
  page?: Page<T>;
}

export interface Root {
  team: Api.LinearTeamRef;
  metadata: Api.LinearTeamMetadata;
  defaultState: Api.LinearIssueState;
  /** The bound issue's UUID. */
  issue?: string;
}

interface WireComment {
  id: string;
  body: string;
  url: string;
  createdAt: string;
  updatedAt: string;
  user?: Api.LinearUser;
}

function withoutNulls<T>(value: T): T {
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(withoutNulls) as T;
  const members = Object.entries(value ?? {}).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([name, member]) => [name, withoutNulls(member)])) as T;
}

export class Remote {
  readonly endpoint: Endpoint;
  readonly kind: Kind;
  /** As in the URL: a team's key, or an issue's identifier. */
  readonly name: string;
  readonly #teamKey: string;
  readonly #workspace: string;
  readonly #site: string;
  readonly #documents: ReturnType<typeof readsOf>;
  #root?: Root;

  constructor(ctx: Context, fetch: Fetch = ctx.fetch) {
    const { kind, params } = resourceOf(ctx);
    this.endpoint = new Endpoint(ctx, fetch);
    this.kind = kind as Kind;
    this.name = params.key;
    this.#teamKey = kind === "team" ? params.key : params.key.replace(/-\d+$/, "");
    this.#workspace = params.workspace;
    this.#site = serviceOf(ctx).site;
    this.#documents = readsOf(this.kind);
  }

  async #read<T>(
    name: ListName | "root",
    variables: object,
  ): Promise<{ root: Root; page?: Page<T> }> {
    const answer = withoutNulls(
      await this.endpoint.query<Answer<T>>(this.#documents[name], {
        ...variables,
        root: this.name,
      }),
    );
    const { urlKey } = answer.organization;
    const wire = answer.issue?.team ?? answer.teams?.nodes[0];
    const refuse = (message: string): LinearError => new LinearError(message, true);
    if (!sameName(urlKey, this.#workspace)) {
      throw refuse(`This Linear account is not in the workspace ${this.#workspace}.`);
    }
    if (!wire) throw refuse(`This Linear account can read no team ${this.#teamKey}.`);
    if (!sameName(wire.key, this.#teamKey)) {
      throw refuse(
        `${this.name} is not in the team ${this.#teamKey}. If it has moved, bind its new URL.`,
      );
    }
    const team = {
      id: wire.id,
      key: wire.key,
      name: wire.name,
      url: `${this.#site}/${urlKey}/team/${wire.key}`,
    };
    this.#root = {
      team,
      metadata: { ...team, description: wire.description, private: wire.visibility !== "public" },
      defaultState: wire.defaultIssueState ?? { name: "Backlog", type: "backlog" },
      issue: answer.issue?.id,
    };
    return { root: this.#root, page: answer.page ?? wire.page ?? wire.issues?.nodes[0]?.page };
  }

  async readRoot(): Promise<Root> {
    return (await this.#read("root", {})).root;
  }

  /** As the latest answer had it. */
  async root(): Promise<Root> {
    return this.#root ?? this.readRoot();
  }

  list<T>(name: ListName, variables: object = {}): Source<T> {
    let position: { after?: string } | undefined = {};
    let count = 0;
    return async () => {
      if (!position) return null;
      if (count === PAGES_MAX) throw new Error(`A list is limited to ${PAGES_MAX} pages.`);
      const { page } = await this.#read<T>(name, { ...variables, ...position });
      position = page?.pageInfo.hasNextPage ? { after: page.pageInfo.endCursor } : undefined;
      count++;
      return page?.nodes ?? [];
    };
  }

  issues(name: "issues" | "search" | "details", variables: object): Source<WireIssue> {
    return mapPages(this.list<WireIssue>(name, variables), async (page) => {
      const { team } = await this.root();
      return page.filter((issue) => issue.team.id === team.id);
    });
  }

  find(filter: object): Promise<WireIssue[]> {
    return collect(this.issues("details", { filter, archived: true }));
  }

  /** Those of them that exist, in this team. */
  async byUuid(uuids: string[]): Promise<WireIssue[]> {
    const found: WireIssue[] = [];
    for (let at = 0; at < uuids.length; at += PAGE_SIZE) {
      found.push(...(await this.find({ id: { in: uuids.slice(at, at + PAGE_SIZE) } })));
    }
    return found;
  }

  async comments(id: string, filter?: object): Promise<Api.LinearComment[]> {
    const all = await collect(this.list<WireComment>("comments", { id, filter }));
    return all.map(({ id, user, body, url, createdAt, updatedAt }) => ({
      id,
      author: user ?? null,
      bodyMarkdown: body,
      createdAt: new Date(createdAt),
      updatedAt: new Date(updatedAt),
      url,
    }));
  }

  async labels(): Promise<Api.LinearLabel[]> {
    const lists = ["labels", "workspaceLabels"] as const;
    return (
      await Promise.all(lists.map((name) => collect(this.list<Api.LinearLabel>(name))))
    ).flat();
  }
}
