// Two people take a gadget from nothing to revoked, by the Workshop's controls alone. Each screen on
// the way is reviewed, and Firefox then takes a short way through.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { root, tempFolder } from "../support/cos.mjs";
import { startService } from "../support/service.mjs";
import {
  findBrowser,
  gadgetFrame,
  gadgetShows,
  inPage,
  openTab,
  pageShows,
  press,
  pressNamed,
  startBrowser,
  submit,
  textsOf,
} from "./browser.mjs";
import { review } from "./review.mjs";
import {
  choose,
  clickOn,
  confirm,
  editorShows,
  openMenu,
  openTool,
  outcome,
  rewrite,
  withControl,
} from "./workbench.mjs";

const FIRST_SCREEN_BYTES = 150_000;

const notes = ["Book the venue"];
const service = await startService(({ method, headers, body }, response) => {
  if (!headers.authorization?.startsWith("Bearer staff-")) {
    response.statusCode = 403;
    return "Staff only";
  }
  if (method === "POST") notes.push(body);
  return notes;
});
after(() => service.stop());
const { cos, profile } = await startBrowser({ env: { COS_FETCH_ALLOW: service.pair } });

const SERVER = `import { DurableObject } from "cloudflare:workers";

export class Gadget extends DurableObject {
  async list() {
    return this.env.PLAN ? (await this.env.PLAN.fetch("")).json() : [];
  }

  async add(text) {
    console.log("Queueing", text);
    await this.env.PLAN.fetch("", { method: "POST", body: text });
  }
}
`;
const CLIENT = `document.body.innerHTML = "<h1>Launch plan</h1><p></p><button>Add</button>";

document.querySelector("button").onclick = () => gadget.add("Order the cake");
document.querySelector("p").textContent = (await gadget.list()).join(", ");
console.warn("The plan is a draft");
`;

let alice;
let bob;
let address;

/** Opens `url` in a new profile, and resolves to the tab and the bytes that each address took. */
async function weigh(user, url, shown) {
  const page = await (await profile(user)).newPage();
  await page.setCacheEnabled(false);
  const session = await page.createCDPSession();
  const [paths, bytes] = [new Map(), new Map()];
  session.on("Network.requestWillBeSent", ({ requestId, request }) =>
    paths.set(requestId, new URL(request.url).pathname),
  );
  session.on("Network.loadingFinished", ({ requestId, encodedDataLength }) => {
    const path = paths.get(requestId);
    bytes.set(path, (bytes.get(path) ?? 0) + encodedDataLength);
  });
  await session.send("Network.enable");
  await page.goto(url);
  await inPage(page, shown);
  return { page, bytes };
}

async function connectAccount(page, token) {
  await page.bringToFront();
  await pressNamed(page, "Connect: Web address");
  await submit(page, { url: service.url, token });
  await outcome(page, "is connected");
}

test("the first screen is under 150 KB, and has no editor", async (t) => {
  const drawn = () => document.querySelector(".blueprint .markdown:not(.raw)");
  const { page, bytes } = await weigh("carol", `${cos.origin}/`, drawn);
  const total = [...bytes.values()].reduce((sum, each) => sum + each);
  t.diagnostic(`${total} bytes: ${[...bytes].join(" ")}`);
  assert.ok(bytes.get("/assets/workshop.js") > 10_000 && total < FIRST_SCREEN_BYTES, `${total}`);
  assert.ok(!bytes.has("/assets/workshop-editor.js"));
  await page.close();
});

test("alice creates a gadget and edits it, and it reloads as she saves", async () => {
  await cos.ctl("--as", "alice", "push", `${root}/deploy/examples/board`);
  alice = await openTab(await profile("alice"), `${cos.origin}/`);
  await pageShows(alice, "#gadgets", "Updated");
  await review(alice, "home");
  await press(alice, "New gadget");
  await submit(alice, { title: "Launch plan" });
  await gadgetShows(alice, "button", "Clicks: 0");
  address = alice.url().replace("#code", "");
  await editorShows(alice, "Clicks");

  await rewrite(alice, "server.js", SERVER);
  await rewrite(alice, "client.js", CLIENT);
  await review(alice, "code");
  await openMenu(alice, "File commands");
  await choose(alice, "New file");
  await submit(alice, { name: "gadget.json" });
  await rewrite(
    alice,
    "gadget.json",
    JSON.stringify({ bindings: { PLAN: { gatekeeper: "http" } } }),
  );
  await withControl(alice, "s");
  await outcome(alice, "Saved as version 2");
  await gadgetShows(alice, "h1", "Launch plan");

  await openTool(alice, "Versions");
  await pageShows(alice, "#tools", "gadget.json");
  await review(alice, "versions");
  await clickOn(alice, ".option", "Version 2");
  await pageShows(alice, ".changes ins", "Launch plan");
  await review(alice, "changes");
});

test("she connects a resource, and sees what that grants", async () => {
  await openTool(alice, "Connections");
  await pageShows(alice, "#bindings", "no connections yet");
  await review(alice, "connections-empty");
  await clickOn(alice, "#tools a", "Connect an account");
  const tab = await alice.browserContext().waitForTarget((each) => /connectors$/.test(each.url()));
  await connectAccount(await tab.page(), "staff-alice");
  await (await tab.page()).close();

  await alice.bringToFront();
  await pressNamed(alice, "Give its address: PLAN");
  await review(alice, "connections-add");
  await submit(alice, { url: `${service.url}/plan` });
  assert.match(await pageShows(alice, ".grant", "env.PLAN"), /your account.*you approve/);
  await review(alice, "connections");
  await alice.click(".methods summary");
  await pageShows(alice, ".methods", "fetch(input");
});

