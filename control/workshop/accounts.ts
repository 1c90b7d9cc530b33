// /accounts: the user's accounts with outside services.

import { kernel } from "../../ngx_cos_module/browser/common/api.ts";
import { element } from "../../ngx_cos_module/browser/common/dom.ts";
import type { Account, Gatekeeper } from "../../ngx_cos_module/browser/common/records.ts";
import { connectButtons, reconnectButton } from "./connect.ts";
import { ask } from "./dialog.ts";
import { base, showPage } from "./page.ts";
import { badge, buttonFor, card, hint, section, words } from "./parts.ts";
import { Screen } from "./screen.ts";
import {
  accountDetail,
  accountName,
  gatekeeperOf,
  loadServices,
  type Services,
  serviceName,
} from "./services.ts";

const refresh = (): Promise<void> => accounts.refresh();

function askToDisconnect(name: string, { id }: Account): void {
  ask({
    title: `Disconnect ${name}?`,
    content: [
      hint(
        "Gadgets’ connections through this account stop working at once. To give it a new sign-in and keep them, reconnect it instead.",
      ),
    ],
    confirm: "Disconnect",
    async run() {
      await kernel(base).openAccount(id).disconnect();
      await refresh();
      return `${name} is disconnected.`;
    },
  });
}

function accountCard(services: Services, account: Account): HTMLElement {
  const gatekeeper = gatekeeperOf(services, account);
  const name = accountName(services, account);
  const title = element("p", { class: "title" }, words(serviceName(services, account)), " ");
  const about = [title, hint(words(accountDetail(account) || "No sign-in"))];
  const actions: HTMLElement[] = [
    buttonFor(name, "Disconnect", () => askToDisconnect(name, account)),
  ];
  if (!gatekeeper) {
    title.append(badge("Turned off", "problem"));
    about.push(hint("This service is no longer offered here."));
  } else if (account.method !== "none") {
    actions.unshift(reconnectButton(gatekeeper, account, refresh));
  }
  if (gatekeeper && account.state === "expired") {
    title.append(badge("Expired", "problem"));
    about.push(hint("Reconnect it, and its connections work again."));
  }
  return card(about, ...actions);
}

function serviceCard(services: Services, gatekeeper: Gatekeeper): HTMLElement {
  const { name, title, description, signIn } = gatekeeper;
  const about = [element("p", { class: "title" }, words(title)), hint(words(description))];
  const buttons = connectButtons(gatekeeper, refresh);
  if (signIn !== "required") about.push(hint("Gadgets can use it without an account."));
  else if (buttons.length === 0)
    about.push(hint("Whoever runs this server has yet to set up its sign-in."));
  const complete = signIn === "none" && services.accounts.some((each) => each.gatekeeper === name);
  return card(about, ...(complete ? [] : buttons));
}

function draw(services: Services): void {
  const mine = services.accounts.map((account) => accountCard(services, account));
  const offered = services.gatekeepers.map((gatekeeper) => serviceCard(services, gatekeeper));
  showPage(
    "Accounts",
    hint(
      "Connecting an account gives no gadget anything. You then choose what each one may reach.",
    ),
    section("accounts", "Your accounts", mine, "You have connected no accounts."),
    section("services", "Services", offered, "No services are offered here."),
  );
}

export const accounts: Screen<Services> = new Screen({
  subject: "your accounts",
  load: loadServices,
  draw,
});
