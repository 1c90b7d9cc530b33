// A navigation that the policy blocks still replaces the gadget with the browser's error page. This
// spares the user that. It is a courtesy, not a guard: the gadget can undo it.

export function preventNavigation(): void {
  addEventListener("submit", (event) => {
    const method =
      event.submitter?.getAttribute("formmethod") ??
      (event.target as HTMLFormElement).getAttribute("method");
    if (method?.toLowerCase() !== "dialog") event.preventDefault();
  });
  addEventListener("click", (event) => {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    const href = link?.getAttribute("href");
    if (event.defaultPrevented || typeof href !== "string") return;
    event.preventDefault();
    // In a srcdoc page "#x" would resolve against the address of /frame.
    if (href.startsWith("#")) location.hash = href;
    else console.warn(`A gadget cannot open links: ${href}`);
  });
}
