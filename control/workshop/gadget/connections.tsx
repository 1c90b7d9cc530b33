// The resources that a gadget has been introduced to.

import type { ComponentChildren, VNode } from "preact";
import { useData } from "../app/data.ts";
import { ofGadget, resync } from "../app/live.ts";
import { href, useRoute } from "../app/router.ts";
import { type Account, api, type Binding, type BindOptions } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import {
  accountName,
  gatekeeperOf,
  type Services,
  serviceName,
  useServices,
} from "../services/services.ts";
import { Button, Controls, LinkButton } from "../ui/button.tsx";
import { ask, openDialog } from "../ui/dialog.tsx";
import { Input, Select } from "../ui/field.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, Exact, Hint, Words } from "../ui/text.tsx";
import { Chooser } from "./chooser.tsx";

type Resource = (field: (name: string) => string) => [url: string, options: BindOptions];

function askToAdd(id: string, about: ComponentChildren, resource: Resource): void {
  ask({
    title: "Add a connection",
    content: (
      <>
        {about}
        <Input label="Name" name="name" required help="The gadget’s code reaches it as env.NAME." />
        <Hint>The gadget can then read this resource. What it writes needs your approval.</Hint>
      </>
    ),
    confirm: "Add",
    async run(field) {
      const { name } = await api()
        .openGadget(id)
        .bind(field("name").trim(), ...resource(field));
      resync();
      return `${name} was added.`;
    },
  });
}

function askForAddress(id: string, services: Services): void {
  const ways: [string, BindOptions][] = [
    ["Whichever service has this address", {}],
    ...services.accounts
      .filter((account) => account.method !== "none" && gatekeeperOf(services, account))
      .map((each): [string, BindOptions] => [accountName(services, each), { account: each.id }]),
    ...services.gatekeepers
      .filter(({ signIn }) => signIn !== "required")
      .map(({ name, title }): [string, BindOptions] => [title, { gatekeeper: name }]),
  ];
  askToAdd(
    id,
    <>
      <Input label="Address" name="url" required autofocus inputMode="url" placeholder="https://" />
      <Select label="Through" name="through">
        {ways.map(([label], index) => (
          <option key={label} value={index}>
            {label}
          </option>
        ))}
      </Select>
    </>,
    (field) => [field("url"), ways[Number(field("through"))]?.[1] ?? {}],
  );
}

function ChooseButton(props: { id: string; services: Services; account: Account }): VNode | null {
  const { id, services, account } = props;
  const gatekeeper = gatekeeperOf(services, account);
  if (!gatekeeper || account.state === "expired") return null;
  const name = accountName(services, account);
  // The account is named, so that a choice cannot lead to another service's.
  const onChoice = (url: string): void =>
    askToAdd(
      id,
      <div class="choice">
        <Exact text={url} />
      </div>,
      () => [url, { account: account.id }],
    );
  const choose = (): void =>
    openDialog((close) => <Chooser {...{ gatekeeper, account, onChoice, close }} />);
  return <Button onClick={choose}>{`Choose from ${name}`}</Button>;
}

function askToRemove(id: string, { name }: Binding): void {
  ask({
    title: `Remove ${name}?`,
    content: (
      <Hint>
        The gadget loses this resource at once, and its actions that wait for approval are rejected.
        It keeps what it has already read.
      </Hint>
    ),
    confirm: "Remove",
    danger: true,
    async run() {
      await api().openGadget(id).unbind(name);
      resync();
      return `${name} was removed.`;
    },
  });
}

function BindingCard(props: { id: string; services: Services; binding: Binding }): VNode {
  const { id, services, binding } = props;
  const mine = binding.user === useUser().name;
  const account = services.accounts.find((each) => each.id === binding.account);
  let trouble = "";
  if (!gatekeeperOf(services, binding)) trouble = "Service turned off";
  else if (account?.state === "expired") trouble = "Account expired";
  else if (binding.account && !account && mine) trouble = "Account disconnected";
  const remove = (
    <Button subject={binding.name} onClick={() => askToRemove(id, binding)}>
      Remove
    </Button>
  );
  return (
    <Card actions={remove}>
      <p class="title">
        <Words text={binding.title} /> {trouble && <Badge kind="problem">{trouble}</Badge>}
      </p>
      <Hint>
        <Exact text={binding.url} />
      </Hint>
      <Hint>
        <code>env.{binding.name}</code> ·{" "}
        <Words text={account ? accountName(services, account) : serviceName(services, binding)} />
        {!mine && <Words text={` · added by ${binding.user}`} />}
      </Hint>
    </Card>
  );
}

export function ConnectionsPage(): VNode {
  const id = useRoute().query.get("gadget") ?? "";
  const offered = useServices();
  const data = useData(() => api().openGadget(id).listBindings(), [id], ofGadget(id, "bindings"));
  return (
    <Page title="Connections" intro="The gadget can reach these, and nothing else outside.">
      <Loaded data={offered} subject="your accounts">
        {(services) => (
          <Loaded data={data} subject="the gadget’s connections">
            {({ bindings }) => (
              <>
                <div id="bindings">
                  {bindings.length === 0 && <Empty icon="plug" title="It has no connections yet" />}
                  <Cards>
                    {bindings.map((binding) => (
                      <BindingCard key={binding.name} {...{ id, services, binding }} />
                    ))}
                  </Cards>
                </div>
                <Section title="Add one">
                  <Controls>
                    <Button kind="primary" onClick={() => askForAddress(id, services)}>
                      Paste an address
                    </Button>
                    {services.accounts.map((account) => (
                      <ChooseButton key={account.id} {...{ id, services, account }} />
                    ))}
                    <LinkButton href={href("/connectors")}>Connect an account</LinkButton>
                  </Controls>
                </Section>
              </>
            )}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}
