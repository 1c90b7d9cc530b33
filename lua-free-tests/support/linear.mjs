// A fake of Linear's GraphQL API: private teams, ids that the client chooses, and errors in a 200.
// With LINEAR_SCHEMA naming a copy of Linear's schema.graphql, it checks all against that instead.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { buildSchema, graphql } from "graphql";
import { scriptedGadget } from "./scripted.mjs";
import { startVendor } from "./vendor.mjs";

const paged = (filter = "Filter") =>
  `(first: Int after: String filter: ${filter} includeArchived: Boolean orderBy: PaginationOrderBy)`;
const pages = ["Team", "Issue", "Comment", "Named", "User"].map(
  (type) => `type ${type}s { nodes: [${type}!]! pageInfo: PageInfo! }`,
);
const SCHEMA = `
  scalar Filter scalar IssueFilter scalar CommentFilter scalar UserFilter scalar TeamFilter
  scalar IssueCreateInput scalar IssueUpdateInput scalar CommentCreateInput scalar IssueLabelCreateInput
  enum PaginationOrderBy { createdAt updatedAt }
  type PageInfo { hasNextPage: Boolean! endCursor: String }
  ${pages.join("\n")}
  type Organization { urlKey: String! }
  type User { id: ID! name: String displayName: String email: String avatarUrl: String active: Boolean url: String }
  type Named { id: ID name: String type: String color: String position: Float url: String status: Named
    progress: Float startDate: String targetDate: String lead: User number: Int startsAt: String endsAt: String isActive: Boolean }
  type Comment { id: ID! body: String url: String createdAt: String updatedAt: String user: User }
  type Issue { id: ID! identifier: String title: String url: String priority: Int createdAt: String
    updatedAt: String completedAt: String canceledAt: String archivedAt: String dueDate: String
    description: String branchName: String team: Team! state: Named! assignee: User creator: User
    project: Named cycle: Named parent: Issue labels${paged()}: Nameds comments${paged("CommentFilter")}: Comments }
  type Team { id: ID! key: String name: String description: String visibility: String defaultIssueState: Named
    issues${paged("IssueFilter")}: Issues members${paged()}: Users states${paged()}: Nameds
    labels${paged()}: Nameds projects${paged()}: Nameds cycles${paged()}: Nameds }
  type Query { viewer: User organization: Organization issue(id: String!): Issue!
    teams${paged("TeamFilter")}: Teams users${paged("UserFilter")}: Users issueLabels${paged()}: Nameds
    searchIssues${paged("IssueFilter term: String!")}: Issues }
  type Payload { success: Boolean! issue: Issue }
  type Mutation { issueCreate(input: IssueCreateInput!): Payload!
    issueUpdate(id: String! input: IssueUpdateInput!): Payload!
    issueArchive(id: String!): Payload! issueUnarchive(id: String!): Payload!
    commentCreate(input: CommentCreateInput!): Payload! commentDelete(id: String!): Payload!
    issueLabelCreate(input: IssueLabelCreateInput!): Payload! }`;

const { LINEAR_SCHEMA } = process.env;
const schema = buildSchema(LINEAR_SCHEMA ? readFileSync(LINEAR_SCHEMA, "utf8") : SCHEMA);

const COMPARATORS = {
  and: (value, all) => all.every((filter) => passes(value, filter)),
  or: (value, all) => all.some((filter) => passes(value, filter)),
  some: (list, filter) => list({}).nodes.some((value) => passes(value, filter)),
  eq: (value, wanted) => value === wanted,
  in: (value, wanted) => wanted.includes(value),
  null: (value, wanted) => !value === wanted,
  eqIgnoreCase: (value, wanted) => value?.toLowerCase() === wanted.toLowerCase(),
  containsIgnoreCase: (value, wanted) => value.toLowerCase().includes(wanted.toLowerCase()),
};

const passes = (value, filter) =>
  Object.entries(filter ?? {}).every(([name, wanted]) =>
    COMPARATORS[name] ? COMPARATORS[name](value, wanted) : passes(value?.[name], wanted),
  );

const connection = (entries) => (args) => {
  const { first = 50, after, filter, includeArchived, orderBy = "createdAt" } = args;
  const all = entries(args)
    .filter((entry) => (includeArchived || !entry.archivedAt) && passes(entry, filter))
    .sort((a, b) => b[orderBy]?.localeCompare(a[orderBy]) ?? 0);
  const end = Number(after ?? 0) + first;
  const pageInfo = { hasNextPage: end < all.length, endCursor: String(end) };
  return { nodes: all.slice(end - first, end), pageInfo };
};

const problem = (message, code = "INPUT_ERROR") =>
  Object.assign(new Error(message), { extensions: { code } });

export const linearError = (status, code, headers) =>
  Response.json({ errors: [{ message: code, extensions: { code } }] }, { status, headers });

