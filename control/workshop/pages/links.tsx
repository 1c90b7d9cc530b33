// The pages that post a secret from their address, take it out of the history, and move on. In a
// fragment it reaches no log, and no GET uses it up.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { href, moveTo, takeFragment, useRoute } from "../app/router.ts";
import { api, explain, failureOf, post } from "../app/server.ts";
import { finishOAuth, oauthOrigin } from "../services/oauth.ts";
import { Button, LinkButton } from "../ui/button.tsx";
import { Notice } from "../ui/page.tsx";

const LOGIN_COMMAND = "cosctl login YOUR_NAME";
const NO_ANSWER = "The server is not answering. It may be restarting.";

/** Why the page is still here. */
interface Setback {
  title: string;
  text: string;
  command?: string;
  /** The same secret may yet work: when the user asks, or also when they come back to the tab. */
  retry?: "asked" | "returned";
}

interface RedeemProps {
  working: string;
  /** Resolves to a path to go on to. */
  redeem(secret: string): Promise<Setback | string>;
}

function Redeem({ working, redeem }: RedeemProps): VNode {
  const [attempt, setAttempt] = useState<{ secret: string; setback?: Setback }>();
  async function run(secret: string): Promise<void> {
    setAttempt({ secret });
    const result = await redeem(secret);
    if (typeof result === "string") moveTo(result);
    else setAttempt({ secret, setback: result });
  }
  // A second link opened in the same tab changes only the fragment.
  useLayoutEffect(() => {
    const secret = takeFragment();
    if (secret || !attempt) void run(secret);
  }, [useRoute()]);
  useEffect(() => {
    if (attempt?.setback?.retry !== "returned") return;
    document.onvisibilitychange = () => void (document.hidden || run(attempt.secret));
    return () => void (document.onvisibilitychange = null);
  }, [attempt]);

  if (!attempt?.setback) return <Notice title={working} text="This takes a moment." />;
  return (
    <Notice {...attempt.setback}>
      {attempt.setback.retry ? (
        <Button onClick={() => run(attempt.secret)}>Try again</Button>
      ) : (
        <LinkButton href={href("/")}>Your gadgets</LinkButton>
      )}
    </Notice>
  );
}

async function signIn(secret: string): Promise<Setback | string> {
  const refusal = (title: string, text: string) => ({ title, text, command: LOGIN_COMMAND });
  if (!secret) {
    return refusal(
      "Sign in with a link",
      "Open your whole sign-in link, with the part after the #. Whoever runs this server can make one.",
    );
  }
  const response = await post("/login", secret);
  if (!response || response.status >= 500) {
    return { title: "Could not sign in", text: NO_ANSWER, retry: "asked" };
  }
  if (response.ok) return ((await response.json()) as { next: string }).next;
  return response.status === 401
    ? refusal(
        "This link no longer works",
        "A sign-in link works once, and it expires. Whoever runs this server can make a new one.",
      )
    : refusal("Could not sign in", `The server refused this link (HTTP ${response.status}).`);
}

async function openShared(key: string): Promise<Setback | string> {
  if (!key)
    return { title: "Open the whole link", text: "A share link needs its part after the #." };
  try {
    return `/g/${await api().redeemShareLink(key)}`;
  } catch (error) {
    switch (failureOf(error)) {
      case "signed-out":
        return {
          title: "Sign in to open this gadget",
          text: "Open a sign-in link in another tab, then come back to this one. Whoever runs this server can make one.",
          command: LOGIN_COMMAND,
          retry: "returned",
        };
      case "unavailable":
        return { title: "Could not open this link", text: NO_ANSWER, retry: "asked" };
      default:
        return {
          title: "This link does not work",
          text: `${explain(error)} Ask whoever sent it for another.`,
        };
    }
  }
}

/** /login#SECRET */
export const SignIn = (): VNode => <Redeem working="Signing in…" redeem={signIn} />;

/** /share#ID.KEY */
export const ShareLink = (): VNode => (
  <Redeem working="Opening the shared gadget…" redeem={openShared} />
);

/** /oauth/callback?QUERY */
export function OAuthCallback(): VNode {
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => {
    const query = location.search;
    history.replaceState(null, "", location.pathname);
    finishOAuth(query).then(
      () => moveTo(oauthOrigin()),
      (error) => setProblem(explain(error)),
    );
  }, []);
  if (!problem) return <Notice title="Connecting…" text="This takes a moment." />;
  return (
    <Notice title="The account was not connected" text={problem}>
      <LinkButton href={href(oauthOrigin())}>Go back</LinkButton>
    </Notice>
  );
}
