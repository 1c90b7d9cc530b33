// Everyone who has been mentioned here: suspending them, and moving their gadgets.

import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { useData, usePaged, usePolling, useSettled } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { api, complaint, type Member, type Transfer } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { BYTES, scaled } from "../ui/amount.ts";
import { ask } from "../ui/dialog.tsx";
import { Input, SearchBox } from "../ui/field.tsx";
import { Card, Cards, PagedList } from "../ui/list.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Section } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Avatar, Badge, Exact, Hint, Note, plural, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import { showAudit } from "./filter.tsx";

const POLL_MS = 5000;

function askToSuspend(name: string): void {
  ask({
    title: `Suspend ${name}?`,
    content: (
      <Hint>
        They and their agents are shut out at once, and so is anyone who has access only through
        them. Those with whom they shared their own gadgets keep those. Nothing is deleted, and you
        can restore them.
      </Hint>
    ),
    confirm: "Suspend",
    danger: true,
    async run() {
      await api().getAdminApi().suspendUser(name);
      resync();
      return `${name} is suspended.`;
    },
  });
}

async function restore(name: string): Promise<void> {
  await api().getAdminApi().restoreUser(name);
  resync();
  toast(`${name} is restored.`);
}

function NewOwnerField({ from }: { from: string }): VNode {
  const [typed, setTyped] = useState("");
  const query = useSettled(typed.trim()) || undefined;
  const found = useData(() => api().getAdminApi().listUsers({ query }), [query]).value?.users;
  const id = useId();
  return (
    <>
      <Input
        label="New owner"
        name="to"
        required
        autofocus
        list={id}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <datalist id={id}>
        {found?.map(({ name }) => name !== from && <option key={name} value={name} />)}
      </datalist>
    </>
  );
}

/** The kernel makes a user of any name, so a slip would give the gadgets to nobody. */
async function knownUser(typed: string): Promise<string> {
  const wanted = typed.trim().replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await api().getAdminApi().listUsers({ query: wanted, cursor });
    if (page.users.some(({ name }) => name === wanted)) return wanted;
    cursor = page.cursor as string | null;
  }
  throw complaint(`There is no user called ${wanted}. They must have signed in once.`);
}

function Consequences({ to, transfer }: { to: string; transfer: Transfer }): VNode {
  const { kept, namespaces, willNotOpen } = transfer;
  return (
    <>
      {kept.length > 0 && (
        <Hint>
          {plural(kept.length, "gadget")} cannot move, having read what must not be shared.
        </Hint>
      )}
      {namespaces.map(({ from, to: copy }) => (
        <Hint key={from}>
          <Words text={to} /> gets a copy of <Exact text={from} />
          {copy !== from && [", as ", <Exact key={copy} text={copy} />]}, with its readers and
          rules.
        </Hint>
      ))}
      {willNotOpen.map(({ id, title, service, user, cause }, index) => (
        <Note key={`${id} ${index}`} kind="problem">
          <Words
            text={`“${title}” will not open for ${to}. It has read from ${service} as ${user}, and ${cause}.`}
          />
        </Note>
      ))}
      {willNotOpen.length > 0 && (
        <Hint>
          They can be verified later, or start such a gadget afresh from its code, without its data.
        </Hint>
      )}
    </>
  );
}

function askToConfirm(from: string, to: string, preview: Transfer): void {
  ask({
    title: `Transfer ${plural(preview.transferred.length, "gadget")} to ${to}?`,
    content: (
      <>
        <Hint>
          Each moves with its data and collaborators. <Words text={from} /> loses access, and the
          connections through their accounts are removed.
        </Hint>
        <Consequences to={to} transfer={preview} />
      </>
    ),
    confirm: "Transfer",
    danger: true,
    async run() {
      const { transferred, kept, willNotOpen } = await api()
        .getAdminApi()
        .transferGadgets(from, to);
      const locked = new Set(willNotOpen.map(({ id }) => id)).size;
      const outcome = [`${plural(transferred.length, "gadget")} moved to ${to}.`];
      if (locked) outcome.push(`${locked} will not open for them yet.`);
      if (kept.length) outcome.push(`${kept.length} stayed, since they may not be shared.`);
      toast(outcome.join(" "), outcome.length > 1 ? "problem" : "done");
      return undefined;
    },
  });
}

function askToTransfer(from: string): void {
  ask({
    title: `Transfer the gadgets of ${from}?`,
    content: (
      <>
        <Hint>Every gadget that they own moves. You are shown first what that would do.</Hint>
        <NewOwnerField from={from} />
      </>
    ),
    confirm: "Continue",
    async run(field) {
      const to = await knownUser(field("to"));
      const preview = await api().getAdminApi().previewTransfer(from, to);
      if (preview.transferred.length + preview.kept.length === 0) return `${from} owns no gadgets.`;
      askToConfirm(from, to, preview);
      return undefined;
    },
  });
}

function UserRow({ name, admin, suspended, storage }: Member): VNode {
  const me = name === useUser().name;
  const menu = (
    <Menu label={`Manage: ${name}`} icon="more">
      <MenuItem onSelect={() => showAudit({ user: name })}>See their activity</MenuItem>
      <MenuItem onSelect={() => askToTransfer(name)}>Transfer their gadgets</MenuItem>
      {suspended && <MenuItem onSelect={() => restore(name)}>Restore</MenuItem>}
      {!suspended && !me && name !== "operator" && (
        <MenuItem danger onSelect={() => askToSuspend(name)}>
          Suspend
        </MenuItem>
      )}
    </Menu>
  );
  return (
    <Card lead={<Avatar name={name} />} actions={menu}>
      <p class="title">
        <Words text={name} /> {me && <Badge>You</Badge>} {admin && <Badge>Admin</Badge>}{" "}
        {suspended && <Badge kind="bad">Suspended</Badge>}
      </p>
      <Hint>Stores {scaled(storage, BYTES)}</Hint>
    </Card>
  );
}

export function Users(): VNode {
  const [typed, setTyped] = useState("");
  const query = useSettled(typed.trim()) || undefined;
  const list = usePaged(
    async (cursor) => {
      const page = await api().getAdminApi().listUsers({ cursor, query });
      return { items: page.users, cursor: page.cursor };
    },
    [query],
  );
  usePolling(list, POLL_MS);
  const empty = <Empty icon="search" title="No user has that in their name" />;
  return (
    <Section
      id="users"
      title="Users"
      intro="Who can sign in, and who is an admin, is set on the server."
      actions={<SearchBox label="Search users" value={typed} onInput={setTyped} />}
    >
      <PagedList list={list} subject="the users" empty={empty}>
        {(users) => (
          <Cards>
            {users.map((user) => (
              <UserRow key={user.name} {...user} />
            ))}
          </Cards>
        )}
      </PagedList>
    </Section>
  );
}
