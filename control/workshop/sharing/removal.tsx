// Removing a person, a group or a link, after showing whom that affects.

import type { VNode } from "preact";
import { resync } from "../app/live.ts";
import { api, complaint, type ShareChange, type ShareTarget } from "../app/server.ts";
import { Store, useStore } from "../app/store.ts";
import { ask } from "../ui/dialog.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Avatar, Badge, Hint, Note, Words } from "../ui/text.tsx";
import { ROLES, targetName } from "./words.ts";

const effectOf = ({ affected }: ShareChange): string =>
  JSON.stringify(affected.map(({ user, to }) => [user, to]).sort());

function Preview({ target, store }: { target: ShareTarget; store: Store<ShareChange> }): VNode {
  const { affected, role } = useStore(store);
  return (
    <div id="preview" class="stack">
      {target.user !== undefined && role && (
        <Note kind="problem">
          <Words text={target.user} /> can still {role === "use" ? "use" : "build"} it, through
          another person, a group or a link.
        </Note>
      )}
      <Hint>
        {target.link !== undefined && "The link stops working. "}
        {affected.length > 0
          ? "This takes effect at once for:"
          : "Nobody listed here loses access."}
      </Hint>
      <Cards>
        {affected.map(({ user, to }) => (
          <Card
            key={user}
            lead={<Avatar name={user} />}
            actions={
              <Badge kind={to ? "problem" : "bad"}>
                {to ? `${ROLES[to]} only` : "Loses access"}
              </Badge>
            }
          >
            <Words class="title" text={user} />
          </Card>
        ))}
      </Cards>
      {affected.length > 0 && (
        <Hint>Connections that they added are removed, and their waiting actions rejected.</Hint>
      )}
    </div>
  );
}

export async function askToRemove(id: string, target: ShareTarget): Promise<void> {
  const preview = () => api().openGadget(id).previewUnshare(target);
  const store = new Store<ShareChange>(await preview());
  ask({
    title: `Remove ${targetName(target)}?`,
    content: <Preview {...{ target, store }} />,
    confirm: "Remove",
    danger: true,
    async run() {
      const shown = store.value;
      store.value = await preview();
      if (effectOf(store.value) !== effectOf(shown)) {
        throw complaint("The sharing has changed meanwhile. Check the list again.");
      }
      await api().openGadget(id).unshare(target);
      resync();
      return `Removed ${targetName(target)}.`;
    },
  });
}
