// Making, showing and revoking tokens.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { resync } from "../app/live.ts";
import { href } from "../app/router.ts";
import { type Agent, api, type Token } from "../app/server.ts";
import { Button, Controls, Copyable } from "../ui/button.tsx";
import { ask, Dialog, openDialog } from "../ui/dialog.tsx";
import { Input, Select } from "../ui/field.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Badge, Hint, Note, Time, Words } from "../ui/text.tsx";

const DAY_MS = 86_400_000;
const CLIENTS = { json: "JSON", claude: "Claude Code", codex: "Codex", token: "Token only" };
type Client = keyof typeof CLIENTS;

export const mcpUrl = (): string => location.origin + href("/mcp");

const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function setupFor(client: Client, token: string): [where: string, snippet: string] {
  const [url, Authorization] = [mcpUrl(), `Bearer ${token}`];
  switch (client) {
    case "json": {
      const gadgets = { type: "http", url, headers: { Authorization } };
      return [
        "Add this to your MCP client’s configuration, such as .mcp.json.",
        JSON.stringify({ mcpServers: { gadgets } }, null, 2),
      ];
    }
    case "claude":
      return [
        "Run this in a terminal.",
        `claude mcp add --transport http gadgets ${shellWord(url)} --header ${shellWord(`Authorization: ${Authorization}`)}`,
      ];
    case "codex":
      return [
        "Add this to ~/.codex/config.toml.",
        `[mcp_servers.gadgets]\nurl = ${JSON.stringify(url)}\nhttp_headers = { Authorization = "${Authorization}" }`,
      ];
    case "token":
      return [`Send it as a bearer token to ${url}.`, token];
  }
}

function Setup({ agent, token, close }: { agent: Agent; token: string; close(): void }): VNode {
  const [client, setClient] = useState<Client>("json");
  const [where, snippet] = setupFor(client, token);
  return (
    <Dialog wide title={`Set up ${agent.name}`} onClose={close}>
      <Note kind="problem">
        Copy this now: the token is not shown again. Whoever has it can act as this agent.
      </Note>
      <Tabs label="Your client" tabs={CLIENTS} current={client} onSelect={setClient}>
        <Hint>{where}</Hint>
        <Copyable subject="the configuration" text={snippet} />
      </Tabs>
      <Controls>
        <Button kind="primary" onClick={close}>
          Done
        </Button>
      </Controls>
    </Dialog>
  );
}

export function LifetimeField(): VNode {
  return (
    <Select label="The token lasts" name="days">
      <option value="">As long as this server allows</option>
      <option value="30">30 days</option>
      <option value="7">7 days</option>
      <option value="1">1 day</option>
    </Select>
  );
}

/** Makes one as a form with a <LifetimeField> says, and shows it. */
export async function makeToken(agent: Agent, field: (name: string) => string): Promise<undefined> {
  const days = Number(field("days"));
  const { token } = await api()
    .openAgent(agent.id)
    .createToken({
      label: field("label").trim() || undefined,
      expires: days ? new Date(Date.now() + days * DAY_MS) : undefined,
    });
  resync();
  // By then the form's dialog has closed, and has given the focus back.
  setTimeout(() => openDialog((close) => <Setup {...{ agent, token, close }} />));
}

export function askForToken(agent: Agent): void {
  ask({
    title: `New token for ${agent.name}`,
    content: (
      <>
        <Input
          label="Label"
          name="label"
          autofocus
          help="Where you will use it, such as “Laptop”."
        />
        <LifetimeField />
      </>
    ),
    confirm: "Create",
    run: (field) => makeToken(agent, field),
  });
}

const nameOf = ({ id, label }: Token): string => label ?? `Token ${id.slice(0, 6)}`;

function askToRevoke(token: Token): void {
  ask({
    title: `Revoke “${nameOf(token)}”?`,
    content: <Hint>Whatever uses it is disconnected at once, and cannot use it again.</Hint>,
    confirm: "Revoke",
    danger: true,
    async run() {
      await api().revokeToken(token.id);
      resync();
      return "The token is revoked.";
    },
  });
}

export function TokenList({ tokens }: { tokens: Token[] }): VNode {
  return (
    <Cards>
      {tokens.map((token) => (
        <Card
          key={token.id}
          actions={
            <Button subject={nameOf(token)} onClick={() => askToRevoke(token)}>
              Revoke
            </Button>
          }
        >
          <p class="title">
            <Words text={nameOf(token)} /> {token.client && <Badge>Signed in by OAuth</Badge>}
          </p>
          <Hint>
            Created <Time date={token.created} /> · expires <Time date={token.expires} />
          </Hint>
        </Card>
      ))}
    </Cards>
  );
}
