// /connectors?reconnect=ACCOUNT&gadget=GADGET: the next step for an account that something has
// found not to work, and then the way back.

import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { href, useRoute } from "../app/router.ts";
import type { DisconnectedAccount } from "../app/server.ts";
import { Controls, LinkButton } from "../ui/button.tsx";
import { Note, Words } from "../ui/text.tsx";
import { toastError } from "../ui/toast.tsx";
import { askToConnectAgain, askToReconnect } from "./connect.tsx";
import { errandGadget } from "./errand.ts";
import { askToRestore, offerFor } from "./offer.tsx";
import { accountWithId, gatekeeperOf, type Services, serviceName } from "./services.ts";

export function Mend(props: { services: Services; gone: DisconnectedAccount[] }): VNode {
  const { services } = props;
  const { query } = useRoute();
  const id = query.get("reconnect");
  const gadget = errandGadget();
  const live = accountWithId(services.accounts, id);
  const gone = accountWithId(props.gone, id);
  const account = live ?? gone;
  const gatekeeper = account && gatekeeperOf(services, account);
  // A sign-in at the service comes back with this, so that a failed one is not begun again.
  const tried = query.has("tried");

  useLayoutEffect(() => {
    if (!gatekeeper) return;
    if (live) askToReconnect(gatekeeper, live);
    else if (gone?.successor) offerFor(gone).then(askToRestore, toastError);
    else if (gone && !tried) askToConnectAgain(gatekeeper, gone);
  }, [id]);

  let text =
    "That account is somebody else’s, and only they can reconnect it; or it was yours, and is no longer remembered. In that case connect one below, then remove the gadget’s connection and add it again.";
  if (account && !gatekeeper) {
    text = `${serviceName(services, account)} is no longer offered here. An admin can turn it on.`;
  } else if (live) {
    text = `Reconnect your ${serviceName(services, live)} account, and its connections work again.`;
  } else if (gone?.successor) {
    text = "Bring back the account’s connections below, and they work again.";
  } else if (gone) {
    const as = gone.identity ? `, as ${gone.identity},` : "";
    text = `That account is still disconnected. Connect it again below${as} to bring back its connections.`;
  }
  return (
    <Note kind="problem">
      <Words text={text} />
      {gadget && (
        <Controls>
          <LinkButton href={href(`/g/${gadget}`)}>Back to the gadget</LinkButton>
        </Controls>
      )}
    </Note>
  );
}
