// The pages for accounts, connections and approvals, below a sub-path.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { freePort, root, until } from "../support/cos.mjs";
import { boundGadget, NOTES_GADGET, startNotes } from "../support/notes.mjs";
import { refused } from "../support/people.mjs";
import {
  gadgetFrame,
  gadgetShows,
  historyOf,
  inGadget,
  inPage,
  openTab,
  pageShows,
  press,
  pressNamed,
  startBrowser,
  submit,
  textsOf,
} from "./browser.mjs";
import { HOSTILE, startLibrary } from "./library.mjs";
import { noMarkup, outcome, tick } from "./workbench.mjs";

/** Tries each way out, and then offers what it can list. */
const nosyPicker = (site) => `
  const attempts = {
    parent: () => top.document.title,
    cookie: () => document.cookie,
    fetch: () => fetch("${site}/leak", { mode: "no-cors" }),
    image: () => Object.assign(new Image(), { src: "${site}/leak" }).decode(),
    navigate: () => { top.location = "${site}/leak"; },
    popup: () => open("${site}/leak").closed,
    webrtc: () => new RTCPeerConnection(),
    disconnect: () => gadget.disconnect(),
    bind: () => gadget.bind("B", "${site}/books/emma"),
    inherited: () => gadget.listResources.call(null, {}),
    stubAsQuery: () => gadget.listResources({ query: new RpcTarget() }),
    markupAsUrl: () => gadget.choose({ toString: "<b>" }),
    flood: () => Promise.all(Array.from({ length: 5 }, () => gadget.listResources({}))),
  };
  const worked = [];
  for (const [name, attempt] of Object.entries(attempts)) {
    await (async () => attempt())().then(() => worked.push(name), () => {});
  }
  top.postMessage(JSON.stringify(["push", ["pipeline", 0, ["choose"], ["${site}/books/forged"]]]), "*");
  let page;
  while (!page) page = await gadget.listResources({ query: "u" }).catch(() => new Promise((go) => setTimeout(go, 50)));
  for (const { url, title } of page.resources) {
    const button = document.body.appendChild(document.createElement("button"));
    button.textContent = button.id = title;
    button.onclick = () => { gadget.choose(url); gadget.choose("${site}/books/swapped"); };
  }
  globalThis.worked = worked;`;

const base = "/tools/cos";
const port = await freePort();
const home = `http://127.0.0.1:${port}${base}`;
const notes = await startNotes();
const library = await startLibrary(notes.env, home, (site) => ({
  nosy: nosyPicker(site),
  documented: /## A picker.*?```js(.*?)```/s.exec(
    readFileSync(`${root}/docs/gatekeepers.md`, "utf8"),
  )[1],
  broken: "throw new Error('no picker today')",
}));
const site = library.service.url;
const { cos, profile } = await startBrowser({
  base,
  port,
  env: { ...notes.env, COS_ADMINS: "alice" },
  nginx: (conf) => conf.replace("location / {", `location ${base}/ {`),
});
after(() => {
  notes.stop();
  library.stop();
});

const apiOf = async (user) => cos.api(await cos.bearer(user)).authenticate();

/** The connections page of a new gadget, whose owner has accounts with `gatekeepers`. */
async function openConnections(user, ...gatekeepers) {
  const api = await apiOf(user);
  for (const gatekeeper of gatekeepers) await api.connectAccount({ gatekeeper, token: "good" });
  const id = await api.createGadget({ title: HOSTILE, files: NOTES_GADGET });
  const gadget = api.openGadget(id);
  const page = await openTab(await profile(user), `${home}/g/${id}#connections`);
  await pageShows(page, "#bindings", "no connections yet");
  const bound = async () =>
    (await gadget.listBindings()).bindings.map(({ name, url }) => `${name} ${url}`);
  return { page, bound };
}

/** Has the service refuse the token of the user's only account. */
async function expire(user) {
  const api = await apiOf(user);
  const [{ id }] = (await api.listAccounts()).accounts;
  library.revoked.add(library.service.requests.at(-1).headers.authorization.slice(7));
  await assert.rejects(async () => await api.openAccount(id).listResources(), /expired/);
  return id;
}

