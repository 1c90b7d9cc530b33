// Comments, reviews and diff threads, with the queued ones after the real ones.
import { collect, followedBy, mapPages, merged, type Source, sourceOf } from "../shared/cursor.ts";
import { markerOf } from "../shared/markers.ts";
import { actionIdOf, provisionalId } from "../shared/overlay.ts";
import type * as Api from "./api.d.ts";
import type { Post, Subject, ThreadRef } from "./changes.ts";
import { isOutdated, targetOf } from "./diff.ts";
import type { Queued, View } from "./view.ts";
import { commentOf } from "./wire.ts";

const DECISIONS: Record<string, Api.GitHubReviewDecision | undefined> = {
  APPROVED: "approve",
  CHANGES_REQUESTED: "requestChanges",
};

/** A comment on the diff, real or queued. */
interface Remark {
  comment: Api.GitHubComment;
  marker?: string;
  threadId: string;
  reviewId?: string;
  target: Api.GitHubDiffCommentTarget;
  isOutdated: boolean;
}

async function invent(view: View, { action, subject }: Queued, post: Post, suffix = "") {
  return {
    id: provisionalId(action) + suffix,
    url: view.remote.pageOf(subject),
    author: await view.remote.viewer(),
    bodyMarkdown: post.body,
    createdAt: action.created,
  } satisfies Api.GitHubComment;
}

/** What is still to be created has nothing on GitHub. */
const ifReal = <T>(view: View, subject: Subject, source: Source<T>): Source<T> =>
  view.creationOf(subject) ? sourceOf([]) : source;

const findRemark = (remarks: Remark[], { id, marker }: ThreadRef): Remark | undefined =>
  remarks.find((remark) => (marker ? remark.marker === marker : remark.comment.id === id));

async function readRemarks(view: View, subject: Subject): Promise<Remark[]> {
  const real = await collect(ifReal(view, subject, view.remote.diffComments(subject)));
  const remarks = real.map(
    (comment): Remark => ({
      comment: commentOf(comment),
      marker: markerOf(comment.body),
      threadId: String(comment.in_reply_to_id ?? comment.id),
      reviewId: comment.pull_request_review_id?.toString(),
      target: targetOf(comment),
      isOutdated: isOutdated(comment),
    }),
  );
  const isSent = ({ marker }: Post): boolean => remarks.some((remark) => remark.marker === marker);

  for (const queued of view.queuedFor(subject)) {
    const { change, action } = queued;
    if (change.kind === "reply" && !isSent(change)) {
      const first = findRemark(remarks, change.thread);
      const comment = await invent(view, queued, change);
      if (first) remarks.push({ ...first, comment, marker: change.marker, reviewId: undefined });
    }
    for (const [index, post] of change.kind === "review" ? change.posts.entries() : []) {
      if (isSent(post)) continue;
      const comment = await invent(view, queued, post, `.${index}`);
      const { marker, target } = post;
      const reviewId = provisionalId(action);
      remarks.push({ comment, marker, threadId: comment.id, reviewId, target, isOutdated: false });
    }
  }
  return remarks;
}

export async function readThreads(view: View, subject: Subject): Promise<Api.GitHubDiffThread[]> {
  const threads = new Map<string, Api.GitHubDiffThread>();
  for (const remark of await readRemarks(view, subject)) {
    const { threadId: id, target, isOutdated, comment, reviewId } = remark;
    const thread = threads.get(id) ?? { id, target, isOutdated, comments: [] };
    thread.comments.push({ ...comment, reviewId });
    threads.set(id, thread);
  }
  return [...threads.values()];
}

/** A provisional id stays good after its comment has a real one, through the marker. */
async function markerBehind(view: View, id: string): Promise<string | undefined> {
  const actionId = actionIdOf(id);
  const change = actionId ? (await view.overlay.find(actionId))?.data.change : undefined;
  if (change?.kind === "review") return change.posts[Number(id.split(".")[1])]?.marker;
  return change?.kind === "reply" ? change.marker : undefined;
}

/** GitHub takes replies only to a thread's first comment. */
export async function findThread(view: View, subject: Subject, id: string): Promise<ThreadRef> {
  const remarks = await readRemarks(view, subject);
  const found = findRemark(remarks, { id, marker: await markerBehind(view, id) });
  if (!found) throw new Error(`Pull request #${subject.id} has no diff comment ${id}.`);
  const first = actionIdOf(found.threadId) && findRemark(remarks, { id: found.threadId });
  return { id: found.threadId, marker: first ? first.marker : undefined };
}

export async function readDiscussion(view: View, subject: Subject) {
  type Entry = Api.GitHubDiscussionEntry;
  const { remote } = view;
  const remarks = subject.pull ? await readRemarks(view, subject) : [];
  const remarksIn = (id: string): Api.GitHubSubmittedDiffComment[] =>
    remarks
      .filter(({ reviewId }) => reviewId === id)
      .map(({ comment, threadId, target }) => ({ ...comment, threadId, target }));

  const sent = new Set<string | undefined>();
  const reviews: Entry[] = [];
  const real = subject.pull ? await collect(ifReal(view, subject, remote.reviews(subject))) : [];
  for (const { submitted_at: created_at, ...review } of real) {
    if (!created_at) continue; // the user's own draft
    sent.add(markerOf(review.body));
    reviews.push({
      ...commentOf({ ...review, created_at }),
      kind: "review",
      decision: DECISIONS[review.state] ?? "comment",
      diffComments: remarksIn(String(review.id)),
    });
  }
  const comments = mapPages(ifReal(view, subject, remote.comments(subject)), (page): Entry[] => {
    for (const { body } of page) sent.add(markerOf(body));
    return page.map((comment) => ({ ...commentOf(comment), kind: "comment" }));
  });

  const invented = new Map<string, Entry>();
  for (const queued of view.queuedFor(subject)) {
    const { change } = queued;
    if (change.kind !== "comment" && change.kind !== "review") continue;
    const comment = await invent(view, queued, change);
    invented.set(
      change.marker,
      change.kind === "comment"
        ? { ...comment, kind: "comment" }
        : {
            ...comment,
            kind: "review",
            decision: change.decision,
            diffComments: remarksIn(comment.id),
          },
    );
  }
  return followedBy(
    merged(comments, reviews, (a, b) => a.createdAt.getTime() - b.createdAt.getTime()),
    () => [...invented].flatMap(([marker, entry]) => (sent.has(marker) ? [] : [entry])),
  );
}
