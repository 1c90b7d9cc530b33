// Diffs, and places in them.
import type * as Api from "./api.d.ts";
import type * as Wire from "./wire.ts";

type DiffFile = Api.GitHubPullRequestDiffFile;

const STATUSES = ["added", "removed", "renamed", "copied"] as const;

function hunksOf(patch: string): DiffFile["hunks"] {
  const hunks: DiffFile["hunks"] = [];
  let [oldLine, newLine] = [0, 0];
  for (const line of patch.split("\n")) {
    const start = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/.exec(line);
    const [lines, text] = [hunks.at(-1)?.lines, line.slice(1)];
    if (start) {
      hunks.push({ header: line, lines: [] });
      [oldLine, newLine] = [Number(start[1]), Number(start[2])];
    } else if (line[0] === "+") {
      lines?.push({ kind: "added", text, newLineNumber: newLine++ });
    } else if (line[0] === "-") {
      lines?.push({ kind: "removed", text, oldLineNumber: oldLine++ });
    } else if (line[0] === " ") {
      lines?.push({ kind: "context", text, oldLineNumber: oldLine++, newLineNumber: newLine++ });
    }
  }
  return hunks;
}

export function diffFileOf(file: Wire.File): DiffFile {
  return {
    path: file.filename,
    previousPath: file.previous_filename,
    status: STATUSES.find((status) => status === file.status) ?? "modified",
    additions: file.additions,
    deletions: file.deletions,
    diffOmitted: !file.patch,
    hunks: hunksOf(file.patch ?? ""),
  };
}

/** A comment whose line has left the diff keeps only its original one. */
export const isOutdated = (comment: Wire.DiffComment): boolean =>
  comment.subject_type !== "file" && comment.line == null;

export function targetOf(comment: Wire.DiffComment): Api.GitHubDiffCommentTarget {
  const { path } = comment;
  const line = comment.line ?? comment.original_line;
  if (comment.subject_type === "file" || line == null) return { subjectType: "file", path };
  const sideOf = (side?: string | null): Api.GitHubDiffSide => (side === "LEFT" ? "old" : "new");
  const startLine = isOutdated(comment) ? comment.original_start_line : comment.start_line;
  const range = startLine && { startLine, startSide: sideOf(comment.start_side ?? comment.side) };
  return { subjectType: "line", path, line, side: sideOf(comment.side), ...(range || {}) };
}

export function wireTargetOf(target: Api.GitHubDiffCommentTarget): Partial<Wire.DiffComment> {
  if (target.subjectType === "file") return { path: target.path, subject_type: "file" };
  const { path, line, side, startLine, startSide = side } = target;
  const sides = { old: "LEFT", new: "RIGHT" } as const;
  const range = startLine && { start_line: startLine, start_side: sides[startSide] };
  return { path, line, side: sides[side], ...(range || {}) };
}
