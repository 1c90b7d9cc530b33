// The shapes of the gadget's arguments. The limits are GitHub's, or one action's.
import type { Check } from "../shared/arguments.ts";
import * as is from "../shared/arguments.ts";
import type { GitHubDiffCommentTarget } from "./api.d.ts";
import { PAGE_MAX } from "./rest.ts";

const { optional } = is;

export const title = is.filledText(256);
export const body = is.text(65_000); // leaving room for the marker
export const comment = is.filledText(65_000);
export const labels = is.listOf(is.filledText(50), 32);
export const reason = optional(is.oneOf("completed", "notPlanned"));

const login = is.matching(/^[\w-]{1,100}(\[bot\])?$/, "a GitHub login");
const branch = is.matching(/^([\w-]+:)?[^\s:~^?*[\\]{1,255}$/, "a branch's name");
const state = optional(is.oneOf("open", "closed", "all"));
const direction = optional(is.oneOf("asc", "desc"));

const idLike =
  (pattern: RegExp): Check<string> =>
  (value, name) =>
    is.matching(pattern, 'an id such as "42" or "~1"')(
      typeof value === "number" ? String(value) : value,
      name,
    );
export const id = idLike(/^~?[1-9]\d{0,14}$/);
export const commentId = idLike(/^~?[1-9]\d{0,14}(\.\d+)?$/);

const resultsPerPage: Check<number> = (value, name) =>
  Math.min(is.integer(1, Number.MAX_SAFE_INTEGER)(value ?? 50, name), PAGE_MAX);
export const page = is.record({ resultsPerPage });

const common = {
  resultsPerPage,
  state,
  labels: optional(labels),
  author: optional(login),
  assignee: optional((value, name) => (value === "*" ? value : login(value, name))),
};
const issueMembers = {
  ...common,
  sort: optional(is.oneOf("created", "updated", "comments")),
  direction,
};
const text = is.text(256);

export const issueFilter = is.record(issueMembers);
export const issueSearch = is.record({ ...issueMembers, text });
export const pullFilter = is.record({
  resultsPerPage,
  state,
  head: optional(branch),
  base: optional(branch),
  sort: optional(is.oneOf("created", "updated", "popularity", "long-running")),
  direction,
});
export const pullSearch = is.record({
  ...common,
  text,
  merged: optional(is.flag),
  draft: optional(is.flag),
});

export const newIssue = is.record({
  title,
  bodyMarkdown: optional(body),
  labels: optional(labels),
  assignees: optional(is.listOf(login, 10)),
});
export const newPull = is.record({
  title,
  bodyMarkdown: optional(body),
  head: branch,
  base: branch,
  draft: optional(is.flag),
});

const sha = is.matching(/^[0-9a-f]{0,64}$/, "a commit's SHA");
export const merge = is.record({
  method: optional(is.oneOf("merge", "squash", "rebase")),
  commitTitle: optional(title),
  commitMessage: optional(body),
  expectedHeadSha: optional(sha),
});

const line = is.integer(1, 2 ** 31 - 1);
const side = is.oneOf("old", "new");
const place = is.record({
  path: is.filledText(4096),
  subjectType: optional(is.oneOf("line", "file")),
});
const lines = is.record({ line, side, startLine: optional(line), startSide: optional(side) });

const target: Check<GitHubDiffCommentTarget> = (value, name) => {
  const { path, subjectType = "line" } = place(value, name);
  return subjectType === "file"
    ? { subjectType, path }
    : { subjectType, path, ...lines(value, name) };
};

export const review = is.record({
  revision: is.record({ headSha: sha }),
  decision: is.oneOf("comment", "approve", "requestChanges"),
  bodyMarkdown: optional(body),
  diffComments: optional(is.listOf(is.record({ target, bodyMarkdown: comment }), 200)),
});
