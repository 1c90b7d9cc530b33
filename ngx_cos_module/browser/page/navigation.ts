// Makes links, forms and history work in a page whose addresses lead below a marker. All of it is a
// courtesy: the page can undo it, and gains nothing.

import { listen } from "../sandbox/listen.ts";
import { preventNavigation } from "../sandbox/navigation.ts";
import { unmarked } from "./address.ts";
import type { Way } from "./carrier.ts";

export type Follow = (url: URL, way: Way) => void;

/** Against the base as it is, the marker would use up a "..". */
const resolve = (address: string): URL => unmarked(new URL(address, unmarked(document.baseURI)));

const linkOf = (event: Event | undefined): Element | undefined =>
  event
    ?.composedPath()
    .find((node): node is Element => node instanceof Element && node.matches(":any-link"));

/** The policy lets no form be sent, but one that uses GET is only a link. */
export function followForms(follow: Follow): void {
  function send(form: HTMLFormElement, submitter?: HTMLElement | null): boolean {
    const setting = (name: string): string | null =>
      submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name);
    if (/^(post|dialog)$/i.test(setting("method") ?? "")) return false;
    const url = resolve(setting("action") ?? "");
    if (!url.protocol.startsWith("http")) return false;
    const fields = [...new FormData(form, submitter)];
    url.search = `${new URLSearchParams(
      fields.map(([name, value]) => [name, typeof value === "string" ? value : value.name]),
    )}`;
    follow(url, "here");
    return true;
  }

  listen("submit", (event) => {
    if (!event.defaultPrevented && send(event.target as HTMLFormElement, event.submitter)) {
      event.preventDefault();
    }
  });
  const { submit } = HTMLFormElement.prototype;
  HTMLFormElement.prototype.submit = function () {
    if (!send(this)) submit.call(this);
  };
}

export function followLinks(follow: Follow): void {
  preventNavigation((href) => {
    const click = window.event as MouseEvent | undefined;
    const aside = click?.button || click?.ctrlKey || click?.metaKey;
    follow(
      resolve(href),
      linkOf(click)?.hasAttribute("download") ? "save" : aside ? "tab" : "here",
    );
  });

  // A link that the user copies should have no ticket in it.
  for (const type of ["contextmenu", "dragstart"]) {
    addEventListener(type, (event) => {
      const link = linkOf(event);
      const href = link?.getAttribute("href");
      if (!link || typeof href !== "string") return;
      link.setAttribute("href", resolve(href).href);
      setTimeout(() => link.setAttribute("href", href), 500);
    });
  }
}

/** A document with no origin may change only its query and fragment, and a `data:` one only the last. */
export function keepHistory(onChange: (url: URL) => void): void {
  for (const name of ["pushState", "replaceState"] as const) {
    const change = History.prototype[name];
    History.prototype[name] = function (state, unused, address) {
      const asked = new URL(address ?? location.href, location.href);
      const path = location.href.replace(/[?#].*/s, "");
      const { search } = location.protocol === "data:" ? location : asked;
      change.call(this, state, unused, path + search + asked.hash);
      onChange(asked);
    };
  }
  addEventListener("hashchange", () => onChange(new URL(location.href)));
}

/** Scrolls to it, even if the address has it already. */
export function goToFragment(hash: string): void {
  location.replace(`${location.href.split("#")[0]}${hash || "#"}`);
}
