// Rules, which approve one kind of action on one connection in advance.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useData, usePaged } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { type ActiveRule, api, type Binding, complaint, type Rule } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Select } from "../ui/field.tsx";
import { GadgetField } from "../ui/gadget-field.tsx";
import { Card, Cards, PagedList } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Exact, Hint, Note, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import type { Asker } from "./waiting.ts";

const Warning = (): VNode => (
  <Note kind="problem">
    Such actions are then sent without your seeing them, also those that already wait. Any that the
    service’s gatekeeper does not mark as safe for a rule still come to you.
  </Note>
);

async function turnOn(gadget: string, binding: string, actionKind: string): Promise<string> {
  await api().openGadget(gadget).setRule(binding, actionKind, true);
  resync();
  return "The rule is on. You can turn it off under Rules.";
}

const urlOf = (bindings: Binding[], { binding }: Rule): string =>
  bindings.find(({ name }) => name === binding)?.url ?? `env.${binding}`;

export function askToAllow({ id, title, isAgent, bindings }: Asker, rule: Rule): void {
  ask({
    title: `Always approve “${rule.label}”?`,
    content: (
      <>
        <Hint>
          This covers only the {isAgent ? "agent" : "gadget"} “<Words text={title} />
          ”, and only <Exact text={urlOf(bindings, rule)} />.
        </Hint>
        <Warning />
      </>
    ),
    confirm: "Turn on",
    run: () => turnOn(id, rule.binding, rule.actionKind),
  });
}

function RuleField({ id }: { id: string }): VNode {
  const user = useUser().name;
  const data = useData(() => {
    const gadget = api().openGadget(id);
    return Promise.all([gadget.listRules(), gadget.listBindings()]);
  }, [id]);
  return (
    <Loaded data={data} subject="its connections">
      {([{ rules }, { bindings }]) => {
        const own = bindings.filter((binding) => binding.user === user);
        const off = rules.filter((rule) => !rule.on && own.some((b) => b.name === rule.binding));
        if (off.length === 0) {
          return <Note>None of your connections there has a rule left to turn on.</Note>;
        }
        return (
          <>
            <Select label="Always approve" name="rule">
              {off.map((rule) => {
                const value = JSON.stringify([id, rule.binding, rule.actionKind]);
                return (
                  <option key={value} value={value}>
                    {rule.label}, on {urlOf(bindings, rule)}
                  </option>
                );
              })}
            </Select>
            <Warning />
          </>
        );
      }}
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
      return turnOn(...(JSON.parse(field("rule")) as [string, string, string]));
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
