// Saves every audit entry that the filters match.

import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type AuditEntry, type AuditQuery, api, explain } from "../app/server.ts";
import { Button, Controls } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { download } from "../ui/download.ts";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Note } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import { CSV_HEAD, csvLine } from "./csv.ts";

interface Format {
  label: string;
  extension: string;
  head: string;
  line(entry: AuditEntry): string;
}

const FORMATS: Format[] = [
  { label: "CSV, for a spreadsheet", extension: "csv", head: CSV_HEAD, line: csvLine },
  {
    label: "JSON Lines",
    extension: "jsonl",
    head: "",
    line: (entry) => `${JSON.stringify(entry)}\n`,
  },
];

const entries = (count: number): string =>
  `${count.toLocaleString()} ${count === 1 ? "entry" : "entries"}`;

/** What has been read so far. It outlasts a failure, so that the export can go on from there. */
interface Progress {
  parts: Blob[];
  count: number;
  cursor?: string | null;
}

function Exporting(props: { format: Format; filter: AuditQuery; close(): void }): VNode {
  const { format, filter, close } = props;
  const [progress, setProgress] = useState<Progress>({
    parts: [new Blob([format.head])],
    count: 0,
  });
  const [problem, setProblem] = useState("");

  useLayoutEffect(() => {
    const { parts, count, cursor } = progress;
    if (cursor === null) {
      download(
        `audit-${new Date().toISOString().slice(0, 10)}.${format.extension}`,
        new Blob(parts),
      );
      close();
      toast(`Exported ${entries(count)}.`);
      return;
    }
    setProblem("");
    api()
      .getAdminApi()
      .listAudit({ ...filter, cursor, newestFirst: true })
      .then(
        (page) =>
          setProgress({
            parts: [...parts, new Blob([page.entries.map(format.line).join("")])],
            count: count + page.entries.length,
            cursor: page.cursor,
          }),
        (error) => setProblem(explain(error)),
      );
  }, [progress]);

  return (
    <Dialog title="Exporting the audit log" onClose={close}>
      <p class={problem ? "hint" : "loading"}>{entries(progress.count)} so far</p>
      <div role="alert">{problem && <Note kind="problem">{problem}</Note>}</div>
      <Controls>
        <Button onClick={close}>Cancel</Button>
        {problem && <Button onClick={() => setProgress({ ...progress })}>Try again</Button>}
      </Controls>
    </Dialog>
  );
}

export function ExportMenu({ filter }: { filter: AuditQuery }): VNode {
  return (
    <Menu labelled label="Export" icon="download">
      {FORMATS.map((format) => (
        <MenuItem
          key={format.extension}
          onSelect={() => openDialog((close) => <Exporting {...{ format, filter, close }} />)}
        >
          {format.label}
        </MenuItem>
      ))}
    </Menu>
  );
}
