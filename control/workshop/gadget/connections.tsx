// The resources that a gadget has been introduced to.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { ofGadget, resync } from "../app/live.ts";
import { href } from "../app/router.ts";
import {
  type Account,
  api,
  type Binding,
  type BindOptions,
  type GadgetInfo,
  type GadgetSource,
} from "../app/server.ts";
import { useUser } from "../app/session.ts";
import {
  accountName,
  accountWithId,
  gatekeeperOf,
  type Services,
  serviceName,
  useServices,
  WRONG_KEY,
} from "../services/services.ts";
import { useSources } from "../sharing/readers.tsx";
import { Button, Controls, LinkButton } from "../ui/button.tsx";
import { ask, openDialog } from "../ui/dialog.tsx";
import { Input, Select } from "../ui/field.tsx";
import { Cards } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, Exact, Hint, Note, Words } from "../ui/text.tsx";
import { Chooser } from "./chooser.tsx";
import { Grant } from "./grant.tsx";
import { reconnectHref } from "./troubles.tsx";
import { loadWishes } from "./wishes.ts";

type Resource = (field: (name: string) => string) => [url: string, options: BindOptions];

function askToAdd(id: string, about: ComponentChildren, resource: Resource, name = ""): void {
  ask({
    title: "Add a connection",
    content: (
      <>
        {about}
        <Input
          label="Name"
          name="name"
          required
          defaultValue={name}
          help="The gadget’s code reaches it as env.NAME."
        />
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

interface Way {
  label: string;
  options: BindOptions;
  gatekeeper?: string;
}

function WayFields({ ways }: { ways: Way[] }): VNode {
  const [chosen, setChosen] = useState(0);
  return (
    <>
      <Select
        label="Through"
        name="through"
        onChange={(event) => setChosen(event.currentTarget.selectedIndex)}
      >
        {ways.map(({ label }, index) => (
          <option key={label} value={index}>
            {label}
          </option>
        ))}
      </Select>
      {ways[chosen]?.gatekeeper === "mcp" && (
        <>
          <Input
            label="Tools that need approval"
            name="tools"
            help="Their names, with commas between. Add with none, to be told which there are."
          />
          <Input label="Tools that only read, and run without asking" name="readOnly" />
        </>
      )}
    </>
  );
}

const listIn = (text: string): string[] | undefined => text.match(/[^\s,]+/g) ?? undefined;

function askForAddress(id: string, services: Services, name?: string): void {
  const ways: Way[] = [
    { label: "Whichever service has this address", options: {} },
    ...services.accounts
      .filter((account) => account.method !== "none" && gatekeeperOf(services, account))
      .map((each) => ({
        label: accountName(services, each),
        options: { account: each.id },
        gatekeeper: each.gatekeeper,
      })),
    ...services.gatekeepers
      .filter(({ signIn }) => signIn !== "required")
      .map(({ name: gatekeeper, title }) => ({
        label: title,
        options: { gatekeeper },
        gatekeeper,
      })),
  ];
  askToAdd(
    id,
    <>
      <Input label="Address" name="url" required autofocus inputMode="url" placeholder="https://" />
      <WayFields ways={ways} />
    </>,
    (field) => [
      field("url").trim(),
      {
        ...ways[Number(field("through"))]?.options,
        tools: listIn(field("tools")),
        readOnly: listIn(field("readOnly")),
      },
    ],
    name,
  );
}

function ChooseButton(props: { id: string; services: Services; account: Account }): VNode | null {
  const { id, services, account } = props;
  const gatekeeper = gatekeeperOf(services, account);
  if (!gatekeeper || account.state !== "connected") return null;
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

interface CardProps {
  id: string;
  services: Services;
  binding: Binding;
  source: GadgetSource | undefined;
  automatic: string[];
}

const TROUBLES = {
  expired: "Account expired",
  unreadable: "Account cannot be decrypted",
  disconnected: "Account disconnected",
  refused: "Token refused",
};

function BindingCard({ id, services, binding, source, automatic }: CardProps): VNode {
  const mine = binding.user === useUser().name;
  const account = accountWithId(services.accounts, binding.account);
  let trouble = "";
  if (!gatekeeperOf(services, binding)) trouble = "Service turned off";
  else if (source?.accountTrouble) trouble = TROUBLES[source.accountTrouble];
  else if (source?.held) trouble = "Waits for the owner";

  const whose = mine ? "your" : `${binding.user}’s`;
  const through =
    (account ? accountName(services, account) : serviceName(services, binding)) +
    (binding.account ? `, on ${whose} account` : ", with no account");
  const approver = mine ? "you approve" : `${binding.user} approves`;
  return (
    <li class="binding">
      <div class="toolbar">
        <div class="about">
          <p class="title">
            <Words text={binding.title === binding.url ? binding.name : binding.title} />{" "}
            {trouble && <Badge kind="problem">{trouble}</Badge>}
          </p>
          <Hint>
            <Exact text={binding.url} />
          </Hint>
          {source?.accountTrouble === "unreadable" && <Hint>{WRONG_KEY}</Hint>}
        </div>
        {source?.accountTrouble && source.account && (
          <LinkButton newTab href={reconnectHref(id, source.account)}>
            Reconnect
          </LinkButton>
        )}
        <Button subject={binding.name} onClick={() => askToRemove(id, binding)}>
          Remove
        </Button>
      </div>
      <Grant {...{ id, binding, through, approver, automatic }} />
    </li>
  );
}

function Unmet(props: { id: string; services: Services; bindings: Binding[] }): VNode {
  const { id, services, bindings } = props;
  const wishes = useData(() => loadWishes(id), [], ofGadget(id, "code")).value ?? [];
  const unmet = wishes.filter((wish) => !bindings.some(({ name }) => name === wish.name));
  return (
    <>
      {unmet.map((wish) => (
        <Note key={wish.name} kind="problem">
          The gadget asks for <Words text={`${wish.name}, from ${serviceName(services, wish)}`} />.{" "}
          <Words text={wish.description} />
          <Controls>
            <Button subject={wish.name} onClick={() => askForAddress(id, services, wish.name)}>
              Give its address
            </Button>
          </Controls>
        </Note>
      ))}
    </>
  );
}

function loadBindings(id: string) {
  const gadget = api().openGadget(id);
  return Promise.all([gadget.listBindings(), gadget.listRules()]);
}

export function Connections({ gadget: { id } }: { gadget: GadgetInfo }): VNode {
  const offered = useServices();
  const sources = useSources(id).value;
  const data = useData(() => loadBindings(id), [], ofGadget(id, "bindings"));
  const text = "It can reach nothing outside until you connect something.";
  return (
    <Loaded data={offered} subject="your accounts">
      {(services) => (
        <Loaded data={data} subject="the gadget’s connections">
          {([{ bindings }, { rules }]) => (
            <>
              <Unmet {...{ id, services, bindings }} />
              <div id="bindings" class="stack">
                {bindings.length === 0 ? (
                  <Empty icon="plug" title="It has no connections yet" text={text} />
                ) : (
                  <Hint>The gadget can reach these, and nothing else outside.</Hint>
                )}
                <Cards>
                  {bindings.map((binding) => (
                    <BindingCard
                      key={binding.name}
                      {...{ id, services, binding }}
                      source={sources?.find(({ bindings }) => bindings.includes(binding.name))}
                      automatic={rules
                        .filter((rule) => rule.on && rule.binding === binding.name)
                        .map(({ label }) => label)}
                    />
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
                  <LinkButton newTab href={href("/connectors")}>
                    Connect an account
                  </LinkButton>
                </Controls>
              </Section>
            </>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}
