// A team shares a gadget that reads a wiki whose replies vary and take 150 ms.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { person, withSso } from "../support/people.mjs";
import { KEEPER } from "../support/vault.mjs";
import { startWiki } from "../support/wiki.mjs";
import {
  fill,
  gadgetFrame,
  gadgetShows,
  inGadget,
  openTab,
  pageShows,
  startBrowser,
  submit,
} from "./browser.mjs";
import { review } from "./review.mjs";
import { clickOn, confirm, outcome } from "./workbench.mjs";

const wiki = await startWiki({ latency: 150 });
const env = { COS_FETCH_ALLOW: wiki.service.pair, COS_VERIFY_LIFETIME: "2s", COS_ADMINS: "alice" };
const { cos, profile } = await startBrowser({ env, nginx: withSso });
after(() => wiki.service.stop());
const [alice, bob] = [await wiki.member(cos, "alice"), person(cos, "bob")];
const [hers, his] = [await profile("alice"), await profile("bob")];

/** `read(NAME, method, argument)` shows what came of that call. */
const READER = {
  ...KEEPER,
  "client.js": `document.body.append("Ready");
    globalThis.read = (...args) =>
      gadget.call(...args).catch((error) => error.message).then((text) => (document.body.textContent = "Got " + text));`,
};
const press = (page, label) => clickOn(page, ".button", label);
const RAW = /Error \d|signal timed out|whoever shared|undefined|\[object|HTTP \d/;

/** The page says `text`, and nothing raw. It is reviewed as `name`, if there is one. */
async function says(page, text, name) {
  await page.bringToFront();
  await pageShows(page, "body", text);
  assert.doesNotMatch(await page.evaluate(() => document.body.textContent), RAW);
  if (name) await review(page, name);
}

async function reads(page, expected, ...args) {
  await page.bringToFront();
  await inGadget(page, () => "read" in globalThis);
  await gadgetFrame(page).evaluate((args) => globalThis.read(...args), args);
  await gadgetShows(page, "body", expected);
}

async function readerOf(owner, title) {
  const id = await owner.api.createGadget({ title, files: READER });
  return { id, gadget: await owner.api.openGadget(id), url: `${cos.origin}/g/${id}` };
}

async function follow(page, label) {
  await page.bringToFront();
  await Promise.all([page.waitForNavigation(), press(page, label)]);
}

test("a collaborator joins, works, loses his rights and comes back", async () => {
  const { id, gadget, url } = await readerOf(alice, "Handbook");
  const space = wiki.newSpace("alice", "bob");
  await gadget.bind("WIKI", space.url);
  const { stub } = await alice.join(id);
  await Promise.all(Array.from({ length: 50 }, (_, n) => stub.call("WIKI", "fetch", String(n))));
  await gadget.share({ user: "bob", role: "use" });

  const page = await openTab(his, url);
  await says(page, "Web address needs an account of your own", "first-visit");
  await follow(page, "Verify your access");
  await says(page, "Needs an account", "verify-needs-account");
  await press(page, "Connect");
  let release;
  const gate = new Promise((go) => (release = go));
  space.before = (_user, name) => (name === "49" ? gate : undefined);
  await submit(page, { token: "bob" });
  await says(page, "of 50 reads are checked", "verify-checking");
  release();
  await says(page, "Your access is verified");
  await follow(page, "Open the gadget");
  await gadgetShows(page, "body", "Ready");
  await reads(page, "Got 200", "WIKI", "fetch", "news");

  space.readers = ["alice"];
  await says(page, "you cannot read everything that the gadget has read", "rights-lost");
  assert.equal(gadgetFrame(page), undefined);
  space.readers.push("bob");
  await gadgetShows(page, "body", "Ready");

  wiki.expired.add("bob");
  assert.match(await stub.call("WIKI", "fetch", "meanwhile"), /^200/);
  await says(page, "no longer accepts your sign-in");
  await follow(page, "Verify your access");
  await says(page, "Reconnect", "verify-expired");
  await press(page, "Reconnect");
  await submit(page, { token: "bob.second" });
  await says(page, "Your access is verified");
  await follow(page, "Open the gadget");
  await reads(page, "Got 200", "WIKI", "fetch", "meanwhile");
  await page.close();
});

test("the owner learns whom a read concerns, names him, and mends her own account", async () => {
  await wiki.connect(bob, "bob.third");
  const { gadget, url } = await readerOf(alice, "Payroll");
  const space = wiki.newSpace("alice", "bob");
  await gadget.bind("WIKI", space.url);
  await gadget.share({ user: "bob", role: "use" });
  const [guest, page] = [await openTab(his, url), await openTab(hers, url)];
  await reads(guest, "Got 200", "WIKI", "fetch", "plan");

  space.secrets.salaries = ["alice"];
  await reads(page, "not permitted to see it (bob)", "WIKI", "fetch", "salaries");
  await press(page, "A read was blocked");
  await says(page, "you name them as a reader, or you remove them", "read-blocked");
  await press(page, "Name as a reader");
  await says(page, "The service is not asked", "name-reader");
  await confirm(page, "Name as a reader");
  await says(page, "Nothing does now");
  await page.keyboard.press("Escape");
  await reads(page, "Got 200", "WIKI", "fetch", "salaries");

  wiki.expired.add("alice");
  await reads(guest, "Got 401", "WIKI", "fetch", "plan");
  await says(guest, "alice’s Web address account may have expired");
  assert.equal(await guest.$("#troubles a"), null);
  await says(page, "Your Web address account may have expired", "account-refused");
  const tab = await openTab(hers, await page.$eval("#troubles a", (link) => link.href));
  await submit(tab, { token: "alice.second" });
  await pageShows(tab, "body", "Payroll");
  await reads(guest, "Got 200", "WIKI", "fetch", "plan");
  await guest.waitForSelector("#troubles button", { hidden: true });
  await Promise.all([guest, page, tab].map((each) => each.close()));
});

test("sharing offers to name a namespace's reader, who is then let in by himself", async () => {
  const { gadget, url } = await readerOf(alice, "Notes");
  await gadget.bind("KV", "kv://notes");
  const page = await openTab(hers, url);
  await press(page, "Share");
  await submit(page, { who: "bob" });
  const guest = await openTab(his, url);
  await says(guest, "alice has not named you as a reader");

  await says(page, "until you name them as a reader", "share-offer");
  await clickOn(page, "dialog .note .button", "Name bob as a reader");
  await confirm(page, "Name as a reader");
  await outcome(page, "bob is now a reader");
  await clickOn(page, "dialog [role=tab]", "Readers");
  await says(page, "Only you and those whom you name", "readers");
  await guest.bringToFront();
  await gadgetShows(guest, "body", "Ready");

  await page.bringToFront();
  await page.goto(`${cos.origin}/connectors`);
  await press(page, "Name readers");
  await submit(page, { url: "kv://notes" });
  await says(page, "Names, one to a line", "readers-by-address");
  await fill(page, "[name=names]", "carol");
  await confirm(page, "Save");
  await says(guest, "alice has not named you as a reader");
  await Promise.all([guest, page].map((each) => each.close()));
});

test("a builder's source waits for the owner, who can start afresh if she is shut out later", async () => {
  const { id, gadget, url } = await readerOf(alice, "Budget");
  await gadget.share({ user: "bob", role: "build" });
  const page = await openTab(hers, url);
  await bob.api.openGadget(id).bind("KV", "kv://mine");
  await reads(page, "KV is held until alice", "KV", "get", "key");
  await press(page, "A connection to");
  await says(page, "until bob names you as a reader", "held");
  await page.keyboard.press("Escape");

  await bob.api.setReaders("kv://mine", ["alice"]);
  await reads(page, "Got undefined", "KV", "get", "key");
  await bob.api.setReaders("kv://mine", []);
  await says(page, "bob has not named you");
  await follow(page, "Verify your access");
  await says(page, "It is still yours", "owner-shut-out");
  await press(page, "Start afresh");
  await confirm(page, "Start afresh");
  await gadgetShows(page, "body", "Ready");
  assert.notEqual(page.url(), url);
  await page.close();
});

test("an admin sees what a transfer would do, and can forbid named readers", async () => {
  const carol = await wiki.member(cos, "carol");
  const { id, gadget } = await readerOf(carol, "Diary");
  await gadget.bind("WIKI", wiki.newSpace("carol").url);
  await gadget.bind("KV", "kv://diary");
  await (await carol.join(id)).stub.call("WIKI", "fetch", "today");

  const page = await openTab(hers, `${cos.origin}/admin?tab=users`);
  await clickOn(page, "[aria-haspopup]", "Manage: carol");
  await clickOn(page, "[role=menuitem]", "Transfer their gadgets");
  await submit(page, { to: "bob" });
  await says(page, "“Diary” will not open for bob", "transfer-preview");
  assert.equal(await carol.role(id), "owner");
  await confirm(page, "Transfer");
  await outcome(page, "1 will not open for them yet");

  await clickOn(page, "main [role=tab]", "Services");
  await press(page, "Forbid");
  await confirm(page, "Forbid");
  await says(page, "Named readers are forbidden", "naming-forbidden");
  assert.equal((await alice.api.getAdminApi().getConfig()).namedReaders, false);
});

test("under another key, each page says that the account cannot be decrypted", async () => {
  const { id, gadget, url } = await readerOf(alice, "Minutes");
  await gadget.bind("WIKI", wiki.newSpace("alice").url);
  await (await alice.join(id)).stub.call("WIKI", "fetch", "new", { method: "POST" });
  cos.env.COS_SECRET_KEY = "another key, of thirty-two characters";
  await cos.restart();

  const page = await openTab(hers, `${cos.origin}/connectors`);
  await says(page, "restores COS_SECRET_KEY", "connectors-wrong-key");
  await page.goto(`${url}#connections`);
  await says(page, "Your Web address account cannot be decrypted");
  await says(page, "restores COS_SECRET_KEY", "connections-wrong-key");
  await page.goto(`${cos.origin}/approvals`);
  await says(page, "Then approve this", "approval-wrong-key");
  await page.close();
});
