// Where a user and an admin see what is stored.
import { test } from "node:test";
import { HOARD } from "../support/hoard.mjs";
import { until } from "../support/util.mjs";
import { openTab, pageShows, startBrowser } from "./browser.mjs";
import { HOSTILE } from "./library.mjs";
import { noMarkup, openTabNamed } from "./workbench.mjs";

const env = { COS_ADMINS: "alice", COS_USER_STORAGE: "2m" };
const { cos, profile } = await startBrowser({ env });

test("the home page shows the room that is used, and the Admin Panel each user's", async () => {
  const api = cos.api().authenticate();
  for (const [title, size] of [
    [HOSTILE, 400_000],
    ["Photos", 1_500_000],
  ])
    await cos.connect(await api.createGadget({ title, files: HOARD })).put("k", size);
  const page = await openTab(await profile("alice"), `${cos.origin}/`);
  await pageShows(page, ".storage", "MiB of 2 MiB used");
  await pageShows(page, "#gadgets", "You have little room left");
  await page.click(".storage summary");
  await pageShows(page, ".storage li:first-child", "Photos: 1.4 MiB");
  await noMarkup(page);

  await page.goto(`${cos.origin}/admin`);
  await openTabNamed(page, "Users");
  await pageShows(page, "#users", "Stores 1.8 MiB");
});

test("it says so when it is Redis that has no room", async () => {
  const page = await openTab(await profile("bob"), `${cos.origin}/`);
  await cos.redis("config", "set", "maxmemory", "1");
  await until(async () => !(await cos.api().authenticate().getStorage()).free);
  await page.reload();
  await pageShows(page, "#gadgets", "the server’s storage is nearly full");
});