export async function startLinear() {
  const named = (name, more) => ({
    id: randomUUID(),
    name,
    color: "#000000",
    isGroup: false,
    ...more,
  });
  const users = ["alice", "bob", "carol"].map((name) =>
    named(name, { displayName: name, email: `${name}@example.com`, active: true }),
  );
  const [teams, issues, comments, labels] = [[], [], [], [named("Bug")]];
  let time = Date.parse("2026-01-01");
  const now = () => new Date((time += 1000)).toISOString();
  const byId = (all, id) => all.find((entry) => entry.id === id);

  function insert(all, entry) {
    if (byId(all, entry.id)) throw problem("conflict on insert");
    all.push(entry);
    return entry;
  }

  function change(issue, { addedLabelIds = [], removedLabelIds = [], ...input }) {
    Object.assign(issue, input, { updatedAt: now() });
    const ids = [...issue.labelIds, ...addedLabelIds].filter((id) => !removedLabelIds.includes(id));
    if (!ids.every((id) => byId(labels, id))) throw problem("Entity not found: IssueLabel");
    return Object.assign(issue, {
      labelIds: ids,
      // As Linear does, it spells Markdown in its own way.
      description: issue.description?.replace(/^- /gm, "* "),
      state: byId(issue.team.allStates, issue.stateId) ?? issue.team.defaultIssueState,
      assignee: byId(users, issue.assigneeId),
      project: byId([issue.team.project], issue.projectId),
      parent: byId(issues, issue.parentId),
    });
  }

  function create({ id = randomUUID(), teamId, ...input }) {
    const team = byId(teams, teamId);
    const number = issues.filter((issue) => issue.team === team).length + 1;
    const identifier = `${team.key}-${number}`;
    const issue = { id, team, number, identifier, priority: 0, labelIds: [], createdAt: now() };
    return change(insert(issues, issue), {
      ...input,
      url: `${linear.url}/acme/issue/${identifier}/slug`,
      branchName: identifier.toLowerCase(),
      labels: connection(() => labels.filter((label) => issue.labelIds.includes(label.id))),
      comments: connection(() => comments.filter(({ issueId }) => issueId === id)),
    });
  }

  function rootFor(name) {
    const viewer = users.find((user) => user.name === name);
    const sees = ({ readers }) => readers.includes(name);
    const visible = () => issues.filter((one) => sees(one.team) || one.sharedWith === name);
    const issue = ({ id }) => {
      const found = visible().find((one) => one.id === id || one.identifier === id);
      if (!found) throw problem("Entity not found: Issue");
      return found;
    };
    const mutations = {
      issueCreate: ({ input }) => create(input),
      issueUpdate: (args) => change(issue(args), args.input),
      issueArchive: (args) => change(issue(args), { archivedAt: now() }),
      issueUnarchive: (args) => change(issue(args), { archivedAt: null }),
      commentCreate: ({ input }) => {
        const { url } = issue({ id: input.issueId });
        insert(comments, { ...input, url, user: viewer, createdAt: now(), updatedAt: now() });
      },
      commentDelete: ({ id }) => void comments.splice(comments.indexOf(byId(comments, id)), 1),
      issueLabelCreate: ({ input }) =>
        void insert(labels, named(input.name, { ...input, team: byId(teams, input.teamId) })),
    };
    const logged = ([field, mutate]) => [
      field,
      (args) => {
        linear.writes.push(field);
        return { success: true, issue: mutate(args) };
      },
    ];
    return {
      ...Object.fromEntries(Object.entries(mutations).map(logged)),
      viewer: { url: `${linear.url}/acme/profiles/${name}` },
      organization: { urlKey: "acme" },
      issue,
      teams: connection(() => teams.filter(sees)),
      users: connection(() => users),
      issueLabels: connection(() => labels),
      searchIssues: connection(({ term }) => visible().filter(({ title }) => title.includes(term))),
    };
  }

  const linear = await startVendor("linear", async ({ user, body, headers }) => {
    // An API key has no scheme.
    if (headers.authorization !== `token-of-${user}`)
      return linearError(401, "AUTHENTICATION_ERROR");
    const { query: source, variables: variableValues } = JSON.parse(body);
    const answer = await graphql({ schema, source, variableValues, rootValue: rootFor(user) });
    return Response.json(answer, { status: "data" in answer ? 200 : 400 });
  });
  return Object.assign(linear, {
    /** The mutations that have reached it. */
    writes: [],
    /** A private team, with an issue for each title. */
    team(...titles) {
      const key = `T${teams.length}`;
      const allStates = Object.entries({ Todo: "unstarted", Done: "completed" }).map(
        ([name, type], position) => named(name, { type, position }),
      );
      const own = (all) => all.filter((entry) => entry.team === team);
      const cycle = { number: 1, isActive: true, startsAt: now(), endsAt: now() };
      const team = insert(teams, {
        ...named(`Team ${key}`, { key, visibility: "private", readers: ["alice"], allStates }),
        url: `${linear.url}/acme/team/${key}/active`,
        defaultIssueState: allStates[0],
        project: named("Launch", { url: linear.url, progress: 0, status: { type: "started" } }),
        issues: connection(() => own(issues)),
        labels: connection(() => own(labels)),
        states: connection(() => allStates),
        members: connection(() => users.filter(({ name }) => team.readers.includes(name))),
        projects: connection(() => [team.project]),
        cycles: connection(() => [named("First", cycle)]),
        all: () => own(issues),
        gadget: (cos) => scriptedGadget(cos, team.url),
      });
      for (const title of titles) create({ teamId: team.id, title });
      return team;
    },
  });
}
