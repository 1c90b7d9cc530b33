// The actions that are finished with, and undoing them.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { usePaged } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { api, complaint, type InboxAction } from "../app/server.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Card, Cards, PagedList } from "../ui/list.tsx";
import { Empty } from "../ui/states.tsx";
import { Hint, Time, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import { ActionContent, Requests, StateBadge, Trouble } from "./action.tsx";

function askToRevert({ gadget, id, title, revertRequests }: InboxAction): void {
  ask({
    title: `Revert “${title}”?`,
    content: (
      <>
        <Hint>To undo it, this is sent now:</Hint>
        <Requests requests={revertRequests} />
      </>
    ),
    confirm: "Revert",
    danger: true,
    async run() {
      const { state, error, message } = await api().openGadget(gadget).revertAction(id);
      resync();
      if (state === "reverted") return `Reverted. ${message ?? ""}`;
      if (state !== "unknown") {
        if (error) throw complaint(`It was not reverted. ${error}`);
        return "It is being reverted.";
      }
      toast("The service did not say whether it was reverted. See Waiting.", "problem");
      return undefined;
    },
  });
}

function Decided({ action }: { action: InboxAction }): VNode {
  const { id, title, state, agent, gadgetTitle, created, finished, message } = action;
  const [open, setOpen] = useState(false);
  const actions = state === "applied" && action.revertible && !action.reverting && (
    <Button subject={title} onClick={() => askToRevert(action)}>
      Revert
    </Button>
  );
  return (
    <Card actions={actions}>
      <Words class="title" text={title} />
      <Hint>
        <StateBadge action={action} /> {agent === undefined ? "Gadget" : "Agent"} “
        <Words text={gadgetTitle} />” · #{id} · <Time date={finished ?? created} />
      </Hint>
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

export function History(): VNode {
  const list = usePaged(
    async (cursor) => {
      const page = await api().listDecidedActions({ cursor });
      return { items: page.actions, cursor: page.cursor };
    },
    [],
    ["actions"],
  );
  const empty = (
    <Empty
      icon="history"
      title="No history yet"
      text="What you approve or reject is listed here, where some of it can be reverted."
    />
  );
  return (
    <div id="history">
      <PagedList list={list} subject="your history" empty={empty}>
        {(actions) => (
          <Cards>
            {actions.map((action) => (
              <Decided key={`${action.gadget}:${action.id}`} action={action} />
            ))}
          </Cards>
        )}
      </PagedList>
    </div>
  );
}
