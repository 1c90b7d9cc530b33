// The requests and actions that wait for this user.

import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { usePaged } from "../app/data.ts";
import { href, takeFragment } from "../app/router.ts";
import type { Action, InboxAction } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { useServices } from "../services/services.ts";
import { Button, Controls } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Checkbox } from "../ui/field.tsx";
import { Icon } from "../ui/icon.tsx";
import { Cards, PagedList } from "../ui/list.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Exact, Hint, Note, plural, Time, Words } from "../ui/text.tsx";
import { AccountRemedy } from "./account.tsx";
import { ActionContent, People, StateBadge, Trouble } from "./action.tsx";
import { approve, type Decision, decide, reject, retry } from "./decide.ts";
import { RequestList } from "./requests.tsx";
import { askToAllow } from "./rules.tsx";
import { UnderWay } from "./underway.tsx";
import {
  type Asker,
  fetchActions,
  fetchWaiting,
  inTrouble,
  useRequests,
  type Waiting,
} from "./waiting.ts";

/** A longer list of related actions is cut. */
const MAX_NAMED = 5;

const keyOf = ({ gadget, id }: Waiting): string => `${gadget}:${id}`;

/** Its icon and its label are ours, so that no title can make a gadget pass for something else. */
function AskerHeading({ asker }: { asker: Asker }): VNode {
  const { id, title, isAgent, owner } = asker;
  const mine = useUser().name === owner;
  const kind = owner === undefined ? "A gadget" : `A gadget owned by ${owner}`;
  return (
    <div class="asker">
      <Icon name={isAgent ? "agent" : "grid"} />
      <div class="about">
        <h2>
          <a href={href(isAgent ? `/agents?agent=${id}` : `/g/${id}`)}>
            <Words text={title} />
          </a>
        </h2>
        <Words class="hint" text={(isAgent && "Your agent") || (mine ? "Your gadget" : kind)} />
      </div>
    </div>
  );
}

/** Actions by number, and by title where `known` has them. */
function Names({ ids, known }: { ids: number[]; known: Action[] }): VNode {
  const names = ids.slice(0, MAX_NAMED).map((id, index) => {
    const title = known.find((each) => each.id === id)?.title;
    return [index > 0 && ", ", `#${id}`, title && [" “", <Words text={title} />, "”"]];
  });
  return <>{[names, ids.length > MAX_NAMED && ` and ${ids.length - MAX_NAMED} more`]}</>;
}

function Relations(props: {
  action: Waiting;
  siblings: Waiting[];
  underWay: InboxAction[];
}): VNode {
  const { action, siblings, underWay } = props;
  const { id, gadget, binding, dependsOn = [] } = action;
  const built = siblings.filter((each) => each.dependsOn?.includes(id)).map((each) => each.id);
  const held = underWay.filter(
    (each) => each.gadget === gadget && each.binding === binding && each.approved,
  );
  return (
    <>
      {dependsOn.length > 0 && (
        <Hint>
          Builds on <Names ids={dependsOn} known={siblings} />.
        </Hint>
      )}
      {built.length > 0 && (
        <Hint>
          {inTrouble(action) ? "Discarding" : "Rejecting"} this also rejects{" "}
          <Names ids={built} known={siblings} />.
        </Hint>
      )}
      {inTrouble(action) && !action.reverting && held.length > 0 && (
        <Hint>
          Approved, and sent once this is settled:{" "}
          <Names ids={held.map((each) => each.id)} known={held} />.
        </Hint>
      )}
    </>
  );
}

function Provenance({ action }: { action: Waiting }): VNode {
  const { id, created, asker, agentsPresent = [] } = action;
  const binding = asker.bindings.find(({ name }) => name === action.binding);
  return (
    <>
      <Hint>
        <StateBadge action={action} /> #{id} · <Time date={created} /> ·{" "}
        {binding ? <Exact text={binding.url} /> : <code>env.{action.binding}</code>}
      </Hint>
      <People action={action} />
      {agentsPresent.length > 0 && (
        <Hint>
          Asked while {agentsPresent.length > 1 ? "these agents" : "this agent"} had the gadget
          open: <Words text={agentsPresent.join(", ")} />.
        </Hint>
      )}
    </>
  );
}

type Decide = (decision: Decision, which: Waiting[]) => Promise<undefined>;

function Remedies({ action, send }: { action: Waiting; send: Decide }): VNode {
  const again = () => send(retry, [action]);
  const askFirst = (): void =>
    ask({
      title: `Send “${action.title}” again?`,
      content: <Hint>If the first attempt did reach the service, it will happen twice.</Hint>,
      confirm: "Send again",
      danger: true,
      run: again,
    });
  return (
    <Controls>
      <Button subject={action.title} onClick={action.state === "unknown" ? askFirst : again}>
        Retry
      </Button>
      <Button subject={action.title} onClick={() => send(reject, [action])}>
        {action.reverting ? "Stop trying" : "Discard"}
      </Button>
    </Controls>
  );
}

