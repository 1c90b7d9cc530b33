// The dialog in which the user chooses one of an account's resources: in the gatekeeper's picker,
// or else from its list.

import { explain, kernel } from "../../ngx_cos_module/browser/common/api.ts";
import { button, element } from "../../ngx_cos_module/browser/common/dom.ts";
import type {
  Account,
  Gatekeeper,
  ResourcePage,
  ResourceQuery,
} from "../../ngx_cos_module/browser/common/records.ts";
import { openDialog } from "./dialog.ts";
import { base } from "./page.ts";
import { exact, hint, input, words } from "./parts.ts";
import { Picker } from "./picker.ts";

type OnChoice = (url: string) => void;

function option(
  { url, title, snippet }: ResourcePage["resources"][number],
  onChoice: OnChoice,
): HTMLElement {
  const node = element("button", { type: "button", class: "card option" }, words(title, "title"));
  if (snippet) node.append(words(snippet, "hint"));
  node.append(exact(url));
  node.addEventListener("click", () => onChoice(url));
  return element("li", {}, node);
}

function resourceList(account: string, onChoice: OnChoice): HTMLElement {
  const search = input("query", { type: "search", "aria-label": "Search" });
  const list = element("ul", { class: "cards" });
  const status = element("div", { class: "hint", role: "status" });
  let latest: ResourceQuery | undefined;

  async function extend(options: ResourceQuery): Promise<void> {
    latest = options;
    status.replaceChildren("Loading…");
    try {
      const { resources, cursor } = await kernel(base).openAccount(account).listResources(options);
      if (latest !== options) return;
      const first = list.children.length;
      for (const resource of resources) list.append(option(resource, onChoice));
      if (options.cursor) list.children[first]?.querySelector("button")?.focus();
      status.replaceChildren();
      if (cursor) status.append(button("Show more", () => void extend({ ...options, cursor })));
      else if (!list.firstChild)
        status.append("Nothing was found. You can still paste an address.");
    } catch (error) {
      if (latest !== options) return;
      status.replaceChildren(element("p", { class: "note problem" }, explain(error)));
    }
  }

  const form = element(
    "form",
    { class: "search" },
    search,
    element("button", { class: "button" }, "Search"),
  );
  form.addEventListener("submit", () => {
    list.replaceChildren();
    void extend({ query: search.value.trim() || undefined });
  });
  void extend({});
  return element(
    "div",
    { class: "stack" },
    form,
    element("div", { class: "results stack" }, list, status),
  );
}

export async function chooseResource(
  gatekeeper: Gatekeeper,
  account: Account,
  onChosen: OnChoice,
): Promise<void> {
  const body = element("div", { class: "stack" }, hint("Loading…"));
  const dialog = openDialog(`Choose from ${gatekeeper.title}`, [body]);
  const onChoice = (url: string): void => {
    if (!dialog.open) return;
    dialog.close();
    onChosen(url);
  };
  const showList = (...notes: HTMLElement[]): void =>
    body.replaceChildren(...notes, resourceList(account.id, onChoice));
  const onBroken = (): void =>
    showList(hint("The service’s own picker failed, so here is its list."));

  let code: string | null;
  try {
    code = gatekeeper.picker ? await kernel(base).openAccount(account.id).getPicker() : null;
  } catch {
    onBroken();
    return;
  }
  if (!dialog.open) return;
  if (code === null) {
    showList();
    return;
  }
  const picker = new Picker(account.id, `${gatekeeper.title}’s picker`, code, {
    onChoice,
    onBroken,
  });
  dialog.addEventListener("close", () => picker.end());
  body.replaceChildren(
    hint(
      "The box below is drawn by the service’s gatekeeper. Never type a password or token in it.",
    ),
    picker.element,
  );
}
