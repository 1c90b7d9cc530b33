// /: blueprints to start from, the user's gadgets, and those shared with them.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { usePaged, useSettled } from "../app/data.ts";
import { href } from "../app/router.ts";
import { api, type GadgetInfo } from "../app/server.ts";
import { GadgetCommands } from "../gadget/commands.tsx";
import { askToCreate } from "../home/create.tsx";
import { Gallery } from "../home/gallery.tsx";
import { Importer } from "../home/import.tsx";
import { StorageSummary } from "../home/storage.tsx";
import { openSharing } from "../sharing/dialog.tsx";
import { Button } from "../ui/button.tsx";
import { SearchBox } from "../ui/field.tsx";
import { Card, Cards, PagedList } from "../ui/list.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Avatar, Badge, Hint, Time, Words } from "../ui/text.tsx";

const FILTERS = { all: "All", mine: "Mine", shared: "Shared with me" };
type Filter = keyof typeof FILTERS;

function GadgetRow({ gadget, onGone }: { gadget: GadgetInfo; onGone(): void }): VNode {
  const { id, title, owner, role, updated } = gadget;
  const menu = (
    <Menu label={`More: ${title}`} icon="more">
      {role !== "use" && <MenuItem onSelect={() => openSharing(gadget)}>Share</MenuItem>}
      <GadgetCommands gadget={gadget} onGone={onGone} />
    </Menu>
  );
  return (
    <Card lead={<Avatar tile name={title} />} actions={menu}>
      <p class="title">
        <a class="open" href={href(`/g/${id}`)}>
          <Words text={title} />
        </a>{" "}
        {role !== "owner" && <Badge>Can {role}</Badge>}
        {gadget.pausedBy !== undefined && <Badge kind="problem">Paused by an admin</Badge>}
      </p>
      <Hint>
        {role !== "owner" && (
          <>
            Owned by <Words text={owner} /> ·{" "}
          </>
        )}
        Updated <Time date={updated} />
      </Hint>
    </Card>
  );
}

function NoGadgets({ filter, query }: { filter: Filter; query: string }): VNode {
  if (query) {
    return <Empty icon="search" title="No gadget has that in its title" text="Try fewer words." />;
  }
  if (filter === "shared") {
    const text = "When someone shares a gadget with you, it appears here.";
    return <Empty icon="people" title="Nothing is shared with you" text={text} />;
  }
  return (
    <Empty
      icon="grid"
      title="No gadgets yet"
      text="A gadget is a small app of your own, private until you share it. Start from a blueprint or from nothing, or drop a .gadget file here."
    />
  );
}

function GadgetList(): VNode {
  const [filter, setFilter] = useState<Filter>("all");
  const [typed, setTyped] = useState("");
  const query = useSettled(typed.trim());
  const list = usePaged(
    async (cursor) => {
      const { gadgets, cursor: next } = await api().listGadgets({
        cursor,
        ...(query && { query }),
        ...(filter !== "all" && { filter }),
      });
      return { items: gadgets, cursor: next };
    },
    [filter, query],
    ["gadgets"],
  );
  const search = <SearchBox label="Search gadgets" value={typed} onInput={setTyped} />;
  return (
    <Section id="gadgets" title="Your gadgets" actions={search}>
      <StorageSummary />
      <Tabs label="Whose gadgets" tabs={FILTERS} current={filter} onSelect={setFilter}>
        <PagedList list={list} subject="your gadgets" empty={<NoGadgets {...{ filter, query }} />}>
          {(gadgets) => (
            <Cards>
              {gadgets.map((gadget) => (
                <GadgetRow key={gadget.id} gadget={gadget} onGone={list.reload} />
              ))}
            </Cards>
          )}
        </PagedList>
      </Tabs>
    </Section>
  );
}

export function Home(): VNode {
  const actions = (
    <>
      <Importer />
      <Button kind="primary" icon="plus" onClick={askToCreate}>
        New gadget
      </Button>
    </>
  );
  return (
    <Page title="Home" actions={actions}>
      <Gallery />
      <GadgetList />
    </Page>
  );
}
