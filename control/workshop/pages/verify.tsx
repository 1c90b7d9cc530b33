// /verify?gadget=ID: which services have yet to let the user see what the gadget has read, and why.

import type { VNode } from "preact";
import { useData, usePolling } from "../app/data.ts";
import { href, moveTo, useRoute } from "../app/router.ts";
import { type Account, api, type GadgetInfo, type Verification } from "../app/server.ts";
import { askToRemove } from "../gadget/commands.tsx";
import { ConnectButtons, ReconnectButton } from "../services/connect.tsx";
import { accountDetail, gatekeeperOf, type Services, useServices } from "../services/services.ts";
import { Button, Controls, LinkButton } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Avatar, Badge, Hint, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";

/** A long check is shown as it goes. */
const WAIT_MS = 1500;

const STATES = {
  verified: ["good", "Verified"],
  checking: ["plain", "Checking"],
  waiting: ["plain", "Waiting"],
  "needs-account": ["problem", "Needs an account"],
  "choose-account": ["problem", "Choose an account"],
  refused: ["bad", "Refused"],
  "timed-out": ["problem", "Timed out"],
  unreachable: ["problem", "Unreachable"],
} as const;

interface CheckProps {
  check: Verification;
  services: Services | undefined;
  choose(account: Account): Promise<void>;
}

function Remedies({ check, services, choose }: CheckProps): VNode | null {
  const gatekeeper = services && gatekeeperOf(services, check);
  const { state, accounts, site } = check;
  if (!gatekeeper || !accounts || ["verified", "checking", "waiting"].includes(state)) return null;
  function remedy(account: Account): VNode {
    if (gatekeeper && (account.state !== "connected" || account.id === check.account)) {
      const refused = state === "needs-account" ? "expired" : account.state;
      return (
        <ReconnectButton
          key={account.id}
          gatekeeper={gatekeeper}
          account={{ ...account, state: refused }}
        />
      );
    }
    return (
      <Button key={account.id} onClick={() => choose(account)}>
        Use <Words text={accountDetail(account)} />
      </Button>
    );
  }
  return (
    <>
      {accounts.map(remedy)}
      {/* With no identity to tell them apart, a second account would replace the first. */}
      {accounts.every(({ identity }) => identity) && (
        <ConnectButtons gatekeeper={gatekeeper} site={site ?? undefined} />
      )}
    </>
  );
}

function Check(props: CheckProps): VNode {
  const { title, state, advice, accounts, account: chosen, site } = props.check;
  const [kind, label] = STATES[state];
  const anonymous = state === "refused" && accounts?.length === 0;
  const account = accounts?.find(({ id }) => id === chosen);
  const detail = account
    ? `${account.identity ? "As" : "With your token for"} ${accountDetail(account)}`
    : site;
  return (
    <Card lead={<Avatar tile name={title} />} actions={<Remedies {...props} />}>
      <p class="title">
        <Words text={title} /> <Badge kind={kind}>{label}</Badge>
      </p>
      {detail && <Words class="hint" text={detail} />}
      <Words class="hint" text={advice} />
      {anonymous && <Hint>You were tried without an account. Connect one of your own.</Hint>}
    </Card>
  );
}

const isIn = (checks: Verification[]): boolean =>
  checks.every(({ state, optional }) => optional || state === "verified");

function askToStartAfresh({ id, title }: GadgetInfo): void {
  ask({
    title: `Start “${title}” afresh?`,
    content: (
      <Hint>
        You get a new gadget with no data, connections or collaborators. Its code is the last that
        you saved yourself, or that is older than what you cannot read. The old gadget stays as it
        is until you delete it.
      </Hint>
    ),
    confirm: "Start afresh",
    async run() {
      const fresh = await api().openGadget(id).startAfresh();
      location.assign(href(`/g/${fresh.id}`));
      return undefined;
    },
  });
}

function OwnersWayOut({ gadget }: { gadget: GadgetInfo }): VNode {
  return (
    <Section
      title="It is still yours"
      intro="If you cannot pass, you can start again from its code, or delete it."
    >
      <Controls>
        <Button onClick={() => askToStartAfresh(gadget)}>Start afresh</Button>
        <Button onClick={() => askToRemove(gadget, () => moveTo("/"))}>Delete</Button>
      </Controls>
    </Section>
  );
}

export function Verify(): VNode {
  const id = useRoute().query.get("gadget") ?? "";
  const services = useServices().value;
  const data = useData(
    () => {
      const gadget = api().openGadget(id);
      return Promise.all([gadget.getMetadata(), gadget.getVerification({ wait: WAIT_MS })]);
    },
    [id],
    ["accounts"],
  );
  usePolling(data, data.value?.[1].some(({ state }) => state === "checking") ? WAIT_MS : 0);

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
        {([gadget, checks]) =>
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
                “<Words text={gadget.title} />” reads from other people’s accounts.{" "}
                {isIn(checks)
                  ? "What you have not passed below is not read until you do."
                  : "You can open it once each service confirms that you could read the same yourself."}{" "}
                Your account is used only for that check.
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
                {isIn(checks) && <LinkButton href={href(`/g/${id}`)}>Open the gadget</LinkButton>}
              </Controls>
              {gadget.role === "owner" && !isIn(checks) && <OwnersWayOut gadget={gadget} />}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
