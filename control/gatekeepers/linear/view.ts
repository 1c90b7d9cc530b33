// Linear as it will be once the open actions have been applied. They are listed before Linear is
// read, and laying one over what already has it changes nothing, so none is missed or doubled.
import { collect, mapPages, merged, type Source } from "../shared/cursor.ts";
import { quoted } from "../shared/markdown.ts";
import { actionIdOf, Grouping, provisionalId } from "../shared/overlay.ts";
import type * as Api from "./api.d.ts";
import { type Action, type Context, createdBy, type Patch } from "./changes.ts";
import {
  type Issue,
  issueOf,
  isUuid,
  matches,
  personFilter,
  sameName,
  wireFilter,
} from "./issues.ts";
import type { Remote, Root } from "./remote.ts";

const LABELS = "labels";
const byIssue = new Grouping(({ data }: Action) => (data.kind === "label" ? LABELS : data.issue));

const distinct = <T extends { id: string }>(all: T[]): T[] => [
  ...new Map(all.map((entry) => [entry.id, entry])).values(),
];

function blankIssue(action: Action, uuid: string, { team, defaultState }: Root): Issue {
  return {
    id: provisionalId(action),
    uuid,
    title: "",
    url: team.url,
    team,
    state: defaultState,
    priority: "none",
    assignee: null,
    labels: [],
    project: null,
    createdAt: action.created,
    updatedAt: action.created,
    descriptionMarkdown: "",
    creator: null,
    parent: null,
    cycle: null,
    archived: false,
  };
}

function patched(issue: Issue, patch: Patch, time: Date): Issue {
  const { description, state, dueDate, added = [], removed = [], ...plain } = patch;
  const labels = distinct([...issue.labels, ...added]).filter(
    ({ id }) => !removed.some((label) => label.id === id),
  );
  const result = {
    ...issue,
    ...plain,
    labels,
    descriptionMarkdown: description ?? issue.descriptionMarkdown,
  };
  if (dueDate !== undefined) result.dueDate = dueDate ?? undefined;
  if (state) {
    result.state = { name: state.name, type: state.type };
    result.completedAt = state.type === "completed" ? (issue.completedAt ?? time) : undefined;
    result.canceledAt = state.type === "canceled" ? (issue.canceledAt ?? time) : undefined;
  }
  return result;
}

function named<T extends { name: string }>(all: T[], name: string, what: string): T {
  const found = all.find((entry) => sameName(entry.name, name.trim()));
  if (!found) throw new Error(`The team has no ${what} called ${quoted(name)}.`);
  return found;
}

export class View {
  readonly remote: Remote;
  readonly #ctx: Context;
  readonly #actions: readonly Action[];

  constructor(ctx: Context, remote: Remote, actions: readonly Action[]) {
    this.#ctx = ctx;
    this.remote = remote;
    this.#actions = actions;
  }

  #about(uuid: string): Action[] {
    return byIssue.of(this.#actions).get(uuid) ?? [];
  }

