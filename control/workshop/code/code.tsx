// Editing a gadget's files. A save makes a version, which every open page then loads.

import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { ofGadget } from "../app/live.ts";
import { api, type CodeChange, complaint, explain, type GadgetInfo } from "../app/server.ts";
import { overSocket } from "../app/socket.ts";
import { Store, useStore } from "../app/store.ts";
import { Button, Controls } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Input } from "../ui/field.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Exact, Hint, Note, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import {
  conflictsWith,
  discard,
  drafts,
  edit,
  noteSaved,
  prune,
  type Texts,
  withDrafts,
} from "./drafts.ts";
import { FileEditor } from "./editor.tsx";

const FIRST = ["client.js", "server.js"];
const chosenFile = new Store("client.js");

interface Saved {
  version: number;
  texts: Texts;
}

interface Setback {
  text: string;
  /** The code does not load, and can be saved all the same. */
  forceable?: boolean;
}

export async function loadTexts(id: string, version: number): Promise<Texts> {
  return new Map(Object.entries(await api().openGadget(id).getFiles({ version })));
}

async function loadSaved(id: string): Promise<Saved> {
  const version = await api().openGadget(id).getMetadata().version;
  return { version, texts: await loadTexts(id, version) };
}

function sortedNames(texts: Texts): string[] {
  const others = [...texts.keys()].filter((name) => !FIRST.includes(name)).sort();
  return [...FIRST.filter((name) => texts.has(name)), ...others];
}

const describe = ({ file, line, message }: CodeChange["problems"][number]): string =>
  `${file}${line === null ? "" : `:${line}`}: ${message}`;

/** With `from`, that file gets the new name. */
function askForName(saved: Texts, from?: string): void {
  const help = "As in notes.md, or lib/dates.js. The server can import .js and .json files.";
  ask({
    title: from ? "Rename the file" : "New file",
    content: <Input label="Name" name="name" required autofocus defaultValue={from} help={help} />,
    confirm: from ? "Rename" : "Add",
    async run(field) {
      const [name, texts] = [field("name").trim(), withDrafts(saved)];
      if (texts.has(name)) throw complaint("There is a file of that name already.");
      edit(saved, name, (from && texts.get(from)) ?? "");
      if (from) edit(saved, from, null);
      chosenFile.value = name;
      return undefined;
    },
  });
}

function askToDiscard(): void {
  ask({
    title: "Discard your changes?",
    content: <Hint>Every file goes back to how it was last saved.</Hint>,
    confirm: "Discard",
    danger: true,
    run: async () => void discard(),
  });
}

function FileMenu({ saved, name }: { saved: Texts; name: string | undefined }): VNode {
  return (
    <Menu label="File commands" icon="more">
      <MenuItem onSelect={() => askForName(saved)}>New file</MenuItem>
      {name && <MenuItem onSelect={() => askForName(saved, name)}>Rename this file</MenuItem>}
      {name && (
        <MenuItem danger onSelect={() => edit(saved, name, null)}>
          Remove this file
        </MenuItem>
      )}
      {drafts.value.size > 0 && (
        <MenuItem danger onSelect={askToDiscard}>
          Discard all changes
        </MenuItem>
      )}
    </Menu>
  );
}

function Workbench(props: { id: string; saved: Saved; reload(): Promise<void> }): VNode {
  const { id, saved, reload } = props;
  const changes = useStore(drafts);
  const chosen = useStore(chosenFile);
  const [saving, setSaving] = useState(false);
  const [setback, setSetback] = useState<Setback>();
  useLayoutEffect(() => prune(saved.texts), [saved]);

  const texts = withDrafts(saved.texts);
  const names = sortedNames(texts);
  const name = texts.has(chosen) ? chosen : names[0];
  const conflicts = saving ? [] : conflictsWith(saved.texts);
  const ready = changes.size > 0 && conflicts.length === 0;

  async function save(force = false): Promise<void> {
    if (saving) return;
    setSaving(true);
    setSetback(undefined);
    const sent = drafts.value;
    const files = Object.fromEntries([...sent].map(([file, { text }]) => [file, text]));
    try {
      const { version, problems } = await overSocket((kernel) =>
        kernel.openGadget(id).changeFiles(files, { expectedVersion: saved.version, force }),
      );
      noteSaved(sent);
      toast(`Saved as version ${version}.`);
      if (problems.length > 0) {
        setSetback({
          text: `Saved, but it does not load yet.\n${problems.map(describe).join("\n")}`,
        });
      }
    } catch (error) {
      const forceable = Object(error).code === "load-failed";
      setSetback({ text: `Not saved. ${explain(error)}`, forceable });
    }
    await reload();
    setSaving(false);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (ready) void save();
  }

  const state = changes.size > 0 ? "Not saved" : `Version ${saved.version}`;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a shortcut for the Save button within
    <div class="workbench fill" onKeyDown={onKeyDown}>
      <div class="toolbar">
        <select
          aria-label="File"
          value={name}
          onChange={(event) => (chosenFile.value = event.currentTarget.value)}
        >
          {names.map((each) => (
            <option key={each} value={each}>
              {changes.has(each) ? `${each} •` : each}
            </option>
          ))}
        </select>
        <FileMenu saved={saved.texts} name={name} />
        <span class="hint gap">{saving ? "Saving…" : state}</span>
        <Button kind="primary" disabled={!ready} onClick={() => save()}>
          Save
        </Button>
      </div>
      <div id="setback" role="alert">
        {conflicts.length > 0 && (
          <Note kind="problem">
            Someone else has saved <Words text={conflicts.join(", ")} /> since you began. Versions
            shows what they changed.
            <Controls>
              <Button onClick={() => save()}>Replace theirs with mine</Button>
              <Button onClick={askToDiscard}>Discard mine</Button>
            </Controls>
          </Note>
        )}
        {setback && (changes.size > 0 || !setback.forceable) && (
          <Note kind="bad">
            <Exact text={setback.text} />
            {setback.forceable && ready && (
              <Controls>
                <Button onClick={() => save(true)}>Save anyway</Button>
              </Controls>
            )}
          </Note>
        )}
      </div>
      {name === undefined ? (
        <Empty icon="code" title="There are no files" text="Add a client.js or a server.js." />
      ) : (
        <FileEditor
          name={name}
          text={texts.get(name) ?? ""}
          onChange={(file, text) => edit(saved.texts, file, text)}
        />
      )}
      <Hint>Ctrl+S saves. To leave the editor by keyboard, press Esc and then Tab.</Hint>
    </div>
  );
}

export function Code({ gadget: { id } }: { gadget: GadgetInfo }): VNode {
  const data = useData(() => loadSaved(id), [], ofGadget(id, "code"));
  return (
    <Loaded data={data} subject="the code">
      {(saved) => <Workbench {...{ id, saved }} reload={data.reload} />}
    </Loaded>
  );
}
