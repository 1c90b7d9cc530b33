// All that one agent has, and taking it away.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useData } from "../app/data.ts";
import { ofGadget, resync } from "../app/live.ts";
import { href, navigate } from "../app/router.ts";
import {
  type Agent,
  api,
  type Binding,
  failureOf,
  type GadgetInfo,
  type SharedRole,
  type Source,
} from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { ResourceFields, resourceOf } from "../services/resource.tsx";
import { Button, LinkButton } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Input } from "../ui/field.tsx";
import { GadgetField } from "../ui/gadget-field.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Notice, Page, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Badge, Exact, Hint, Note, Time, Words } from "../ui/text.tsx";
import { RoleField } from "./fields.tsx";
import { askForToken, TokenList } from "./tokens.tsx";

const None = ({ children }: { children: ComponentChildren }): VNode => (
  <p class="none hint">{children}</p>
);

/** Asks before a step that cannot be taken back. */
function askFirst(
  words: { title: string; effect: string; confirm: string; done: string },
  step: () => PromiseLike<unknown>,
): void {
  const { title, effect, confirm, done } = words;
  ask({
    title,
    content: <Hint>{effect}</Hint>,
    confirm,
    danger: true,
    async run() {
      await step();
      resync();
      return done;
    },
  });
}

function askToIntroduce({ id, name }: Agent): void {
  ask({
    title: `Give ${name} a gadget`,
    content: (
      <>
        <GadgetField />
        <RoleField />
      </>
    ),
    confirm: "Give access",
    async run(field) {
      const { title } = await api()
        .openAgent(id)
        .introduceGadget(field("gadget"), field("role") as SharedRole);
      resync();
      return `${name} now has “${title}”.`;
    },
  });
}

function Gadgets({ agent, gadgets }: { agent: Agent; gadgets: GadgetInfo[] }): VNode {
  const withdraw = ({ id, title }: GadgetInfo): void =>
    askFirst(
      {
        title: `Take “${title}” from ${agent.name}?`,
        effect: "The agent loses it at once. The gadget and its data stay as they are.",
        confirm: "Remove",
        done: `${agent.name} no longer has “${title}”.`,
      },
      () => api().openAgent(agent.id).withdrawGadget(id),
    );
  return (
    <Section
      id="agent-gadgets"
      title="Gadgets"
      intro="Those that it made, and those that you gave it."
      actions={<Button onClick={() => askToIntroduce(agent)}>Add a gadget</Button>}
    >
      {gadgets.length === 0 && <None>It has no gadgets.</None>}
      <Cards>
        {gadgets.map((gadget) => (
          <Card
            key={gadget.id}
            actions={
              <Button subject={gadget.title} onClick={() => withdraw(gadget)}>
                Remove
              </Button>
            }
          >
            <p class="title">
              <a class="plain" href={href(`/g/${gadget.id}`)}>
                <Words text={gadget.title} />
              </a>{" "}
              <Badge>Can {gadget.role === "use" ? "use" : "build"}</Badge>
            </p>
          </Card>
        ))}
      </Cards>
    </Section>
  );
}

function askToConnect(agent: Agent): void {
  ask({
    title: `Connect ${agent.name}`,
    content: (
      <>
        <ResourceFields />
        <Input label="Name" name="name" required help="The agent reaches it as env.NAME." />
        <Hint>It can then read all of this resource. What it writes needs your approval.</Hint>
      </>
    ),
    confirm: "Add",
    async run(field) {
      const { url, ...options } = resourceOf(field);
      const { name } = await api().openGadget(agent.id).bind(field("name").trim(), url, options);
      resync();
      return `${name} was added.`;
    },
  });
}

function Connections({ agent, bindings }: { agent: Agent; bindings: Binding[] }): VNode {
  const remove = ({ name }: Binding): void =>
    askFirst(
      {
        title: `Remove ${name}?`,
        effect:
          "The agent loses this resource at once, and its actions there that wait for approval are rejected.",
        confirm: "Remove",
        done: `${name} was removed.`,
      },
      () => api().openGadget(agent.id).unbind(name),
    );
  return (
    <Section
      id="agent-bindings"
      title="Connections"
      intro="What it can read itself, and propose changes to."
      actions={<Button onClick={() => askToConnect(agent)}>Add a connection</Button>}
    >
      {bindings.length === 0 && <None>It has no connections. It can ask you for one.</None>}
      <Cards>
        {bindings.map((binding) => (
          <Card
            key={binding.name}
            actions={
              <Button subject={binding.name} onClick={() => remove(binding)}>
                Remove
              </Button>
            }
          >
            <Words class="title" text={binding.title} />
            <Hint>
              <Exact text={binding.url} /> · <code>env.{binding.name}</code>
            </Hint>
          </Card>
        ))}
      </Cards>
    </Section>
  );
}

