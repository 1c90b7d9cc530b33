// Shows a browser a page of probes, and does what they need of the user.
import { until } from "../support/cos.mjs";
import { ACTS, BESIDE, middleOf } from "./user.mjs";

const PATIENCE_MS = 60_000;
/** A page that notices nothing for this long may be behind our question about a link, which is refused. */
const DIALOG_MS = 250;

/** Also shows that what the user did before has arrived. */
export async function noticesPointer(browser, page, next = "the next check") {
  const before = (await page.noted("pointer")) ?? 0;
  let step = 0;
  let stalls = 0;
  let waited = Date.now();
  const noticed = async () => {
    if (Date.now() - waited > DIALOG_MS) {
      // A click that came as it opened has left the focus in the frame.
      if (stalls++) await ACTS.click(browser);
      for (const down of [true, false]) await browser.key("Escape", down);
      waited = Date.now();
    }
    await browser.bringToFront();
    await browser.move(BESIDE[0], BESIDE[1] + (step++ % 2));
    return (await page.noted("pointer")) > before;
  };
  return until(noticed, `the pointer to be noticed before ${next}`, PATIENCE_MS);
}

export async function open(browser, page, name) {
  // The last probe's own navigation may overtake this one.
  for (let wait = 5000; !(await page.noted("ran")); wait *= 2) {
    if (wait > PATIENCE_MS) throw new Error(`the page of ${name} did not run`);
    await browser.visit(page.url);
    await until(() => page.noted("ran"), "", wait).catch(() => {});
  }
}

/** `publish` is one of places.mjs's. */
export async function runPage(browser, publish, probes) {
  const page = await publish(probes);
  await open(browser, page, probes[0].name);
  if (!probes[0].user) return;
  for (const [index, { name, user }] of probes.entries()) {
    await noticesPointer(browser, page, name);
    await browser.move(...middleOf(index));
    await ACTS[user](browser, middleOf(index));
  }
}
