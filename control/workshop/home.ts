// /: the user's gadgets.

import { failureOf, type GadgetInfo, kernel } from "../../ngx_cos_module/browser/common/api.ts";
import { button, type Child, element } from "../../ngx_cos_module/browser/common/dom.ts";
import { base, LOGIN_COMMAND, post, show, showPanel, showUnavailable } from "./page.ts";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

async function load(): Promise<{ name: string; gadgets: GadgetInfo[] }> {
  const api = kernel(base);
  const [{ name }, first] = await Promise.all([api.whoami(), api.listGadgets({})]);
  const gadgets: GadgetInfo[] = [...first.gadgets];
  for (let cursor: string | null = first.cursor; cursor !== null; ) {
    const page: typeof first = await kernel(base).listGadgets({ cursor });
    gadgets.push(...page.gadgets);
    cursor = page.cursor;
  }
  return { name, gadgets: gadgets.sort((a, b) => b.updated.getTime() - a.updated.getTime()) };
}

function row({ id, title, updated }: GadgetInfo): HTMLElement {
  const link = element(
    "a",
    { href: `${base}/g/${id}` },
    element("bdi", {}, title),
    element("time", { datetime: updated.toISOString() }, `Updated ${DATE.format(updated)}`),
  );
  return element("li", {}, link);
}

/** A word that a shell reads back as `text`. */
function shellWord(text: string): string {
  return /^[\w@.+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function showGadgets(name: string, gadgets: GadgetInfo[], account: Child[]): void {
  if (gadgets.length === 0) {
    const text =
      "A gadget is a folder with a client.js and a server.js. Push one, and it appears here.";
    const command = `cosctl --as ${shellWord(name)} push FOLDER`;
    showPanel({ title: "No gadgets yet", text, command }, account);
    return;
  }
  const title = "Your gadgets";
  const list = element("ul", {}, ...gadgets.map(row));
  show(title, [element("section", { class: "gadgets" }, element("h1", {}, title), list)], account);
}

async function signOut(): Promise<void> {
  const response = await post("/logout");
  if (response && response.status < 500) await showHome(true);
  else showUnavailable("Could not sign out", signOut);
}

export async function showHome(afterSignOut = false): Promise<void> {
  try {
    const { name, gadgets } = await load();
    // Where nginx says who the user is, there is no session of ours to end.
    const exit = afterSignOut
      ? element("span", {}, "Sign out where you signed in")
      : button("Sign out", () => void signOut());
    showGadgets(name, gadgets, [element("bdi", {}, name), exit]);
  } catch (error) {
    if (failureOf(error) === "signed-out") {
      showPanel({
        title: "Signed out",
        text: "Open a sign-in link to see your gadgets. Whoever runs this server can make one.",
        command: LOGIN_COMMAND,
      });
    } else {
      showUnavailable("Could not load your gadgets", showHome);
    }
  }
}
