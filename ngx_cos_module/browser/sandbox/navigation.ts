// A navigation that the policy blocks still replaces the gadget with the browser's error page. This
// spares the user that, and hands links to the shell. It is a courtesy, not a guard: the gadget can
// undo it.

import { listen } from "./listen.ts";

const MIDDLE_BUTTON = 1;

export function preventNavigation(openLink: (url: string) => void): void {
  listen("submit", (event) => {
    const method =
      event.submitter?.getAttribute("formmethod") ??
      (event.target as HTMLFormElement).getAttribute("method");
    if (method?.toLowerCase() !== "dialog") event.preventDefault();
  });

  const follow = (event: MouseEvent): void => {
    if (event.defaultPrevented || event.button > MIDDLE_BUTTON) return;
    const link = event
      .composedPath()
      .find((node): node is Element => node instanceof Element && node.matches(":any-link"));
    const href = link?.getAttribute("href") ?? link?.getAttribute("xlink:href");
    if (typeof href !== "string" || URL.parse(href)?.protocol === "javascript:") return;
    event.preventDefault();
    // In a srcdoc page "#x" would resolve against the address of /frame.
    if (href.startsWith("#")) location.hash = href;
    else openLink(href);
  };
  for (const type of ["click", "auxclick"] as const) {
    listen(type, follow);
    // A gadget that stops a click from bubbling still means its link to be followed.
    listen(
      type,
      (click) => {
        const last = (event: Event): void => {
          if (event === click && event.cancelBubble) follow(click);
        };
        const done = new AbortController();
        for (const node of click.composedPath()) {
          node.addEventListener(type, last, { signal: done.signal });
        }
        setTimeout(() => done.abort());
      },
      true,
    );
  }
}
