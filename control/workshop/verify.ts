// /verify?gadget=ID: which services have yet to let the user see what the gadget has read, and why.

import { explain, kernel } from "../../ngx_cos_module/browser/common/api.ts";
import { button, element, linkButton } from "../../ngx_cos_module/browser/common/dom.ts";
import type { Account, Verification } from "../../ngx_cos_module/browser/common/records.ts";
import { connectButtons, reconnectButton } from "./connect.ts";
import { base, gadgetId, showOutcome, showPage, showPanel } from "./page.ts";
import { badge, card, controls, hint, section, words } from "./parts.ts";
import { Screen } from "./screen.ts";
import { accountDetail, gatekeeperOf, loadServices, type Services } from "./services.ts";

interface Data {
  title: string;
  checks: Verification[];
  services: Services;
}

const STATES: Record<Verification["state"], [label: string, advice: string]> = {
  verified: ["Verified", ""],
  waiting: ["Waiting", "It is asked once the others are ready."],
  "needs-account": ["Needs an account", "Connect an account of your own, or reconnect it."],
  "choose-account": ["Choose an account", "You have several accounts here."],
  refused: [
    "Refused",
    "It does not confirm that you may read all that the gadget has read. Ask whoever shared the gadget.",
  ],
  "timed-out": ["Timed out", "It did not answer in time. Check again in a moment."],
  unreachable: ["Unreachable", "It could not be asked. Check again later."],
};

const gadget = () => kernel(base).openGadget(gadgetId);
const refresh = (): Promise<void> => verify.refresh();

async function load(): Promise<Data> {
  const api = gadget();
  const [{ title }, checks, services] = await Promise.all([
    api.getMetadata(),
    api.getVerification(),
    loadServices(),
  ]);
  return { title, checks, services };
}

/** With `choice`, that account is used for its source from now on. */
async function checkAgain(choice?: [source: string, account: string]): Promise<void> {
  showOutcome("Checking…");
  try {
    if (choice) await gadget().chooseAccount(...choice);
    await refresh();
    showOutcome("Checked again.");
  } catch (error) {
    showOutcome(explain(error), "problem");
  }
}

function remedies(services: Services, check: Verification): HTMLElement[] {
  const gatekeeper = gatekeeperOf(services, check);
  const { source, state, accounts, account: chosen, site } = check;
  if (!gatekeeper || !accounts || state === "verified" || state === "waiting") return [];
  const forAccount = (account: Account): HTMLElement[] => {
    if (account.state === "expired") return [reconnectButton(gatekeeper, account, refresh)];
    const label = `Use ${accountDetail(account)}`;
    return account.id === chosen
      ? []
      : [button(label, () => void checkAgain([source, account.id]))];
  };
  return [
    ...accounts.flatMap(forAccount),
    ...connectButtons(gatekeeper, refresh, site ?? undefined),
  ];
}

function checkCard(services: Services, check: Verification): HTMLElement {
  const [label, advice] = STATES[check.state];
  const kind = check.state === "verified" || check.state === "waiting" ? "plain" : "problem";
  const account = check.accounts?.find(({ id }) => id === check.account);
  const about: HTMLElement[] = [
    element("p", { class: "title" }, words(check.title), " ", badge(label, kind)),
  ];
  if (account) about.push(hint("As ", words(accountDetail(account))));
  else if (check.site) about.push(hint(words(check.site)));
  if (advice) about.push(hint(advice));
  return card(about, ...remedies(services, check));
}

function draw({ title, checks, services }: Data): void {
  if (checks.every(({ state }) => state === "verified")) {
    const open = linkButton("Open the gadget", `${base}/g/${gadgetId}`);
    open.classList.add("primary");
    showPanel({
      title: "Your access is verified",
      text: "You may see everything that this gadget has read.",
      actions: [open],
    });
    return;
  }
  showPage(
    "Verify your access",
    hint(
      "“",
      words(title),
      "” reads from other people’s accounts. You can open it once each service confirms that you could read the same yourself. Your account is used only for that check.",
    ),
    section(
      "checks",
      "Services",
      checks.map((check) => checkCard(services, check)),
      "",
    ),
    controls(button("Check again", () => void checkAgain())),
  );
}

export const verify: Screen<Data> = new Screen({
  subject: "your access to the gadget",
  load,
  draw,
});
