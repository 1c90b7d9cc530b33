// What keeps a gadget from reading, who can mend that, and the button for it if that is the user.

import type { ComponentChildren, VNode } from "preact";
import { href } from "../app/router.ts";
import type { GadgetInfo, GadgetSource } from "../app/server.ts";
import { mendPath } from "../services/errand.ts";
import { WRONG_KEY } from "../services/services.ts";
import { askToName, isOwn, useSources } from "../sharing/readers.tsx";
import { askToRemove } from "../sharing/removal.tsx";
import { Button, LinkButton } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Icon } from "../ui/icon.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Words } from "../ui/text.tsx";

interface Trouble {
  title: string;
  advice: string;
  remedies?: ComponentChildren;
  /** Where its one remedy is, if that takes no explaining. */
  reconnect?: string;
}

const ACCOUNT_TROUBLES = {
  expired: "has expired",
  unreadable: "cannot be decrypted",
  disconnected: "is disconnected",
  refused: "may have expired",
};

/** A token is typed on another page, where no gadget can draw a copy of the field. */
export const reconnectHref = (id: string, account: string): string => href(mendPath(account, id));

function accountTrouble({ id }: GadgetInfo, source: GadgetSource): Trouble[] {
  const { accountTrouble: kind, account, title, user } = source;
  if (!kind) return [];
  const cause =
    kind === "refused"
      ? "The service answered the last read with “not signed in”, which some pages also do for other reasons. "
      : "";
  const reconnect = account && reconnectHref(id, account);
  return [
    {
      title: `${account ? "Your" : `${user}’s`} ${title} account ${ACCOUNT_TROUBLES[kind]}`,
      advice:
        kind === "unreadable"
          ? WRONG_KEY
          : `${cause}The gadget can use it again once ${account ? "you reconnect" : `${user} reconnects`} it.`,
      reconnect,
      remedies: reconnect && (
        <LinkButton newTab href={reconnect}>
          Reconnect
        </LinkButton>
      ),
    },
  ];
}

function NameButton(props: { id: string; source: GadgetSource; name: string }): VNode | null {
  const { id, source, name } = props;
  if (!isOwn(source) || !source.nameable) return null;
  return (
    <Button subject={name} onClick={() => askToName(id, source, name)}>
      Name as a reader
    </Button>
  );
}

function heldTrouble({ id, role, owner }: GadgetInfo, source: GadgetSource): Trouble[] {
  const { held, title, user, admits, readers } = source;
  if (!held || readers?.includes(owner)) return [];
  const [who, passes] = role === "owner" ? ["you", "are"] : [owner, "is"];
  const way =
    admits === "named"
      ? `${isOwn(source) ? "you name" : `${user} names`} ${who} as a reader`
      : `${who} ${passes} verified there`;
  return [
    {
      title: `A connection to ${title} waits for ${who}`,
      advice: `${isOwn(source) ? "You" : user} added it. So that the owner is never shut out, nothing is read through it until ${way}.${role === "owner" ? " You can also remove it, under Build." : ""}`,
      remedies:
        role === "owner" && admits === "verified" ? (
          <LinkButton href={href(`/verify?gadget=${id}`)}>Verify your access</LinkButton>
        ) : (
          <NameButton {...{ id, source }} name={owner} />
        ),
    },
  ];
}

function blockingTroubles({ id, role, owner }: GadgetInfo, source: GadgetSource): Trouble[] {
  const { blocking = [], title, url, user, nameable } = source;
  const owns = role === "owner";
  return blocking.map((name) => {
    const isMe = owns && name === owner;
    const ways = [
      isMe ? "you connect an account that can read it" : "they get access there",
      nameable &&
        `${isOwn(source) ? "you name" : `${user} names`} ${isMe ? "you" : "them"} as a reader`,
      name !== owner && `${owns ? "you remove" : `${owner} removes`} them from the gadget`,
    ];
    return {
      title: `A read was blocked, since ${isMe ? "you" : name} may not see it`,
      advice: `It was from ${url ?? title}. It works once ${ways.filter(Boolean).join(", or ")}.`,
      remedies: (
        <>
          <NameButton {...{ id, source, name }} />
          {isMe && (
            <LinkButton newTab href={href("/connectors")}>
              Connect an account
            </LinkButton>
          )}
          {owns && !isMe && (
            <Button subject={name} onClick={() => askToRemove(id, { user: name })}>
              Remove
            </Button>
          )}
        </>
      ),
    };
  });
}

/** Several sources can be on one account. */
function troublesOf(gadget: GadgetInfo, sources: GadgetSource[]): Trouble[] {
  const all = [accountTrouble, heldTrouble, blockingTroubles].flatMap((find) =>
    sources.flatMap((source) => find(gadget, source)),
  );
  return [
    ...new Map(all.map((each) => [each.title + each.advice + each.reconnect, each])).values(),
  ];
}

function TroublesDialog({ gadget, close }: { gadget: GadgetInfo; close(): void }): VNode {
  return (
    <Dialog wide title="What holds this gadget up" onClose={close}>
      <Loaded data={useSources(gadget.id)} subject="the gadget’s connections">
        {(sources) => {
          const troubles = troublesOf(gadget, sources);
          if (troubles.length === 0) return <Empty icon="check" title="Nothing does now" />;
          return (
            <Cards>
              {troubles.map(({ title, advice, remedies }) => (
                <Card key={title + advice} actions={remedies}>
                  <Words class="title" text={title} />
                  <Words class="hint" text={advice} />
                </Card>
              ))}
            </Cards>
          );
        }}
      </Loaded>
    </Dialog>
  );
}

/** For the bar. */
export function Troubles(props: { gadget: GadgetInfo; sources: GadgetSource[] }): VNode {
  const { gadget, sources } = props;
  const [first, ...others] = troublesOf(gadget, sources);
  const open = (): void => openDialog((close) => <TroublesDialog {...{ gadget, close }} />);
  return (
    <span id="troubles" aria-live="polite">
      {first && (
        <button type="button" class="button problem" title={first.title} onClick={open}>
          <Icon name="plug" />
          <Words
            class="label"
            text={first.title + (others.length ? `, and ${others.length} more` : "")}
          />
        </button>
      )}
      {first?.reconnect && first.remedies}
    </span>
  );
}
