// The gadgets that are running, and what they use.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { usePaged, usePolling } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { api, type RunningGadget, type ServerNode, type Usage } from "../app/server.ts";
import { BYTES, scaled } from "../ui/amount.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Select } from "../ui/field.tsx";
import { Card, Cards, PagedList } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Hint, Note, plural, Time, Words } from "../ui/text.tsx";
import { askToPause, Paused } from "./paused.tsx";

const POLL_MS = 3000;

const USAGES: Record<Usage, { label: string; units: Record<string, number> }> = {
  memory: { label: "Memory", units: BYTES },
  cpu: { label: "CPU time", units: { ms: 1, s: 1000, min: 60_000, h: 3_600_000 } },
  storage: { label: "Storage", units: BYTES },
};
const usages = Object.keys(USAGES) as Usage[];

function askToStop({ id, title, owner }: RunningGadget): void {
  ask({
    title: `Stop “${title}”?`,
    content: (
      <Hint>
        It belongs to <Words text={owner} />. Those who have it open are disconnected, and its data
        is kept. It starts again at its next call or alarm. To keep it stopped, pause it.
      </Hint>
    ),
    confirm: "Stop",
    danger: true,
    async run() {
      await api().getAdminApi().stopGadget(id);
      resync();
      return `“${title}” was stopped.`;
    },
  });
}

function RunningRow({ gadget, named }: { gadget: RunningGadget; named: boolean }): VNode {
  const { title, owner, node, started, sessions } = gadget;
  const actions = (
    <>
      <dl class="figures">
        {usages.map((usage) => (
          <div key={usage}>
            <dt>{USAGES[usage].label}</dt>
            <dd>{scaled(gadget[usage], USAGES[usage].units)}</dd>
          </div>
        ))}
      </dl>
      <Button subject={title} onClick={() => askToStop(gadget)}>
        Stop
      </Button>
      <Button subject={title} onClick={() => askToPause(gadget)}>
        Pause
      </Button>
    </>
  );
  return (
    <Card actions={actions}>
      <Words class="title" text={title} />
      <Hint>
        <Words text={owner} /> · {plural(sessions, "session")} · since <Time date={started} />
        {named && <Words text={` · on ${node}`} />}
      </Hint>
    </Card>
  );
}

function RunningList(): VNode {
  const [orderBy, setOrderBy] = useState<Usage>("memory");
  const [nodes, setNodes] = useState<ServerNode[]>([]);
  const list = usePaged(
    async (cursor) => {
      const page = await api().getAdminApi().listRunningGadgets({ cursor, orderBy });
      setNodes(page.nodes);
      return { items: page.gadgets, cursor: page.cursor };
    },
    [orderBy],
  );
  usePolling(list, POLL_MS);
  const total = nodes.reduce((sum, { running }) => sum + (running ?? 0), 0);
  const silent = nodes.filter(({ running }) => running === null).map(({ id }) => id);
  const order = (
    <div class="inline">
      <Select
        label="Sort by"
        name="orderBy"
        value={orderBy}
        onChange={(event) => setOrderBy(event.currentTarget.value as Usage)}
      >
        {usages.map((usage) => (
          <option key={usage} value={usage}>
            {USAGES[usage].label}
          </option>
        ))}
      </Select>
    </div>
  );
  const empty = (
    <Empty
      icon="grid"
      title="No gadget is running"
      text="A gadget starts when it is used, and stops by itself when it is idle."
    />
  );
  const count = `${plural(total, "gadget")} on ${plural(nodes.length, "node")}. `;
  return (
    <Section
      id="running"
      title="Running gadgets"
      intro={`${nodes.length > 0 ? count : ""}Measured every few seconds.`}
      actions={order}
    >
      {silent.length > 0 && (
        <Note kind="problem">
          No answer from <Words text={silent.join(", ")} />, so gadgets that run there are missing.
        </Note>
      )}
      <PagedList list={list} subject="the running gadgets" empty={empty}>
        {(gadgets) => (
          <Cards>
            {gadgets.map((gadget) => (
              <RunningRow key={gadget.id} gadget={gadget} named={nodes.length > 1} />
            ))}
          </Cards>
        )}
      </PagedList>
    </Section>
  );
}

export function Running(): VNode {
  return (
    <>
      <Paused />
      <RunningList />
    </>
  );
}