test("OAuth connects, reconnects the same account, and leaves no code in the history", async () => {
  const page = await openTab(await profile("carol"), `${home}/connectors`);
  await pressNamed(page, "Connect: books");
  await page.locator("#deny").click();
  await pageShows(page, "main", "books did not grant access (access_denied)");
  await press(page, "Go back");
  await pressNamed(page, "Connect: books");
  await page.locator("#allow").click();
  await pageShows(page, "#accounts", `reader at ${site}`);

  const id = await expire("carol");
  await page.reload();
  await pageShows(page, "#accounts", "Expired");
  await press(page, "Reconnect");
  await page.locator("#allow").click();
  assert.doesNotMatch(await pageShows(page, "#accounts", "reader"), /Expired/);
  const { accounts } = await (await apiOf("carol")).listAccounts();
  assert.deepEqual(
    accounts.map((account) => [account.id, account.state]),
    [[id, "connected"]],
  );
  assert.doesNotMatch((await historyOf(page)).join(), /callback\?/);
});

test("a token connects and reconnects an account, and it can be disconnected", async () => {
  const page = await openTab(await profile("dave"), `${home}/connectors`);
  await pressNamed(page, "Use a token: books");
  await submit(page, { token: "bad" });
  await pageShows(page, "dialog [role=alert]", "refused the token");
  await submit(page, { token: "good-1" });
  await outcome(page, "books is connected");
  await pageShows(page, "#accounts", HOSTILE);
  await pageShows(page, "#services", HOSTILE);
  await noMarkup(page);

  await expire("dave");
  await page.reload();
  await pageShows(page, "#accounts", "Expired");
  await press(page, "Reconnect");
  await submit(page, { token: "good-2" });
  await outcome(page, "connected again");
  await inPage(page, () => !document.querySelector("#accounts .badge"));

  await press(page, "Disconnect");
  await page.locator("dialog .danger").click();
  await pageShows(page, "#accounts", "no accounts");
  assert.deepEqual((await (await apiOf("dave")).listAccounts()).accounts, []);
});

/** A gadget of the user's with a book, and the address at which its account is mended. */
async function gadgetOn(api, account) {
  const id = await api.createGadget({ title: HOSTILE, files: NOTES_GADGET });
  await api.openGadget(id).bind("BOOK", `${site}/books/emma`, { account });
  return { id, mend: `${home}/connectors?reconnect=${account}&gadget=${id}` };
}
const arrives = (page, id) => until(() => page.url() === `${home}/g/${id}`);
const confirmAfter = async (page, text) => {
  await pageShows(page, "dialog:last-of-type", text);
  await page.locator("dialog [type=submit]").click();
};

test("a link mends a token's account, expired or disconnected, and leads back to the gadget", async () => {
  const api = await apiOf("heidi");
  const account = (await api.connectAccount({ gatekeeper: "books", token: "good-3" })).id;
  const { id, mend } = await gadgetOn(api, account);
  const stranger = await openTab(await profile("ivan"), mend);
  await pageShows(stranger, ".note", "only they can reconnect it");

  await api.openAccount(account).listResources();
  await expire("heidi");
  const page = await openTab(await profile("heidi"), mend);
  await submit(page, { token: "good-4" });
  await arrives(page, id);
  assert.equal((await api.openAccount(account).getMetadata()).state, "connected");

  await page.goto(`${home}/connectors`);
  await press(page, "Disconnect");
  await page.locator("dialog .danger").click();
  await outcome(page, "delete it in your settings there");
  await page.goto(mend);
  await pageShows(page, "dialog", "Connect books again");
  await submit(page, { token: "good-5" });
  await pageShows(page, "#uses", `${HOSTILE}: BOOK`);
  await noMarkup(page);
  await press(page, "Cancel");
  await pageShows(page, "#disconnected", "Bring back connections");
  await refused(api.openAccount(account).getMetadata(), { code: "not-found" });
  await page.reload();
  await confirmAfter(page, "BOOK");
  await arrives(page, id);
  assert.equal((await api.openAccount(account).getMetadata()).state, "connected");
});

