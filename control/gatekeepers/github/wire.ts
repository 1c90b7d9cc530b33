// What GitHub sends, and its translation into what a gadget gets.
import { withoutMarkers } from "../shared/markers.ts";
import type * as Api from "./api.d.ts";

export interface User {
  login: string;
  html_url: string;
  name?: string | null;
  avatar_url?: string;
}

export interface Repo {
  name: string;
  full_name: string;
  html_url: string;
  owner: User;
  private: boolean;
  visibility?: Api.GitHubRepoMetadata["visibility"];
  description?: string | null;
}

/** An issue or a pull request. */
export interface Item {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
  state: Api.GitHubIssueState;
  state_reason?: string | null;
  user: User | null;
  assignees?: User[] | null;
  labels: { name: string; color?: string | null; description?: string | null }[];
  comments?: number;
  created_at: string;
  updated_at: string;
  closed_at?: string | null;
  /** Only in a pull request that is given as an issue. */
  pull_request?: object;
}

interface Branch {
  ref: string;
  sha: string;
  /** Null once a fork has been deleted. */
  repo: Repo | null;
}

export interface Pull extends Item {
  head: Branch;
  base: Branch;
  draft?: boolean;
  merged_at?: string | null;
  mergeable?: boolean | null;
  requested_reviewers?: User[] | null;
  commits?: number;
  additions?: number;
  deletions?: number;
  changed_files?: number;
}

export interface Comment {
  id: number;
  html_url: string;
  user: User | null;
  body?: string | null;
  created_at: string;
  updated_at?: string;
}

export interface Review extends Omit<Comment, "created_at"> {
  state: string;
  submitted_at?: string | null;
}

export interface DiffComment extends Comment {
  pull_request_review_id?: number | null;
  in_reply_to_id?: number | null;
  path: string;
  subject_type?: "line" | "file";
  line?: number | null;
  original_line?: number | null;
  start_line?: number | null;
  original_start_line?: number | null;
  side?: "LEFT" | "RIGHT" | null;
  start_side?: "LEFT" | "RIGHT" | null;
}

export interface File {
  filename: string;
  previous_filename?: string;
  status: string;
  additions: number;
  deletions: number;
  patch?: string;
}

export interface Comparison {
  base_commit: { sha: string };
  total_commits: number;
  commits: { sha: string }[];
  files?: File[];
}

export type Details = Api.GitHubIssueDetails | Api.GitHubPullRequestDetails;

export const isPull = (item: Item): item is Pull => "head" in item;

export const dateOf = (text?: string | null): Date | undefined =>
  text ? new Date(text) : undefined;

export function actorOf({ login, html_url, name, avatar_url }: User): Api.GitHubActor {
  return { login, url: html_url, displayName: name ?? undefined, avatarUrl: avatar_url };
}

export function repoRefOf({ owner, name, full_name, html_url }: Repo): Api.GitHubRepoRef {
  return { owner: owner.login, name, fullName: full_name, url: html_url };
}

export function metadataOf(repo: Repo): Api.GitHubRepoMetadata {
  const visibility = repo.visibility ?? (repo.private ? "private" : "public");
  return { ...repoRefOf(repo), description: repo.description ?? undefined, visibility };
}

export function detailsOf(item: Item, repo: Api.GitHubRepoRef): Details {
  const issue: Api.GitHubIssueDetails = {
    repo,
    id: String(item.number),
    url: item.html_url,
    title: item.title,
    bodyMarkdown: withoutMarkers(item.body),
    state: item.state,
    author: item.user && actorOf(item.user),
    assignees: (item.assignees ?? []).map(actorOf),
    labels: item.labels.map(({ name, color, description }) => ({
      name,
      color: color ?? undefined,
      description: description ?? undefined,
    })),
    commentCount: item.comments ?? 0,
    createdAt: new Date(item.created_at),
    updatedAt: new Date(item.updated_at),
    closedAt: dateOf(item.closed_at),
  };
  if (!isPull(item)) return issue;
  const branchOf = ({ ref, sha, repo: home }: Branch): Api.GitHubPullRequestBranchRef => ({
    ref,
    sha,
    repo: home ? repoRefOf(home) : repo,
  });
  return {
    ...issue,
    head: branchOf(item.head),
    base: branchOf(item.base),
    draft: item.draft ?? false,
    merged: Boolean(item.merged_at),
    mergeable: item.mergeable ?? undefined,
    requestedReviewers: (item.requested_reviewers ?? []).map(actorOf),
    commits: item.commits ?? 0,
    additions: item.additions ?? 0,
    deletions: item.deletions ?? 0,
    changedFiles: item.changed_files ?? 0,
  };
}

export function commentOf(comment: Comment): Api.GitHubComment {
  return {
    id: String(comment.id),
    url: comment.html_url,
    author: comment.user && actorOf(comment.user),
    bodyMarkdown: withoutMarkers(comment.body),
    createdAt: new Date(comment.created_at),
    updatedAt: dateOf(comment.updated_at),
  };
}
