// The brand, the tabs and the user: a column beside the page, or on a phone a bar above it.

import type { VNode } from "preact";
import { href } from "./app/router.ts";
import { post, type User } from "./app/server.ts";
import { checkSession, session } from "./app/session.ts";
import { useStore } from "./app/store.ts";
import { useWaitingCount } from "./approvals/waiting.ts";
import { PAGES, type PageEntry } from "./pages.ts";
import { Button } from "./ui/button.tsx";
import { Icon } from "./ui/icon.tsx";
import { Avatar, Count, Words } from "./ui/text.tsx";
import { toast } from "./ui/toast.tsx";

export function Brand(): VNode {
  const { name, logo } = useStore(session).branding;
  return (
    <a class="brand" href={href("/")}>
      {logo ? <img src={logo} alt="" /> : <span class="mark" />}
      <Words text={name} />
    </a>
  );
}

function WaitingCount(): VNode {
  return <Count value={useWaitingCount()} label="waiting" />;
}

async function signOut(): Promise<void> {
  const response = await post("/logout");
  if (!response || response.status >= 500) {
    toast("Could not sign out. The server is not answering.", "problem");
    return;
  }
  await checkSession();
  // Where nginx says who the user is, there is no session of ours to end.
  if (session.value.user) toast("Sign out where you signed in.", "problem");
}

export function Navigation({ user, current }: { user: User; current?: PageEntry }): VNode {
  const offered = PAGES.filter(({ audience }) => audience !== "admins" || user.admin);
  return (
    <>
      <nav aria-label="Workshop">
        {offered.map(
          ({ path, tab }) =>
            tab && (
              <a key={path} href={href(path)} aria-current={path === current?.path && "page"}>
                <Icon name={tab.icon} />
                <span>{tab.label}</span>
                {path === "/approvals" && <WaitingCount />}
              </a>
            ),
        )}
      </nav>
      <div id="account">
        <Avatar name={user.name} />
        <Words text={user.name} />
        <Button kind="quiet" onClick={signOut}>
          Sign out
        </Button>
      </div>
    </>
  );
}
