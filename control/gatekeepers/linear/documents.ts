// Every GraphQL document that is ever sent. manifest.ts lists them for cosd, which also holds
// `$root` to the resource. Each read reaches issues only through that, whatever its filter says.

export type Kind = "team" | "issue";

const USER = "{ id name displayName email avatarUrl active }";
const LABEL = "{ id name color }";
const CYCLE = "{ id number name startsAt endsAt isActive }";
const COMMENT = `{ id body url createdAt updatedAt user ${USER} }`;
const SUMMARY = `id identifier title url priority createdAt updatedAt completedAt canceledAt
  archivedAt dueDate team { id } state { id name type } assignee ${USER} project { id name url }
  labels(first: 50) { nodes ${LABEL} }`;
const DETAILS = `${SUMMARY} description branchName creator ${USER} cycle ${CYCLE}
  parent { id identifier title url team { id } }`;

/** 50 issues, each with 50 labels, stay well within Linear's 10,000 points for a query. */
export const PAGE_SIZE = 50;

const page = (field: string, node: string, args = ""): string =>
  `page: ${field}(first: ${PAGE_SIZE} after: $after ${args}) {
    nodes ${node} pageInfo { hasNextPage endCursor } }`;

interface Read {
  variables?: string;
  /** Selections on the team, and beside it. */
  team?: string;
  top?: string;
}

const LISTING = "$filter: IssueFilter! $archived: Boolean $order: PaginationOrderBy";
const LISTED = "includeArchived: $archived orderBy: $order";

const COMMON = {
  teams: { top: page("teams", "{ id }", "filter: { id: { eq: $id } }"), variables: "$id: ID!" },
  details: {
    team: page("issues", `{ ${DETAILS} }`, `filter: $filter ${LISTED}`),
    variables: LISTING,
  },
  comments: {
    team: `issues(first: 1 includeArchived: true filter: { id: { eq: $id } }) {
      nodes { ${page("comments", COMMENT, "filter: $filter")} } }`,
    variables: "$id: ID! $filter: CommentFilter",
  },
  states: { team: page("states", "{ id name type color position }") },
  labels: { team: page("labels", LABEL, "filter: { isGroup: { eq: false } }") },
  workspaceLabels: {
    top: page("issueLabels", LABEL, "filter: { isGroup: { eq: false } team: { null: true } }"),
  },
  users: { top: page("users", USER, "filter: $filter"), variables: "$filter: UserFilter!" },
  projects: {
    team: page(
      "projects",
      `{ id name url status { type } progress startDate targetDate lead ${USER} }`,
      "includeArchived: $archived",
    ),
    variables: "$archived: Boolean",
  },
} satisfies Record<string, Read>;

const OF_TEAMS = {
  issues: {
    team: page("issues", `{ ${SUMMARY} }`, `filter: $filter ${LISTED}`),
    variables: LISTING,
  },
  search: {
    top: page(
      "searchIssues",
      `{ ${SUMMARY} }`,
      `term: $text filter: { and: [{ team: { key: { eqIgnoreCase: $root } } } $filter] } ${LISTED}`,
    ),
    variables: `${LISTING} $text: String!`,
  },
  members: { team: page("members", USER) },
  cycles: {
    team: page("cycles", CYCLE, "includeArchived: $archived"),
    variables: "$archived: Boolean",
  },
} satisfies Record<string, Read>;

export type ListName = keyof typeof COMMON | keyof typeof OF_TEAMS;

const oneLine = (document: string): string => document.replace(/\s+/g, " ");

function query(kind: Kind, { variables = "", team = "", top = "" }: Read): string {
  const fields = `{ id key name description visibility defaultIssueState { name type } ${team} }`;
  const root =
    kind === "team"
      ? `teams(first: 1 filter: { key: { eqIgnoreCase: $root } }) { nodes ${fields} }`
      : `issue(id: $root) { id team ${fields} }`;
  const paging = team || top ? "$after: String" : "";
  return oneLine(
    `query ($root: String! ${paging} ${variables}) { organization { urlKey } ${root} ${top} }`,
  );
}

export function readsOf(kind: Kind): Partial<Record<ListName | "root", string>> {
  const reads: Record<string, Read> = { root: {}, ...COMMON, ...(kind === "team" ? OF_TEAMS : {}) };
  return Object.fromEntries(Object.entries(reads).map(([name, read]) => [name, query(kind, read)]));
}

const byId = (field: string): string =>
  `mutation ($id: String!) { done: ${field}(id: $id) { success } }`;

const creation = (field: string, input: string): string =>
  `mutation ($input: ${input}!) { done: ${field}(input: $input) { success } }`;

export const WRITES = {
  createIssue: creation("issueCreate", "IssueCreateInput"),
  createComment: creation("commentCreate", "CommentCreateInput"),
  createLabel: creation("issueLabelCreate", "IssueLabelCreateInput"),
  update: oneLine(`mutation ($id: String! $input: IssueUpdateInput!) {
    done: issueUpdate(id: $id input: $input) { success issue { title description } } }`),
  archive: byId("issueArchive"),
  unarchive: byId("issueUnarchive"),
  deleteComment: byId("commentDelete"),
};

/** A profile's URL names the workspace as well as the person. */
export const IDENTITY = "query { viewer { url } }";

export const ACCOUNT_TEAMS = oneLine(`query ($after: String $filter: TeamFilter) {
  organization { urlKey } ${page("teams", "{ key name description }", "filter: $filter")} }`);
