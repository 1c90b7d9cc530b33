// /: the user's gadgets, and those shared with them.

import { kernel } from "../../ngx_cos_module/browser/common/api.ts";
import { element, linkButton } from "../../ngx_cos_module/browser/common/dom.ts";
import type { GadgetInfo } from "../../ngx_cos_module/browser/common/records.ts";
import { base, showPage, showPanel } from "./page.ts";
import { badge, card, cards, hint, time, words } from "./parts.ts";
import { Screen } from "./screen.ts";

const SHARED_ROLES: Record<string, string | undefined> = { build: "Can build", use: "Can use" };

async function load(): Promise<GadgetInfo[]> {
  const gadgets: GadgetInfo[] = [];
  let cursor: string | undefined;
  do {
    const page = await kernel(base).listGadgets({ cursor });
    gadgets.push(...page.gadgets);
    cursor = page.cursor ?? undefined;
  } while (cursor);
  return gadgets.sort((a, b) => b.updated.getTime() - a.updated.getTime());
}

function row({ id, title, owner, role, updated }: GadgetInfo): HTMLElement {
  const shared = SHARED_ROLES[role];
  const link = element("a", { class: "title open", href: `${base}/g/${id}` }, words(title));
  const detail = hint(time(updated, "Updated "));
  if (shared) detail.prepend(badge(shared), " Owned by ", words(owner), " · ");
  const connections = linkButton("Connections", `${base}/connections?gadget=${id}`);
  connections.ariaLabel = `Connections: ${title}`;
  return card([link, detail], ...(role === "use" ? [] : [connections]));
}

/** A word that a shell reads back as `text`. */
function shellWord(text: string): string {
  return /^[\w@.+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function draw(gadgets: GadgetInfo[], user: string): void {
  if (gadgets.length > 0) {
    showPage("Your gadgets", cards(gadgets.map(row)));
    return;
  }
  showPanel({
    title: "No gadgets yet",
    text: "A gadget is a folder with a client.js and a server.js. Push one, and it appears here.",
    command: `cosctl --as ${shellWord(user)} push FOLDER`,
  });
}

export const home = new Screen({ subject: "your gadgets", load, draw });
