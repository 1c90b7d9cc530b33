// The script of / and /login.

import { showHome } from "./home.ts";
import { signIn } from "./login.ts";

if (location.pathname.endsWith("/login")) {
  // A second link opened in the same tab changes only the fragment.
  addEventListener("hashchange", () => void signIn());
  void signIn();
} else {
  // Gadgets are pushed, and links are opened, outside this tab.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) void showHome();
  });
  void showHome();
}
