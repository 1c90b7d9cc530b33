// /login#SECRET. The secret is in the fragment so that it reaches no log, and no GET uses it up.

import { linkButton } from "../../ngx_cos_module/browser/common/dom.ts";
import {
  base,
  LOGIN_COMMAND,
  moveTo,
  post,
  showPanel,
  showUnavailable,
  takeFragment,
} from "./page.ts";

function showRefusal(title: string, text: string): void {
  showPanel({
    title,
    text,
    command: LOGIN_COMMAND,
    actions: [linkButton("Your gadgets", `${base}/`)],
  });
}

async function redeem(secret: string): Promise<void> {
  showPanel({ title: "Signing in…", text: "This takes a moment." });
  const response = await post("/login", secret);
  if (!response || response.status >= 500) {
    showUnavailable("Could not sign in", () => redeem(secret));
  } else if (response.ok) {
    const { next } = (await response.json()) as { next: string };
    moveTo(next);
  } else if (response.status === 401) {
    showRefusal(
      "This link no longer works",
      "A sign-in link works once, and it expires. Whoever runs this server can make a new one.",
    );
  } else {
    showRefusal("Could not sign in", `The server refused this link (HTTP ${response.status}).`);
  }
}

export async function signIn(): Promise<void> {
  const secret = takeFragment();
  if (secret) {
    await redeem(secret);
  } else {
    showRefusal(
      "Sign in with a link",
      "Open your whole sign-in link, with the part after the #. Whoever runs this server can make one.",
    );
  }
}
