// What a gadget sees.
import { RpcTarget } from "cloudflare:workers";
import {
  filledText,
  flag,
  integer,
  listOf,
  matching,
  oneOf,
  optional,
  record,
  text,
} from "../shared/arguments.ts";
import { Cursor, collect, mapPages, type Source, sourceOf } from "../shared/cursor.ts";
import { Gate } from "../shared/gate.ts";
import { quoted } from "../shared/markdown.ts";
import type * as Api from "./api.d.ts";
import {
  type Change,
  type Context,
  neededBy,
  type Patch,
  requestOf,
  wordingOf,
} from "./changes.ts";
import { HEADERS } from "./graphql.ts";
import { detailsOf, type Issue, PRIORITIES, sameName, summaryOf } from "./issues.ts";
import type { Remote } from "./remote.ts";
import { View } from "./view.ts";

const name = filledText(255);
const names = listOf(name, 50);
const priority = oneOf(...PRIORITIES);

/** At three bytes each, a request stays within what cosd reads. */
const BODY_MAX = 64 * 1024;

function day(value: unknown, label: string): string {
  const given = matching(/^\d{4}-\d\d-\d\d$/, 'a date like "2026-03-01"')(value, label);
  if (!new Date(given).toJSON()?.startsWith(given))
    throw new TypeError(`${label} is not a real date.`);
  return given;
}

