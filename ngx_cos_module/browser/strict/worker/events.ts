// Plays the host page's events on the gadget's own tree.

import { remoteId } from "@remote-dom/core/elements";
import type { RemoteEvent } from "../messages.ts";
import { noteState, resetForm } from "./forms.ts";
import { tell } from "./host.ts";

function follow(link: Element | null): void {
  const url = link?.getAttribute("href");
  if (typeof url !== "string") return;
  if (url.startsWith("#")) document.getElementById(url.slice(1))?.scrollIntoView();
  else tell({ type: "link", url });
}

/** The elements that are on the page. It is read again only when it lacks the one asked for. */
let known = new Map<string, Element>();

function find(id: string | undefined): Element | undefined {
  if (id === undefined) return undefined;
  if (!known.get(id)?.isConnected) {
    known = new Map([...document.getElementsByTagName("*")].map((node) => [remoteId(node), node]));
  }
  return known.get(id);
}

export function dispatch(remote: RemoteEvent): void {
  const { name, bubbles, fields, pasted } = remote;
  for (const state of remote.states) {
    const element = find(state.id);
    if (element) noteState(element, state);
  }
  Reflect.set(document, "fullscreenElement", find(remote.fullscreen) ?? null);
  const target = find(remote.target);
  if (!target) return;

  const event = Object.assign(new Event(name, { bubbles, cancelable: true }), fields);
  if (name === "submit") Object.assign(event, { submitter: find(remote.submitter) ?? null });
  if (pasted !== undefined) {
    const getData = (format: string): string => (/^text(\/plain)?$/i.test(format) ? pasted : "");
    Object.assign(event, { clipboardData: { getData } });
  }
  const clicked = name === "click" || (name === "auxclick" && fields.button === 1);
  const link = clicked ? target.closest("a[href]") : null;
  if (target.dispatchEvent(event)) follow(link);
  if (name === "reset") resetForm(target);
}