function RuleOffer({ action }: { action: Waiting }): VNode | null {
  const { asker, binding, actionKind, autoApprovable } = action;
  if (!asker.rules || !actionKind || !autoApprovable) return null;
  // One that names a request is listed only once it is on.
  const rule = asker.rules.find(
    (each) => each.binding === binding && each.actionKind === actionKind,
  ) ?? { binding, actionKind, label: actionKind, on: false };
  if (rule.on) return <Hint>Your rule approves this once those ahead of it are decided.</Hint>;
  return (
    <Controls>
      <Button kind="quiet" subject={action.title} onClick={() => askToAllow(asker, rule)}>
        Always approve these…
      </Button>
    </Controls>
  );
}

interface ActionsProps {
  actions: Waiting[];
  underWay: InboxAction[];
  reload(): Promise<void>;
}

function Actions({ actions, underWay, reload }: ActionsProps): VNode {
  const services = useServices().value;
  const [ticked, setTicked] = useState(new Set<string>());
  const pending = actions.filter(({ state }) => state === "pending");
  const isTicked = (action: Waiting): boolean => ticked.has(keyOf(action));
  const chosen = pending.filter(isTicked);
  const send: Decide = async (decision, which) => {
    const button = document.activeElement;
    const list = button?.parentElement?.closest<HTMLElement>("[tabindex]");
    await decide(decision, which, reload);
    // That button is now disabled or gone, so the keyboard goes on from the top of the list.
    const focused = document.activeElement;
    if (focused === button || focused === document.body) list?.focus({ preventScroll: true });
  };
  // A gadget's page links to its section, which did not exist when the browser looked for it.
  useLayoutEffect(() => document.getElementById(takeFragment())?.scrollIntoView(), []);

  function tick(which: Waiting[], on: boolean): void {
    setTicked((before) => {
      const keys = new Set(before);
      for (const action of which) keys[on ? "add" : "delete"](keyOf(action));
      return keys;
    });
  }

  function card(action: Waiting, index: number, siblings: Waiting[]): VNode {
    const title = <Words class="title" text={action.title} />;
    const isPending = action.state === "pending";
    const skipped = siblings
      .slice(0, isPending && isTicked(action) ? index : 0)
      .filter((each) => each.binding === action.binding && !inTrouble(each) && !isTicked(each));
    return (
      <li key={action.id} class="card action">
        {isPending ? (
          <Checkbox checked={isTicked(action)} onChange={(on) => tick([action], on)}>
            {title}
          </Checkbox>
        ) : (
          title
        )}
        <Provenance action={action} />
        <Trouble action={action} />
        {services && <AccountRemedy {...{ action, services }} />}
        <ActionContent action={action} />
        <Relations {...{ action, siblings, underWay }} />
        {skipped.length > 0 && (
          <Note>
            Actions run in order. To approve this one, also tick or first reject{" "}
            <Names ids={skipped.map(({ id }) => id)} known={siblings} />.
          </Note>
        )}
        {isPending ? <RuleOffer action={action} /> : <Remedies {...{ action, send }} />}
      </li>
    );
  }

  const count = chosen.length || "";
  return (
    <>
      <div class="sections">
        {[...Map.groupBy(actions, ({ gadget }) => gadget)].map(([gadget, own]) => (
          <section key={gadget} id={`g-${gadget}`} class="section">
            {own[0] && <AskerHeading asker={own[0].asker} />}
            <Cards>{own.map(card)}</Cards>
          </section>
        ))}
      </div>
      {pending.length > 0 && (
        <section class="bar" aria-label={`Decide on ${plural(pending.length, "action")}`}>
          <Checkbox
            checked={chosen.length === pending.length}
            indeterminate={chosen.length > 0 && chosen.length < pending.length}
            onChange={(on) => tick(pending, on)}
          >
            {`All ${pending.length}`}
          </Checkbox>
          <Controls>
            <Button disabled={!count} onClick={() => send(reject, chosen)}>
              {`Reject ${count}`}
            </Button>
            <Button kind="primary" disabled={!count} onClick={() => send(approve, chosen)}>
              {`Approve ${count}`}
            </Button>
          </Controls>
        </section>
      )}
    </>
  );
}

export function Inbox(): VNode {
  const inbox = usePaged(fetchWaiting, [], ["actions"]);
  const underWay = usePaged((cursor) => fetchActions(cursor, true), [], ["actions"]);
  const requests = useRequests();
  const empty = requests.value?.length === 0 && !underWay.value?.length && (
    <Empty
      icon="inbox"
      title="Nothing to approve"
      text="When a gadget or an agent wants to change something through one of your accounts, or an agent asks for access, it waits here."
    />
  );
  return (
    <div class="sections">
      {(requests.value ? requests.value.length > 0 : inbox.value !== undefined) && (
        <Loaded data={requests} subject="your agents’ requests">
          {(all) => <RequestList requests={all} />}
        </Loaded>
      )}
      <PagedList list={inbox} subject="your approvals" empty={empty}>
        {(actions) => (
          <Actions actions={actions} underWay={underWay.value ?? []} reload={inbox.reload} />
        )}
      </PagedList>
      {/* It comes last, so that what a rule sends moves nothing that is being ticked. */}
      <UnderWay list={underWay} />
    </div>
  );
}
