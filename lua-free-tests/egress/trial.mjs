// Shows a browser a page of probes, and does what they need of the user.
import { until } from "../support/cos.mjs";
import { ACTS, BESIDE, middleOf } from "./user.mjs";

/** Also shows that what the user did before has arrived. */
async function noticesPointer(browser, page, patience) {
  const before = (await page.noted("pointer")) ?? 0;
  let step = 0;
  const noticed = async () => {
    await browser.bringToFront();
    await browser.move(BESIDE[0], BESIDE[1] + (step++ % 2));
    return (await page.noted("pointer")) > before;
  };
  return until(noticed, "the pointer to be noticed", patience);
}

async function open(browser, page, name, patience) {
  // The last probe's own navigation may overtake this one.
  for (let wait = 5000; !(await page.noted("ran")); wait *= 2) {
    if (wait > patience) throw new Error(`the page of ${name} did not run`);
    await browser.visit(page.url);
    await until(() => page.noted("ran"), "", wait).catch(() => {});
  }
}

/** `publish` is one of places.mjs's. */
export async function runPage(browser, publish, probes, patience = 120_000) {
  const page = await publish(probes);
  await open(browser, page, probes[0].name, patience);
  if (!probes[0].user) return;
  for (const [index, { user }] of probes.entries()) {
    await noticesPointer(browser, page, patience);
    await browser.move(...middleOf(index));
    await ACTS[user](browser, middleOf(index));
  }
}
