// The gadget's log: what its server and its pages have written.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { ofGadget } from "../app/live.ts";
import { api, type GadgetInfo, type LoggedEntry } from "../app/server.ts";
import { SearchBox } from "../ui/field.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Words } from "../ui/text.tsx";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
/** Within this many pixels of its end, the list follows new entries. */
const NEAR_END = 40;

const FILTERS: [string, (entry: LoggedEntry) => boolean][] = [
  ["Everything", () => true],
  ["Server", ({ source }) => source === "server"],
  ["Client", ({ source }) => source === "client"],
  ["Problems", ({ level }) => level === "warn" || level === "error"],
];

function Entry({ entry: { time, source, level, text } }: { entry: LoggedEntry }): VNode {
  const tone = { warn: "problem", error: "bad" }[level as string];
  return (
    <li class={tone}>
      <time dateTime={time.toISOString()} title={time.toLocaleString()}>
        {CLOCK.format(time)}
      </time>
      <span class="source">{source}</span>
      {tone && <span class="unseen">{level}</span>}
      <Words text={text} />
    </li>
  );
}

function Entries({ entries }: { entries: LoggedEntry[] }): VNode {
  const node = useRef<HTMLOListElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) node.current?.scrollTo(0, node.current.scrollHeight);
  });
  function onScroll({ currentTarget: list }: { currentTarget: HTMLElement }): void {
    following.current = list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END;
  }
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also from the keyboard
    <ol ref={node} id="log" class="fill" tabIndex={0} aria-label="Log" onScroll={onScroll}>
      {entries.map((entry, index) => (
        <Entry key={index} entry={entry} />
      ))}
    </ol>
  );
}

export function Console({ gadget: { id } }: { gadget: GadgetInfo }): VNode {
  const data = useData(() => api().openGadget(id).getLogs(), [], ofGadget(id, "logs"));
  const [filter, setFilter] = useState(0);
  const [query, setQuery] = useState("");
  const wanted = (entry: LoggedEntry): boolean =>
    Boolean(FILTERS[filter]?.[1](entry)) && entry.text.toLowerCase().includes(query.toLowerCase());

  function content(all: LoggedEntry[]): VNode {
    const entries = all.filter(wanted);
    if (entries.length > 0) return <Entries entries={entries} />;
    if (all.length > 0) return <Empty icon="search" title="No entry matches" />;
    const text = "Errors and console.log() appear here, from the server and from everyone’s page.";
    return <Empty icon="console" title="Nothing has been logged" text={text} />;
  }
  return (
    <>
      <div class="toolbar">
        <SearchBox label="Search the log" value={query} onInput={setQuery} />
        <select
          aria-label="Show"
          value={filter}
          onChange={(event) => setFilter(event.currentTarget.selectedIndex)}
        >
          {FILTERS.map(([label], index) => (
            <option key={label} value={index}>
              {label}
            </option>
          ))}
        </select>
      </div>
      <Loaded data={data} subject="the log">
        {content}
      </Loaded>
    </>
  );
}
