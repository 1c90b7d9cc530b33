// The buttons that connect and reconnect an account. They do not belong on a gadget's page, where
// the gadget could draw a copy of the token's field.

import type { VNode } from "preact";
import { resync } from "../app/live.ts";
import { type Account, api, type Gatekeeper } from "../app/server.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Input } from "../ui/field.tsx";
import { Hint } from "../ui/text.tsx";
import { startOAuth } from "./oauth.ts";
import { accountDetail } from "./services.ts";

function TokenField(): VNode {
  const help = "It is kept encrypted on the server. No gadget sees it.";
  return <Input label="Token" name="token" type="password" required help={help} />;
}

function SiteField({ site, wanted }: { site: string | null; wanted: string }): VNode {
  const own = wanted === site ? "" : wanted;
  return (
    <Input
      label="Site"
      name="url"
      type="url"
      required={!site}
      defaultValue={own}
      placeholder={site ?? "https://example.com"}
      help={
        site && !own
          ? "Leave this empty unless you have a server of your own."
          : "The token is sent only to this site."
      }
    />
  );
}

function askToConnect({ name, title, signIn, site, selfHosted }: Gatekeeper, wanted = ""): void {
  ask({
    title: signIn === "none" ? `Opt in to ${title}?` : `Connect ${title}`,
    content:
      signIn === "none" ? (
        <Hint>
          It needs no sign-in. You can then choose from its list when you connect a gadget.
        </Hint>
      ) : (
        <>
          {(!site || selfHosted) && <SiteField site={site} wanted={wanted} />}
          <TokenField />
        </>
      ),
    confirm: signIn === "none" ? "Opt in" : "Connect",
    async run(field) {
      await api().connectAccount({
        gatekeeper: name,
        url: field("url") || undefined,
        token: field("token") || undefined,
      });
      resync();
      return `${title} is connected.`;
    },
  });
}

function askToReconnect({ title }: Gatekeeper, account: Account): void {
  ask({
    title: `Reconnect ${title}`,
    content: (
      <>
        <Hint>Give a new token for {accountDetail(account)}. Its connections stay.</Hint>
        <TokenField />
      </>
    ),
    confirm: "Reconnect",
    async run(field) {
      await api()
        .openAccount(account.id)
        .reconnect({ token: field("token") });
      resync();
      return `${title} is connected again.`;
    },
  });
}

/** Each way that there is to connect a new account, perhaps at `site`. There may be none. */
export function ConnectButtons(props: { gatekeeper: Gatekeeper; site?: string }): VNode {
  const { name, title, signIn, oauth, token } = props.gatekeeper;
  let label = oauth ? "Use a token" : "Connect";
  if (signIn === "none") label = "Opt in";
  return (
    <>
      {oauth && (
        <Button subject={title} onClick={() => startOAuth(name)}>
          Connect
        </Button>
      )}
      {(token || signIn === "none") && (
        <Button subject={title} onClick={() => askToConnect(props.gatekeeper, props.site)}>
          {label}
        </Button>
      )}
    </>
  );
}

export function ReconnectButton(props: { gatekeeper: Gatekeeper; account: Account }): VNode {
  const { gatekeeper, account } = props;
  const byOAuth = !gatekeeper.token || (gatekeeper.oauth && account.method === "oauth");
  return (
    <Button
      kind={account.state === "expired" ? "primary" : undefined}
      subject={`${gatekeeper.title} ${accountDetail(account)}`}
      onClick={() =>
        byOAuth ? startOAuth(gatekeeper.name, account.id) : askToReconnect(gatekeeper, account)
      }
    >
      Reconnect
    </Button>
  );
}
