// From the link that `make run` prints to the example board, with real clicks and keys.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  gadgetFrame,
  gadgetShows,
  inGadget,
  openTab,
  pageShows,
  startBrowser,
} from "./browser.mjs";

const { cos, profile } = await startBrowser();
const context = await profile();
const TEXT = `Ship <b>it</b> & "rest" 🎉`;
let first;
let second;

async function type(page, selector, text) {
  await page.bringToFront();
  await gadgetFrame(page).click(selector);
  await page.keyboard.type(text);
}

test("the printed link leads to the board", async () => {
  first = await openTab(context, cos.link);
  await gadgetShows(first, "#todo", "second tab");
  await gadgetShows(first, "#presence", "Only you");
  assert.match(first.url(), /\/g\/[^/#]+$/);
  assert.equal(await first.title(), "Team board");
});

test("two tabs see each other, and each other's changes", async () => {
  second = await openTab(context, first.url());
  for (const page of [first, second]) await gadgetShows(page, "#presence", "2 here");

  await type(first, "#todo input", `${TEXT}\n`);
  await gadgetShows(second, "#todo", TEXT);
  await gadgetFrame(first).click("#todo .card:last-child [title='Move forward']");
  await gadgetShows(second, "#doing .card:last-child", TEXT);

  await type(second, "#done .text", "");
  await gadgetShows(first, "#done", "is editing");
  await second.keyboard.type(" today\n");
  await gadgetShows(first, "#done", "Run a first gadget today");
});

test("a refused card is explained, and its text is kept", async () => {
  await gadgetFrame(second).$eval("#done input", (input) => {
    input.value = "x".repeat(500);
  });
  await type(second, "#done input", "y\n");
  await gadgetShows(second, "#problem", "at most 500 characters");
  assert.equal(await gadgetFrame(second).$eval("#done input", ({ value }) => value.length), 501);
});

test("after kill -9 of everything, the tabs carry on, and a new one finds the cards", async () => {
  await type(first, "#todo input", "Half typed");
  await cos.crash();
  await pageShows(first, "[role=status]", "Reconnecting");
  await first.keyboard.type(" card\n");
  await cos.start();
  // A call made while the session might yet be resumed is lost with it. The board keeps the text.
  await gadgetShows(first, "#problem", "was lost");
  await first.keyboard.press("Enter");
  await gadgetShows(second, "#todo", "Half typed card");

  const third = await openTab(context, first.url());
  await gadgetShows(third, "#doing", TEXT);
  await gadgetShows(first, "#presence", "3 here");
  await Promise.all([second.close(), third.close()]);
  await gadgetShows(first, "#presence", "Only you");
});

test("a card can be dragged by its text to a place in another column", async () => {
  await first.bringToFront();
  const box = async (selector) => (await gadgetFrame(first).$(selector)).boundingBox();
  const [from, to] = [await box("#todo .text"), await box("#doing .card")];
  await first.mouse.move(from.x + 20, from.y + 10);
  await first.mouse.down();
  await first.mouse.move(to.x + 40, to.y + 5, { steps: 10 });
  await inGadget(first, () => document.querySelector("#doing.target") !== null);
  await first.mouse.up();
  await gadgetShows(first, "#doing .card:first-child", "second tab");
});

test("a deleted card goes", async () => {
  await first.bringToFront();
  await gadgetFrame(first).click("#done [title=Delete]");
  await inGadget(first, () => document.querySelector("#done .total").textContent === "0");
});
