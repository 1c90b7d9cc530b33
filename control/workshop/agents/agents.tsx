// /agents: the user's agents and tokens. With `?agent=ID`, one of those agents.

import type { VNode } from "preact";
import { useData } from "../app/data.ts";
import { href, useRoute } from "../app/router.ts";
import { type Agent, api, complaint, type Token } from "../app/server.ts";
import { Button, Copyable } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Input } from "../ui/field.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Avatar, Hint, plural, Time, Words } from "../ui/text.tsx";
import { AgentPage } from "./agent.tsx";
import { LifetimeField, makeToken, mcpUrl, TokenList } from "./tokens.tsx";

function askForAgent(existing: Agent[]): void {
  ask({
    title: "New agent",
    content: (
      <>
        <Input label="Name" name="name" required autofocus help="You see this in its requests." />
        <LifetimeField />
        <Hint>
          It can build gadgets for you. It reaches none of your other gadgets or accounts until you
          grant them.
        </Hint>
      </>
    ),
    confirm: "Create",
    async run(field) {
      const agent = await api().createAgent(field("name").trim());
      // Its token would have all that the older agent has been given.
      if (existing.some(({ id }) => id === agent.id)) {
        throw complaint("You already have an agent of that name. Open it to give it a new token.");
      }
      return makeToken(agent, field);
    },
  });
}

function AgentRow({ agent, tokens }: { agent: Agent; tokens: Token[] }): VNode {
  const count = tokens.filter((token) => token.agent?.id === agent.id).length;
  return (
    <Card lead={<Avatar tile name={agent.name} />}>
      <p class="title">
        <a class="open" href={href(`/agents?agent=${agent.id}`)}>
          <Words text={agent.name} />
        </a>
      </p>
      <Hint>
        {count ? plural(count, "token") : "No token"} · created <Time date={agent.created} />
      </Hint>
    </Card>
  );
}

function Overview({ agents, tokens }: { agents: Agent[]; tokens: Token[] }): VNode {
  const own = tokens.filter(({ agent }) => !agent);
  return (
    <>
      <div id="agents">
        {agents.length === 0 && (
          <Empty
            icon="agent"
            title="You have no agents yet"
            text="Make one, and paste its configuration into the AI assistant that you use."
          />
        )}
        <Cards>
          {agents.map((agent) => (
            <AgentRow key={agent.id} {...{ agent, tokens }} />
          ))}
        </Cards>
      </div>
      <Section
        title="Address for assistants"
        intro="An MCP client that can sign in needs only this. It sends you here to agree, and then appears above."
      >
        <Copyable subject="the address" text={mcpUrl()} />
      </Section>
      {own.length > 0 && (
        <Section
          id="own-tokens"
          title="Your own tokens"
          intro="These were made on the server, and can do all that you can."
        >
          <TokenList tokens={own} />
        </Section>
      )}
    </>
  );
}

function AgentList(): VNode {
  const data = useData(
    async () => {
      const kernel = api();
      const [{ agents }, { tokens }] = await Promise.all([
        kernel.listAgents(),
        kernel.listTokens(),
      ]);
      return { agents, tokens };
    },
    [],
    ["agents"],
  );
  const add = (
    <Button
      kind="primary"
      icon="plus"
      onClick={async () => askForAgent((await api().listAgents()).agents)}
    >
      New agent
    </Button>
  );
  return (
    <Page
      title="Agents"
      intro="AI assistants that build and use gadgets for you. Each has only what you give it."
      actions={add}
    >
      <Loaded data={data} subject="your agents">
        {(value) => <Overview {...value} />}
      </Loaded>
    </Page>
  );
}

export function Agents(): VNode {
  const id = useRoute().query.get("agent");
  return id ? <AgentPage key={id} id={id} /> : <AgentList />;
}
