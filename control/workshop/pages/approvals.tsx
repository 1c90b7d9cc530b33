// /approvals: the actions that wait for this user, in all gadgets.
// A decision names the actions that were ticked, so it never covers one that was not shown.

import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { usePaged } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { href, takeFragment } from "../app/router.ts";
import { type Action, api, explain, failureOf, type InboxAction } from "../app/server.ts";
import { Button, Controls } from "../ui/button.tsx";
import { Checkbox } from "../ui/field.tsx";
import { Cards, PagedList } from "../ui/list.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import { ActionDetails } from "./action.tsx";

const RESULTS: Record<Action["state"], string> = {
  applied: "applied",
  rejected: "rejected",
  reverted: "reverted",
  pending: "approved and waiting for an earlier one",
  failed: "failed",
  unknown: "with an unknown outcome",
};

type GadgetApi = ReturnType<ReturnType<typeof api>["openGadget"]>;
type Decision = (gadget: GadgetApi, ids: number[]) => PromiseLike<Action[]>;

const approve: Decision = (gadget, ids) => gadget.approveActions(ids);
const reject: Decision = (gadget, ids) => gadget.rejectActions(ids);
const retry: Decision = (gadget, ids) => Promise.all(ids.map((id) => gadget.retryAction(id)));

const keyOf = ({ gadget, id }: InboxAction): string => `${gadget}:${id}`;
const byGadget = (actions: InboxAction[]) => [...Map.groupBy(actions, ({ gadget }) => gadget)];

function summarize(results: Action[]): string[] {
  return Object.entries(RESULTS).flatMap(([state, label]) => {
    const count = results.filter((result) => result.state === state).length;
    return count > 0 ? [`${count} ${label}.`] : [];
  });
}

function Inbox({ actions, reload }: { actions: InboxAction[]; reload(): Promise<void> }): VNode {
  const [ticked, setTicked] = useState<string[]>([]);
  const pending = actions.filter(({ state }) => state === "pending");
  const chosen = pending.filter((action) => ticked.includes(keyOf(action)));
  // A gadget's page links to its section, which did not exist when the browser looked for it.
  useLayoutEffect(() => document.getElementById(takeFragment())?.scrollIntoView(), []);

  async function decide(decision: Decision, which: InboxAction[]): Promise<void> {
    const results: Action[] = [];
    const problems = new Set<string>();
    const calls = byGadget(which).map(async ([gadget, own]) => {
      const ids = own.map(({ id }) => id);
      try {
        results.push(...(await decision(api().openGadget(gadget), ids)));
      } catch (error) {
        problems.add(explain(error));
        if (failureOf(error) === "unavailable") problems.add("The decision may still take effect.");
      }
    });
    await Promise.all(calls);
    await reload();
    resync();
    const troubled =
      problems.size > 0 || results.some(({ state }) => state === "failed" || state === "unknown");
    toast([...summarize(results), ...problems].join(" "), troubled ? "problem" : "done");
  }

  function card(action: InboxAction): VNode {
    const key = keyOf(action);
    const title = <Words class="title" text={action.title} />;
    const tick = (on: boolean): void =>
      setTicked((keys) => (on ? [...keys, key] : keys.filter((each) => each !== key)));
    return (
      <li key={key} class="card action">
        {action.state === "pending" ? (
          <Checkbox checked={ticked.includes(key)} onChange={tick}>
            {title}
          </Checkbox>
        ) : (
          title
        )}
        <ActionDetails action={action} />
        {action.state !== "pending" && (
          <Controls>
            <Button subject={action.title} onClick={() => decide(retry, [action])}>
              Retry
            </Button>
            <Button subject={action.title} onClick={() => decide(reject, [action])}>
              Discard
            </Button>
          </Controls>
        )}
      </li>
    );
  }

  return (
    <>
      {byGadget(actions).map(([gadget, own]) => (
        <section key={gadget} id={`g-${gadget}`} class="section">
          <h2>
            <a href={href(`/g/${gadget}`)}>
              <Words text={own[0]?.gadgetTitle ?? ""} />
            </a>
          </h2>
          <Cards>{own.map(card)}</Cards>
        </section>
      ))}
      {pending.length > 0 && (
        <div class="bar">
          <Checkbox
            checked={chosen.length === pending.length}
            indeterminate={chosen.length > 0 && chosen.length < pending.length}
            onChange={(on) => setTicked(on ? pending.map(keyOf) : [])}
          >
            {`All ${pending.length}`}
          </Checkbox>
          <Controls>
            <Button disabled={!chosen.length} onClick={() => decide(reject, chosen)}>
              {`Reject ${chosen.length || ""}`}
            </Button>
            <Button
              kind="primary"
              disabled={!chosen.length}
              onClick={() => decide(approve, chosen)}
            >
              {`Approve ${chosen.length || ""}`}
            </Button>
          </Controls>
        </div>
      )}
    </>
  );
}

export function Approvals(): VNode {
  const inbox = usePaged(
    async (cursor) => {
      const page = await api().listPendingActions({ cursor });
      return { items: page.actions, cursor: page.cursor };
    },
    [],
    ["actions"],
  );
  const empty = (
    <Empty
      icon="inbox"
      title="Nothing to approve"
      text="When a gadget wants to change something through one of your accounts, it waits here."
    />
  );
  return (
    <Page
      title="Approvals"
      intro="Nothing is sent until you approve it. Each connection’s actions run in this order."
    >
      <PagedList list={inbox} subject="your approvals" empty={empty}>
        {(actions) => <Inbox actions={actions} reload={inbox.reload} />}
      </PagedList>
    </Page>
  );
}
