// What the approver is told about a change.
import { block, code, paragraphs, quoted } from "../shared/markdown.ts";
import type { Data, DiffPost } from "./changes.ts";
import { nounOf } from "./remote.ts";

const VERDICTS = { comment: "Review", approve: "Approve", requestChanges: "Request changes to" };

const listed = (what: string, names: string[] = []): string | false =>
  names.length > 0 && `${what}: ${names.map(code).join(", ")}`;

const shown = (what: string, text?: string): string =>
  text ? paragraphs(`${what}:`, block(text)) : "";

function remark({ target, body }: DiffPost): string {
  const file = `On ${code(target.path)}`;
  if (target.subjectType === "file") return shown(file, body);
  const lines = target.startLine ? `lines ${target.startLine} to` : "line";
  return shown(`${file}, ${target.side} ${lines} ${target.line}`, body);
}

/** The title, and then the paragraphs. */
function partsOf({ change, subject }: Data, repo: string): [string, ...(string | false)[]] {
  const item = `${nounOf(subject)} ${repo}#${subject.id}`;
  switch (change.kind) {
    case "createIssue":
      return [
        `Create issue ${quoted(change.title)} in ${repo}`,
        `Title: ${code(change.title)}`,
        listed("Labels", change.labels),
        listed("Assignees", change.assignees),
        shown("Body", change.body),
      ];
    case "createPull":
      return [
        `Create ${change.draft ? "draft " : ""}pull request ${quoted(change.title)} in ${repo}`,
        `Title: ${code(change.title)}`,
        `From ${code(change.head)} into ${code(change.base)}.`,
        shown("Body", change.body),
      ];
    case "title":
      return [`Retitle ${item}`, `New title: ${code(change.title)}`];
    case "body":
      return [`Replace the body of ${item}`, shown("New body", change.body) || "It will be empty."];
    case "addLabels":
      return [`Add labels to ${item}`, listed("Labels", change.labels)];
    case "removeLabels":
      return [`Remove labels from ${item}`, listed("Labels", change.labels)];
    case "state":
      return [
        `${change.state === "open" ? "Reopen" : "Close"} ${item}`,
        `It will be ${change.state}${change.reason ? `, as ${code(change.reason)}` : ""}.`,
      ];
    case "comment":
      return [`Comment on ${item}`, shown("Comment", change.body)];
    case "reply":
      return [`Reply on ${item}`, shown(`Reply to ${code(change.thread.id)}`, change.body)];
    case "review":
      return [
        `${VERDICTS[change.decision]} ${item}`,
        `At commit ${code(change.sha || "its head")}.`,
        shown("Summary", change.body),
        ...change.posts.map(remark),
      ];
    case "merge":
      return [
        `Merge ${item}`,
        `Method: ${code(change.method ?? "merge")}. This cannot be reverted.`,
        change.sha
          ? `Only if its head is still ${code(change.sha)}.`
          : "It merges whatever its head is when this is applied.",
        shown("Commit title", change.title),
        shown("Commit message", change.body),
      ];
  }
}

export function wordingOf(data: Data, repo: string): { title: string; description: string } {
  const [title, ...parts] = partsOf(data, repo);
  const mentions = data.mentions.map((id) => `#${id}`);
  const note = listed("These will become the numbers of what those actions create", mentions);
  return { title, description: paragraphs(...parts, note) };
}
