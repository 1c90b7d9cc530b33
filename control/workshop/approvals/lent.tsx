// The user's connections in other people's gadgets, which they can remove whatever their role.

import type { VNode } from "preact";
import { usePaged } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { api, type LentBinding } from "../app/server.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Card, Cards, PagedList } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Exact, Hint, Words } from "../ui/text.tsx";
import { fetchLent } from "./waiting.ts";

function askToRemove({ gadget, name }: LentBinding): void {
  ask({
    title: `Remove ${name}?`,
    content: (
      <Hint>
        The gadget loses this resource at once. Your rules for it go too, and its actions that have
        not been sent are rejected. The gadget keeps what it has already read. Only someone who can
        build the gadget can connect it again.
      </Hint>
    ),
    confirm: "Remove",
    danger: true,
    async run() {
      await api().withdrawBinding(gadget, name);
      resync();
      return `${name} was removed.`;
    },
  });
}

function LentCard({ binding }: { binding: LentBinding }): VNode {
  const { name, title, url, gadgetTitle } = binding;
  const actions = (
    <Button
      subject={`${name}, in ${gadgetTitle ?? "a gadget"}`}
      onClick={() => askToRemove(binding)}
    >
      Remove
    </Button>
  );
  return (
    <Card actions={actions}>
      <Words class="title" text={title === url ? name : title} />
      <Hint>
        {gadgetTitle !== undefined && ["In “", <Words text={gadgetTitle} />, "” · "]}
        <Exact text={url} />
      </Hint>
      {gadgetTitle === undefined && (
        <Hint>
          You cannot open its gadget now, so it is paused. If you are let in again, it works as
          before, with any rules that you set.
        </Hint>
      )}
    </Card>
  );
}

export function Lent(): VNode {
  const list = usePaged(fetchLent, [], ["actions", "gadgets"]);
  const empty = (
    <Empty
      icon="plug"
      title="You have none there"
      text="The connections of your own gadgets are in each one’s Build panel."
    />
  );
  return (
    <Section
      id="lent"
      title="In other people’s gadgets"
      intro="Those who use these gadgets read through your connections, and ask you to approve changes."
    >
      <PagedList list={list} subject="your connections" empty={empty}>
        {(bindings) => (
          <Cards>
            {bindings.map((binding) => (
              <LentCard key={`${binding.gadget} ${binding.name}`} binding={binding} />
            ))}
          </Cards>
        )}
      </PagedList>
    </Section>
  );
}
