// The data and results of actions. They are stored, so their shapes can only grow.
import type { Action as AnyAction, Context as AnyContext } from "ngx_cos:gatekeeper";
import type * as Api from "./api.d.ts";

/** Text that becomes a new thing on GitHub, and the marker by which it is found there. */
export interface Post {
  body: string;
  marker: string;
}

export interface DiffPost extends Post {
  target: Api.GitHubDiffCommentTarget;
}

/** A thread's first comment. One that is queued has no id yet, and is known by its marker. */
export interface ThreadRef {
  id: string;
  marker?: string;
}

export type Creation =
  | (Post & { kind: "createIssue"; title: string; labels?: string[]; assignees?: string[] })
  | (Post & { kind: "createPull"; title: string; head: string; base: string; draft?: boolean });

export type Edit =
  | { kind: "title"; title: string }
  | { kind: "body"; body: string }
  | { kind: "addLabels" | "removeLabels"; labels: string[] }
  | { kind: "state"; state: Api.GitHubIssueState; reason?: string };

export type Change =
  | Creation
  | Edit
  | (Post & { kind: "comment" })
  | (Post & { kind: "reply"; thread: ThreadRef })
  | (Post & { kind: "review"; decision: Api.GitHubReviewDecision; sha: string; posts: DiffPost[] })
  | { kind: "merge"; method?: string; title?: string; body?: string; sha?: string };

/** An issue or a pull request. Its id is a number, or provisional. */
export interface Subject {
  id: string;
  pull: boolean;
}

export interface Data {
  change: Change;
  /** A creation's has an empty id. */
  subject: Subject;
  /** The provisional ids in its text that are to be rewritten. */
  mentions: string[];
}

/** How to undo a change: by an edit, or by deleting a comment. */
export type Undo = Edit | { kind: "deleteComment" | "deleteReply"; id: number };

export interface Result {
  /** Of what a creation made. */
  number?: number;
  undo?: Undo;
}

export type Context = AnyContext<Data, Result>;
export type Action = AnyAction<Data, Result>;

export const isCreation = (change: Change): change is Creation =>
  change.kind === "createIssue" || change.kind === "createPull";

/** GitHub ignores the case of labels and logins. */
export const same = (a?: string, b?: string): boolean => a?.toLowerCase() === b?.toLowerCase();

export const hasLabel = (item: { labels: { name: string }[] }, name: string): boolean =>
  item.labels.some((label) => same(label.name, name));

/** A copy in which each mention such as "#~3" is replaced by "#" and what `replace` gives. */
export function rewriteMentions(change: Change, replace: (id: string) => string): Change {
  const rewrite = <Part extends object>(part: Part): Part => {
    const copy = { ...part };
    for (const key of ["title", "body"]) {
      const text: unknown = Reflect.get(part, key);
      if (typeof text !== "string") continue;
      Reflect.set(
        copy,
        key,
        text.replace(/#(~\d+)\b/g, (_, id: string) => `#${replace(id)}`),
      );
    }
    return copy;
  };
  return rewrite(
    change.kind === "review" ? { ...change, posts: change.posts.map(rewrite) } : change,
  );
}