function Sources(props: { agent: Agent; sources: Source[]; prohibited: boolean }): VNode {
  const { agent, sources, prohibited } = props;
  const me = useUser().name;
  const clear = (): void =>
    askFirst(
      {
        title: `Clear what ${agent.name} has read?`,
        effect:
          "Do this only after you have started a new conversation, in which the assistant remembers none of it. What it writes from then on can be shown to people who may not read these. Its running code is stopped.",
        confirm: "Clear",
        done: "The list is cleared.",
      },
      () => api().openAgent(agent.id).clearSources(),
    );
  const any = sources.length > 0 || prohibited;
  return (
    <Section
      id="agent-sources"
      title="What it has read"
      intro="It may copy this into any gadget that it touches, so everyone who shares such a gadget must be allowed to read it too."
      actions={any && <Button onClick={clear}>Clear</Button>}
    >
      {!any && <None>It has read nothing from outside.</None>}
      {prohibited && (
        <Note kind="problem">
          It has read something that may not be shared at all, so it cannot work on shared gadgets.
        </Note>
      )}
      <Cards>
        {sources.map(({ id, url, user }) => (
          <Card key={id}>
            <Exact text={url} />
            {user !== me && <Words class="hint" text={`Through an account of ${user}`} />}
          </Card>
        ))}
      </Cards>
    </Section>
  );
}

function askToDelete({ id, name }: Agent): void {
  askFirst(
    {
      title: `Delete ${name}?`,
      effect:
        "Its tokens stop working at once, and its connections, requests and waiting actions go with it. The gadgets that it made stay yours.",
      confirm: "Delete",
      done: `${name} was deleted.`,
    },
    async () => {
      await api().openAgent(id).delete();
      navigate("/agents", { replace: true });
    },
  );
}

async function load(id: string) {
  const kernel = api();
  const own = kernel.openAgent(id);
  const [agent, { tokens }, { gadgets }, { bindings }, read] = await Promise.all([
    own.getMetadata(),
    kernel.listTokens(),
    own.listGadgets(),
    kernel.openGadget(id).listBindings(),
    own.listSources(),
  ]);
  return { agent, tokens: tokens.filter((each) => each.agent?.id === id), gadgets, bindings, read };
}

export function AgentPage({ id }: { id: string }): VNode {
  const data = useData(() => load(id), [id], ["agents", "gadgets", ...ofGadget(id, "bindings")]);
  useLayoutEffect(() => scrollTo(0, 0), []);
  const back = (
    <LinkButton kind="quiet" icon="back" href={href("/agents")}>
      All agents
    </LinkButton>
  );
  if (data.error !== undefined && failureOf(data.error) === "no-access") {
    return (
      <Notice title="There is no such agent" text="It may have been deleted.">
        {back}
      </Notice>
    );
  }
  const shown = data.value?.agent;
  const actions = (
    <>
      {back}
      {shown && <Button onClick={() => askToDelete(shown)}>Delete agent</Button>}
    </>
  );
  const intro = shown && ["Your agent since ", <Time date={shown.created} />];
  return (
    <Page title={shown?.name ?? "Agent"} intro={intro} actions={actions}>
      <Loaded data={data} subject="the agent">
        {({ agent, tokens, gadgets, bindings, read }) => (
          <>
            <Section
              id="agent-tokens"
              title="Tokens"
              intro="Each lets one assistant act as this agent."
              actions={<Button onClick={() => askForToken(agent)}>New token</Button>}
            >
              {tokens.length === 0 && <None>It has no token, so nothing can act as it.</None>}
              <TokenList tokens={tokens} />
            </Section>
            <Gadgets {...{ agent, gadgets }} />
            <Connections {...{ agent, bindings }} />
            <Sources agent={agent} {...read} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
