// The offer to bring back what used a disconnected account.

import type { VNode } from "preact";
import { type AccountUse, api, type DisconnectedAccount } from "../app/server.ts";
import { ask } from "../ui/dialog.tsx";
import { Hint, Note, plural, Words } from "../ui/text.tsx";
import { endErrand } from "./errand.ts";
import { accountDetail } from "./services.ts";

export interface Offer {
  gone: DisconnectedAccount;
  uses: AccountUse[];
}

export async function offerFor(gone: DisconnectedAccount): Promise<Offer> {
  const uses: AccountUse[] = [];
  let cursor: string | undefined;
  do {
    const page = await api().listAccountUses(gone.id, { cursor });
    uses.push(...page.uses);
    cursor = page.cursor ?? undefined;
  } while (cursor);
  return { gone, uses };
}

/** The latest that is worth making to someone who has just connected this account. */
export async function offerAfter(account: { id: string }): Promise<Offer | undefined> {
  try {
    for (const gone of (await api().listDisconnectedAccounts()).accounts) {
      const offer = gone.successor === account.id ? await offerFor(gone) : undefined;
      if (offer?.uses.length) return offer;
    }
  } catch {
    // The account is connected all the same, and Connectors has the offer.
  }
  return undefined;
}

function Use({ use }: { use: AccountUse }): VNode {
  const parts = [
    use.bindings.join(", ") || "what it has already read",
    use.rules > 0 && plural(use.rules, "rule"),
    use.waiting && plural(use.waiting, "waiting action"),
  ];
  return (
    <li>
      {use.agent && "The agent "}
      <Words class="title" text={use.title} />: {parts.filter(Boolean).join(" · ")}
    </li>
  );
}

export function askToRestore({ gone, uses }: Offer): void {
  ask({
    title: "Bring back its connections?",
    content: (
      <>
        <Hint>
          You have connected <Words text={accountDetail(gone)} /> again. What used it before can
          work again: waiting actions still need your approval, and your rules apply as they did.
        </Hint>
        {uses.length > 0 ? (
          <ul id="uses">
            {uses.map((use) => (
              <Use key={use.id} use={use} />
            ))}
          </ul>
        ) : (
          <Hint>No gadget or agent that you can open has a connection through it.</Hint>
        )}
        {!gone.identity && (
          <Note kind="problem">
            The site is all that is known: this server cannot tell whether the new token is the same
            person’s. Go on only if it is.
          </Note>
        )}
        <Hint>You can also do this later, in Connectors.</Hint>
      </>
    ),
    confirm: "Bring back",
    async run() {
      await api().restoreAccount(gone.id);
      endErrand();
      return "Its connections work again.";
    },
  });
}