test("a write waits until she approves it", async () => {
  await openTool(alice, "Console");
  await alice.reload();
  await gadgetShows(alice, "p", "Book the venue");
  await gadgetFrame(alice).click("button");
  await pageShows(alice, "#waiting", "1 action waits for you");
  await pageShows(alice, "#log", "serverQueueing Order the cake");
  await pageShows(alice, "#log .problem", "The plan is a draft");
  await review(alice, "console");
  assert.deepEqual(notes, ["Book the venue"]);

  await alice.click("#waiting a");
  const tab = await alice.browserContext().waitForTarget((each) => /approvals/.test(each.url()));
  const inbox = await tab.page();
  await pageShows(inbox, "main", "Order the cake");
  await (await inbox.waitForSelector("main li [type=checkbox]")).press("Space");
  await press(inbox, "Approve 1");
  await outcome(inbox, "1 applied");
  assert.deepEqual(notes, ["Book the venue", "Order the cake"]);
  await inbox.close();
  await alice.bringToFront();
  await inPage(alice, () => !document.querySelector("#waiting a"));
});

test("she shares it with bob, who is told which service refuses him until he is verified", async () => {
  bob = await openTab(await profile("bob"), `${cos.origin}/`);
  await pageShows(bob, "#gadgets", "No gadgets yet");
  await alice.bringToFront();
  await pressNamed(alice, "Close the tools");
  await press(alice, "Share");
  await submit(alice, { who: "bob" });
  await pageShows(alice, "#access", "bobAdded by aliceCan use");
  await review(alice, "sharing");
  await alice.keyboard.press("Escape");

  await bob.bringToFront();
  await clickOn(bob, "#gadgets a", "Launch plan");
  await clickOn(bob, "a", "Verify your access");
  await pageShows(bob, "#checks", "Web address Refused");
  await review(bob, "verify");
  await connectAccount(bob, "staff-bob");
  await press(bob, "Open the gadget");
  await gadgetShows(bob, "p", "Order the cake");
});

test("bob has only the app, and they see each other there", async () => {
  await bob.goto(`${address}#code`);
  await pageShows(bob, "#bar", "Who is here: 2");
  assert.deepEqual(await textsOf(bob, "#bar .button"), [
    "Your gadgets",
    "Who is here: 2",
    "Export",
    "More",
  ]);
  assert.equal(await bob.$("#tools"), null);
  await review(bob, "gadget-use");
  await alice.bringToFront();
  await review(alice, "gadget-presence", () => openMenu(alice, "Who is here"));
  assert.deepEqual(await textsOf(alice, ".menu bdi"), ["alice", "bob"]);
  await alice.keyboard.press("Escape");
});

test("she sees whom a removal affects, and then it takes the gadget off his screen", async () => {
  await press(alice, "Share");
  await openMenu(alice, "Change: bob");
  await choose(alice, "Remove");
  await pageShows(alice, "#preview", "bobLoses access");
  await review(alice, "sharing-removal");
  await gadgetShows(bob, "p", "Order the cake");
  await confirm(alice, "Remove");
  await outcome(alice, "Removed bob");
  await pageShows(bob, "[role=alert]", "Access removed");
  assert.equal(await bob.$("iframe, #bar *"), null);
  await review(bob, "gadget-removed");
});

test("in Firefox, a gadget is made from a blueprint, edited, exported and shared", async (t) => {
  const firefox = await puppeteer.launch({
    browser: "firefox",
    executablePath: findBrowser("FIREFOX", ["firefox-esr", "firefox"]),
    userDataDir: tempFolder(),
    timeout: 180_000,
    extraPrefsFirefox: { "browser.download.folderList": 2, "browser.download.dir": tempFolder() },
  });
  t.after(() => firefox.close());
  const page = await firefox.newPage();
  await page.goto(await cos.ctl("login", "dave"));
  await pageShows(page, "#gadgets", "No gadgets yet");
  await page.click("[aria-label='Create: Team board']");
  await pageShows(page, "#bar h1", "Team board");

  await page.click("#build");
  await editorShows(page, "gadget");
  await page.click("#editor");
  await withControl(page, "a");
  await page.keyboard.type("console.log(`From ` + navigator.userAgent)");
  await withControl(page, "s");
  await outcome(page, "Saved as version 2");
  await openTool(page, "Console");
  await pageShows(page, "#log", "Firefox/");

  await openMenu(page, "Export");
  await choose(page, "Spreadsheet");
  await outcome(page, "The export is ready");
  await clickOn(page, "#bar .button", "Share");
  await page.type("dialog [name=who]", "erin\n");
  await pageShows(page, "#access", "erinAdded by dave");

  const plain = await cos.push("plain", { "client.js": `document.body.append("Hi")` }, "dave");
  await page.goto(`${cos.origin}/g/${plain}`);
  await openMenu(page, "Export");
  await choose(page, "HTML");
  await outcome(page, "The export is ready");
});
