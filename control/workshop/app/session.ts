// Who is signed in, and the admins' branding.

import { listen, setLive } from "./live.ts";
import { api, type Branding, failureOf, type User } from "./server.ts";
import { Store, useStore } from "./store.ts";

export interface Session {
  /** Undefined at first, and when the server refuses the user. */
  user?: User;
  error?: unknown;
  branding: Branding;
}

export const session = new Store<Session>({
  branding: { name: "Workshop", accentColor: null, logo: null },
});

let checks = 0;

export async function checkSession(): Promise<void> {
  const turn = ++checks;
  const kernel = api();
  try {
    const [user, branding] = await Promise.all([kernel.whoami(), kernel.getBranding()]);
    if (turn !== checks) return;
    const { classList, style } = document.documentElement;
    classList.toggle("branded", branding.accentColor !== null);
    style.setProperty("--brand", branding.accentColor);
    session.value = { user, branding };
  } catch (error) {
    if (turn !== checks || (session.value.user && failureOf(error) === "unavailable")) return;
    session.value = { error, branding: session.value.branding };
  }
}

export function followSession(): void {
  listen(["session", "config"], () => void checkSession());
  // A sign-in link may have been opened in another tab meanwhile.
  addEventListener("focus", () => session.value.error && void checkSession());
  session.subscribe(() => setLive(session.value.user !== undefined));
  void checkSession();
}

/** For what is drawn only when someone is signed in. */
export function useUser(): User {
  return useStore(session).user ?? { name: "", admin: false };
}
