// Who can open a gadget, and how each came to. It is a modal dialog, so no gadget can cover it.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { ofGadget, resync } from "../app/live.ts";
import { href } from "../app/router.ts";
import {
  api,
  explain,
  type GadgetInfo,
  type Role,
  type SharedRole,
  type Shares,
  type ShareTarget,
} from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { Button, Copyable } from "../ui/button.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Input, Select } from "../ui/field.tsx";
import { Icon } from "../ui/icon.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Avatar, Badge, Hint, Note, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import { askForLink, LinkDetail, RoleField } from "./links.tsx";
import { isOwn, ReaderOffers, Readers, useSources } from "./readers.tsx";
import { askToRemove } from "./removal.tsx";
import { linkName, pathWords, ROLES, targetName } from "./words.ts";

interface Props {
  gadget: GadgetInfo;
  shares: Shares;
}

async function share(id: string, target: ShareTarget, role: SharedRole): Promise<void> {
  const { role: has, affected } = await api()
    .openGadget(id)
    .share({ ...target, role });
  resync();
  const name = targetName(target);
  const others = affected.map(({ user }) => user).filter((user) => user !== target.user);
  const outcome = [`Shared with ${name}.`];
  if (has && has !== role) outcome.push(`Their role is “${ROLES[has]}”, by another way in.`);
  if (others.length > 0) outcome.push(`That also lowered ${others.join(", ")}.`);
  toast(outcome.join(" "));
}

function InviteForm({ id }: { id: string }): VNode {
  const [problem, setProblem] = useState("");
  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const field = (name: string): string => String(new FormData(form).get(name)).trim();
    setProblem("");
    try {
      await share(id, { [field("kind")]: field("who") }, field("role") as SharedRole);
      (form.elements.namedItem("who") as HTMLInputElement).value = "";
    } catch (error) {
      setProblem(explain(error));
    }
  }
  return (
    <form class="stack" onSubmit={submit}>
      <div class="row invite">
        <Input label="Name" name="who" required autofocus placeholder="As they sign in" />
        <Select label="Kind" name="kind">
          <option value="user">A person</option>
          <option value="group">A group</option>
        </Select>
        <RoleField />
        <Button kind="primary">Add</Button>
      </div>
      <div role="alert">{problem && <Note kind="problem">{problem}</Note>}</div>
    </form>
  );
}

interface RowProps {
  gadget: GadgetInfo;
  target: ShareTarget;
  lead: VNode;
  name: string;
  level: Role;
  /** Whoever made the grant has lost their own access. */
  inactive?: boolean;
  /** The user's own grant to the target, which they can change. */
  own?: Role;
  removable: boolean;
  children: ComponentChildren;
}

function Row(props: RowProps): VNode {
  const { gadget, target, lead, name, level, inactive, own, removable, children } = props;
  const other = own === "use" ? "build" : "use";
  const actions = (
    <>
      <Badge kind={inactive ? "problem" : "plain"}>{inactive ? "Inactive" : ROLES[level]}</Badge>
      {removable ? (
        <Menu label={`Change: ${name}`} icon="more">
          {own && (
            <MenuItem onSelect={() => share(gadget.id, target, other)}>
              {other === "build" ? "Let them build" : "Let them only use it"}
            </MenuItem>
          )}
          <MenuItem danger onSelect={() => askToRemove(gadget.id, target)}>
            Remove…
          </MenuItem>
        </Menu>
      ) : (
        <span class="no-menu" />
      )}
    </>
  );
  return (
    <Card lead={lead} actions={actions}>
      <Words class="title" text={name} />
      <Hint>{children}</Hint>
    </Card>
  );
}

const iconLead = (name: "people" | "link"): VNode => (
  <span class="avatar plain">
    <Icon name={name} />
  </span>
);

