// The Admin Panel, and what a user who has the Workshop open sees of each change.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { fillAudit } from "../support/audit.mjs";
import { tempFolder, writeFolder } from "../support/cos.mjs";
import { COUNTER, refused } from "../support/people.mjs";
import { RINGER } from "../support/ringer.mjs";
import {
  fill,
  inPage,
  openTab,
  pageShows,
  press,
  pressNamed,
  startBrowser,
  submit,
  textsOf,
} from "./browser.mjs";
import { HOSTILE } from "./library.mjs";
import { DESKTOP, review } from "./review.mjs";
import {
  choose,
  clickOn,
  confirm,
  downloadOf,
  noMarkup,
  openMenu,
  openTabNamed,
  outcome,
} from "./workbench.mjs";

const { cos, profile } = await startBrowser({ env: { COS_ADMINS: "alice" } });
const alice = cos.api().authenticate();
const admin = await alice.getAdminApi();
const bob = cos.api(await cos.bearer("bob")).authenticate();
const bobs = await openTab(await profile("bob"), `${cos.origin}/admin`);
const page = await openTab(await profile("alice"), `${cos.origin}/admin`);
await page.setViewport(DESKTOP);

const rows = (selector, count) =>
  inPage(page, (all, count) => document.querySelectorAll(all).length === count, selector, count);

async function manage(name, command) {
  await openMenu(page, `Manage: ${name}`);
  await choose(page, command);
}

test("it is offered to admins only", async () => {
  await pageShows(bobs, "h1", "This page is for admins");
  assert.deepEqual(await textsOf(bobs, "nav a"), ["Home", "Approvals", "Connectors", "Agents"]);
  await pageShows(page, "nav [aria-current=page]", "Admin");
});

test("branding reaches an open page at once, and agents get the instructions", async () => {
  const logo = join(tempFolder(), "logo.png");
  await page.waitForSelector("#branding form");
  await page.screenshot({ path: logo, clip: { x: 0, y: 0, width: 420, height: 420 } });
  const chooser = await page.$("#branding [type=file]");
  await chooser.uploadFile(join(writeFolder("logo", { "bad.png": "no picture" }), "bad.png"));
  await outcome(page, "not a PNG, JPEG or WebP");
  await pressNamed(page, "Dismiss");
  await review(page, "admin-general");
  await chooser.uploadFile(logo);
  await page.waitForSelector(".logo img");
  await fill(page, "[name=name]", "é".repeat(41));
  await pressNamed(page, "Save: branding");
  await pageShows(page, "#branding [role=alert]", "80");
  await fill(page, "[name=name]", HOSTILE);
  await fill(page, "[name=accentColor]", "#ffee00");
  await page.type("[name=agentInstructions]", "Use our colours.");
  await pressNamed(page, "Save: branding");
  await pageShows(bobs, ".brand", HOSTILE);
  await inPage(bobs, () => document.querySelector(".brand img")?.naturalWidth === 84);
  assert.equal((await admin.getConfig()).branding.accentColor, "#ffee00");

  await pressNamed(page, "Save: instructions");
  await outcome(page, "Saved the instructions");
  const token = await cos.ctl("token", "bob", "--agent", "helper");
  const agent = cos.api({ Authorization: `Bearer ${token}` }).authenticate();
  assert.match(await agent.getAgentContext().getInstructions(), /Use our colours\./);
  await review(page, "admin-branded");

  await admin.updateConfig({ branding: { name: "", accentColor: "", logo: "" } });
  await pageShows(page, "#branding", "The default");
});

test("a service's three modes decide what a user is offered, and a user opts in", async () => {
  const { title } = (await admin.listGatekeepers()).gatekeepers.find(({ name }) => name === "kv");
  async function setMode(label) {
    await pressNamed(page, `${label}: ${title}`);
    await confirm(page, "Make it");
    await page.waitForSelector(`[aria-label="${label}: ${title}"][aria-pressed=true]`);
  }
  await clickOn(bobs, "nav a", "Connectors");
  await pressNamed(bobs, `Opt in: ${title}`);
  await confirm(bobs, "Opt in");
  await pageShows(bobs, "#accounts", title);
  await review(bobs, "connectors");

  await openTabNamed(page, "Services");
  await page.waitForSelector(`[aria-label="Enabled: GitHub"]:disabled`);
  await review(page, "admin-services");
  await setMode("Enabled");
  await pageShows(bobs, "#services", "Provided to everyone");
  await setMode("Disabled");
  await pageShows(bobs, "#accounts", "Turned off");
  assert.ok(!(await textsOf(bobs, "#services"))[0].includes(title));
  await setMode("Optional");
  await pageShows(bobs, "#services", title);
  assert.doesNotMatch((await textsOf(bobs, "main"))[0], /Turned off|Provided to everyone/);
});

