// /oauth/authorize?QUERY: an MCP client asks to sign in as one of the user's agents. Loading the
// page only describes the request. Nothing is granted, and the browser goes nowhere, until a press.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { href } from "../app/router.ts";
import { type Agent, api, complaint, explain } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { postForJson } from "../services/oauth.ts";
import { Button, Controls, LinkButton } from "../ui/button.tsx";
import { Input, Select } from "../ui/field.tsx";
import { Notice, Page } from "../ui/page.tsx";
import { Loading } from "../ui/states.tsx";
import { Exact, Hint, Note, Words } from "../ui/text.tsx";

interface Client {
  /** As it calls itself. */
  name: string;
  /** Where its description was fetched from. */
  document?: string;
  redirect: string;
}

const ask = <Answer,>(decision: { allow?: boolean; agent?: string } = {}): Promise<Answer> =>
  postForJson("/oauth/consent", JSON.stringify({ query: location.search.slice(1), ...decision }));

async function load(): Promise<{ client: Client; agents: Agent[] }> {
  const [client, { agents }] = await Promise.all([ask<Client>(), api().listAgents()]);
  return { client, agents };
}

const isTaken = (name: string, agents: Agent[]): boolean =>
  agents.some((agent) => agent.name.toLowerCase() === name.trim().toLowerCase());

/** A client chooses its own name, so that must never pick an agent that already has something. */
function freeName(wanted: string, agents: Agent[]): string {
  let name = wanted;
  for (let n = 2; isTaken(name, agents); n++) name = `${wanted} ${n}`;
  return name;
}

function receiverOf(redirect: string): string {
  if (redirect.startsWith("https:")) return new URL(redirect).host;
  if (redirect.startsWith("http:")) return "a program on this device";
  return `whatever opens “${redirect.split(":")[0]}:” links`;
}

function Destination({ client }: { client: Client }): VNode {
  return (
    <Note kind="problem">
      <p>
        Access goes to <strong>{receiverOf(client.redirect)}</strong>. A client can give itself any
        name, so allow this only if you have just added this server to it yourself.
      </p>
      <Exact text={client.redirect} />
      {client.document && <p>Its description comes from {new URL(client.document).host}.</p>}
    </Note>
  );
}

interface QuestionProps {
  client: Client;
  agents: Agent[];
  onAnswer(allowed: boolean): void;
}

function Question({ client, agents, onAnswer }: QuestionProps): VNode {
  const [chosen, setChosen] = useState("");
  const [name, setName] = useState(() => freeName(client.name, agents));
  const [made, setMade] = useState<Agent>();

  async function newAgent(): Promise<string> {
    if (made?.name === name.trim()) return made.id;
    if (isTaken(name, (await api().listAgents()).agents)) {
      throw complaint("You already have an agent of that name. Choose it, or another name.");
    }
    const agent = await api().createAgent(name);
    setMade(agent);
    return agent.id;
  }
  async function decide(allow: boolean): Promise<void> {
    const agent = allow ? chosen || (await newAgent()) : undefined;
    const { url } = await ask<{ url: string }>({ allow, agent });
    onAnswer(allow);
    location.replace(url);
  }

  return (
    <Page title="Connect an agent">
      <p>
        <strong>
          <Words text={client.name} />
        </strong>{" "}
        asks to work here as an agent of <Words text={useUser().name} />.
      </p>
      <Destination client={client} />
      <ul>
        <li>It can create gadgets for you, and run code in a sandbox.</li>
        <li>It gets your other gadgets and your accounts' resources only as you grant each one.</li>
        <li>It cannot approve its own writes to outside services, or share anything.</li>
      </ul>
      {agents.length > 0 && (
        <Select
          label="Sign it in as"
          name="agent"
          value={chosen}
          onChange={(event) => setChosen(event.currentTarget.value)}
          help={chosen && "It gets all the gadgets and connections that this agent already has."}
        >
          <option value="">A new agent</option>
          {agents.map((agent) => (
            <option key={agent.id} value={agent.id}>
              {agent.name}
            </option>
          ))}
        </Select>
      )}
      {!chosen && (
        <Input
          label="The new agent's name"
          name="name"
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
      )}
      <Controls>
        <Button kind="primary" onClick={() => decide(true)}>
          Allow
        </Button>
        <Button onClick={() => decide(false)}>Deny</Button>
      </Controls>
      <Hint>You can revoke its token at any time, under Agents.</Hint>
    </Page>
  );
}

export function Consent(): VNode {
  const { value, error } = useData(load, []);
  const [allowed, setAllowed] = useState<boolean>();
  // The page stays if the address opens another program.
  if (allowed !== undefined) {
    return <Notice title={allowed ? "Allowed" : "Denied"} text="You can go back to your client." />;
  }
  if (value) {
    return (
      <div class="consent">
        <Question {...value} onAnswer={setAllowed} />
      </div>
    );
  }
  if (error === undefined) return <Loading />;
  return (
    <Notice title="This client cannot be connected" text={explain(error)}>
      <LinkButton href={href("/")}>Your gadgets</LinkButton>
    </Notice>
  );
}
