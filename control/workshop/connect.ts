// The buttons that connect and reconnect an account, on whichever screen needs one.

import { kernel } from "../../ngx_cos_module/browser/common/api.ts";
import type { Account, Gatekeeper } from "../../ngx_cos_module/browser/common/records.ts";
import { ask } from "./dialog.ts";
import { startOAuth } from "./oauth.ts";
import { base } from "./page.ts";
import { buttonFor, field, hint, input } from "./parts.ts";
import { accountDetail } from "./services.ts";

type Refresh = () => Promise<void>;

function tokenField(): [HTMLInputElement, HTMLElement] {
  const token = input("token", { type: "password", required: "" });
  return [token, field("Token", token, "It is kept encrypted on the server. No gadget sees it.")];
}

function askToConnect(
  { name, title, signIn, site, selfHosted }: Gatekeeper,
  refresh: Refresh,
  wanted = "",
): void {
  const [token, tokenLabel] = tokenField();
  const url = input("url", { type: "url", placeholder: site ?? "https://example.com" });
  url.required = !site;
  if (wanted !== site) url.value = wanted;
  const help =
    site && !url.value
      ? "Leave this empty unless you have a server of your own."
      : "The token is sent only to this site.";
  const content = !site || selfHosted ? [field("Site", url, help), tokenLabel] : [tokenLabel];
  ask({
    title: `Connect ${title}`,
    content:
      signIn === "none"
        ? [hint("It needs no sign-in. Connecting it lets you choose from its list.")]
        : content,
    confirm: "Connect",
    async run() {
      await kernel(base).connectAccount({
        gatekeeper: name,
        url: url.value || undefined,
        token: token.value || undefined,
      });
      await refresh();
      return `${title} is connected.`;
    },
  });
}

function askToReconnect({ title }: Gatekeeper, account: Account, refresh: Refresh): void {
  const [token, tokenLabel] = tokenField();
  ask({
    title: `Reconnect ${title}`,
    content: [
      hint(`Give a new token for ${accountDetail(account)}. Its connections stay.`),
      tokenLabel,
    ],
    confirm: "Reconnect",
    async run() {
      await kernel(base).openAccount(account.id).reconnect({ token: token.value });
      await refresh();
      return `${title} is connected again.`;
    },
  });
}

/** Each way that there is to connect a new account, perhaps at `site`. There may be none. */
export function connectButtons(
  gatekeeper: Gatekeeper,
  refresh: Refresh,
  site?: string,
): HTMLElement[] {
  const { name, title, signIn, oauth, token } = gatekeeper;
  const buttons = oauth ? [buttonFor(title, "Connect", () => void startOAuth(name))] : [];
  if (token || signIn === "none") {
    const label = oauth ? "Use a token" : "Connect";
    buttons.push(buttonFor(title, label, () => askToConnect(gatekeeper, refresh, site)));
  }
  return buttons;
}

export function reconnectButton(
  gatekeeper: Gatekeeper,
  account: Account,
  refresh: Refresh,
): HTMLElement {
  const byOAuth = !gatekeeper.token || (gatekeeper.oauth && account.method === "oauth");
  const node = buttonFor(`${gatekeeper.title} ${accountDetail(account)}`, "Reconnect", () => {
    if (byOAuth) void startOAuth(gatekeeper.name, account.id);
    else askToReconnect(gatekeeper, account, refresh);
  });
  node.classList.toggle("primary", account.state === "expired");
  return node;
}
