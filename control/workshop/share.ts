// /share#ID.KEY. As with a sign-in link, the key reaches no log, and no GET uses it up.

import { explain, failureOf, kernel } from "../../ngx_cos_module/browser/common/api.ts";
import { button, linkButton } from "../../ngx_cos_module/browser/common/dom.ts";
import { base, LOGIN_COMMAND, moveTo, showPanel, showUnavailable, takeFragment } from "./page.ts";

function showRefusal(title: string, text: string): void {
  showPanel({ title, text, actions: [linkButton("Your gadgets", `${base}/`)] });
}

async function redeem(key: string): Promise<void> {
  document.onvisibilitychange = null;
  showPanel({ title: "Opening the shared gadget…", text: "This takes a moment." });
  try {
    moveTo(`/g/${await kernel(base).redeemShareLink(key)}`);
  } catch (error) {
    const failure = failureOf(error);
    if (failure === "signed-out") {
      // The key is now only in this page's memory.
      document.onvisibilitychange = () => void (document.hidden || redeem(key));
      showPanel({
        title: "Sign in to open this gadget",
        text: "Open a sign-in link in another tab, then come back to this one. Whoever runs this server can make one.",
        command: LOGIN_COMMAND,
        actions: [button("Try again", () => void redeem(key))],
      });
    } else if (failure === "unavailable") {
      showUnavailable("Could not open this link", () => redeem(key));
    } else {
      showRefusal("This link does not work", `${explain(error)} Ask whoever sent it for another.`);
    }
  }
}

export async function openShareLink(): Promise<void> {
  const key = takeFragment();
  if (key) await redeem(key);
  else showRefusal("Open the whole link", "A share link needs its part after the #.");
}
