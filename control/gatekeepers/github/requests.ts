// The requests that a change comes to. Declaring and sending both use these, so they cannot differ.
import { withMarker } from "../shared/markers.ts";
import { actionIdOf } from "../shared/overlay.ts";
import type { Change, Post, Subject, Undo } from "./changes.ts";
import { wireTargetOf } from "./diff.ts";
import type { Remote } from "./remote.ts";

const EVENTS = { comment: "COMMENT", approve: "APPROVE", requestChanges: "REQUEST_CHANGES" };

export interface Step {
  method: string;
  url: string;
  body?: string;
  /** If it creates something: its marker, and the path of the list that it will be in. */
  creates?: { marker: string; list: string };
}

const segmentFor = (id: string): string => (actionIdOf(id) ? "{}" : id);
const marked = ({ body, marker }: Post): string => withMarker(body, marker);

export function stepsOf(remote: Remote, subject: Subject, change: Change | Undo): Step[] {
  const [issue, pull] = ["issues", "pulls"].map((path) => `${path}/${segmentFor(subject.id)}`);
  const step = (method: string, path: string, body?: object): Step => ({
    method,
    url: `${remote.url}/${path}`,
    body: body && JSON.stringify(body),
  });
  const patch = (body: object): Step[] => [step("PATCH", subject.pull ? pull : issue, body)];
  const create = (list: string, post: Post, fields: object = {}, path = list): Step => ({
    ...step("POST", path, { ...fields, body: marked(post) }),
    creates: { marker: post.marker, list },
  });

  switch (change.kind) {
    case "createIssue": {
      const { title, labels, assignees } = change;
      return [create("issues", change, { title, labels, assignees })];
    }
    case "createPull": {
      const { title, head, base, draft } = change;
      return [create("pulls", change, { title, head, base, draft })];
    }
    case "title":
      return patch({ title: change.title });
    case "body":
      return patch({ body: change.body });
    case "state":
      return patch({ state: change.state, state_reason: subject.pull ? undefined : change.reason });
    case "addLabels":
      return [step("POST", `${issue}/labels`, { labels: change.labels })];
    case "removeLabels":
      return change.labels.map((name) =>
        step("DELETE", `${issue}/labels/${encodeURIComponent(name)}`),
      );
    case "comment":
      return [create(`${issue}/comments`, change)];
    case "reply": {
      const path = `${pull}/comments/${segmentFor(change.thread.id)}/replies`;
      return [create(`${pull}/comments`, change, {}, path)];
    }
    case "review": {
      // A review takes comments on lines only. One on a whole file is a request of its own.
      const commit_id = change.sha || undefined;
      const comments = change.posts
        .filter(({ target }) => target.subjectType !== "file")
        .map((post) => ({ ...wireTargetOf(post.target), body: marked(post) }));
      const onFiles = change.posts
        .filter(({ target }) => target.subjectType === "file")
        .map((post) =>
          create(`${pull}/comments`, post, { commit_id, ...wireTargetOf(post.target) }),
        );
      const fields = { commit_id, event: EVENTS[change.decision], comments };
      return [create(`${pull}/reviews`, change, fields), ...onFiles];
    }
    case "merge": {
      const { method: merge_method, title: commit_title, body: commit_message, sha } = change;
      return [step("PUT", `${pull}/merge`, { merge_method, commit_title, commit_message, sha })];
    }
    case "deleteComment":
      return [step("DELETE", `issues/comments/${change.id}`)];
    case "deleteReply":
      return [step("DELETE", `pulls/comments/${change.id}`)];
  }
}