function People({ gadget, shares: { people, grants } }: Props): VNode {
  const me = useUser().name;
  const owns = gadget.role === "owner";
  const mineTo = (user: string) => grants.find((each) => each.user === user && each.by === me);
  const present = new Set(people.map(({ user }) => user));
  const others = grants.filter(({ user }) => user === undefined || !present.has(user));
  return (
    <Cards>
      {people.map(({ user, role, path }) => (
        <Row
          key={user}
          gadget={gadget}
          target={{ user }}
          lead={<Avatar name={user} />}
          name={user === me ? `${user} (you)` : user}
          level={role}
          own={mineTo(user)?.role}
          removable={
            role !== "owner" &&
            user !== me &&
            (mineTo(user) !== undefined || (owns && path.at(-1)?.group === undefined))
          }
        >
          <Words text={role === "owner" ? "Owns this gadget" : pathWords(path)} />
        </Row>
      ))}
      {others.map(({ user, group, by, role, active }) => (
        <Row
          key={JSON.stringify([user, group, by])}
          gadget={gadget}
          target={user === undefined ? { group } : { user }}
          lead={user === undefined ? iconLead("people") : <Avatar name={user} />}
          name={user ?? group ?? ""}
          level={role}
          inactive={!active}
          own={by === me ? role : undefined}
          removable={owns || by === me}
        >
          {user === undefined ? "A group, added by " : "Added by "}
          <Words text={by} />
          {!active && ", who has lost access. If they get it back, this counts again."}
        </Row>
      ))}
    </Cards>
  );
}

function Links({ gadget, shares: { links } }: Props): VNode {
  const me = useUser().name;
  const make = (
    <Button icon="link" onClick={() => askForLink(gadget.id)}>
      Make a link
    </Button>
  );
  if (links.length === 0) {
    return (
      <Empty icon="link" title="There are no links" text="A link lets in whoever you send it to.">
        {make}
      </Empty>
    );
  }
  return (
    <>
      <Cards>
        {links.map((link) => (
          <Row
            key={link.id}
            gadget={gadget}
            target={{ link: link.id }}
            lead={iconLead("link")}
            name={linkName(link.id).replace("l", "L")}
            level={link.role}
            inactive={!link.active}
            removable={gadget.role === "owner" || link.by === me}
          >
            <LinkDetail link={link} />
          </Row>
        ))}
      </Cards>
      <div>{make}</div>
    </>
  );
}

function Sharing(props: Props): VNode {
  const { gadget, shares } = props;
  const [tab, setTab] = useState("people");
  const sources = useSources(gadget.id).value ?? [];
  const bound = sources.length > 0;

  if (shares.prohibited) {
    return (
      <Note kind="problem">
        This gadget has read from a service that does not allow sharing, so only its owner can open
        it. To pass on the code without the data, publish a blueprint.
      </Note>
    );
  }
  const tabs: Record<string, string> = {
    people: "People and groups",
    links: `Links (${shares.links.length})`,
    ...(sources.some(isOwn) && { readers: "Readers" }),
  };
  return (
    <>
      <Hint>
        Those who can use it see the app and its data. Those who can build can also change its code
        and share it.
        {bound && " Each must first verify that they could read what its connections have read."}
      </Hint>
      <ReaderOffers id={gadget.id} {...{ shares, sources }} />
      <Tabs label="Access" tabs={tabs} current={tab} onSelect={setTab}>
        <div id="access" class="stack">
          {tab === "people" && <People {...props} />}
          {tab === "links" && <Links {...props} />}
          {tab === "readers" && <Readers id={gadget.id} sources={sources} />}
        </div>
      </Tabs>
      {tab === "people" && (
        <>
          <Hint>
            They find it on their Home page, or at this address, which lets nobody else in.
          </Hint>
          <Copyable
            subject="the gadget’s address"
            text={location.origin + href(`/g/${gadget.id}`)}
          />
        </>
      )}
    </>
  );
}

function SharingDialog({ gadget, close }: { gadget: GadgetInfo; close(): void }): VNode {
  const { id, title } = gadget;
  const data = useData(() => api().openGadget(id).listShares(), [], ofGadget(id, "shares"));
  return (
    <Dialog wide title={`Share “${title}”`} onClose={close}>
      {!data.value?.prohibited && <InviteForm id={id} />}
      <Loaded data={data} subject="who has access">
        {(shares) => <Sharing {...{ gadget, shares }} />}
      </Loaded>
    </Dialog>
  );
}

export function openSharing(gadget: GadgetInfo): void {
  openDialog((close) => <SharingDialog {...{ gadget, close }} />);
}