  /** The open actions that create any of these. */
  creatorsOf(uuids: string[]): number[] {
    return [...new Set([LABELS, ...uuids])]
      .flatMap((uuid) => this.#about(uuid))
      .filter(({ data }) => uuids.includes(createdBy(data) ?? ""))
      .map(({ id }) => id)
      .sort((a, b) => a - b);
  }

  /** Those that exist or will, by UUID. */
  async #issues(uuids: string[]): Promise<Map<string, Issue>> {
    const found = await this.remote.byUuid(uuids);
    const root = await this.remote.root();
    const issues = new Map(found.map((wire) => [wire.id, issueOf(wire, root.team)]));
    for (const action of uuids.flatMap((uuid) => this.#about(uuid))) {
      const { data, created } = action;
      if (data.kind === "label" || data.kind === "comment") continue;
      const issue =
        issues.get(data.issue) ?? (data.kind === "create" && blankIssue(action, data.issue, root));
      if (!issue) continue;
      const changed =
        "patch" in data
          ? patched(issue, data.patch, created)
          : { ...issue, archived: data.kind === "archive" };
      issues.set(data.issue, {
        ...changed,
        updatedAt: new Date(Math.max(+created, +issue.updatedAt)),
      });
    }
    return issues;
  }

  async #uuidOf(id: string | undefined): Promise<string | undefined> {
    if (id === undefined) return (await this.remote.root()).issue;
    if (isUuid(id)) return id.toLowerCase();
    const actionId = actionIdOf(id);
    const change = actionId ? (await this.#ctx.getAction(actionId))?.data : undefined;
    if (change?.kind === "create") return change.issue;
    const [, key, number] = /^(\w+)-(\d{1,9})$/.exec(id) ?? [];
    if (!key || !sameName((await this.remote.root()).team.key, key)) return undefined;
    return (await this.remote.find({ number: { eq: Number(number) } }))[0]?.id;
  }

  /** With no `id`, the bound one. Another team's is as missing as one that does not exist. */
  async issue(id: string | undefined): Promise<Issue> {
    const uuid = await this.#uuidOf(id);
    const issue = uuid && (await this.#issues([uuid])).get(uuid);
    if (!issue) throw new Error(`The team has no issue ${quoted(id ?? this.remote.name)}.`);
    return issue;
  }

  /** Linear cannot know where the issues with open actions now belong, so they are placed here. */
  async list(filter: Api.LinearIssueFilter, text?: string): Promise<Source<Issue>> {
    const uuids = this.#actions.flatMap(({ data }) =>
      data.kind === "label" || data.kind === "comment" ? [] : data.issue,
    );
    const touched = await this.#issues([...new Set(uuids)]);
    const reworded = (uuid: string): boolean =>
      this.#about(uuid).some(
        ({ data }) => "patch" in data && ("title" in data.patch || "description" in data.patch),
      );
    const words = (text ?? "").toLowerCase().split(/\s+/);
    const hasWords = ({ id, title, descriptionMarkdown }: Issue): boolean =>
      words.every((word) => `${id} ${title} ${descriptionMarkdown}`.toLowerCase().includes(word));
    const passing = [...touched.values()].filter((issue) => matches(issue, filter));
    const order = filter.sort === "created" ? "createdAt" : "updatedAt";
    const { team } = await this.remote.root();
    const variables = { filter: wireFilter(filter), archived: filter.includeArchived, order, text };
    const found = mapPages(
      this.remote.issues(text === undefined ? "issues" : "search", variables),
      (page) =>
        page.flatMap((wire) => {
          const issue = touched.get(wire.id);
          if (!issue) return issueOf(wire, team);
          // Linear's search finds more than the words do.
          return passing.includes(issue) && !hasWords(issue) && !reworded(wire.id) ? issue : [];
        }),
    );
    return merged(found, passing.filter(hasWords), (a, b) => +b[order] - +a[order]);
  }

  async comments({ uuid, url }: Issue): Promise<Api.LinearComment[]> {
    const real = await this.remote.comments(uuid);
    const queued = this.#about(uuid).flatMap(({ data, created }) =>
      data.kind === "comment" && !real.some(({ id }) => id === data.id)
        ? { id: data.id, author: null, bodyMarkdown: data.body, createdAt: created, url }
        : [],
    );
    return [...real.sort((a, b) => +a.createdAt - +b.createdAt), ...queued];
  }

  async labels(): Promise<Api.LinearLabel[]> {
    const queued = this.#about(LABELS).flatMap(({ data }) =>
      data.kind === "label" ? data.label : [],
    );
    return distinct([...(await this.remote.labels()), ...queued]);
  }

  async labelsNamed(names: string[]): Promise<Api.LinearLabel[]> {
    const all = await this.labels();
    return distinct(names.map((name) => named(all, name, "label")));
  }

  async states(): Promise<Api.LinearWorkflowState[]> {
    const all = await collect(this.remote.list<Api.LinearWorkflowState>("states"));
    return all.sort((a, b) => (a.position ?? 0) - (b.position ?? 0));
  }

  async state(name: string): Promise<Api.LinearWorkflowState> {
    return named(await this.states(), name, "state");
  }

  async person(text: string): Promise<Api.LinearUser> {
    const found = await collect(
      this.remote.list<Api.LinearUser>("users", { filter: personFilter(text) }),
    );
    if (found.length === 1) return found[0];
    throw new Error(
      `${found.length ? "More than one person" : "Nobody"} in the workspace is ${quoted(text)}.`,
    );
  }

  projects(archived?: boolean): Source<Api.LinearProjectSummary> {
    type Wire = Omit<Api.LinearProjectSummary, "status"> & {
      status: { type: Api.LinearProjectSummary["status"] };
    };
    return mapPages(this.remote.list<Wire>("projects", { archived }), (page) =>
      page.map((project) => ({
        ...project,
        status: project.status.type,
        lead: project.lead ?? null,
      })),
    );
  }

  async project(wanted: string): Promise<Api.LinearProjectRef> {
    const found = (await collect(this.projects())).find(({ id }) => sameName(id, wanted));
    if (!found) throw new Error(`The team has no project ${quoted(wanted)}.`);
    return { id: found.id, name: found.name, url: found.url };
  }

  /** A binding of one issue must not learn the others' titles by proposing each as its parent. */
  async parent(given: string): Promise<Api.LinearIssueRef> {
    const { id, uuid, title, url, team } = await this.issue(given);
    return this.remote.kind === "team" || uuid === (await this.remote.root()).issue
      ? { id, uuid, title, url }
      : { id, uuid, title: id, url: team.url };
  }
}
