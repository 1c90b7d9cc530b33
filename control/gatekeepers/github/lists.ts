// Lists and searches. Open actions can add an entry, change it, move it or take it out.
import { mapPages, merged, type Source } from "../shared/cursor.ts";
import type * as Api from "./api.d.ts";
import { type Change, hasLabel, isCreation, same } from "./changes.ts";
import type { Remote } from "./remote.ts";
import { ifMissing } from "./rest.ts";
import type { View } from "./view.ts";
import * as Wire from "./wire.ts";

/** Any of the four methods' options, with the defaults filled in. */
export interface Filter extends Partial<Omit<Api.GitHubPullRequestSearch, "state">> {
  pull: boolean;
  state: Api.GitHubIssueState | "all";
  head?: string;
  base?: string;
  sort?: string;
  direction: "asc" | "desc";
  resultsPerPage: number;
}

const SORT_KEYS: Record<string, ((details: Wire.Details) => number) | undefined> = {
  created: ({ createdAt }) => createdAt.getTime(),
  updated: ({ updatedAt }) => updatedAt.getTime(),
  comments: ({ commentCount }) => commentCount,
};

/** A quoted phrase has no escapes that can be relied on, so nothing that might end it is kept. */
const plain = (text: string): string => text.replace(/["\\\p{Cc}\p{Pi}\p{Pf}\s]+/gu, " ").trim();

function searchTerms(remote: Remote, filter: Filter): string {
  const { text = "", state, labels = [], author, assignee, merged, draft } = filter;
  const assigned = { none: "no:assignee", "*": "assignee:*" };
  return [
    `repo:${remote.ref.fullName}`,
    filter.pull ? "is:pr" : "is:issue",
    state !== "all" && `state:${state}`,
    ...labels.map((label) => `label:"${plain(label)}"`),
    author && `author:${author}`,
    assignee === "none" || assignee === "*"
      ? assigned[assignee]
      : assignee && `assignee:${assignee}`,
    merged !== undefined && (merged ? "is:merged" : "is:unmerged"),
    draft !== undefined && `draft:${draft}`,
    plain(text) && `"${plain(text)}"`,
  ]
    .filter(Boolean)
    .join(" ");
}

function search(remote: Remote, filter: Filter): Source<Wire.Item> {
  const { pull, sort, direction: order, resultsPerPage: per_page } = filter;
  const query = { q: searchTerms(remote, filter), sort, order, per_page };
  return mapPages(remote.rest.list<Wire.Item>(`${remote.api}/search/issues`, query), (page) => {
    // The query is not trusted to have kept the search inside the repository.
    const own = page.filter(({ html_url, number }) => {
      const path = `/${remote.ref.fullName}/${pull ? "pull" : "issues"}/${number}`;
      return same(html_url.slice(-path.length), path);
    });
    return pull ? asPulls(remote, own) : own;
  });
}

/** A search gives pull requests as issues, with no branches. */
async function asPulls(remote: Remote, found: Wire.Item[]): Promise<Wire.Item[]> {
  const pulls: Wire.Item[] = [];
  for (const item of found) {
    pulls.push(Wire.isPull(item) ? item : await remote.item({ id: `${item.number}`, pull: true }));
  }
  return pulls;
}

function list(remote: Remote, filter: Filter): Source<Wire.Item> {
  const { state, sort, direction, head, base, labels, author, assignee } = filter;
  const common = { state, sort, direction, per_page: filter.resultsPerPage };
  if (filter.pull) return remote.list("pulls", { ...common, head, base });
  const query = { ...common, labels: labels?.join(",") || undefined, creator: author, assignee };
  return mapPages(remote.list<Wire.Item>("issues", query), (page) =>
    page.filter((item) => !item.pull_request),
  );
}

function isAssigned({ assignees }: Wire.Details, wanted: string): boolean {
  if (wanted === "none" || wanted === "*") return assignees.length > 0 === (wanted === "*");
  return assignees.some(({ login }) => same(login, wanted));
}

/** Everything but the text. */
function passes(details: Wire.Details, filter: Filter): boolean {
  const { state, labels = [], author, assignee, head, base, merged, draft } = filter;
  return (
    (state === "all" || details.state === state) &&
    labels.every((name) => hasLabel(details, name)) &&
    (!author || same(details.author?.login, author)) &&
    (!assignee || isAssigned(details, assignee)) &&
    (!("head" in details) ||
      ((!head || same(`${details.head.repo.owner}:${details.head.ref}`, head)) &&
        (!base || details.base.ref === base) &&
        (merged ?? details.merged) === details.merged &&
        (draft ?? details.draft) === details.draft))
  );
}

const contains = (text: string, phrase = ""): boolean =>
  plain(text).toLowerCase().includes(plain(phrase).toLowerCase());

/** Whether GitHub could leave out, or misplace, an item because it has not seen this change. */
function needsPlacing(change: Change, filter: Filter): boolean {
  if (isCreation(change) || filter.sort === "updated") return true;
  const wording = "title" in change ? change.title : "body" in change ? change.body : "";
  switch (change.kind) {
    case "state":
      return change.state === filter.state;
    case "merge":
      return filter.state === "closed" || filter.merged === true;
    case "addLabels":
      return change.labels.some((name) => filter.labels?.some((wanted) => same(wanted, name)));
    case "title":
    case "body":
    case "comment":
      return (
        (change.kind === "comment" && filter.sort === "comments") ||
        (Boolean(filter.text) && contains(wording ?? "", filter.text))
      );
    default:
      return false;
  }
}

/** Our stand-in for GitHub's search. It knows the title, the body and the queued comments. */
function hasText(view: View, details: Wire.Details, filter: Filter): boolean {
  const comments = view
    .queuedFor({ id: details.id, pull: filter.pull })
    .flatMap(({ change }) => (change.kind === "comment" ? [change.body] : []));
  const texts = [details.title, details.bodyMarkdown, ...comments];
  return texts.some((text) => contains(text, filter.text));
}

/** The entries that are placed by us, in the order of `direction` when all else is equal. */
async function placed(view: View, filter: Filter): Promise<Wire.Details[]> {
  const ids = view.queued
    .filter(({ subject, change }) => subject.pull === filter.pull && needsPlacing(change, filter))
    .map(({ subject }) => subject.id);
  const entries: Wire.Details[] = [];
  for (const id of new Set(ids)) {
    const details = await view.details({ id, pull: filter.pull }).catch(ifMissing);
    if (details && passes(details, filter) && hasText(view, details, filter)) entries.push(details);
  }
  return filter.direction === "desc" ? entries.reverse() : entries;
}

function summaryOf(details: Wire.Details): Api.GitHubIssueSummary {
  const { bodyMarkdown, mergeable, requestedReviewers, ...rest } =
    details as Api.GitHubPullRequestDetails;
  const { commits, additions, deletions, changedFiles, ...summary } = rest;
  return summary;
}

export async function listItems(view: View, filter: Filter) {
  const { remote } = view;
  const extras = await placed(view, filter);
  // Pages shift when something is created or changed between two of them.
  const seen = new Set(extras.map(({ id }) => id));

  const isKept = (item: Wire.Item, details: Wire.Details): boolean => {
    if (!view.queuedFor({ id: details.id, pull: filter.pull }).length) return true;
    const reworded =
      contains(`${item.title}\n${item.body}`, filter.text) && !hasText(view, details, filter);
    return passes(details, filter) && !reworded;
  };
  const source = (filter.text === undefined ? list : search)(remote, filter);
  const real = mapPages(source, async (page) => {
    await view.overlay.recheck();
    const entries: Wire.Details[] = [];
    for (const item of page) {
      if (seen.has(String(item.number)) || view.isSimulated(item)) continue;
      const details = await view.detailsOf(item);
      if (isKept(item, details)) entries.push(details);
    }
    for (const { id } of entries) seen.add(id);
    return entries;
  });

  const key = SORT_KEYS[filter.sort ?? ""] ?? (() => 0);
  const sign = filter.direction === "asc" ? 1 : -1;
  const sorted = merged(real, extras, (a, b) => sign * (key(a) - key(b)));
  return mapPages(sorted, (page) => page.map(summaryOf));
}
