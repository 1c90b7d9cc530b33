// The actions that are finished with, and undoing them.

import type { VNode } from "preact";
import { usePaged } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { api, complaint, type InboxAction } from "../app/server.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Cards, PagedList } from "../ui/list.tsx";
import { Empty } from "../ui/states.tsx";
import { Hint } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import { Requests, Trouble } from "./action.tsx";
import { BRIEFLY } from "./decide.ts";
import { Summary } from "./summary.tsx";

function askToRevert(action: InboxAction): void {
  const { gadget, id, title, revertRequests } = action;
  ask({
    title: `Revert “${title}”?`,
    content: (
      <>
        <Trouble action={action} />
        <Hint>To undo it, this is sent now:</Hint>
        <Requests requests={revertRequests} />
      </>
    ),
    confirm: "Revert",
    danger: true,
    async run() {
      const { state, error, message } = await api().openGadget(gadget).revertAction(id, BRIEFLY);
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
  const controls = action.state === "applied" && action.revertible && !action.reverting && (
    <Button subject={action.title} onClick={() => askToRevert(action)}>
      Revert
    </Button>
  );
  return <Summary {...{ action, controls }} />;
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
