// The gadgets that admins have paused, and pausing one.

import type { VNode } from "preact";
import { usePaged, usePolling } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { api, complaint, type PausedGadget, type RunningGadget } from "../app/server.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Input } from "../ui/field.tsx";
import { Card, Cards, PagedList } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Hint, Time, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";

const POLL_MS = 10_000;
const EFFECT =
  "It runs no call, alarm or approved action until an admin resumes it. Its data is kept, and its users see that you paused it.";

async function pause(id: string): Promise<void> {
  await api().getAdminApi().pauseGadget(id);
  resync();
}

export function askToPause({ id, title, owner }: RunningGadget): void {
  ask({
    title: `Pause “${title}”?`,
    content: (
      <Hint>
        It belongs to <Words text={owner} />. {EFFECT}
      </Hint>
    ),
    confirm: "Pause",
    danger: true,
    run: () => pause(id).then(() => `“${title}” is paused.`),
  });
}

function askForAddress(): void {
  ask({
    title: "Pause a gadget",
    content: (
      <>
        <Input label="Its address or id" name="gadget" required autofocus />
        <Hint>{EFFECT}</Hint>
      </>
    ),
    confirm: "Pause",
    danger: true,
    async run(field) {
      const id = /(?:^|\/g\/)([0-9a-f]{32})\b/.exec(field("gadget").trim())?.[1];
      if (!id) throw complaint("A gadget’s address has /g/ and then its id, of 32 characters.");
      await pause(id);
      return "The gadget is paused.";
    },
  });
}

function PausedRow({ gadget }: { gadget: PausedGadget }): VNode {
  const { id, title, owner, paused, pausedBy } = gadget;
  async function resume(): Promise<void> {
    await api().getAdminApi().resumeGadget(id);
    resync();
    toast(`“${title}” can run again.`);
  }
  const actions = (
    <Button subject={title} onClick={resume}>
      Resume
    </Button>
  );
  return (
    <Card actions={actions}>
      <Words class="title" text={title} />
      <Hint>
        <Words text={owner} /> · paused by <Words text={pausedBy} /> · <Time date={paused} />
      </Hint>
    </Card>
  );
}

export function Paused(): VNode {
  const list = usePaged(async (cursor) => {
    const page = await api().getAdminApi().listPausedGadgets({ cursor });
    return { items: page.gadgets, cursor: page.cursor };
  }, []);
  usePolling(list, POLL_MS);
  return (
    <Section
      id="paused"
      title="Paused gadgets"
      intro="These run nothing until they are resumed."
      actions={<Button onClick={askForAddress}>Pause by address</Button>}
    >
      <PagedList list={list} subject="the paused gadgets" empty={<Hint>No gadget is paused.</Hint>}>
        {(gadgets) => (
          <Cards>
            {gadgets.map((gadget) => (
              <PausedRow key={gadget.id} gadget={gadget} />
            ))}
          </Cards>
        )}
      </PagedList>
    </Section>
  );
}
