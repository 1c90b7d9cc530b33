// Chooses what fills the window: a page, or why there is none.

import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { offline } from "./app/live.ts";
import { followLinks, href, useRoute } from "./app/router.ts";
import { explain, failureOf, wantsSignIn } from "./app/server.ts";
import { checkSession, followSession, session } from "./app/session.ts";
import { useStore } from "./app/store.ts";
import { Brand, Navigation } from "./navigation.tsx";
import { type PageEntry, pageAt } from "./pages.ts";
import { Button, LinkButton } from "./ui/button.tsx";
import { Dialogs } from "./ui/dialog.tsx";
import { Notice } from "./ui/page.tsx";
import { Loading } from "./ui/states.tsx";
import { Toasts } from "./ui/toast.tsx";

const reloadButton = (label: string): VNode => (
  <Button onClick={() => location.reload()}>{label}</Button>
);

function Refusal({ error }: { error: unknown }): VNode {
  if (wantsSignIn(error)) {
    // Loading the page anew takes the user through the login proxy, and back here.
    return (
      <Notice title="Signed out" text="Your sign-in has expired, or is missing.">
        {reloadButton("Sign in again")}
      </Notice>
    );
  }
  if (failureOf(error) === "signed-out") {
    return (
      <Notice
        title="Signed out"
        text="Open a sign-in link to go on. Whoever runs this server can make one."
        command="cosctl login YOUR_NAME"
      />
    );
  }
  return (
    <Notice title="Could not load the Workshop" text={explain(error)}>
      <Button onClick={checkSession}>Try again</Button>
    </Notice>
  );
}

function Content({ page }: { page: PageEntry | undefined }): VNode {
  const { user, error } = useStore(session);
  const [crash] = useErrorBoundary(reportError);
  if (crash) {
    return (
      <Notice title="Something went wrong" text="This page could not be drawn.">
        {reloadButton("Reload")}
      </Notice>
    );
  }
  if (page?.audience === "anyone") return <page.view />;
  if (!user) return error ? <Refusal error={error} /> : <Loading />;
  if (page && (page.audience !== "admins" || user.admin)) return <page.view key={user.name} />;
  return (
    <Notice title={page ? "This page is for admins" : "There is no such page"}>
      <LinkButton href={href("/")}>Your gadgets</LinkButton>
    </Notice>
  );
}

export function App(): VNode {
  const page = pageAt(useRoute().path);
  const { user, error } = useStore(session);
  const lost = useStore(offline);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(page);
  const open = page?.audience === "anyone";

  useLayoutEffect(() => {
    followLinks((path) => pageAt(path) !== undefined);
    if (!open) followSession();
  }, []);
  // As after a page load, the reader starts at the top of the new page.
  useLayoutEffect(() => {
    if (shown.current === page) return;
    if (shown.current?.audience === "anyone") followSession();
    shown.current = page;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page]);

  const bare = open || error !== undefined;
  return (
    <div class={bare ? "app bare" : "app"}>
      <header class="side">
        <Brand />
        {user && !open && <Navigation user={user} current={page} />}
      </header>
      <main ref={main} tabIndex={-1}>
        <div role="status">{lost && <p class="offline problem">Reconnecting…</p>}</div>
        <Content key={page?.path} page={page} />
      </main>
      {!bare && <Dialogs />}
      <Toasts />
    </div>
  );
}
