// An action's data, and the request and the words that follow from it.
import type * as Gatekeeper from "ngx_cos:gatekeeper";
import { block, code, paragraphs, quoted } from "../shared/markdown.ts";
import type * as Api from "./api.d.ts";
import { WRITES } from "./documents.ts";
import { PRIORITIES } from "./issues.ts";

/** With every name resolved, so that it can be both shown and sent. */
export interface Patch {
  title?: string;
  description?: string;
  state?: Api.LinearWorkflowState;
  assignee?: Api.LinearUser | null;
  priority?: Api.LinearPriority;
  project?: Api.LinearProjectRef | null;
  dueDate?: string | null;
  parent?: Api.LinearIssueRef | null;
  added?: Api.LinearLabel[];
  removed?: Api.LinearLabel[];
}

/** What is created has a UUID of our making, by which Linear refuses to create it twice. */
export type Change =
  | { kind: "create"; issue: string; teamId: string; patch: Patch }
  | { kind: "update"; issue: string; patch: Patch }
  | { kind: "archive" | "unarchive"; issue: string }
  | { kind: "comment"; issue: string; id: string; body: string }
  | { kind: "label"; teamId: string; label: Api.LinearLabel; description?: string };

export type Input = Record<string, unknown>;

/** For reverting an update: the input that undoes it, and the values that it left. */
export interface Result {
  before: Input;
  after: Input;
}

export type Action = Gatekeeper.Action<Change, Result>;
export type Context = Gatekeeper.Context<Change, Result>;

export const bodyOf = (name: keyof typeof WRITES, variables: object): string =>
  JSON.stringify({ query: WRITES[name], variables });

/** Null clears a field and undefined leaves it, which `?.` would confuse. */
const memberOf = <T, Key extends keyof T>(value: T | null | undefined, key: Key) =>
  value === null ? null : value?.[key];

export function inputOf(patch: Patch): Input {
  const { title, description, state, assignee, priority, project, dueDate, parent } = patch;
  const input = {
    title,
    description,
    stateId: state?.id,
    assigneeId: memberOf(assignee, "id"),
    priority: priority && PRIORITIES.indexOf(priority),
    projectId: memberOf(project, "id"),
    dueDate,
    parentId: memberOf(parent, "uuid"),
    addedLabelIds: patch.added?.map(({ id }) => id),
    removedLabelIds: patch.removed?.map(({ id }) => id),
  };
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined));
}

export function requestOf(change: Change): string {
  switch (change.kind) {
    case "create": {
      const { addedLabelIds: labelIds, ...rest } = inputOf(change.patch);
      return bodyOf("createIssue", {
        input: { id: change.issue, teamId: change.teamId, ...rest, labelIds },
      });
    }
    case "update":
      return bodyOf("update", { id: change.issue, input: inputOf(change.patch) });
    case "comment":
      return bodyOf("createComment", {
        input: { id: change.id, issueId: change.issue, body: change.body },
      });
    case "label": {
      const { label, teamId, description } = change;
      return bodyOf("createLabel", { input: { ...label, teamId, description } });
    }
    default:
      return bodyOf(change.kind, { id: change.issue });
  }
}

export const createdBy = (change: Change): string | undefined =>
  change.kind === "label" ? change.label.id : change.kind === "create" ? change.issue : undefined;

/** The issues and labels that must exist first. */
export function neededBy(change: Change): string[] {
  if (change.kind === "label") return [];
  const { parent, added = [], removed = [] }: Patch = "patch" in change ? change.patch : {};
  const labels = [...added, ...removed].map(({ id }) => id);
  return [
    ...(change.kind === "create" ? [] : [change.issue]),
    ...(parent ? [parent.uuid] : []),
    ...labels,
  ];
}

function fieldsOf(patch: Patch): [name: string, value: string | null][] {
  const names = (labels?: Api.LinearLabel[]): string | undefined =>
    labels?.map(({ name }) => name).join(", ");
  const { assignee, project, parent } = patch;
  return Object.entries({
    title: patch.title,
    state: patch.state?.name,
    assignee: assignee && `${assignee.name} <${assignee.email}>`,
    priority: patch.priority,
    project: memberOf(project, "name"),
    "due date": patch.dueDate,
    parent: memberOf(parent, "id"),
    "labels to add": names(patch.added),
    "labels to remove": names(patch.removed),
  }).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]));
}

function describePatch(patch: Patch): string {
  const lines = fieldsOf(patch).map(
    ([name, value]) => `- ${name}: ${value === null ? "none" : code(value)}`,
  );
  const { description } = patch;
  return paragraphs(
    lines.join("\n"),
    description !== undefined && `Description:\n\n${block(description)}`,
  );
}

/** `subject` is the issue's identifier, or the team's key. */
export function wordingOf(change: Change, subject: string): Gatekeeper.Observation {
  switch (change.kind) {
    case "create":
      return {
        title: `Create ${quoted(change.patch.title ?? "")} in ${subject}`,
        description: describePatch(change.patch),
      };
    case "update": {
      const { added, removed } = change.patch;
      const field = added || removed ? "labels" : (fieldsOf(change.patch)[0]?.[0] ?? "description");
      return {
        title: `Change the ${field} of ${subject}`,
        description: describePatch(change.patch),
      };
    }
    case "comment":
      return { title: `Comment on ${subject}`, description: block(change.body) };
    case "label": {
      const { label, description } = change;
      const details = [label.name, label.color, description].filter(Boolean).join("\n");
      return {
        title: `Create the label ${quoted(label.name)} in ${subject}`,
        description: block(details),
      };
    }
    default: {
      const verb = change.kind === "archive" ? "Archive" : "Unarchive";
      return { title: `${verb} ${subject}`, description: `${verb} the issue ${code(subject)}.` };
    }
  }
}
