/**
 * One team. A write resolves once it is queued for approval, and later reads show it. A queued
 * issue has an id such as "~1", which still works once it has its real one.
 */
export interface LinearTeam {
  getMetadata(): Promise<LinearTeamMetadata>;
  listIssues(filter?: LinearIssueFilter): Promise<Cursor<LinearIssueSummary>>;
  searchIssues(query: LinearIssueFilter & { text: string }): Promise<Cursor<LinearIssueSummary>>;
  /** By "ENG-12", UUID or "~1". */
  getIssue(id: string): Promise<LinearIssue>;
  createIssue(options: LinearCreateIssueOptions): Promise<LinearIssue>;
  /** Throws if the name is taken. A colour is like "#5e6ad2". */
  createLabel(
    name: string,
    options?: { color?: string; description?: string },
  ): Promise<LinearLabel>;
  listProjects(options?: LinearPageOptions): Promise<Cursor<LinearProjectSummary>>;
  /** Newest first. */
  listCycles(options?: LinearPageOptions): Promise<Cursor<LinearCycleSummary>>;
  listWorkflowStates(): Promise<LinearWorkflowState[]>;
  /** The team's and the workspace's. */
  listLabels(): Promise<LinearLabel[]>;
  listMembers(): Promise<LinearUser[]>;
}

/** States and labels go by name, in any case. A person goes by email, name or UUID. Null clears. */
export interface LinearIssue {
  getDetails(): Promise<LinearIssueDetails>;
  setTitle(title: string): Promise<void>;
  setDescription(descriptionMarkdown: string): Promise<void>;
  setState(state: string): Promise<void>;
  setAssignee(assignee: string | null): Promise<void>;
  setPriority(priority: LinearPriority): Promise<void>;
  /** They must exist. */
  addLabels(labels: string[]): Promise<void>;
  /** Those that it does not have are ignored. */
  removeLabels(labels: string[]): Promise<void>;
  setProject(projectId: string | null): Promise<void>;
  /** Like "2026-03-01". */
  setDueDate(date: string | null): Promise<void>;
  /** The parent is in the same team. */
  setParent(parentId: string | null): Promise<void>;
  /** Oldest first. */
  readComments(options?: LinearPageOptions): Promise<Cursor<LinearComment>>;
  postComment(bodyMarkdown: string): Promise<void>;
  createSubIssue(options: LinearCreateIssueOptions): Promise<LinearIssue>;
  archive(): Promise<void>;
  unarchive(): Promise<void>;
}

export interface Cursor<T> {
  /** Null at the end. */
  next(): Promise<T[] | null>;
}

export interface LinearPageOptions {
  /** 50 by default, and at most 250. */
  resultsPerPage?: number;
  includeArchived?: boolean;
}

export interface LinearIssueFilter extends LinearPageOptions {
  /** A state's name, or a LinearStateCategory. */
  state?: string;
  assignee?: string;
  /** It has all of them. */
  labels?: string[];
  priority?: LinearPriority;
  projectId?: string;
  /** Newest first; by default "updated". */
  sort?: "created" | "updated";
}

export interface LinearCreateIssueOptions {
  title: string;
  descriptionMarkdown?: string;
  state?: string;
  assignee?: string;
  labels?: string[];
  priority?: LinearPriority;
  projectId?: string;
  dueDate?: string;
  parentId?: string;
}

export type LinearPriority = "none" | "urgent" | "high" | "medium" | "low";
export type LinearStateCategory =
  "triage" | "backlog" | "unstarted" | "started" | "completed" | "canceled";

export interface LinearTeamRef {
  id: string;
  key: string;
  name: string;
  url: string;
}

export interface LinearTeamMetadata extends LinearTeamRef {
  description?: string;
  private: boolean;
}

export interface LinearUser {
  id: string;
  name: string;
  displayName?: string;
  email?: string;
  avatarUrl?: string;
  active: boolean;
}

export interface LinearLabel {
  id: string;
  name: string;
  color?: string;
}

export interface LinearIssueState {
  name: string;
  type: LinearStateCategory;
}

export interface LinearWorkflowState extends LinearIssueState {
  id: string;
  color?: string;
  position?: number;
}

export interface LinearProjectRef {
  id: string;
  name: string;
  url: string;
}

export interface LinearProjectSummary extends LinearProjectRef {
  status: "backlog" | "planned" | "started" | "paused" | "completed" | "canceled";
  lead?: LinearUser | null;
  /** From 0 to 1. */
  progress?: number;
  startDate?: string;
  targetDate?: string;
}

export interface LinearCycleSummary {
  id: string;
  number: number;
  name?: string;
  startsAt?: string;
  endsAt?: string;
  isActive: boolean;
}

export interface LinearIssueRef {
  id: string;
  uuid: string;
  title: string;
  /** The team's, while the issue is queued. */
  url: string;
}

export interface LinearIssueSummary extends LinearIssueRef {
  state: LinearIssueState;
  priority: LinearPriority;
  assignee: LinearUser | null;
  labels: LinearLabel[];
  team: LinearTeamRef;
  project: LinearProjectRef | null;
  createdAt: Date;
  updatedAt: Date;
  completedAt?: Date;
  canceledAt?: Date;
  dueDate?: string;
}

export interface LinearIssueDetails extends LinearIssueSummary {
  descriptionMarkdown: string;
  creator: LinearUser | null;
  /** Null, too, if it is in another team. */
  parent: LinearIssueRef | null;
  cycle: LinearCycleSummary | null;
  branchName?: string;
}

export interface LinearComment {
  id: string;
  /** Null while it is queued. */
  author: LinearUser | null;
  bodyMarkdown: string;
  createdAt: Date;
  updatedAt?: Date;
  url: string;
}
