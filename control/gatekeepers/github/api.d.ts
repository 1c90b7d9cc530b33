// A write resolves once it is queued for approval, and later reads show it as if it were done.
// What it creates has a provisional id such as "~3", which stays valid afterwards. In a title or
// a body, "#~3" becomes the real number.

export interface GitHubRepo {
  getMetadata(): Promise<GitHubRepoMetadata>;
  createIssue(options: GitHubCreateIssueOptions): Promise<GitHubIssue>;
  createPullRequest(options: GitHubCreatePullRequestOptions): Promise<GitHubPullRequest>;
  /** Throws if it is missing, or is a pull request. */
  getIssue(id: string): Promise<GitHubIssue>;
  getPullRequest(id: string): Promise<GitHubPullRequest>;
  /** By default the open ones, newest first. */
  listIssues(options?: GitHubIssueFilter): Promise<Cursor<GitHubIssueSummary>>;
  searchIssues(query: GitHubIssueSearch): Promise<Cursor<GitHubIssueSummary>>;
  /** GitHub's list has no comment counts, so `commentCount` counts only queued comments here. */
  listPullRequests(options?: GitHubPullRequestFilter): Promise<Cursor<GitHubPullRequestSummary>>;
  searchPullRequests(query: GitHubPullRequestSearch): Promise<Cursor<GitHubPullRequestSummary>>;
  /** The writes through this binding that are neither applied nor rejected, oldest first. */
  listOpenChanges(): Promise<GitHubOpenChange[]>;
}

export interface GitHubOpenChange {
  /** The action's number. */
  id: number;
  /** A pending one may have been approved, and be on its way. */
  state: "pending" | "failed" | "unknown";
  kind:
    | "createIssue"
    | "createPull"
    | "title"
    | "body"
    | "addLabels"
    | "removeLabels"
    | "state"
    | "comment"
    | "reply"
    | "review"
    | "merge";
  /** Of the issue or pull request. */
  itemId: string;
  /** As the approver sees it. */
  title: string;
  labels?: string[];
  createdAt: Date;
}

export interface GitHubIssue {
  getDetails(): Promise<GitHubIssueDetails>;
  setTitle(title: string): Promise<void>;
  setBody(bodyMarkdown: string): Promise<void>;
  addLabels(labels: string[]): Promise<void>;
  removeLabels(labels: string[]): Promise<void>;
  close(reason?: "completed" | "notPlanned"): Promise<void>;
  reopen(): Promise<void>;
  /** Comments, and a pull request's reviews, oldest first. */
  readDiscussion(options?: GitHubPageOptions): Promise<Cursor<GitHubDiscussionEntry>>;
  postComment(bodyMarkdown: string): Promise<void>;
}

export interface GitHubPullRequest extends GitHubIssue {
  getDetails(): Promise<GitHubPullRequestDetails>;
  /** Pass its `revision` to postReview(). A push can change the pages not yet read. */
  readDiff(options?: GitHubPageOptions): Promise<GitHubPullRequestDiff>;
  readDiffThreads(options?: GitHubPageOptions): Promise<Cursor<GitHubDiffThread>>;
  postReview(review: GitHubPullRequestReviewDraft): Promise<void>;
  /** `commentId` is any comment of the thread. */
  replyToDiffComment(commentId: string, bodyMarkdown: string): Promise<void>;
  merge(options?: GitHubPullRequestMergeOptions): Promise<void>;
}

/** After an error, such as a rate limit, next() can be called again and skips nothing. */
export interface Cursor<T> {
  /** Null at the end. */
  next(): Promise<T[] | null>;
}

export interface GitHubPageOptions {
  /** 50 by default, and at most 100. */
  resultsPerPage?: number;
}

// ---- Issues and pull requests ----

export type GitHubIssueState = "open" | "closed";

export interface GitHubActor {
  login: string;
  url: string;
  displayName?: string;
  avatarUrl?: string;
}

export interface GitHubLabel {
  name: string;
  color?: string;
  description?: string;
}

export interface GitHubRepoRef {
  owner: string;
  name: string;
  fullName: string;
  url: string;
}

export interface GitHubRepoMetadata extends GitHubRepoRef {
  visibility: "public" | "private" | "internal";
  description?: string;
}

export interface GitHubIssueSummary {
  repo: GitHubRepoRef;
  /** Its number, or a provisional id. */
  id: string;
  url: string;
  title: string;
  state: GitHubIssueState;
  author: GitHubActor | null;
  assignees: GitHubActor[];
  labels: GitHubLabel[];
  commentCount: number;
  createdAt: Date;
  updatedAt: Date;
  closedAt?: Date;
}

export interface GitHubIssueDetails extends GitHubIssueSummary {
  bodyMarkdown: string;
}

