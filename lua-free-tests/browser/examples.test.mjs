// The example gadgets, made from the gallery and used by two people.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startGitHub, visible } from "../support/github.mjs";
import {
  gadgetFrame,
  gadgetShows,
  inGadget,
  inPage,
  openTab,
  pageShows,
  startBrowser,
  submit,
} from "./browser.mjs";
import { DESKTOP, reviewGadget } from "./review.mjs";

const github = await startGitHub();
after(() => github.stop());
const { cos, profile } = await startBrowser({
  env: { COS_FETCH_ALLOW: new URL(github.url).host },
});
const [alice, bob] = [await profile("alice"), await profile("bob")];
const MARKUP = `=1+1 <img src=x> "é"`;
const CELL = `"'=1+1 <img src=x> ""é"""`;

/** Presses Create in the gallery, and resolves to the gadget's id and alice's page of it. */
async function create(t, title, fields) {
  const page = await openTab(alice, cos.origin);
  t.after(() => page.close());
  await page.setViewport(DESKTOP);
  await pageShows(page, "#blueprints", title);
  await page.$$eval(
    ".blueprint",
    (all, text) =>
      all
        .find((one) => one.textContent.includes(text))
        .querySelector("button")
        .click(),
    title,
  );
  if (fields) await submit(page, fields);
  const id = await inPage(page, () => /[0-9a-f]{32}/.exec(location.href)?.[0]);
  await page.goto(`${cos.origin}/g/${id}`);
  await gadgetShows(page, "h1", title);
  return { id, page };
}

async function join(t, context, id) {
  const page = await openTab(context, `${cos.origin}/g/${id}`);
  t.after(() => page.close());
  await inGadget(page, () => document.querySelector("h1") !== null);
  return page;
}

async function joinAsBob(t, id) {
  await cos.ctl("--as", "alice", "share", id, "bob", "use");
  return join(t, bob, id);
}

async function click(page, selector) {
  await page.bringToFront();
  await inGadget(page, (wanted) => document.querySelector(wanted) !== null, selector);
  await gadgetFrame(page).locator(selector).click();
}

async function chord(page, modifier, key) {
  await page.keyboard.down(modifier);
  await page.keyboard.press(key);
  await page.keyboard.up(modifier);
}

const lacks = (page, selector) =>
  inGadget(page, (unwanted) => !document.querySelector(unwanted), selector);

async function exported(id) {
  const reply = await fetch(`${cos.origin}/g/${id}/export/csv`, { headers: cos.headers });
  return (await reply.text()).split("\r\n").slice(0, -1);
}

test("the board is worked by keyboard, undoes a deletion, and exports", async (t) => {
  const { id, page } = await create(t, "Team board");
  const other = await joinAsBob(t, id);
  await gadgetShows(page, "#presence", "2 here");
  await click(page, "#todo input");
  await page.keyboard.type(`${MARKUP}\n`);
  await gadgetShows(page, "#todo .card:last-child", MARKUP);
  await gadgetFrame(page).focus("#todo .card:last-child .text");
  await chord(page, "Shift", "ArrowRight");
  await gadgetShows(page, "#doing .card:last-child", MARKUP);
  await chord(page, "Shift", "ArrowUp");
  await gadgetShows(other, "#doing .card:nth-child(2)", MARKUP);
  await lacks(other, "img");

  await page.keyboard.press("Delete");
  await gadgetShows(page, "#undo", "deleted");
  await gadgetShows(other, "#doing .total", "2");
  await page.keyboard.press("Enter");
  await gadgetShows(other, "#doing .card:nth-child(2)", MARKUP);
  assert.equal((await exported(id))[5], `"Doing",${CELL}`);
  await reviewGadget(page, "board");
});

test("the board keeps an edit that is refused, or whose card someone moves", async (t) => {
  const { id, page } = await create(t, "Team board");
  const server = cos.connect(id);
  const card = (await server.listCards()).find(({ column }) => column === "done");
  await click(page, "#done .text");
  await page.keyboard.type(" and");
  await server.moveCard(card.id, "todo");
  await gadgetShows(page, "#todo .card:last-child", "gadget and");
  await page.keyboard.sendCharacter("x".repeat(500));
  await page.keyboard.press("Enter");
  await gadgetShows(page, "#problem", "at most 500");
  await server.addCard("done", "A redraw");
  await gadgetShows(page, "#done", "A redraw");
  await gadgetShows(page, "#todo .card:last-child", "x".repeat(500));
});

