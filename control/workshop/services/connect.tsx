// The buttons that connect and reconnect an account. They do not belong on a gadget's page, where
// the gadget could draw a copy of the token's field.

import type { VNode } from "preact";
import { resync } from "../app/live.ts";
import {
  type Account,
  api,
  complaint,
  type DisconnectedAccount,
  type Gatekeeper,
} from "../app/server.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Input } from "../ui/field.tsx";
import { Hint, Words } from "../ui/text.tsx";
import { endErrand, errandEnd, mendPath } from "./errand.ts";
import { startOAuth } from "./oauth.ts";
import { askToRestore, offerAfter, offerFor } from "./offer.tsx";
import { type AnyAccount, accountDetail } from "./services.ts";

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
      const account = await api().connectAccount({
        gatekeeper: name,
        url: field("url") || undefined,
        token: field("token") || undefined,
      });
      resync();
      const offer = await offerAfter(account);
      if (offer) askToRestore(offer);
      return `${title} is connected.`;
    },
  });
}

const byOAuth = ({ token, oauth }: Gatekeeper, account: AnyAccount): boolean =>
  !token || (oauth && account.method === "oauth");

/** Asks for the account's credential again, in the way that it was given before. */
function askAgain(
  gatekeeper: Gatekeeper,
  account: AnyAccount,
  question: { title: string; outlook: string; confirm: string },
  signIn: () => Promise<void>,
  take: (token: string) => Promise<string>,
): void {
  const oauth = byOAuth(gatekeeper, account);
  ask({
    ...question,
    content: (
      <>
        <Hint>
          {oauth ? "Sign in again as" : "Give a new token for"}{" "}
          <Words text={accountDetail(account)} />. {question.outlook}
        </Hint>
        {!oauth && <TokenField />}
      </>
    ),
    run: async (field) => (oauth ? void (await signIn()) : await take(field("token"))),
  });
}

export function askToReconnect(gatekeeper: Gatekeeper, account: Account): void {
  const { name, title } = gatekeeper;
  askAgain(
    gatekeeper,
    account,
    { title: `Reconnect ${title}`, outlook: "Its connections stay.", confirm: "Reconnect" },
    () => startOAuth(name, account.id, errandEnd()),
    async (token) => {
      await api().openAccount(account.id).reconnect({ token });
      endErrand();
      return `${title} is connected again.`;
    },
  );
}

export function askToConnectAgain(gatekeeper: Gatekeeper, gone: DisconnectedAccount): void {
  const { name, title } = gatekeeper;
  const outlook = "You can then bring back its connections.";
  askAgain(
    gatekeeper,
    gone,
    { title: `Connect ${title} again`, outlook, confirm: "Connect" },
    () => startOAuth(name, undefined, `${mendPath(gone.id)}&tried`),
    async (token) => {
      const url = gone.site ?? undefined;
      const { identity } = await api().connectAccount({ gatekeeper: name, url, token });
      resync();
      if (identity !== gone.identity) {
        throw complaint(
          `That token is ${identity}’s, and is now connected as such. Only one of ${gone.identity}’s brings these connections back.`,
        );
      }
      askToRestore(await offerFor(gone));
      return `${title} is connected.`;
    },
  );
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
  return (
    <Button
      kind={account.state === "connected" ? undefined : "primary"}
      subject={`${gatekeeper.title} ${accountDetail(account)}`}
      onClick={() =>
        byOAuth(gatekeeper, account)
          ? startOAuth(gatekeeper.name, account.id, errandEnd())
          : askToReconnect(gatekeeper, account)
      }
    >
      Reconnect
    </Button>
  );
}
