// The actions that are approved, and are being sent or will be in their turn.

import type { VNode } from "preact";
import type { Paged } from "../app/data.ts";
import type { InboxAction } from "../app/server.ts";
import { Button } from "../ui/button.tsx";
import { Cards, PagedList } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { decide, reject } from "./decide.ts";
import { Summary } from "./summary.tsx";

export function UnderWay({ list }: { list: Paged<InboxAction> }): VNode | null {
  if (!list.value?.length && !list.previous && !list.next) return null;
  const controls = (action: InboxAction) =>
    !action.sending &&
    !action.reverting && (
      <Button subject={action.title} onClick={() => decide(reject, [action], list.reload)}>
        Reject
      </Button>
    );
  return (
    <Section
      id="under-way"
      title="Under way"
      intro="These are approved, and go on if you leave. Each connection sends one at a time."
    >
      <PagedList list={list} subject="what is being sent" empty={null}>
        {(actions) => (
          <Cards>
            {actions.map((action) => (
              <Summary
                key={`${action.gadget}:${action.id}`}
                action={action}
                controls={controls(action)}
              />
            ))}
          </Cards>
        )}
      </PagedList>
    </Section>
  );
}
