// /connections?gadget=ID: the resources that one gadget has been introduced to.

import { kernel } from "../../ngx_cos_module/browser/common/api.ts";
import {
  button,
  type Child,
  element,
  linkButton,
} from "../../ngx_cos_module/browser/common/dom.ts";
import type { Account, Binding, Through } from "../../ngx_cos_module/browser/common/records.ts";
import { chooseResource } from "./chooser.ts";
import { reconnectButton } from "./connect.ts";
import { ask } from "./dialog.ts";
import { base, gadgetId, showPage } from "./page.ts";
import {
  badge,
  buttonFor,
  card,
  controls,
  exact,
  field,
  hint,
  input,
  section,
  words,
} from "./parts.ts";
import { Screen } from "./screen.ts";
import { accountName, gatekeeperOf, loadServices, type Services, serviceName } from "./services.ts";

interface Data {
  title: string;
  bindings: Binding[];
  services: Services;
}

const gadget = () => kernel(base).openGadget(gadgetId);
const refresh = (): Promise<void> => connections.refresh();

async function load(): Promise<Data> {
  const api = gadget();
  const [{ title }, { bindings }, services] = await Promise.all([
    api.getMetadata(),
    api.listBindings(),
    loadServices(),
  ]);
  return { title, bindings, services };
}

function askToAdd(about: Child[], resource: () => [url: string, through: Through]): void {
  const name = input("name", { required: "" });
  ask({
    title: "Add a connection",
    content: [
      ...about,
      field("Name", name, "The gadget’s code reaches it as env.NAME."),
      hint("The gadget can then read this resource. What it writes needs your approval."),
    ],
    confirm: "Add",
    async run() {
      const added = await gadget().bind(name.value.trim(), ...resource());
      await refresh();
      return `${added.name} was added.`;
    },
  });
}

function askForAddress(services: Services): void {
  const url = input("url", { required: "", inputmode: "url", placeholder: "https://" });
  const ways: [string, Through][] = [
    ["Whichever service has this address", {}],
    ...services.accounts
      .filter((account) => account.method !== "none" && gatekeeperOf(services, account))
      .map((account): [string, Through] => [
        accountName(services, account),
        { account: account.id },
      ]),
    ...services.gatekeepers
      .filter(({ signIn }) => signIn !== "required")
      .map(({ name, title }): [string, Through] => [title, { gatekeeper: name }]),
  ];
  const way = element(
    "select",
    { name: "through" },
    ...ways.map(([label]) => element("option", {}, label)),
  );
  askToAdd([field("Address", url), field("Through", way)], () => [
    url.value,
    ways[way.selectedIndex]?.[1] ?? {},
  ]);
}

function chooseButtons(services: Services, account: Account): HTMLElement[] {
  const gatekeeper = gatekeeperOf(services, account);
  if (!gatekeeper || account.state === "expired") return [];
  const name = accountName(services, account);
  // The account is named, so that a choice cannot lead to another service's.
  const confirm = (url: string): void =>
    askToAdd(
      [element("div", { class: "card choice" }, exact(url), hint("Through ", words(name)))],
      () => [url, { account: account.id }],
    );
  return [button(`Choose from ${name}`, () => void chooseResource(gatekeeper, account, confirm))];
}

function askToRemove({ name }: Binding): void {
  ask({
    title: `Remove ${name}?`,
    content: [
      hint(
        "The gadget loses this resource at once, and its actions that wait for approval are rejected. It keeps what it has already read.",
      ),
    ],
    confirm: "Remove",
    async run() {
      await gadget().unbind(name);
      await refresh();
      return `${name} was removed.`;
    },
  });
}

function bindingCard(services: Services, binding: Binding, user: string): HTMLElement {
  const gatekeeper = gatekeeperOf(services, binding);
  const account = services.accounts.find(({ id }) => id === binding.account);
  const title = element("p", { class: "title" }, words(binding.title), " ");
  const through = account ? accountName(services, account) : serviceName(services, binding);
  const detail = hint(element("code", {}, `env.${binding.name}`), " · ", words(through));
  const actions: HTMLElement[] = [buttonFor(binding.name, "Remove", () => askToRemove(binding))];
  if (binding.user !== user) detail.append(" · added by ", words(binding.user));
  if (!gatekeeper) {
    title.append(badge("Service turned off", "problem"));
  } else if (account?.state === "expired") {
    title.append(badge("Account expired", "problem"));
    actions.unshift(reconnectButton(gatekeeper, account, refresh));
  } else if (binding.account && !account && binding.user === user) {
    title.append(badge("Account disconnected", "problem"));
  }
  return card([title, hint(exact(binding.url)), detail], ...actions);
}

function draw({ title, bindings, services }: Data, user: string): void {
  const paste = button("Paste an address", () => askForAddress(services));
  paste.classList.add("primary");
  const listed = bindings.map((binding) => bindingCard(services, binding, user));
  const choices = services.accounts.flatMap((account) => chooseButtons(services, account));
  showPage(
    "Connections",
    hint(
      element("a", { href: `${base}/g/${gadgetId}` }, words(title)),
      " can reach these resources, and nothing else outside.",
    ),
    section("bindings", "Resources", listed, "It has no connections yet."),
    element("h2", {}, "Add one"),
    controls(paste, ...choices, linkButton("Connect an account", `${base}/accounts`)),
  );
}

export const connections: Screen<Data> = new Screen({
  subject: "the gadget’s connections",
  load,
  draw,
});
