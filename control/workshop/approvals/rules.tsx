// Rules, which approve one kind of action on one connection in advance.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useData, usePaged } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { type ActiveRule, api, type Binding, complaint, type Rule } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Input, Select } from "../ui/field.tsx";
import { GadgetField } from "../ui/gadget-field.tsx";
import { Card, Cards, PagedList } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Exact, Hint, Note, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import { type Asker, ifAllowed, lentTo } from "./waiting.ts";

const Warning = ({ binding }: { binding?: Binding }): VNode => (
  <Note kind="problem">
    Such actions are then sent without your seeing them, also those that already wait.{" "}
    {binding?.requestRules
      ? "That covers any body and headers, whoever causes them. Another method, path or query still comes to you."
      : "Any that the service’s gatekeeper does not mark as safe for a rule still come to you."}
  </Note>
);

async function turnOn(gadget: string, binding: string, actionKind: string): Promise<string> {
  await api().openGadget(gadget).setRule(binding, actionKind, true);
  resync();
  return "The rule is on. You can turn it off under Rules.";
}

export function askToAllow({ id, title, isAgent, bindings }: Asker, rule: Rule): void {
  const binding = bindings.find(({ name }) => name === rule.binding);
  ask({
    title: `Always approve “${rule.label}”?`,
    content: (
      <>
        <Hint>
          This covers only the {isAgent ? "agent" : "gadget"} “<Words text={title} />
          ”, and only <Exact text={binding?.url ?? `env.${rule.binding}`} />.
        </Hint>
        <Warning binding={binding} />
      </>
    ),
    confirm: "Turn on",
    run: () => turnOn(id, rule.binding, rule.actionKind),
  });
}

function RequestFields({ url }: { url: string }): VNode {
  return (
    <>
      <Select label="Method" name="method">
        {["POST", "PUT", "PATCH", "DELETE"].map((method) => (
          <option key={method}>{method}</option>
        ))}
      </Select>
      <Input
        label="Path"
        name="path"
        required
        defaultValue={URL.parse(url)?.pathname}
        help="Exactly as the gadget sends it, with its query if it has one. There are no wildcards."
      />
    </>
  );
}

/** With no `rule`, it is for a request that the user has yet to name. */
interface Offer {
  binding: Binding;
  rule?: Rule;
}

async function loadOffers(id: string, user: string): Promise<Offer[]> {
  const gadget = api().openGadget(id);
  const [{ rules }, bound] = await Promise.all([
    gadget.listRules(),
    ifAllowed(gadget.listBindings()),
  ]);
  const own = bound?.bindings.filter((binding) => binding.user === user) ?? (await lentTo(id));
  return own.flatMap((binding): Offer[] =>
    binding.requestRules
      ? [{ binding }]
      : rules.flatMap((rule) =>
          rule.binding === binding.name && !rule.on ? { binding, rule } : [],
        ),
  );
}

function OfferFields({ id, offers }: { id: string; offers: Offer[] }): VNode {
  const [index, setIndex] = useState(0);
  const chosen = offers[index];
  if (!chosen) return <Note>None of your connections there has a rule left to turn on.</Note>;
  return (
    <>
      <Select
        label="Always approve"
        name="rule"
        onChange={(event) => setIndex(event.currentTarget.selectedIndex)}
      >
        {offers.map(({ binding, rule }) => {
          const value = JSON.stringify([id, binding.name, rule?.actionKind]);
          return (
            <option key={value} value={value}>
              {rule?.label ?? "One method and path"}, on {binding.url}
            </option>
          );
        })}
      </Select>
      {!chosen.rule && <RequestFields key={chosen.binding.name} url={chosen.binding.url} />}
      <Warning binding={chosen.binding} />
    </>
  );
}

function RuleField({ id }: { id: string }): VNode {
  const user = useUser().name;
  const data = useData(() => loadOffers(id, user), [id]);
  return (
    <Loaded data={data} subject="its connections">
      {(offers) => <OfferFields key={id} {...{ id, offers }} />}
    </Loaded>
  );
}

function NewRule(): VNode {
  const agents = useData(() => api().listAgents(), []).value?.agents ?? [];
  const [agent, setAgent] = useState("");
  const [gadget, setGadget] = useState("");
  const id = agent || gadget;
  return (
    <>
      {agents.length > 0 && (
        <Select
          label="For"
          name="agent"
          onChange={(event) => {
            setAgent(event.currentTarget.value);
            setGadget("");
          }}
        >
          <option value="">A gadget</option>
          {agents.map((each) => (
            <option key={each.id} value={each.id}>
              The agent {each.name}
            </option>
          ))}
        </Select>
      )}
      {!agent && <GadgetField onChoice={(chosen) => setGadget(chosen.id)} />}
      {id && <RuleField id={id} />}
    </>
  );
}

function askForRule(): void {
  ask({
    title: "New rule",
    content: <NewRule />,
    confirm: "Turn on",
    async run(field) {
      if (!field("rule")) throw complaint("Choose something that has a rule to turn on.");
      const [gadget, binding, kind] = JSON.parse(field("rule")) as [string, string, string | null];
      return turnOn(gadget, binding, kind ?? `${field("method")} ${field("path").trim()}`);
    },
  });
}

function RuleRow({ rule }: { rule: ActiveRule }): VNode {
  const { gadget, gadgetTitle, binding, url, actionKind, label } = rule;
  async function turnOff(): Promise<void> {
    await api().openGadget(gadget).setRule(binding, actionKind, false);
    resync();
    toast("The rule is off. Such actions wait for you again.");
  }
  const actions = (
    <Button subject={`${label}, for ${gadgetTitle}`} onClick={turnOff}>
      Turn off
    </Button>
  );
  return (
    <Card actions={actions}>
      <Words class="title" text={label} />
      <Hint>
        For “<Words text={gadgetTitle} />” · <Exact text={url} />
      </Hint>
    </Card>
  );
}

export function Rules(): VNode {
  const list = usePaged(
    async (cursor) => {
      const page = await api().listActiveRules({ cursor });
      return { items: page.rules, cursor: page.cursor };
    },
    [],
    ["actions", "gadgets", "agents"],
  );
  const empty = (
    <Empty icon="check" title="You have no rules" text="Every action waits for your decision." />
  );
  return (
    <Section
      id="rules"
      title="Auto-approval"
      intro="A rule approves one kind of action, on one connection, without asking you."
      actions={
        <Button icon="plus" onClick={askForRule}>
          New rule
        </Button>
      }
    >
      <PagedList list={list} subject="your rules" empty={empty}>
        {(rules) => (
          <Cards>
            {rules.map((rule) => (
              <RuleRow key={`${rule.gadget} ${rule.binding} ${rule.actionKind}`} rule={rule} />
            ))}
          </Cards>
        )}
      </PagedList>
    </Section>
  );
}
