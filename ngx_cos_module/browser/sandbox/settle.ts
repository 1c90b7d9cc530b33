// Tells when a page that runs for an export has finished drawing.

const QUIET_MS = 250;
/** For a page with a clock in it, or a call that never returns. */
const LONGEST_MS = 5000;

/** Resolves once the page has not changed for a moment, in which `busy` stayed false. */
export async function settle(busy: () => boolean): Promise<void> {
  let changed = true;
  const observer = new MutationObserver(() => (changed = true));
  observer.observe(document, { childList: true, characterData: true, subtree: true });
  for (let waited = 0; (changed || busy()) && waited < LONGEST_MS; waited += QUIET_MS) {
    changed = busy();
    await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
  }
  observer.disconnect();
}