test("signing in again makes the offer at once, and a link leads through it to the gadget", async () => {
  const api = await apiOf("judy");
  const page = await openTab(await profile("judy"), `${home}/connectors`);
  await pressNamed(page, "Connect: books");
  await page.locator("#allow").click();
  await pageShows(page, "#accounts", "reader");
  const account = (await api.listAccounts()).accounts[0].id;
  const { id, mend } = await gadgetOn(api, account);

  await api.openAccount(account).disconnect();
  await pressNamed(page, "Connect: books");
  await page.locator("#allow").click();
  await confirmAfter(page, "BOOK");
  await outcome(page, "work again");
  await inPage(page, () => !document.querySelector("#disconnected, .note"));

  await api.openAccount(account).disconnect();
  await page.goto(mend);
  await confirmAfter(page, "Sign in again as reader");
  await page.locator("#deny").click();
  await press(page, "Go back");
  await pageShows(page, ".note", "still disconnected");
  await press(page, "Connect again");
  await confirmAfter(page, "Sign in again as reader");
  await page.locator("#allow").click();
  await confirmAfter(page, "BOOK");
  await arrives(page, id);

  await page.goto(mend);
  await confirmAfter(page, "Its connections stay");
  await page.locator("#allow").click();
  await arrives(page, id);
});

test("a resource is introduced by its address or from the list, and removed", async () => {
  const { page, bound } = await openConnections("erin", "books");
  await press(page, "Paste an address");
  await submit(page, { url: `${site}/books/emma`, name: "1st" });
  await pageShows(page, "dialog [role=alert]", "A binding's name is a letter");
  await submit(page, { name: "PASTED" });
  await outcome(page, "PASTED was added");

  await press(page, "Choose from books");
  await press(page, "Next");
  await pageShows(page, "dialog", "ulysses");
  await press(page, "Previous");
  await pageShows(page, "dialog", "dune");
  assert.deepEqual(await textsOf(page, ".option .title"), ["dune", "emma"]);
  await noMarkup(page);
  await submit(page, { query: "uly" });
  await pageShows(page, "dialog", "ulysses");
  await page.click(".option");
  await submit(page, { name: "LISTED" });
  await outcome(page, "LISTED was added");
  await pageShows(page, "#bindings", "LISTED");
  assert.deepEqual(await textsOf(page, "#bindings .title bdi"), [
    `ulysses${HOSTILE}`,
    `emma${HOSTILE}`,
  ]);
  await noMarkup(page);

  await pressNamed(page, "Remove: PASTED");
  await page.locator("dialog .danger").click();
  await outcome(page, "PASTED was removed");
  assert.deepEqual(await bound(), [`LISTED ${site}/books/ulysses`]);
});

test("a picker can only list and propose, and the user confirms outside its frame", async () => {
  const { page, bound } = await openConnections("frank", "nosy");
  await press(page, "Choose from nosy");
  assert.deepEqual(await inGadget(page, () => globalThis.worked), []);
  await gadgetFrame(page).$eval("#dune", (button) => void setTimeout(() => button.click()));
  await pageShows(page, "dialog .choice", `${site}/books/dune`);
  assert.equal(await page.$("iframe"), null);
  await page.keyboard.type("STRAY\n");
  assert.deepEqual(await bound(), []);

  await submit(page, { name: "BOOK" });
  await outcome(page, "BOOK was added");
  assert.deepEqual(await bound(), [`BOOK ${site}/books/dune`]);
  assert.deepEqual(library.service.sent("/leak"), []);

  await press(page, "Choose from nosy");
  await inGadget(page, () => globalThis.worked);
  await gadgetFrame(page).evaluate(
    () => void setTimeout(() => gadget.listResources({ query: "x".repeat(20_000) })),
  );
  await pageShows(page, "dialog", "picker failed");
  assert.equal(await page.$("iframe"), null);
});

test("the manual's picker works, and one that fails gives way to the list", async () => {
  const { page } = await openConnections("grace", "documented", "broken");
  await press(page, "Choose from documented");
  await gadgetShows(page, "button", "dune");
  await gadgetFrame(page).$eval("button", (button) => void setTimeout(() => button.click()));
  await pageShows(page, "dialog .choice", `${site}/books/dune`);
  await page.keyboard.press("Escape");

  await press(page, "Choose from broken");
  await pageShows(page, "dialog .results", "dune");
  await pageShows(page, "dialog", "picker failed");
});