const paging = { resultsPerPage: optional(integer(1, 250)), includeArchived: optional(flag) };
const fields = {
  state: optional(name),
  assignee: optional(name),
  labels: optional(names),
  priority: optional(priority),
  projectId: optional(name),
};
const filtering = { ...paging, ...fields, sort: optional(oneOf("created", "updated")) };
const newIssue = record({
  ...fields,
  title: name,
  descriptionMarkdown: optional(text(BODY_MAX)),
  dueDate: optional(day),
  parentId: optional(name),
});
const newLabel = record({
  color: optional(matching(/^#[0-9a-f]{6}$/i, 'a colour like "#5e6ad2"')),
  description: optional(text(1000)),
});

const nameOrNull = (value: unknown, label: string): string | null =>
  value === null ? null : name(value, label);

function actionKindOf(change: Change): string | undefined {
  if (change.kind === "update" && (change.patch.added || change.patch.removed)) return "label";
  return change.kind === "comment" ? "comment" : undefined;
}

/** Thrown to end a write that would change nothing. */
const NOTHING_TO_DO = Symbol();

export class Binding {
  readonly #ctx: Context;
  readonly #gate: Gate<Change>;
  readonly #remote: Remote;

  constructor(ctx: Context, remote: Remote) {
    this.#ctx = ctx;
    this.#gate = new Gate(ctx);
    this.#remote = remote;
  }

  async #view(): Promise<View> {
    return new View(this.#ctx, this.#remote, await this.#ctx.viewOpenActions());
  }

  read<T>(title: string, read: (view: View) => Promise<T>): Promise<T> {
    return this.#gate.read({ title }, async () => read(await this.#view()));
  }

  cursor<T>(
    title: string,
    { resultsPerPage = 50 }: Api.LinearPageOptions,
    open: (view: View) => Promise<Source<T>>,
  ): Cursor<T> {
    const observe = (read: () => Promise<T[] | null>) => this.#gate.read({ title }, read);
    return new Cursor(observe, resultsPerPage, async () => open(await this.#view()));
  }

  /** Every write looks something up first. `make` also gives the name of what it changes. */
  async write(make: (view: View) => Promise<[Change, string]>): Promise<void> {
    const submitted = this.#gate.write(async () => {
      await this.#ctx.authorizeObservation({ title: "Look up what a change refers to" });
      const view = await this.#view();
      const [data, subject] = await make(view);
      const actionKind = actionKindOf(data);
      return {
        ...wordingOf(data, subject),
        data,
        requests: [
          {
            method: "POST",
            url: this.#remote.endpoint.url,
            headers: HEADERS,
            body: requestOf(data),
          },
        ],
        dependsOn: view.creatorsOf(neededBy(data)),
        actionKind,
        autoApprovable: Boolean(actionKind),
      };
    });
    await submitted.catch((error) => (error === NOTHING_TO_DO ? undefined : Promise.reject(error)));
  }

  async create(options: unknown, parent?: (view: View) => Promise<string>): Promise<IssueSession> {
    const given = newIssue(options, "options");
    const issue = crypto.randomUUID();
    await this.write(async (view) => {
      const parentId = (await parent?.(view)) ?? given.parentId;
      const patch: Patch = {
        title: given.title,
        description: given.descriptionMarkdown,
        priority: given.priority,
        dueDate: given.dueDate,
        state: given.state ? await view.state(given.state) : undefined,
        assignee: given.assignee ? await view.person(given.assignee) : undefined,
        added: given.labels?.length ? await view.labelsNamed(given.labels) : undefined,
        project: given.projectId ? await view.project(given.projectId) : undefined,
        parent: parentId ? await view.parent(parentId) : undefined,
      };
      const { team } = await this.#remote.root();
      return [{ kind: "create", issue, teamId: team.id, patch }, team.key];
    });
    return new IssueSession(this, issue);
  }
}

export class IssueSession extends RpcTarget implements Api.LinearIssue {
  readonly #binding: Binding;
  readonly #uuid?: string;

  /** With no `uuid`, it is the bound issue. */
  constructor(binding: Binding, uuid?: string) {
    super();
    this.#binding = binding;
    this.#uuid = uuid;
  }

  get #name(): string {
    return this.#uuid ? `issue ${this.#uuid}` : "the issue";
  }

  #write(make: (issue: Issue, view: View) => Change | Promise<Change>): Promise<void> {
    return this.#binding.write(async (view) => {
      const issue = await view.issue(this.#uuid);
      return [await make(issue, view), issue.id];
    });
  }

  #update(make: (view: View, issue: Issue) => Patch | Promise<Patch>): Promise<void> {
    return this.#write(async (issue, view) => ({
      kind: "update",
      issue: issue.uuid,
      patch: await make(view, issue),
    }));
  }

  getDetails(): Promise<Api.LinearIssueDetails> {
    return this.#binding.read(`Read ${this.#name}`, async (view) =>
      detailsOf(await view.issue(this.#uuid)),
    );
  }

  async readComments(options?: unknown): Promise<Cursor<Api.LinearComment>> {
    return this.#binding.cursor(
      `Read the comments on ${this.#name}`,
      record(paging)(options, "options"),
      async (view) => sourceOf(await view.comments(await view.issue(this.#uuid))),
    );
  }

  async setTitle(given: unknown): Promise<void> {
    const title = name(given, "title");
    await this.#update(() => ({ title }));
  }

  async setDescription(given: unknown): Promise<void> {
    const description = text(BODY_MAX)(given, "descriptionMarkdown");
    await this.#update(() => ({ description }));
  }

  async setState(given: unknown): Promise<void> {
    const state = name(given, "state");
    await this.#update(async (view) => ({ state: await view.state(state) }));
  }

  async setAssignee(given: unknown): Promise<void> {
    const person = nameOrNull(given, "assignee");
    await this.#update(async (view) => ({
      assignee: person === null ? null : await view.person(person),
    }));
  }

  async setPriority(given: unknown): Promise<void> {
    const patch = { priority: priority(given, "priority") };
    await this.#update(() => patch);
  }

  async addLabels(given: unknown): Promise<void> {
    const wanted = names(given, "labels");
    if (wanted.length)
      await this.#update(async (view) => ({ added: await view.labelsNamed(wanted) }));
  }

  async removeLabels(given: unknown): Promise<void> {
    const unwanted = names(given, "labels");
    await this.#update((_, { labels }) => {
      const removed = labels.filter((label) => unwanted.some((each) => sameName(label.name, each)));
      if (!removed.length) throw NOTHING_TO_DO;
      return { removed };
    });
  }

  async setProject(given: unknown): Promise<void> {
    const id = nameOrNull(given, "projectId");
    await this.#update(async (view) => ({ project: id === null ? null : await view.project(id) }));
  }

  async setDueDate(given: unknown): Promise<void> {
    const dueDate = given === null ? null : day(given, "date");
    await this.#update(() => ({ dueDate }));
  }

  async setParent(given: unknown): Promise<void> {
    const id = nameOrNull(given, "parentId");
    await this.#update(async (view, { uuid }) => {
      const parent = id === null ? null : await view.parent(id);
      if (parent?.uuid === uuid) throw new Error("An issue cannot be its own parent.");
      return { parent };
    });
  }

  async postComment(given: unknown): Promise<void> {
    const body = filledText(BODY_MAX)(given, "bodyMarkdown");
    await this.#write(({ uuid }) => ({
      kind: "comment",
      issue: uuid,
      id: crypto.randomUUID(),
      body,
    }));
  }

  createSubIssue(options: unknown): Promise<IssueSession> {
    return this.#binding.create(options, async (view) => (await view.issue(this.#uuid)).uuid);
  }

  archive(): Promise<void> {
    return this.#write(({ uuid }) => ({ kind: "archive", issue: uuid }));
  }

  unarchive(): Promise<void> {
    return this.#write(({ uuid }) => ({ kind: "unarchive", issue: uuid }));
  }
}

