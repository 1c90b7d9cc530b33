// The versions of a gadget's code: who made each, what it changed, and going back to one.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useData, usePaged } from "../app/data.ts";
import { ofGadget, resync } from "../app/live.ts";
import { api, failureOf, type GadgetInfo, type Version } from "../app/server.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Cards, PagedList } from "../ui/list.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, Hint, Note, Time, Words } from "../ui/text.tsx";
import { Changes } from "./changes.tsx";
import { loadTexts } from "./code.tsx";
import type { Texts } from "./drafts.ts";

const NAMED_FILES = 4;

function Byline({ entry: { author, created } }: { entry: Version }): VNode {
  const who = author.agent ? `${author.agent}, an agent of ${author.user}` : author.user;
  return (
    <span class="hint">
      <Words text={who} /> · <Time date={created} />
    </span>
  );
}

function summary({ version, changed, restored }: Version): string {
  if (restored) return `Rolled back to version ${restored}`;
  if (version === 1) return "Created";
  const rest = changed.length > NAMED_FILES ? ", and more" : "";
  return changed.slice(0, NAMED_FILES).join(", ") + rest;
}

function askToRollBack({ id, version: expectedVersion }: GadgetInfo, to: number, done: () => void) {
  ask({
    title: `Roll back to version ${to}?`,
    content: (
      <Hint>
        Its code becomes a new version, for everyone at once. The data stays as it is, and so do the
        versions since.
      </Hint>
    ),
    confirm: "Roll back",
    async run() {
      const { version } = await api().openGadget(id).rollBack(to, { expectedVersion });
      resync();
      done();
      return `Version ${version} has the code of version ${to}.`;
    },
  });
}

/** Null if that version is no longer kept. */
async function loadPrevious(id: string, version: number): Promise<Texts | null> {
  if (version === 1) return new Map();
  return loadTexts(id, version - 1).catch((error) => {
    if (failureOf(error) === "no-access") return null;
    throw error;
  });
}

function Details(props: { gadget: GadgetInfo; entry: Version; back(): void }): VNode {
  const { gadget, entry, back } = props;
  const { version } = entry;
  const data = useData(
    () => Promise.all([loadPrevious(gadget.id, version), loadTexts(gadget.id, version)]),
    [version],
  );
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <>
      <div class="toolbar">
        <IconButton icon="back" label="All versions" onClick={back} />
        <div class="about">
          <h2 ref={heading} tabIndex={-1}>
            Version {version}
          </h2>
          <Byline entry={entry} />
        </div>
        {version === gadget.version ? (
          <Badge kind="good">Current</Badge>
        ) : (
          <Button icon="history" onClick={() => askToRollBack(gadget, version, back)}>
            Roll back
          </Button>
        )}
      </div>
      <Loaded data={data} subject="this version">
        {([before, after]) => (
          <>
            {!before && <Note>The version before is no longer kept, so all of this is shown.</Note>}
            <Changes before={before ?? new Map()} after={after} />
          </>
        )}
      </Loaded>
    </>
  );
}

export function Versions({ gadget }: { gadget: GadgetInfo }): VNode {
  const [entry, setEntry] = useState<Version>();
  const list = usePaged(
    async (cursor) => {
      const page = await api().openGadget(gadget.id).listVersions({ cursor });
      return { items: page.versions, cursor: page.cursor };
    },
    [],
    ofGadget(gadget.id, "code"),
  );
  if (entry) return <Details {...{ gadget, entry }} back={() => setEntry(undefined)} />;
  return (
    <PagedList list={list} subject="the versions" empty={<Empty title="No version is kept" />}>
      {(versions) => (
        <Cards>
          {versions.map((each) => (
            <li key={each.version}>
              <button type="button" class="option" onClick={() => setEntry(each)}>
                <span class="title">
                  Version {each.version}{" "}
                  {each.version === gadget.version && <Badge kind="good">Current</Badge>}
                </span>
                <Words class="hint" text={summary(each)} />
                <Byline entry={each} />
              </button>
            </li>
          ))}
        </Cards>
      )}
    </PagedList>
  );
}
