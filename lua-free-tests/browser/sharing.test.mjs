// What a collaborator meets in a browser, below a sub-path.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { freePort, tempFolder, until } from "../support/cos.mjs";
import {
  gadgetShows,
  historyOf,
  inGadget,
  openTab,
  pageShows,
  press,
  startBrowser,
  submit,
  textsOf,
} from "./browser.mjs";
import { HOSTILE, startLibrary } from "./library.mjs";

const base = "/tools/cos";
const port = await freePort();
const home = `http://127.0.0.1:${port}${base}`;
const env = { COS_ADMINS: "alice", COS_GATEKEEPERS: tempFolder() };
const library = await startLibrary(env, home);
const { cos, profile } = await startBrowser({
  base,
  port,
  env,
  nginx: (conf) => conf.replace("location / {", `location ${base}/ {`),
});
after(() => library.stop());
const alice = cos.api().authenticate();
await alice.connectAccount({ gatekeeper: "books", token: "good" });

async function newGadget(title) {
  const files = {
    "client.js": `document.body.append("private");`,
    "server.js": `import { DurableObject } from "cloudflare:workers"; export class Gadget extends DurableObject { ping() { return "pong"; } }`,
  };
  const id = await alice.createGadget({ title, files });
  return { id, api: await alice.openGadget(id) };
}

test("a share link waits for a sign-in, leaves no key behind, and says why it fails", async () => {
  const { id, api } = await newGadget("Linked");
  const { url } = await api.createShareLink({ role: "use", uses: 1 });
  const expires = new Date(Date.now() + 5000);
  const brief = await api.createShareLink({ role: "use", expires });

  const context = await profile();
  const page = await openTab(context, url);
  await pageShows(page, "h1", "Sign in to open this gadget");
  await pageShows(await openTab(context, await cos.ctl("login", "bob")), "#account", "bob");
  await page.bringToFront();
  await gadgetShows(page, "body", "private");
  assert.equal(page.url(), `${home}/g/${id}`);

  const late = await openTab(await profile("carol"), url);
  await pageShows(late, "main", "has been used up");
  await late.goto(`${url}x`);
  await pageShows(late, "main", "is not valid");
  await until(() => Date.now() > expires);
  await late.goto(brief.url);
  await pageShows(late, "main", "has expired");
  for (const tab of [page, late]) assert.doesNotMatch((await historyOf(tab)).join(), /#/);
});

test("shared gadgets are listed with their role, and the shell follows a change of it", async () => {
  const [used, built] = [await newGadget("Used"), await newGadget("Built")];
  await used.api.share({ user: "dave", role: "use" });
  await built.api.share({ user: "dave", role: "build" });
  const page = await openTab(await profile("dave"), `${home}/`);
  await pageShows(page, "#gadgets", "Updated");
  const [first, second] = (await textsOf(page, "#gadgets .card")).sort();
  assert.match(first, /^Built Can buildOwned by alice/);
  assert.match(second, /^Used Can useOwned by alice/);

  await page.goto(`${home}/g/${built.id}`);
  await gadgetShows(page, "body", "private");
  const frame = await page.$("iframe");
  await built.api.share({ user: "dave", role: "use" });
  await until(() => frame.evaluate((node) => !node.isConnected));
  await gadgetShows(page, "body", "private");

  await alice.getAdminApi().suspendUser("dave");
  await pageShows(page, "[role=alert]", "Access removed");
  assert.equal(await page.$("iframe"), null);
  await page.goto(`${home}/`);
  await pageShows(page, "main", "suspended");
});

test("an unverified collaborator is told why, and led to an account that will do", async () => {
  const { id, api } = await newGadget(HOSTILE);
  await api.share({ user: "erin", role: "use" });
  const context = await profile("erin");
  const shell = await openTab(context, `${home}/g/${id}`);
  await gadgetShows(shell, "body", "private");
  await api.bind("DUNE", `${library.service.url}/books/dune`);
  await pageShows(shell, "[role=alert]", "books needs an account");
  assert.equal(await shell.$("iframe"), null);
  const step = await shell.$eval(".panel a", (link) => link.href);

  const page = await context.newPage();
  assert.equal((await page.goto(`${home}/g/${id}`)).status(), 403);
  await pageShows(page, "main", "books needs an account");
  await page.locator("a::-p-text(Verify your access)").click();
  await pageShows(page, "#checks", "Needs an account");
  assert.equal(page.url(), step);
  await press(page, "Use a token");
  await submit(page, { token: "good-stranger" });
  await pageShows(page, "#checks", "Refused");
  await pageShows(page, "#checks", HOSTILE);
  assert.equal(await page.$("main img, main b"), null);

  await press(page, "Connect");
  await page.locator("#allow").click();
  await press(page, "Use reader");
  await press(page, "Open the gadget");
  await gadgetShows(page, "body", "private");
});

test("a collaborator who can be verified only reconnects when a binding is added", async () => {
  const { id, api } = await newGadget("Growing");
  const frank = cos.api(await cos.bearer("frank")).authenticate();
  await frank.connectAccount({ gatekeeper: "books", token: "good" });
  await api.share({ user: "frank", role: "use" });
  const page = await openTab(await profile("frank"), `${home}/g/${id}`);
  await inGadget(page, async () => (globalThis.before = await gadget.ping()));
  await api.bind("EMMA", `${library.service.url}/books/emma`);
  await until(() => library.service.sent("/books/emma").length > 0);
  await inGadget(page, async () => (await gadget.ping()) === globalThis.before);
});