export class TeamSession extends RpcTarget implements Api.LinearTeam {
  readonly #binding: Binding;

  constructor(binding: Binding) {
    super();
    this.#binding = binding;
  }

  getMetadata(): Promise<Api.LinearTeamMetadata> {
    return this.#binding.read(
      "Read the team",
      async ({ remote }) => (await remote.readRoot()).metadata,
    );
  }

  #issues(
    title: string,
    filter: Api.LinearIssueFilter,
    words?: string,
  ): Cursor<Api.LinearIssueSummary> {
    return this.#binding.cursor(title, filter, async (view) =>
      mapPages(await view.list(filter, words), (page) => page.map(summaryOf)),
    );
  }

  async listIssues(filter?: unknown): Promise<Cursor<Api.LinearIssueSummary>> {
    return this.#issues("List issues", record(filtering)(filter, "filter"));
  }

  async searchIssues(given: unknown): Promise<Cursor<Api.LinearIssueSummary>> {
    const query = record({ ...filtering, text: filledText(1000) })(given, "query");
    return this.#issues(`Search issues for ${quoted(query.text)}`, query, query.text);
  }

  async getIssue(given: unknown): Promise<IssueSession> {
    const id = name(given, "id");
    const { uuid } = await this.#binding.read(`Find issue ${quoted(id)}`, (view) => view.issue(id));
    return new IssueSession(this.#binding, uuid);
  }

  createIssue(options: unknown): Promise<IssueSession> {
    return this.#binding.create(options);
  }

  async createLabel(given: unknown, options?: unknown): Promise<Api.LinearLabel> {
    const { color, description } = newLabel(options, "options");
    const label = { id: crypto.randomUUID(), name: name(given, "name").trim(), color };
    await this.#binding.write(async (view) => {
      if ((await view.labels()).some((other) => sameName(other.name, label.name))) {
        throw new Error(`There is a label called ${quoted(label.name)} already.`);
      }
      const { team } = await view.remote.root();
      return [{ kind: "label", teamId: team.id, label, description }, team.key];
    });
    return label;
  }

  async listProjects(given?: unknown): Promise<Cursor<Api.LinearProjectSummary>> {
    const options = record(paging)(given, "options");
    return this.#binding.cursor("List projects", options, async (view) =>
      view.projects(options.includeArchived),
    );
  }

  async listCycles(given?: unknown): Promise<Cursor<Api.LinearCycleSummary>> {
    const options = record(paging)(given, "options");
    return this.#binding.cursor("List cycles", options, async ({ remote }) => {
      const all = await collect(
        remote.list<Api.LinearCycleSummary>("cycles", { archived: options.includeArchived }),
      );
      return sourceOf(all.sort((a, b) => b.number - a.number));
    });
  }

  listWorkflowStates(): Promise<Api.LinearWorkflowState[]> {
    return this.#binding.read("List workflow states", (view) => view.states());
  }

  listLabels(): Promise<Api.LinearLabel[]> {
    return this.#binding.read("List labels", (view) => view.labels());
  }

  listMembers(): Promise<Api.LinearUser[]> {
    return this.#binding.read("List members", ({ remote }) =>
      collect(remote.list<Api.LinearUser>("members")),
    );
  }
}
