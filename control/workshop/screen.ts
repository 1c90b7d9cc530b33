// What every screen for a signed-in user does: load, draw, and say why it could not.

import { explain, failureOf, kernel } from "../../ngx_cos_module/browser/common/api.ts";
import { wantsSignIn } from "../../ngx_cos_module/browser/common/batch.ts";
import {
  button,
  element,
  linkButton,
  signInAgain,
} from "../../ngx_cos_module/browser/common/dom.ts";
import {
  applyBranding,
  base,
  gadgetId,
  LOGIN_COMMAND,
  post,
  showPanel,
  showUnavailable,
  showUser,
} from "./page.ts";

export interface Content<Data> {
  /** Completes "Could not load" and "to see". */
  subject: string;
  load(): Promise<Data>;
  draw(data: Data, user: string): void;
}

export class Screen<Data> {
  readonly #content: Content<Data>;
  #loads = 0;
  #drawn = "";
  #triedSignOut = false;

  constructor(content: Content<Data>) {
    this.#content = content;
  }

  start(): void {
    // Gadgets are pushed and used, and links are opened, outside this tab.
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden) void this.refresh();
    });
    void this.refresh();
  }

  async refresh(): Promise<void> {
    const turn = ++this.#loads;
    const api = kernel(base);
    const [session, data] = await Promise.allSettled([
      Promise.all([api.whoami(), api.getBranding()]),
      this.#content.load(),
    ]);
    if (turn !== this.#loads) return;
    if (session.status === "rejected") {
      showUser();
      this.#showFailure(session.reason);
      return;
    }
    // Drawing the same again would only lose the user's place.
    const drawn = JSON.stringify([session, data, this.#triedSignOut]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    const [{ name }, branding] = session.value;
    applyBranding(branding);
    // Where nginx says who the user is, there is no session of ours to end.
    const exit = this.#triedSignOut
      ? element("span", {}, "Sign out where you signed in")
      : button("Sign out", () => void this.#signOut());
    showUser(element("bdi", {}, name), exit);
    if (data.status === "fulfilled") this.#content.draw(data.value, name);
    else this.#showFailure(data.reason);
  }

  async #signOut(): Promise<void> {
    const response = await post("/logout");
    this.#drawn = "";
    this.#triedSignOut = response !== undefined && response.status < 500;
    if (this.#triedSignOut) await this.refresh();
    else showUnavailable("Could not sign out", () => this.#signOut());
  }

  #showFailure(error: unknown): void {
    const { subject } = this.#content;
    const failure = failureOf(error);
    this.#drawn = "";
    if (wantsSignIn(error)) {
      showPanel(signInAgain());
      return;
    }
    if (failure === "signed-out") {
      this.#triedSignOut = false;
      showPanel({
        title: "Signed out",
        text: `Open a sign-in link to see ${subject}. Whoever runs this server can make one.`,
        command: LOGIN_COMMAND,
      });
      return;
    }
    let action: HTMLElement = button("Try again", () => void this.refresh());
    if (failure === "no-access") action = linkButton("Your gadgets", `${base}/`);
    if (failure === "unverified" && gadgetId) {
      action = linkButton(
        "Verify your access",
        `${base}/verify?${new URLSearchParams({ gadget: gadgetId })}`,
      );
    }
    showPanel({ title: `Could not load ${subject}`, text: explain(error), actions: [action] });
  }
}