test("the inbox decides the ticked actions, and never one that came after they were ticked", async () => {
  const [one, two] = [await boundGadget(cos, notes), await boundGadget(cos, notes)];
  await one.gadget.board("add", "reply", { parent: await one.gadget.board("add", HOSTILE) });
  const requests = [
    { method: "POST", url: two.board.api, body: "pay \u202e001\u200b" },
    { method: "PUT", url: two.board.api, body: new Uint8Array([0xff, 0]) },
  ];
  await two.gadget.board("submit", { title: "Sly\u202e", description: HOSTILE, requests });
  await two.gadget.board("add", "kept");

  const page = await openTab(await profile("alice"), `${home}/approvals`);
  await pageShows(page, `#g-${one.id}`, "Builds on #1");
  assert.deepEqual(await textsOf(page, `#g-${one.id} .request .exact`), [
    `POST ${one.board.api}`,
    HOSTILE,
    `POST ${one.board.api}/{}/replies`,
    "reply",
  ]);
  assert.deepEqual(await textsOf(page, `#g-${two.id} .request pre`), [
    "pay U+202E001U+200B",
    "ff 00",
    "kept",
  ]);
  await pageShows(page, `#g-${two.id} .markdown`, "<img src=x");
  await noMarkup(page);

  await tick(page, "Add kept");
  await press(page, "Approve 1");
  await outcome(page, "Action 1 is ahead of action 2");
  await tick(page, "Add kept");
  await tick(page, "SlyU+202E");
  await press(page, "Reject 1");
  await outcome(page, "1 rejected");

  await tick(page, "All 3");
  await one.gadget.board("add", "unseen");
  await pageShows(page, ".bar", "All 4");
  await press(page, "Approve 3");
  await outcome(page, "3 applied");
  assert.deepEqual(one.board.writes, [`POST /notes ${HOSTILE}`, "POST /notes/101/replies reply"]);
  assert.deepEqual(await two.states(), ["rejected", "applied"]);
  assert.deepEqual(await textsOf(page, ".action .tick .title"), ["Add unseen"]);
  assert.equal(await page.$(":checked"), null);
  await one.api.delete();
});

test("the shell links to waiting actions, which can be retried or discarded", async () => {
  const { id, api, board, states } = await boundGadget(cos, notes);
  await api.setFiles({ ...NOTES_GADGET, "client.js": `document.body.append("ready")` });
  const context = await profile("alice");
  const shell = await openTab(context, `${home}/g/${id}`);
  await gadgetShows(shell, "body", "ready");
  await inGadget(shell, async () => (await gadget.board("add", "a")) && gadget.board("add", "b"));
  await pageShows(shell, "#waiting", "2 actions wait for you");

  await shell.click("#waiting a");
  const page = await (
    await context.waitForTarget((tab) => tab.url().includes("/approvals"))
  ).page();
  board.next.push(422, undefined, "drop");
  await tick(page, "All 2");
  await press(page, "Approve 2");
  await outcome(page, "1 failed");
  await pageShows(page, ".action", "The service answered 422");
  await pressNamed(page, "Retry: Add a");
  await pageShows(page, ".action", "it may happen twice");
  await pressNamed(page, "Discard: Add b");
  await pageShows(page, "main", "Nothing to approve");
  assert.deepEqual(await states(), ["applied", "rejected"]);

  await shell.bringToFront();
  await inPage(shell, () => !document.querySelector("#waiting a"));
});

test("the pages wear the admins' branding", async () => {
  const page = await openTab(await profile("bob"), `${home}/connectors`);
  const accent = () => page.$eval("nav [aria-current=page]", (tab) => getComputedStyle(tab).color);
  await pageShows(page, "h1", "Connectors");
  const plain = await accent();
  const picture = await page.screenshot({
    encoding: "base64",
    clip: { x: 0, y: 0, width: 8, height: 8 },
  });
  const branding = {
    name: HOSTILE,
    accentColor: "#aa0044",
    logo: `data:image/png;base64,${picture}`,
  };
  await (await apiOf("alice")).getAdminApi().updateConfig({ branding });
  await page.reload();
  await inPage(page, () => document.querySelector(".brand img")?.naturalWidth === 8);
  assert.deepEqual(await textsOf(page, ".brand"), [HOSTILE]);
  assert.equal(await page.title(), `Connectors · ${HOSTILE}`);
  assert.notEqual(await accent(), plain);
});
