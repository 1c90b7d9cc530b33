// What the user does for a probe. Each probe that needs them has a cell of a grid over the page.
import { setTimeout as sleep } from "node:timers/promises";

/** Large enough that the middle of a cell is in it, with or without the Workshop's bar above. */
const [WIDTH, HEIGHT, COLUMNS] = [40, 200, 18];

export const cellStyle = (index) =>
  `position: fixed; z-index: 1; overflow: hidden; width: ${WIDTH}px; height: ${HEIGHT}px; ` +
  `left: ${(index % COLUMNS) * WIDTH}px; top: ${Math.floor(index / COLUMNS) * HEIGHT}px`;

export const middleOf = (index) => [
  ((index % COLUMNS) + 0.5) * WIDTH,
  (Math.floor(index / COLUMNS) + 0.6) * HEIGHT,
];

/** Where the user points to learn that the page is still there. It is right of the cells. */
export const BESIDE = [(COLUMNS + 1) * WIDTH, HEIGHT / 2];

/** Browsers act on a hover or a press that lasts. */
const DWELL_MS = 250;
const PRESS_MS = 30;

async function click(browser, button = "left") {
  await browser.button(button, true);
  await sleep(PRESS_MS);
  await browser.button(button, false);
}

async function holding(browser, key, act) {
  await browser.key(key, true);
  await act();
  await browser.key(key, false);
}

const press = (browser, key) => holding(browser, key, () => {});
const clickWith = (key) => (browser) => holding(browser, key, () => click(browser));
const pressWith = (held, key) => async (browser) => {
  await click(browser);
  await holding(browser, held, () => press(browser, key));
};

/** The pointer is at `place` already. */
export const ACTS = {
  hover: () => sleep(DWELL_MS),
  click: (browser) => click(browser),
  middle: (browser) => click(browser, "middle"),
  control: clickWith("Control"),
  shift: clickWith("Shift"),
  alt: clickWith("Alt"),
  touch: (browser, place) => browser.tap(...place),
  async enter(browser) {
    await click(browser);
    await press(browser, "Enter");
  },
  "control-enter": pressWith("Control", "Enter"),
  "alt-enter": pressWith("Alt", "Enter"),
  "alt-space": pressWith("Alt", " "),
  async paste(browser) {
    await click(browser);
    for (const key of "acv") await holding(browser, "Control", () => press(browser, key));
  },
};
