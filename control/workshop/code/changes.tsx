// What differs between two versions, line by line.

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Loaded } from "../ui/states.tsx";
import { Badge, Exact, Hint, plural } from "../ui/text.tsx";
import type { Texts } from "./drafts.ts";
import { type EditorScript, useEditorScript } from "./editor.tsx";

const MAX_FILES = 30;
const MAX_LINES = 1500;
const MAX_COMPARING_MS = 300;

type Hunk = ReturnType<EditorScript["structuredPatch"]>["hunks"][number];

function Lines({ hunk }: { hunk: Hunk }): VNode {
  let number = hunk.newStart;
  return (
    <div class="hunk">
      {hunk.lines.map((line, index) => {
        const sign = line[0];
        const Tag = sign === "+" ? "ins" : sign === "-" ? "del" : "div";
        return (
          <Tag key={index} data-line={sign === "+" || sign === " " ? number++ : ""}>
            <Exact text={line.replace(/\r$/, "")} />
          </Tag>
        );
      })}
    </div>
  );
}

interface FileProps {
  script: EditorScript;
  name: string;
  before: string | undefined;
  after: string | undefined;
}

function FileChanges({ script, name, before, after }: FileProps): VNode {
  const hunks = useMemo(
    () =>
      script.structuredPatch(name, name, before ?? "", after ?? "", "", "", {
        context: 3,
        timeout: MAX_COMPARING_MS,
      })?.hunks,
    [before, after],
  );
  let room = MAX_LINES;
  const shown = hunks?.flatMap((hunk) => {
    const lines = hunk.lines.slice(0, Math.max(room, 0));
    room -= hunk.lines.length;
    return lines.length > 0 ? [<Lines key={hunk.newStart} hunk={{ ...hunk, lines }} />] : [];
  });
  return (
    <section class="changes">
      <h3>
        <Exact text={name} /> {before === undefined && <Badge kind="good">Added</Badge>}
        {after === undefined && <Badge kind="bad">Removed</Badge>}
      </h3>
      {shown ?? <Hint>Too much has changed to compare.</Hint>}
      {room < 0 && <Hint>And {plural(-room, "more line")}.</Hint>}
    </section>
  );
}

export function Changes({ before, after }: { before: Texts; after: Texts }): VNode {
  const names = [...new Set([...after.keys(), ...before.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .sort();
  return (
    <Loaded data={useEditorScript()} subject="the comparison">
      {(script) => (
        <>
          {names.slice(0, MAX_FILES).map((name) => (
            <FileChanges
              key={name}
              {...{ script, name }}
              before={before.get(name)}
              after={after.get(name)}
            />
          ))}
          {names.length === 0 && <Hint>No file has changed.</Hint>}
          {names.length > MAX_FILES && (
            <Hint>And {plural(names.length - MAX_FILES, "more file")}.</Hint>
          )}
        </>
      )}
    </Loaded>
  );
}
