// Drives the Workshop's controls.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "../support/cos.mjs";
import { inPage, pageShows } from "./browser.mjs";

export const outcome = (page, text) => pageShows(page, "#outcome", text);

/** Clicks the `selector` whose text starts with `label`, once there is one. */
export async function clickOn(page, selector, label) {
  const find = (selector, label) =>
    [...document.querySelectorAll(selector)].findLast((node) =>
      node.textContent.trim().startsWith(label),
    );
  const handle = await page.waitForFunction(find, { polling: 50 }, selector, label);
  await handle.asLocator().click();
}

export const choose = (page, label) => clickOn(page, "[role=menuitem]", label);
export const confirm = (page, label) => clickOn(page, "dialog [type=submit]", label);
export const openTool = (page, label) => clickOn(page, "#tools [role=tab]", label);
export const openTabNamed = (page, label) => clickOn(page, "main [role=tab]", label);

/** From the keyboard, since a click on a box that is behind the sticky bar lands on the bar. */
export async function tick(page, name) {
  const box = await page.locator(`::-p-aria([name="${name}"][role="checkbox"])`).waitHandle();
  await box.press("Space");
}

/** Fails if the tags in a hostile text have become elements. */
export const noMarkup = async (page) => assert.equal(await page.$("body :is(img, b)"), null);

/** Opens the menu with this label, unless it is open. */
export async function openMenu(page, label) {
  if (!(await page.$("[role=menu]"))) await clickOn(page, "[aria-haspopup]", label);
  await inPage(page, () =>
    /^(?!Loading)./.test(document.querySelector(".menu")?.textContent ?? ""),
  );
}

export const editorShows = (page, text) =>
  inPage(
    page,
    (text) => {
      const content = document.querySelector("#editor")?.shadowRoot?.querySelector(".cm-content");
      return content?.textContent.includes(text) && content.textContent;
    },
    text,
  );

export async function withControl(page, key) {
  await page.keyboard.down("Control");
  await page.keyboard.press(key);
  await page.keyboard.up("Control");
}

/** Replaces a file's text in the editor, as a paste would. */
export async function rewrite(page, name, text) {
  await page.bringToFront();
  await pageShows(page, "#tools select", name);
  await page.select("#tools select", name);
  await page.locator(`#editor >>> .cm-content[aria-label="${name}"]`).click();
  await withControl(page, "a");
  await page.$eval(
    "#editor >>> .cm-content",
    (content, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      content.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
    },
    text,
  );
}

/** Resolves to { name, bytes } of the file that `start` has Chromium save. */
export async function downloadOf(page, start) {
  const downloadPath = tempFolder();
  const session = await page.browser().target().createCDPSession();
  await session.send("Browser.setDownloadBehavior", {
    behavior: "allowAndName",
    browserContextId: page.browserContext().id,
    downloadPath,
    eventsEnabled: true,
  });
  const events = new EventTarget();
  let file;
  session.on("Browser.downloadWillBegin", (begun) => (file = begun));
  session.on("Browser.downloadProgress", ({ state }) => events.dispatchEvent(new Event(state)));
  const saved = once(events, "completed", { signal: AbortSignal.timeout(60_000) });
  await Promise.all([saved, start()]);
  await session.detach();
  return { name: file.suggestedFilename, bytes: readFileSync(join(downloadPath, file.guid)) };
}
