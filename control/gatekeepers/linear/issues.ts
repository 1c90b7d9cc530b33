// An issue: as Linear gives it, as a gadget is given it, and as a filter sees it.
import type * as Api from "./api.d.ts";

/** In the order of Linear's numbers. */
export const PRIORITIES = ["none", "urgent", "high", "medium", "low"] as const;
const CATEGORIES = ["triage", "backlog", "unstarted", "started", "completed", "canceled"];

export const isUuid = (text: string): boolean =>
  /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);

export const sameName = (a: string | undefined, b: string): boolean =>
  a?.toLowerCase() === b.toLowerCase();

interface WireRef {
  id: string;
  identifier: string;
  title: string;
  url: string;
  team: { id: string };
}

/** Its nulls have been dropped. A summary lacks the last five. */
export interface WireIssue extends WireRef {
  priority: number;
  createdAt: string;
  updatedAt: string;
  completedAt?: string;
  canceledAt?: string;
  archivedAt?: string;
  dueDate?: string;
  state: Api.LinearWorkflowState;
  assignee?: Api.LinearUser;
  project?: Api.LinearProjectRef;
  labels: { nodes: Api.LinearLabel[] };
  description?: string;
  branchName?: string;
  creator?: Api.LinearUser;
  cycle?: Api.LinearCycleSummary;
  parent?: WireRef;
}

export interface Issue extends Api.LinearIssueDetails {
  archived: boolean;
}

const refOf = ({ id, identifier, title, url }: WireRef): Api.LinearIssueRef => ({
  id: identifier,
  uuid: id,
  title,
  url,
});

const dateOf = (text?: string): Date | undefined => (text ? new Date(text) : undefined);

export function issueOf(wire: WireIssue, team: Api.LinearTeamRef): Issue {
  return {
    ...refOf(wire),
    team,
    state: { name: wire.state.name, type: wire.state.type },
    priority: PRIORITIES[wire.priority] ?? "none",
    assignee: wire.assignee ?? null,
    labels: wire.labels.nodes,
    project: wire.project ?? null,
    createdAt: new Date(wire.createdAt),
    updatedAt: new Date(wire.updatedAt),
    completedAt: dateOf(wire.completedAt),
    canceledAt: dateOf(wire.canceledAt),
    dueDate: wire.dueDate,
    descriptionMarkdown: wire.description ?? "",
    creator: wire.creator ?? null,
    parent: wire.parent?.team.id === team.id ? refOf(wire.parent) : null,
    cycle: wire.cycle ?? null,
    branchName: wire.branchName,
    archived: Boolean(wire.archivedAt),
  };
}

export const detailsOf = ({ archived: _, ...details }: Issue): Api.LinearIssueDetails => details;

export function summaryOf(issue: Issue): Api.LinearIssueSummary {
  const {
    descriptionMarkdown: _,
    creator,
    parent,
    cycle,
    branchName,
    ...summary
  } = detailsOf(issue);
  return summary;
}

const PERSON_NAMES = ["email", "displayName", "name"] as const;

export const personFilter = (text: string): object =>
  isUuid(text)
    ? { id: { eq: text } }
    : { or: PERSON_NAMES.map((name) => ({ [name]: { eqIgnoreCase: text } })) };

/** Linear's form of a filter. matches() must agree with it. */
export function wireFilter({
  state,
  assignee,
  labels = [],
  priority,
  projectId,
}: Api.LinearIssueFilter): object {
  const terms = [
    state && {
      state: CATEGORIES.includes(state)
        ? { type: { eq: state } }
        : { name: { eqIgnoreCase: state } },
    },
    assignee && { assignee: personFilter(assignee) },
    priority && { priority: { eq: PRIORITIES.indexOf(priority) } },
    projectId && { project: { id: { eq: projectId } } },
    ...labels.map((name) => ({ labels: { some: { name: { eqIgnoreCase: name } } } })),
  ].filter(Boolean);
  return terms.length ? { and: terms } : {};
}

export function matches(issue: Issue, filter: Api.LinearIssueFilter): boolean {
  const { state, assignee, labels = [], priority, projectId, includeArchived } = filter;
  return (
    (includeArchived || !issue.archived) &&
    (!state || sameName(issue.state[CATEGORIES.includes(state) ? "type" : "name"], state)) &&
    (!assignee ||
      ["id" as const, ...PERSON_NAMES].some((name) =>
        sameName(issue.assignee?.[name], assignee),
      )) &&
    (!priority || issue.priority === priority) &&
    (!projectId || sameName(issue.project?.id, projectId)) &&
    labels.every((wanted) => issue.labels.some(({ name }) => sameName(name, wanted)))
  );
}
