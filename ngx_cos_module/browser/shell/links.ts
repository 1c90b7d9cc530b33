// A link's address can carry anything that the gadget knows, so only the user may send it: the shell
// shows all of it, outside the frame, and touches it in no way before they agree.

import { button, element } from "../common/dom.ts";

const SCHEMES = ["http:", "https:", "mailto:"];
const MAX_URL = 2048;
/** So that a double click, or a key held down, cannot agree to what nobody has read. */
const READING_MS = 700;
/** News of a click can reach this page later than the message that the click caused. */
const ACTIVATION_MS = 200;

/** The address, or what is wrong with it. */
function parse(text: string): URL | string {
  const url = URL.canParse(text) && new URL(text);
  if (!url || !SCHEMES.includes(url.protocol)) {
    return "only whole http, https and mailto addresses can be opened";
  }
  if (url.username || url.password) return "it has a user name or a password in it";
  return url.href.length > MAX_URL ? `it is longer than ${MAX_URL} characters` : url;
}

async function userActed(): Promise<boolean> {
  if (navigator.userActivation.isActive) return true;
  await new Promise((resolve) => setTimeout(resolve, ACTIVATION_MS));
  return navigator.userActivation.isActive;
}

/** Resolves to the user's answer. `go` is called during their click. */
function ask(url: URL, author: string, go: () => void): Promise<boolean> {
  const proceed = button("Open link", () => {
    go();
    dialog.close("agreed");
  });
  proceed.disabled = true;
  const cancel = button("Cancel", () => dialog.close());
  cancel.autofocus = true;
  const dialog = element(
    "dialog",
    { id: "link", "aria-labelledby": "link-title", "aria-describedby": "link-address" },
    element(
      "h1",
      { id: "link-title" },
      url.protocol === "mailto:" ? "Write an email?" : `Open ${url.host}?`,
    ),
    element("p", {}, `The ${author} chose this address. Whatever is in it leaves the sandbox.`),
    element("code", { id: "link-address" }, url.href),
    element("div", { class: "actions" }, cancel, proceed),
  );
  document.body.append(dialog);
  dialog.showModal();
  // There are no frames in a hidden tab, where nobody is reading.
  requestAnimationFrame(() => setTimeout(() => (proceed.disabled = false), READING_MS));
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "agreed");
    });
  });
}

const openTab = (url: URL): void => void open(url, "_blank", "noopener,noreferrer");

export class LinkPrompt {
  readonly #warn: (text: string) => void;
  readonly #author: string;
  readonly #open: (url: URL) => void;
  #busy = false;

  constructor(warn: (text: string) => void, author = "gadget", open = openTab) {
    this.#warn = warn;
    this.#author = author;
    this.#open = open;
  }

  /** For a link that has already brought the tab here. Unless the user agrees, the tab goes back. */
  async confirm(text: string): Promise<void> {
    const url = parse(text);
    if (typeof url === "string") return this.#warn(`A link was not opened, as ${url}: ${text}`);
    if (!(await ask(url, this.#author, () => location.replace(url)))) history.back();
  }

  /** An offer is ignored while another is on show, so the address cannot change under the user. */
  async offer(text: unknown): Promise<void> {
    if (typeof text !== "string" || this.#busy) return;
    const refuse = (cause: string): void =>
      this.#warn(`A link was not opened, as ${cause}: ${text}`);
    const url = parse(text);
    if (typeof url === "string") return refuse(url);
    this.#busy = true;
    try {
      if (!(await userActed())) return refuse("the user had not just clicked or pressed a key");
      if (document.fullscreenElement) await document.exitFullscreen();
      await ask(url, this.#author, () => this.#open(url));
    } finally {
      this.#busy = false;
    }
  }
}