export interface GitHubPullRequestBranchRef {
  repo: GitHubRepoRef;
  ref: string;
  /** Empty for a queued pull request whose branch is not there yet. */
  sha: string;
}

export interface GitHubPullRequestSummary extends GitHubIssueSummary {
  head: GitHubPullRequestBranchRef;
  base: GitHubPullRequestBranchRef;
  draft: boolean;
  merged: boolean;
}

export interface GitHubPullRequestDetails extends GitHubIssueDetails, GitHubPullRequestSummary {
  commits: number;
  changedFiles: number;
  additions: number;
  deletions: number;
  requestedReviewers: GitHubActor[];
  /** Absent until GitHub has worked it out. */
  mergeable?: boolean;
}

export interface GitHubCreateIssueOptions {
  title: string;
  bodyMarkdown?: string;
  labels?: string[];
  assignees?: string[];
}

export interface GitHubCreatePullRequestOptions {
  title: string;
  bodyMarkdown?: string;
  /** The branch with the changes, or "user:branch". */
  head: string;
  base: string;
  draft?: boolean;
}

export interface GitHubPullRequestMergeOptions {
  method?: "merge" | "squash" | "rebase";
  commitTitle?: string;
  commitMessage?: string;
  /** The merge fails if the head has moved from here by the time it is approved. */
  expectedHeadSha?: string;
}

// ---- Lists ----

export interface GitHubIssueFilter extends GitHubPageOptions {
  state?: GitHubIssueState | "all";
  /** It must have every one. */
  labels?: string[];
  author?: string;
  /** A login, "none" or "*". */
  assignee?: string;
  sort?: "created" | "updated" | "comments";
  direction?: "asc" | "desc";
}

export interface GitHubIssueSearch extends GitHubIssueFilter {
  /** One phrase. Qualifiers such as "repo:" have no meaning in it. */
  text: string;
}

export interface GitHubPullRequestFilter extends GitHubPageOptions {
  state?: GitHubIssueState | "all";
  /** A branch, or "user:branch". */
  head?: string;
  base?: string;
  sort?: "created" | "updated" | "popularity" | "long-running";
  direction?: "asc" | "desc";
}

export interface GitHubPullRequestSearch extends Omit<GitHubIssueSearch, "sort" | "direction"> {
  draft?: boolean;
  merged?: boolean;
}

// ---- Discussions, diffs and reviews ----

export interface GitHubComment {
  id: string;
  url: string;
  author: GitHubActor | null;
  bodyMarkdown: string;
  createdAt: Date;
  updatedAt?: Date;
}

export type GitHubReviewDecision = "comment" | "approve" | "requestChanges";

export type GitHubDiscussionEntry =
  | (GitHubComment & { kind: "comment" })
  | (GitHubComment & {
      kind: "review";
      decision: GitHubReviewDecision;
      diffComments: GitHubSubmittedDiffComment[];
    });

export interface GitHubSubmittedDiffComment extends GitHubComment {
  target: GitHubDiffCommentTarget;
  threadId?: string;
}

export interface GitHubDiffThread {
  id: string;
  target: GitHubDiffCommentTarget;
  isOutdated: boolean;
  comments: (GitHubComment & { reviewId?: string })[];
}

export type GitHubDiffSide = "old" | "new";

/** Lines are numbered as in the file, on that side. */
export type GitHubDiffCommentTarget =
  | { subjectType: "file"; path: string }
  | {
      subjectType?: "line";
      path: string;
      line: number;
      side: GitHubDiffSide;
      startLine?: number;
      startSide?: GitHubDiffSide;
    };

export interface GitHubPullRequestRevision {
  baseSha: string;
  headSha: string;
}

export interface GitHubPullRequestDiff {
  revision: GitHubPullRequestRevision;
  files: Cursor<GitHubPullRequestDiffFile>;
}

export interface GitHubPullRequestDiffFile {
  path: string;
  previousPath?: string;
  status: "added" | "modified" | "removed" | "renamed" | "copied";
  additions: number;
  deletions: number;
  hunks: { header: string; lines: GitHubPullRequestDiffLine[] }[];
  /** GitHub gave no diff, as for a binary or very large file. */
  diffOmitted?: boolean;
}

export interface GitHubPullRequestDiffLine {
  kind: "context" | "added" | "removed";
  text: string;
  oldLineNumber?: number;
  newLineNumber?: number;
}

export interface GitHubPullRequestReviewDraft {
  revision: GitHubPullRequestRevision;
  decision: GitHubReviewDecision;
  bodyMarkdown?: string;
  diffComments?: { target: GitHubDiffCommentTarget; bodyMarkdown: string }[];
}
