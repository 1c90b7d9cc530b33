// Signing in and out, the list of gadgets, and what an open gadget shows when access ends. It all
// runs below a sub-path.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  gadgetShows,
  historyOf,
  inPage,
  openTab,
  pageShows,
  press,
  startBrowser,
} from "./browser.mjs";
import { startCable } from "./cable.mjs";

const base = "/tools/cos";
const { cos, profile } = await startBrowser({
  base,
  nginx: (conf) => conf.replace("location / {", `location ${base}/ {`),
});
const home = `${cos.origin}${base}/`;
const SECRET_PAGE = { "client.js": `document.body.append("private");` };
const frameCount = (page) => page.$$eval("iframe", (frames) => frames.length);

test("a link signs in once, and leaves no secret in the history", async () => {
  const link = await cos.ctl("login", "carol");
  const page = await openTab(await profile(), link);
  await pageShows(page, "main", "No gadgets yet");
  await pageShows(page, "#account", "carol");
  assert.equal(page.url(), home);

  const other = await openTab(await profile(), link);
  await pageShows(other, "h1", "This link no longer works");
  for (const tab of [page, other]) assert.doesNotMatch((await historyOf(tab)).join(), /#/);

  await other.goto(await cos.ctl("login", "carol"));
  await pageShows(other, "#account", "carol");
});

test("a visitor is told how to sign in", async () => {
  const page = await openTab(await profile(), home);
  await pageShows(page, "h1", "Signed out");
  await page.goto(`${home}login`);
  await pageShows(page, "h1", "Sign in with a link");
});

test("a sign-in that got no answer can be tried again", async () => {
  const cable = await startCable(cos.port);
  const page = await openTab(await profile(), `${cable.origin}${base}/login`);
  await pageShows(page, "h1", "Sign in with a link");
  cable.unplug();
  await page.goto((await cos.ctl("login", "carol")).replace(cos.origin, cable.origin));
  await pageShows(page, "h1", "Could not sign in");
  cable.plug();
  await press(page, "Try again");
  await pageShows(page, "#account", "carol");
});

test("the list has only my gadgets, and a hostile title stays text", async () => {
  const title = `</title><img src=x onerror="alert(1)">&amp; é`;
  await cos.push("hostile", { ...SECRET_PAGE, "gadget.json": JSON.stringify({ title }) }, "dave");
  await cos.push("someone else's", SECRET_PAGE, "bob");
  const page = await openTab(await profile("dave"), home);
  await pageShows(page, "#gadgets", "Updated");
  assert.deepEqual(
    await page.$$eval("#gadgets li bdi", (all) => all.map((node) => node.textContent)),
    [title],
  );

  await page.click("#gadgets li a");
  await gadgetShows(page, "body", "private");
  assert.equal(await page.title(), title);
  assert.equal(await page.$eval("iframe", (frame) => frame.title), title);
  assert.equal(await page.$("img"), null);
});

test("signing out empties open gadgets, whether or not they were connected", async () => {
  const id = await cos.push("secret", SECRET_PAGE);
  const context = await profile("alice");
  const cable = await startCable(cos.port);
  const online = await openTab(context, `${home}g/${id}`);
  const offline = await openTab(context, `${cable.origin}${base}/g/${id}`);
  for (const page of [online, offline]) await gadgetShows(page, "body", "private");
  cable.unplug();

  const list = await openTab(context, home);
  await press(list, "Sign out");
  await pageShows(list, "h1", "Signed out");
  cable.plug();
  for (const page of [online, offline]) {
    await pageShows(page, "[role=alert]", "Signed out");
    assert.equal(await frameCount(page), 0);
  }

  await list.goto(await cos.ctl("login", "alice"));
  await pageShows(list, "h1", "Home");
  await online.evaluate(() => document.querySelector("button")?.click());
  await gadgetShows(online, "body", "private");
});

test("a deleted gadget leaves the screen, whether or not it was connected", async () => {
  const id = await cos.push("doomed", SECRET_PAGE);
  const context = await profile("alice");
  const cable = await startCable(cos.port);
  const pages = [];
  for (const origin of [cos.origin, cable.origin]) {
    pages.push(await openTab(context, `${origin}${base}/g/${id}`));
    await gadgetShows(pages.at(-1), "body", "private");
  }
  cable.unplug();
  await cos.api().authenticate().openGadget(id).delete();
  cable.plug();
  for (const page of pages) {
    await pageShows(page, "[role=alert]", "Access removed");
    assert.equal(await frameCount(page), 0);
    assert.equal(await page.title(), "Access removed");
  }
});

test("a gadget with no client.js says what to do, and shows one as soon as it is pushed", async () => {
  const id = await cos.push("bare", { "server.js": "export class Gadget {}" });
  const page = await openTab(await profile("alice"), `${home}g/${id}`);
  assert.match(await pageShows(page, "main", "no page yet"), new RegExp(`client\\.js.*--to ${id}`));
  await cos.api().authenticate().openGadget(id).setFiles(SECRET_PAGE);
  await gadgetShows(page, "body", "private");
  await inPage(page, () => !document.querySelector(".panel"));
});
