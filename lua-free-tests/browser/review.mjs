// Checks a screen as it is now: with axe, and that it fits a phone.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../support/cos.mjs";
import { gadgetFrame, inPage } from "./browser.mjs";

const AXE = readFileSync(join(root, "node_modules/axe-core/axe.min.js"), "utf8");
const FOLDER = process.env.COS_SCREENSHOTS;

export const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 375, height: 720 };
const VIEWS = [
  ["phone", PHONE, "dark"],
  ["phone", PHONE, "light"],
  ["desktop", DESKTOP, "dark"],
  ["desktop", DESKTOP, "light"],
];

async function audit() {
  // What is in a frame is the gadget's.
  const { violations } = await axe.run({ iframes: false, resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

function tooWide() {
  return [document.documentElement, ...document.querySelectorAll("dialog[open]")]
    .filter((node) => node.scrollWidth > node.clientWidth)
    .map((node) => node.localName);
}

/**
 * Looks at a dark phone and a light desktop, and leaves the page as the latter. With
 * COS_SCREENSHOTS=FOLDER it looks at the other two as well, and saves a picture of each. `prepare`
 * is called in each view, for what does not outlast a change of size, such as a menu.
 */
export async function review(page, name, prepare, frame = page) {
  await page.bringToFront();
  if (!(await frame.evaluate(() => "axe" in globalThis))) await frame.evaluate(AXE);
  for (const [size, viewport, value] of FOLDER ? VIEWS : [VIEWS[0], VIEWS.at(-1)]) {
    const view = `${name}-${size}-${value}`;
    await page.setViewport(viewport);
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await prepare?.();
    await inPage(page, () => !document.querySelector(".loading, .markdown.raw"));
    if (FOLDER) {
      mkdirSync(FOLDER, { recursive: true });
      await page.screenshot({ path: join(FOLDER, `${view}.png`) });
    }
    assert.deepEqual(await frame.evaluate(audit), [], `axe, on ${view}`);
    assert.deepEqual(await frame.evaluate(tooWide), [], `too wide, on ${view}`);
  }
}

/** The same for the gadget that `page` shows. */
export function reviewGadget(page, name) {
  const frame = gadgetFrame(page);
  const resized = () =>
    frame.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  return review(page, name, resized, frame);
}
