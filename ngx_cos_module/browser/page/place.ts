// A browser looks for the reader's place while the page is still text. So it is kept in the history
// entry, unless the page has state of its own there.

/** How far down the page was when the user left it, if they have come back or reloaded. */
export const place: number | undefined = history.state?.cosPlace;

export function keepPlace(where: () => number): void {
  if (place !== undefined) history.replaceState(null, "");
  addEventListener("beforeunload", () => {
    if (history.state === null || history.state.cosPlace !== undefined) {
      history.replaceState({ cosPlace: where() }, "");
    }
  });
}
