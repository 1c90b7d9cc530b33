// An action that needs no decision, in short, with its details folded away.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { InboxAction } from "../app/server.ts";
import { Card } from "../ui/list.tsx";
import { Hint, Time, Words } from "../ui/text.tsx";
import { ActionContent, People, StateBadge, Trouble } from "./action.tsx";

export function Summary(props: { action: InboxAction; controls: ComponentChildren }): VNode {
  const { action, controls } = props;
  const { id, title, agent, gadgetTitle, created, finished, message } = action;
  const [open, setOpen] = useState(false);
  return (
    <Card actions={controls}>
      <Words class="title" text={title} />
      <Hint>
        <StateBadge action={action} /> {agent === undefined ? "Gadget" : "Agent"} “
        <Words text={gadgetTitle} />” · #{id} · <Time date={finished ?? created} />
      </Hint>
      <People action={action} />
      <Trouble action={action} />
      <details class="more" onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>Details</summary>
        {open && (
          <div class="action">
            <ActionContent action={action} />
            {message && <Words class="hint" text={message} />}
          </div>
        )}
      </details>
    </Card>
  );
}