test("a blueprint is featured by its link or from the list, and taken off", async () => {
  const gadget = alice.openGadget(await cos.push("Holiday planner", COUNTER));
  const { id } = await gadget.publishBlueprint();
  await clickOn(bobs, "nav a", "Home");
  await openTabNamed(page, "Blueprints");
  await press(page, "Add by link");
  await submit(page, { link: "not a link" });
  await pageShows(page, "dialog [role=alert]", "not a blueprint’s link");
  await submit(page, { link: `${cos.origin}/?blueprint=${id}` });
  await pageShows(bobs, ".blueprint", "Holiday planner");
  await pressNamed(page, "Feature: Team board");
  await rows("#featured li", 2);
  await review(page, "admin-blueprints");
  await pressNamed(page, "Remove: Holiday planner");
  await pageShows(bobs, ".blueprint", "Team board");
  assert.doesNotMatch((await textsOf(bobs, "main"))[0], /Holiday planner/);
});

test("running gadgets appear with what they use, and one is stopped", async () => {
  await openTabNamed(page, "Running");
  await pageShows(page, "#running", "No gadget is running");
  const session = cos.connect(await alice.createGadget({ title: HOSTILE, files: COUNTER }));
  await session.add();
  const row = await pageShows(page, "#running li", HOSTILE);
  assert.match(row, /alice · 1 session.*Memory[\d.,]+ [KM]iBCPU time[\d.]+ m?sStorage0 B/);
  await review(page, "admin-running");
  await press(page, "Stop");
  await pageShows(page, "dialog", HOSTILE);
  await noMarkup(page);
  await confirm(page, "Stop");
  await pageShows(page, "#running", "No gadget is running");
  await refused(session.add(), /An admin stopped the gadget/);
});

test("a gadget is paused and resumed, and its open page says so and comes back", async () => {
  const id = await bob.createGadget({ title: HOSTILE, files: RINGER });
  const tab = await openTab(await profile("bob"), `${cos.origin}/g/${id}`);
  await tab.waitForSelector("iframe");
  await page.bringToFront();
  await pageShows(page, "#running li", HOSTILE);
  await pressNamed(page, `Pause: ${HOSTILE}`);
  await confirm(page, "Pause");
  await pageShows(page, "#paused li", "bob · paused by alice");
  await noMarkup(page);
  await review(page, "admin-paused");

  await pageShows(bobs, "#gadgets", "Paused by an admin");
  await tab.bringToFront();
  await pageShows(tab, "body", "An admin, alice, has paused");
  await tab.reload();
  await pageShows(tab, "body", "Any admin can resume it");
  await tab.waitForSelector("#troubles");
  assert.equal(await tab.$("iframe"), null);
  await noMarkup(tab);
  await review(tab, "gadget-paused");
  await page.bringToFront();
  await press(page, "Resume");
  await pageShows(page, "#paused", "No gadget is paused");
  await tab.bringToFront();
  await tab.waitForSelector("iframe");
  await tab.close();

  await page.bringToFront();
  await press(page, "Pause by address");
  await submit(page, { gadget: "nonsense" });
  await pageShows(page, "dialog [role=alert]", "32 characters");
  await submit(page, { gadget: `${cos.origin}/g/${id}` });
  await pageShows(page, "#paused li", HOSTILE);
  await bob.openGadget(id).delete();
});

