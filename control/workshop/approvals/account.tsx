// Offers to reconnect the account that an action cannot be sent on.

import type { VNode } from "preact";
import { href } from "../app/router.ts";
import { ReconnectButton } from "../services/connect.tsx";
import { mendPath } from "../services/errand.ts";
import {
  accountName,
  accountWithId,
  gatekeeperOf,
  type Services,
  WRONG_KEY,
} from "../services/services.ts";
import { Controls, LinkButton } from "../ui/button.tsx";
import { Note, Words } from "../ui/text.tsx";
import { inTrouble, type Waiting } from "./waiting.ts";

function Disconnected({ account }: { account: string }): VNode {
  return (
    <Note>
      You have disconnected the account that this uses. It can be sent once you connect that again.
      <Controls>
        <LinkButton href={href(mendPath(account))}>Reconnect</LinkButton>
      </Controls>
    </Note>
  );
}

export function AccountRemedy(props: { action: Waiting; services: Services }): VNode | null {
  const { action, services } = props;
  const binding = action.asker.bindings.find(({ name }) => name === action.binding);
  const account = accountWithId(services.accounts, binding?.account);
  if (binding?.account && !account) return <Disconnected account={binding.account} />;
  const gatekeeper = account && gatekeeperOf(services, account);
  if (!account || !gatekeeper) return null;
  const expired = account.state === "expired";
  const unreadable = account.state === "unreadable";
  if (!expired && !unreadable && action.status !== 401) return null;
  const name = <Words text={accountName(services, account)} />;
  const verb = inTrouble(action) ? "retry" : "approve";
  return (
    <Note>
      {unreadable ? (
        <>
          Your account with {name} cannot be decrypted. {WRONG_KEY} Then {verb} this.
        </>
      ) : (
        <>
          {expired ? "Your account with " : "The service did not accept your token for "}
          {name}
          {expired ? " has expired. Reconnect it" : ". Reconnect it if the token is out of date"},
          and then {verb} this.
        </>
      )}
      <Controls>
        <ReconnectButton {...{ gatekeeper, account }} />
      </Controls>
    </Note>
  );
}