test("the tracker sums two people's time, charts it, and exports every entry", async (t) => {
  const { id, page } = await create(t, "Time tracker");
  const other = await joinAsBob(t, id);
  await gadgetShows(other, "#remark", "Nothing is logged");
  async function log(who, project, time) {
    await click(who, "[name=project]");
    await chord(who, "Control", "a");
    await who.keyboard.type(project);
    await who.keyboard.press("Tab");
    await who.keyboard.type(`${time}\n`);
  }
  await log(page, MARKUP, "1:30");
  await gadgetShows(other, "#legend", `${MARKUP}1h 30m100%`);
  await log(other, "Support", "soon");
  await gadgetShows(other, "#notice", "Write the time as");
  await log(other, "Support", "30m");
  await gadgetShows(page, "#legend", "Support30m25%");
  await lacks(page, "img");
  const heights = await gadgetFrame(page).$$eval(".stack", (all) =>
    all.map(({ style }) => style.height),
  );
  assert.deepEqual(heights, [...Array(13).fill("0%"), "50%"]);

  await click(page, "#Edit-2");
  await page.keyboard.press("Tab");
  await page.keyboard.type("2.5\n");
  await gadgetShows(other, "dl", "Total4h");
  await click(page, "#Delete-1");
  await gadgetShows(other, "dl", "Total2h 30m");
  await click(page, "#notice button");
  await gadgetShows(other, "dl", "Total4h");

  const server = cos.connect(id);
  const add = (day, project, minutes, note = "") =>
    server.addEntry({ day, project, minutes, note });
  await assert.rejects(async () => await add("2021-02-30", "Old", 1), /A day is written as/);
  await Promise.all(["2021-01-03", "2021-01-04", "2021-01-10"].map((day) => add(day, "Old", 60)));
  const { bars } = await server.report({ from: "2021-01-01", to: "2021-01-31", by: "week" });
  assert.deepEqual(
    bars.map(({ start, minutes }) => `${start} ${minutes}`),
    ["2020-12-28 60", "2021-01-04 120"],
  );

  const projects = ["Website", "Support", "Hiring"];
  const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toJSON().slice(0, 10);
  await Promise.all(
    Array.from({ length: 24 }, (_, n) =>
      add(daysAgo(2 + (n % 11)), projects[n % 3], 45 + ((n * 75) % 180), n % 2 ? "" : "Planning"),
    ),
  );
  await gadgetShows(page, "#legend", "Hiring");
  await reviewGadget(page, "tracker");

  await Promise.all([page.goto("about:blank"), other.goto("about:blank")]);
  await Promise.all(Array.from({ length: 500 }, () => add("2020-01-01", "Old", 1)));
  const lines = await exported(id);
  assert.equal(lines.length, 1 + 2 + 3 + 24 + 500);
  assert.ok(lines[2].endsWith(`,${CELL},"90",""`), lines[2]);
});

test("triage marks its writes as waiting, and GitHub gets only those approved", async (t) => {
  await github.connect(cos);
  const repo = await github.repo();
  for (const issue of [
    { title: "Add a dark theme", labels: ["enhancement"] },
    { title: MARKUP, body: MARKUP },
    { title: "Search forgets its filters", body: "1. Filter by date\n2. Go back\n\nIt is gone." },
  ]) {
    await repo.send("POST", "/issues", issue);
  }
  const { id, page } = await create(t, "GitHub triage", { REPO: repo.url });
  const other = await join(t, alice, id);
  await gadgetShows(page, "#filters", "Unlabelled (2)All open (3)");

  await click(page, "#issue-2");
  await gadgetShows(page, "#thread", MARKUP);
  await lacks(page, "img");
  await page.keyboard.press("k");
  await gadgetShows(page, "#thread", "It is gone.");
  await page.keyboard.press("1");
  await gadgetShows(page, "#label-1[aria-pressed=true]", "waiting");
  await page.keyboard.type("cThanks, we can reproduce this.");
  await chord(page, "Control", "Enter");
  await gadgetShows(page, "article:last-child", "Waiting for approvalThanks");
  await gadgetShows(page, "#issue-3", "2 waiting");
  await click(other, "#issue-2");
  await click(other, "#drop");
  await gadgetShows(other, "#heading", "ClosedWaiting for approval");
  await gadgetShows(page, "#queue", "3 changes are not on GitHub yet");
  await lacks(page, "#issue-2");
  assert.deepEqual(repo.writes(), []);
  await click(page, "#queue summary");
  await reviewGadget(page, "triage");

  github.on(t, /^PATCH/, () => Response.json({ message: "Locked" }, { status: 422 }));
  await cos.tryCtl(["--as", "alice", "approve", id, "--all"]);
  await gadgetShows(page, "#queue", "1 change is");
  await gadgetShows(page, "#queue li", "Failed");
  await lacks(page, "#issue .mark");
  assert.equal((await repo.get("/issues/3")).labels[0].name, "bug");
  assert.equal(
    visible((await repo.get("/issues/3/comments"))[0].body),
    "Thanks, we can reproduce this.",
  );

  await cos.ctl("--as", "alice", "reject", id, "3");
  await click(page, "#refresh");
  await gadgetShows(page, "#issue-2", MARKUP);
  await gadgetShows(other, "#heading .chip", "Open");
  await gadgetShows(other, "#queue", "Nothing is waiting");
  assert.ok((await exported(id)).some((line) => line.startsWith(`"2",${CELL}`)));

  await cos.ctl("--as", "alice", "unbind", id, "REPO");
  await click(page, "#refresh");
  await gadgetShows(page, "#trouble", "No repository is connected");
});
