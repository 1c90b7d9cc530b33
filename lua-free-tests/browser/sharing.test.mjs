// What a collaborator meets in a browser, below a sub-path.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/cos.mjs";
import { gadgetShows, historyOf, openTab, pageShows, startBrowser, textsOf } from "./browser.mjs";

const base = "/tools/cos";
const { cos, profile } = await startBrowser({
  base,
  env: { COS_ADMINS: "alice" },
  nginx: (conf) => conf.replace("location / {", `location ${base}/ {`),
});
const home = `${cos.origin}${base}`;
const alice = cos.api().authenticate();

async function newGadget(title) {
  const files = { "client.js": `document.body.append("private");` };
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
  await pageShows(page, "h1", "Your gadgets");
  const [first, second] = (await textsOf(page, ".card")).sort();
  assert.match(first, /^BuiltCan build Owned by alice.*Connections$/);
  assert.match(second, /^UsedCan use Owned by alice(?!.*Connections)/);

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
