// Makes gadgets of .gadget files that are chosen, or dropped anywhere on the page.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { resync } from "../app/live.ts";
import { explain } from "../app/server.ts";
import { overSocket } from "../app/socket.ts";
import { Button } from "../ui/button.tsx";
import { Icon } from "../ui/icon.tsx";
import { plural } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";

const PART = 256 * 1024;

/** The kernel checks each part. */
function importFile(file: File): Promise<void> {
  return overSocket(async (api) => {
    const archive = await api.beginImport();
    for (let at = 0; at < file.size; at += PART) {
      await archive.write(new Uint8Array(await file.slice(at, at + PART).arrayBuffer()));
    }
    await archive.finish();
  });
}

async function importFiles(files: File[]): Promise<void> {
  if (files.length === 0) return;
  const problems: string[] = [];
  for (const file of files) {
    toast(`Importing ${file.name}…`);
    await importFile(file).catch((error) => {
      const cause = error instanceof DOMException ? "It cannot be read as a file." : explain(error);
      problems.push(`${file.name} was not imported. ${cause}`);
    });
  }
  resync();
  const count = files.length - problems.length;
  const done = count > 0 ? [`Imported ${plural(count, "gadget")}.`] : [];
  toast([...done, ...problems.slice(0, 3)].join(" "), problems.length > 0 ? "problem" : "done");
}

export function Importer(): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [dropping, setDropping] = useState(false);
  useEffect(() => {
    const done = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      const onDrag = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        setDropping(type === "dragover" || (type === "dragleave" && event.relatedTarget !== null));
        if (type === "drop") void importFiles([...event.dataTransfer.files]);
      };
      addEventListener(type, onDrag, { signal: done.signal });
    }
    return () => done.abort();
  }, []);
  return (
    <>
      <Button icon="upload" onClick={() => input.current?.click()}>
        Import
      </Button>
      <input
        ref={input}
        type="file"
        accept=".gadget"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          void importFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
      {dropping && (
        <div class="dropping">
          <Icon name="upload" />
          Drop a .gadget file to import it
        </div>
      )}
    </>
  );
}
