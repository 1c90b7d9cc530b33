// /verify?gadget=ID: which services have yet to let the user see what the gadget has read, and why.

import type { VNode } from "preact";
import { useData } from "../app/data.ts";
import { href, useRoute } from "../app/router.ts";
import { type Account, api, type Verification } from "../app/server.ts";
import { ConnectButtons, ReconnectButton } from "../services/connect.tsx";
import { accountDetail, gatekeeperOf, type Services, useServices } from "../services/services.ts";
import { Button, Controls, LinkButton } from "../ui/button.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Avatar, Badge, Hint, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";

const STATES = {
  verified: ["good", "Verified", "confirms that you may read what the gadget has read."],
  waiting: ["plain", "Waiting", "is asked once the others are ready."],
  "needs-account": ["problem", "Needs an account", "needs a working account of your own."],
  "choose-account": [
    "problem",
    "Choose an account",
    "needs to know which account of yours to ask.",
  ],
  refused: [
    "bad",
    "Refused",
    "does not confirm that you may read all that the gadget has read. Use another account, or ask whoever shared the gadget.",
  ],
  "timed-out": ["problem", "Timed out", "did not answer in time. Check again in a moment."],
  unreachable: ["problem", "Unreachable", "could not be asked. Check again later."],
} as const;

interface CheckProps {
  check: Verification;
  services: Services | undefined;
  choose(account: Account): Promise<void>;
}

function Remedies({ check, services, choose }: CheckProps): VNode | null {
  const gatekeeper = services && gatekeeperOf(services, check);
  const { state, accounts, site } = check;
  if (!gatekeeper || !accounts || state === "verified" || state === "waiting") return null;
  function remedy(account: Account): VNode | false {
    if (gatekeeper && account.state === "expired") {
      return <ReconnectButton key={account.id} {...{ gatekeeper, account }} />;
    }
    return (
      account.id !== check.account && (
        <Button key={account.id} onClick={() => choose(account)}>
          Use <Words text={accountDetail(account)} />
        </Button>
      )
    );
  }
  return (
    <>
      {accounts.map(remedy)}
      <ConnectButtons gatekeeper={gatekeeper} site={site ?? undefined} />
    </>
  );
}

function Check(props: CheckProps): VNode {
  const { title, state, accounts, account: chosen, site } = props.check;
  const [kind, label, usual] = STATES[state];
  const anonymous = state === "refused" && accounts?.length === 0;
  const advice = anonymous ? "refused you without an account. Connect one of your own." : usual;
  const account = accounts?.find(({ id }) => id === chosen);
  const detail = account ? `As ${accountDetail(account)}` : site;
  return (
    <Card lead={<Avatar tile name={title} />} actions={<Remedies {...props} />}>
      <p class="title">
        <Words text={title} /> <Badge kind={kind}>{label}</Badge>
      </p>
      {detail && <Words class="hint" text={detail} />}
      <Hint>
        <Words text={title} /> {advice}
      </Hint>
    </Card>
  );
}

export function Verify(): VNode {
  const id = useRoute().query.get("gadget") ?? "";
  const services = useServices().value;
  const data = useData(
    () => {
      const gadget = api().openGadget(id);
      return Promise.all([gadget.getMetadata(), gadget.getVerification()]);
    },
    [id],
    ["accounts"],
  );
  async function checkAgain(): Promise<void> {
    await data.reload();
    toast("Checked again.");
  }
  const choose = (source: string) => async (account: Account) => {
    await api().openGadget(id).chooseAccount(source, account.id);
    await checkAgain();
  };

  return (
    <Page title="Verify your access">
      <Loaded data={data} subject="your access to the gadget">
        {([{ title }, checks]) =>
          checks.every(({ state }) => state === "verified") ? (
            <Empty
              icon="check"
              title="Your access is verified"
              text="You may see everything that this gadget has read."
            >
              <LinkButton kind="primary" href={href(`/g/${id}`)}>
                Open the gadget
              </LinkButton>
            </Empty>
          ) : (
            <div id="checks" class="stack">
              <Hint>
                “<Words text={title} />” reads from other people’s accounts. You can open it once
                each service confirms that you could read the same yourself. Your account is used
                only for that check.
              </Hint>
              <Cards>
                {checks.map((check) => (
                  <Check
                    key={check.source}
                    {...{ check, services }}
                    choose={choose(check.source)}
                  />
                ))}
              </Cards>
              <Controls>
                <Button onClick={checkAgain}>Check again</Button>
              </Controls>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
