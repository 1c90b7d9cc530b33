// Drives Chromium: the one that CHROMIUM names, or else the one on PATH.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import puppeteer from "puppeteer-core";
import { startCos, tempFolder, until } from "../support/cos.mjs";

// Pages that Chromium loads ahead of need, for each window. They would double the tests' time.
const UNSEEN = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess";

/** The program that the environment's `variable` names, or else the first of `names` on PATH. */
export function findBrowser(variable, names) {
  const candidates = names.flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const path = process.env[variable] || candidates.find(existsSync);
  if (!path) throw new Error(`no ${names[0]} on PATH: install it, or set ${variable} to its path`);
  return path;
}

export const findChromium = () =>
  findBrowser("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);

/** A stack, started with startCos's `options`, and a browser. Both stop after the file's tests. */
export async function startBrowser(options) {
  const cos = await startCos(options);
  const browser = await puppeteer.launch({
    executablePath: findChromium(),
    userDataDir: tempFolder(),
    pipe: true,
    acceptInsecureCerts: true,
    timeout: 120_000,
    // Chromium's process sandbox needs privileges that containers lack. It is not what is tested.
    args: ["--no-sandbox", "--disable-gpu", "--no-proxy-server", `--disable-features=${UNSEEN}`],
  });
  after(async () => {
    await browser.close();
    await cos.stop();
  });

  /** A browser profile of its own, signed in as `user` if one is named. */
  async function profile(user) {
    const context = await browser.createBrowserContext();
    if (user) {
      const page = await openTab(context, await cos.ctl("login", user));
      // Chromium can lose a request to close a tab that is still navigating.
      await pageShows(page, "#account", user);
      await page.close();
    }
    return context;
  }
  return { cos, profile };
}

export async function openTab(context, url) {
  const page = await context.newPage();
  await page.goto(url, { waitUntil: "domcontentloaded" });
  return page;
}

export const gadgetFrame = (page) => page.mainFrame().childFrames()[0]?.childFrames()[0];

/** Waits until `check`, run in `frame()`, gives a truthy result. Frames may come and go meanwhile. */
async function poll(frame, check, args) {
  let last;
  const attempt = async () => {
    last = await frame()
      ?.evaluate(check, ...args)
      .catch((error) => error);
    return !(last instanceof Error) && last;
  };
  return until(attempt, `${check} with ${JSON.stringify(args)}`).catch((error) => {
    throw new Error(`${error.message}; last result: ${last}`);
  });
}

export const inPage = (page, check, ...args) => poll(() => page, check, args);
export const inGadget = (page, check, ...args) => poll(() => gadgetFrame(page), check, args);

const hasText = (selector, text) => {
  const shown = document.querySelector(selector)?.textContent;
  return shown?.includes(text) && shown;
};

/** Waits for `text` in the top page's `selector`, and resolves to all of that element's text. */
export const pageShows = (page, selector, text) => inPage(page, hasText, selector, text);
export const gadgetShows = (page, selector, text) => inGadget(page, hasText, selector, text);

export const press = (page, label) => page.locator(`.button::-p-text(${label})`).click();

/** The text of each of the top page's `selector`. */
export const textsOf = (page, selector) =>
  page.$$eval(selector, (all) => all.map((node) => node.textContent));

/** Clicks the control with this accessible name. */
export const pressNamed = (page, name) => page.locator(`::-p-aria(${name})`).click();

/** Every address in the tab's history. */
export async function historyOf(page) {
  const { entries } = await (await page.createCDPSession()).send("Page.getNavigationHistory");
  return entries.map(({ url }) => url);
}

/**
 * Replaces what a field holds. Puppeteer's own fill() empties it without an event, so a page that
 * draws itself just then puts the old text back.
 */
export async function fill(page, selector, text) {
  const field = page.locator(selector);
  await (await field.waitHandle()).evaluate((node) => {
    if (typeof node.selectionStart !== "number" || !node.value) return;
    node.value = "";
    node.dispatchEvent(new Event("input", { bubbles: true }));
  });
  await field.fill(text);
}

/** Types into the open dialog's fields, and submits it from the keyboard. */
export async function submit(page, fields) {
  for (const [name, text] of Object.entries(fields)) {
    await fill(page, `dialog [name=${name}]`, text);
  }
  await page.keyboard.press("Enter");
}
