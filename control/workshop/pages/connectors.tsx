// /connectors: the user's accounts with outside services.

import type { VNode } from "preact";
import { resync } from "../app/live.ts";
import { type Account, api, type Gatekeeper } from "../app/server.ts";
import { ConnectButtons, ReconnectButton } from "../services/connect.tsx";
import {
  accountDetail,
  accountName,
  gatekeeperOf,
  type Services,
  serviceName,
  useServices,
} from "../services/services.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Avatar, Badge, Hint, Words } from "../ui/text.tsx";

function askToDisconnect(name: string, { id }: Account): void {
  ask({
    title: `Disconnect ${name}?`,
    content: (
      <Hint>
        Gadgets’ connections through this account stop working at once. To give it a new sign-in and
        keep them, reconnect it instead.
      </Hint>
    ),
    confirm: "Disconnect",
    danger: true,
    async run() {
      await api().openAccount(id).disconnect();
      resync();
      return `${name} is disconnected.`;
    },
  });
}

function AccountCard({ services, account }: { services: Services; account: Account }): VNode {
  const gatekeeper = gatekeeperOf(services, account);
  const name = accountName(services, account);
  const expired = gatekeeper && account.state === "expired";
  const actions = (
    <>
      {gatekeeper && account.method !== "none" && <ReconnectButton {...{ gatekeeper, account }} />}
      <Button subject={name} onClick={() => askToDisconnect(name, account)}>
        Disconnect
      </Button>
    </>
  );
  return (
    <Card lead={<Avatar tile name={serviceName(services, account)} />} actions={actions}>
      <p class="title">
        <Words text={serviceName(services, account)} />{" "}
        {!gatekeeper && <Badge kind="problem">Turned off</Badge>}
        {expired && <Badge kind="problem">Expired</Badge>}
      </p>
      <Hint>
        <Words text={accountDetail(account) || "No sign-in"} />
      </Hint>
      {!gatekeeper && <Hint>This service is no longer offered here.</Hint>}
      {expired && <Hint>Reconnect it, and its connections work again.</Hint>}
    </Card>
  );
}

function ServiceCard(props: { services: Services; gatekeeper: Gatekeeper }): VNode {
  const { name, title, description, signIn, mode, oauth, token } = props.gatekeeper;
  const connected = props.services.accounts.some((each) => each.gatekeeper === name);
  const complete = signIn === "none" && connected;
  return (
    <Card
      lead={<Avatar tile name={title} />}
      actions={!complete && <ConnectButtons gatekeeper={props.gatekeeper} />}
    >
      <p class="title">
        <Words text={title} /> {connected && <Badge kind="good">Added</Badge>}{" "}
        {mode === "enabled" && <Badge>Provided to everyone</Badge>}
      </p>
      <Words class="hint" text={description} />
      {signIn === "optional" && <Hint>It also works without an account.</Hint>}
      {signIn === "required" && !oauth && !token && (
        <Hint>Whoever runs this server has yet to set up its sign-in.</Hint>
      )}
    </Card>
  );
}

export function Connectors(): VNode {
  return (
    <Page
      title="Connectors"
      intro="Connecting an account gives no gadget anything. You then choose what each one may reach."
    >
      <Loaded data={useServices()} subject="your accounts">
        {(services) => (
          <>
            <Section id="accounts" title="Your accounts">
              {services.accounts.length === 0 && (
                <Empty
                  icon="plug"
                  title="You have connected no accounts"
                  text="Choose a service below. Your sign-in stays on this server, and no gadget or agent sees it."
                />
              )}
              <Cards>
                {services.accounts.map((account) => (
                  <AccountCard key={account.id} {...{ services, account }} />
                ))}
              </Cards>
            </Section>
            <Section id="services" title="Services">
              {services.gatekeepers.length === 0 && <Empty title="No services are offered here" />}
              <Cards>
                {services.gatekeepers.map((gatekeeper) => (
                  <ServiceCard key={gatekeeper.name} {...{ services, gatekeeper }} />
                ))}
              </Cards>
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}