test("a user is suspended, their gadgets are moved, and they are restored", async () => {
  const id = await bob.createGadget({ title: "Rota", files: COUNTER });
  await pageShows(bobs, "#gadgets", "Rota");
  await openTabNamed(page, "Users");
  await manage("bob", "Suspend");
  await confirm(page, "Suspend");
  await pageShows(page, "#users", "Suspended");
  await inPage(bobs, () => !document.querySelector("#gadgets"));
  await review(page, "admin-users");

  await manage("bob", "Transfer");
  await submit(page, { to: "alise" });
  await pageShows(page, "dialog [role=alert]", "There is no user called alise");
  await submit(page, { to: "Alice" });
  await pageShows(page, "dialog", "Transfer 1 gadget to alice?");
  await confirm(page, "Transfer");
  await outcome(page, "1 gadget moved to alice");
  assert.equal((await alice.openGadget(id).getMetadata()).role, "owner");
  await manage("bob", "Restore");
  await outcome(page, "bob is restored");
  assert.equal((await admin.listUsers({ query: "bob" })).users[0].suspended, false);
});

test("users are paged and searched", async () => {
  await Promise.all(Array.from({ length: 110 }, (_, n) => admin.restoreUser(`<b>m${n + 100}`)));
  await page.reload();
  await rows("#users li", 100);
  await noMarkup(page);
  await press(page, "Next");
  await pageShows(page, "#users", "<b>m209");
  await page.type("#users [name=query]", "BOB");
  await rows("#users li", 1);
});

test("the audit log is filtered by each field, and the filters are in the address", async () => {
  async function search(fields) {
    await press(page, "Clear");
    await inPage(page, () => location.search === "?tab=audit" && document.querySelector(".entry"));
    for (const [name, value] of Object.entries(fields)) {
      await fill(page, `.filters [name=${name}]`, value);
    }
    await press(page, "Search");
  }
  const shows = (...events) =>
    inPage(
      page,
      (events) =>
        [...document.querySelectorAll(".entry .title")].map((node) => node.textContent).join() ===
        events,
      events.join(),
    );
  await manage("bob", "See their activity");
  await pageShows(page, ".entry", "Gadget createdRotabob");
  await page.click(".entry summary");
  await review(page, "admin-audit");
  await press(page, "All for this gadget");
  await shows("Gadget transferred", "Gadget created");

  await search({ event: "blueprint", text: "HOLIDAY" });
  await shows("Blueprint featured", "Blueprint published");
  await page.reload();
  await shows("Blueprint featured", "Blueprint published");

  const day = new Date(Date.now() - 10 * 86_400_000);
  day.setHours(23, 59, 59, 998);
  fillAudit(cos, 3, () => ({ event: "observation", title: HOSTILE }), day.getTime());
  const date = day.toLocaleDateString("sv");
  await search({ from: date, to: date });
  await shows("Read", "Read");
  await noMarkup(page);
  await search({ user: "nobody" });
  await pageShows(page, "#audit", "No entry matches");
});

test("a long log is paged, and an export has every match and no formula", async () => {
  const titles = ["=1+1", " @x", 'say "hi",\r\n-2', "a;+b", "plain é"];
  fillAudit(cos, 1200, (n) => ({
    event: "observation",
    user: "carol",
    title: titles[n] ?? `#${n}`,
  }));
  await page.goto(`${cos.origin}/admin?tab=audit&user=carol`);
  await pageShows(page, ".entry", "#1199");
  const { length } = await textsOf(page, ".entry");
  assert.ok(length < 1200);
  await press(page, "Next");
  await pageShows(page, ".entry", `#${1199 - length}`);

  async function exported(format) {
    await openMenu(page, "Export");
    return (await downloadOf(page, () => choose(page, format))).bytes.toString();
  }
  const entries = (await exported("JSON Lines")).trim().split("\n").map(JSON.parse);
  assert.equal(entries.length, 1200);
  assert.deepEqual(
    entries
      .slice(-5)
      .map(({ title }) => title)
      .reverse(),
    titles,
  );
  const cells = [...(await exported("CSV")).matchAll(/"((?:[^"]|"")*)"/g)].map(([, cell]) => cell);
  const column = cells.filter((_, index) => index % 10 === cells.indexOf("title"));
  assert.equal(column.length, 1201);
  assert.deepEqual(column.slice(-5).reverse(), [
    "'=1+1",
    "' @x",
    'say ""hi"",\r\n\'-2',
    "a;'+b",
    "plain é",
  ]);
});
