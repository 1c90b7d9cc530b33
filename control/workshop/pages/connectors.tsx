// /connectors: the user's accounts with outside services.

import type { VNode } from "preact";
import { useData } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { useRoute } from "../app/router.ts";
import { type Account, api, type DisconnectedAccount, type Gatekeeper } from "../app/server.ts";
import { askToConnectAgain, ConnectButtons, ReconnectButton } from "../services/connect.tsx";
import { Mend } from "../services/mend.tsx";
import { askToRestore, offerFor } from "../services/offer.tsx";
import {
  accountDetail,
  accountName,
  gatekeeperOf,
  loadServices,
  type Services,
  serviceName,
  WRONG_KEY,
} from "../services/services.ts";
import { askForReaders } from "../sharing/readers.tsx";
import { Button, Controls } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Avatar, Badge, Hint, Time, Words } from "../ui/text.tsx";

function askToDisconnect(name: string, { id }: Account): void {
  ask({
    title: `Disconnect ${name}?`,
    content: (
      <Hint>
        Gadgets’ connections through this account stop working at once, and its sign-in is revoked
        where that is possible. If you connect it again, you can bring them back.
      </Hint>
    ),
    confirm: "Disconnect",
    danger: true,
    async run() {
      const gone = await api().openAccount(id).disconnect();
      resync();
      return `${name} is disconnected. ${gone?.advice ?? ""}`;
    },
  });
}

function AccountCard({ services, account }: { services: Services; account: Account }): VNode {
  const gatekeeper = gatekeeperOf(services, account);
  const name = accountName(services, account);
  const expired = gatekeeper && account.state === "expired";
  const unreadable = account.state === "unreadable";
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
        {unreadable && <Badge kind="problem">Cannot be decrypted</Badge>}
      </p>
      <Hint>
        <Words text={accountDetail(account) || "No sign-in"} />
      </Hint>
      {!gatekeeper && <Hint>This service is no longer offered here.</Hint>}
      {expired && <Hint>Reconnect it, and its connections work again.</Hint>}
      {unreadable && <Hint>{WRONG_KEY}</Hint>}
    </Card>
  );
}

function askToForget(name: string, { id }: DisconnectedAccount): void {
  ask({
    title: `Forget ${name}?`,
    content: (
      <Hint>
        Its connections can then never be brought back, and their waiting actions can only be
        rejected.
      </Hint>
    ),
    confirm: "Forget",
    danger: true,
    async run() {
      await api().forgetAccount(id);
      resync();
      return `${name} is forgotten.`;
    },
  });
}

function DisconnectedCard(props: { services: Services; gone: DisconnectedAccount }): VNode {
  const { services, gone } = props;
  const gatekeeper = gatekeeperOf(services, gone);
  const name = accountName(services, gone);
  const actions = (
    <>
      {gone.successor && (
        <Button
          kind="primary"
          subject={name}
          onClick={async () => askToRestore(await offerFor(gone))}
        >
          Bring back connections
        </Button>
      )}
      {!gone.successor && gatekeeper && (
        <Button subject={name} onClick={() => askToConnectAgain(gatekeeper, gone)}>
          Connect again
        </Button>
      )}
      <Button subject={name} onClick={() => askToForget(name, gone)}>
        Forget
      </Button>
    </>
  );
  return (
    <Card lead={<Avatar tile name={serviceName(services, gone)} />} actions={actions}>
      <p class="title">
        <Words text={serviceName(services, gone)} />{" "}
        {gone.revocation === "unconfirmed" && <Badge kind="problem">May not be revoked</Badge>}
      </p>
      <Hint>
        <Words text={accountDetail(gone)} />, disconnected <Time date={gone.disconnected} />
      </Hint>
      <Hint>
        <Words text={gone.advice} />
      </Hint>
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

async function load(): Promise<[Services, DisconnectedAccount[]]> {
  const [services, { accounts }] = await Promise.all([
    loadServices(),
    api().listDisconnectedAccounts(),
  ]);
  return [services, accounts];
}

export function Connectors(): VNode {
  const data = useData(load, [], ["accounts", "config"]);
  const mending = useRoute().query.has("reconnect");
  return (
    <Page
      title="Connectors"
      intro="Connecting an account gives no gadget anything. You then choose what each one may reach."
    >
      <Loaded data={data} subject="your accounts">
        {([services, gone]) => (
          <>
            {mending && <Mend {...{ services, gone }} />}
            <Section id="accounts" title="Your accounts">
              {services.accounts.length === 0 && gone.length > 0 && (
                <Hint>You have no accounts connected now.</Hint>
              )}
              {services.accounts.length + gone.length === 0 && (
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
            {gone.length > 0 && (
              <Section
                id="disconnected"
                title="Disconnected"
                intro="Their sign-ins are no longer kept here. What used them stays off until you bring it back."
              >
                <Cards>
                  {gone.map((each) => (
                    <DisconnectedCard key={each.id} services={services} gone={each} />
                  ))}
                </Cards>
              </Section>
            )}
            <Section id="services" title="Services">
              {services.gatekeepers.length === 0 && <Empty title="No services are offered here" />}
              <Cards>
                {services.gatekeepers.map((gatekeeper) => (
                  <ServiceCard key={gatekeeper.name} {...{ services, gatekeeper }} />
                ))}
              </Cards>
            </Section>
            <Section
              id="readers"
              title="Readers"
              intro="Where a service cannot confirm who may see what a gadget has read for you, you can say so."
            >
              <Controls>
                <Button onClick={askForReaders}>Name readers</Button>
              </Controls>
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}
