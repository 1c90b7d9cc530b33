// What someone who may only use a gadget sees when it meets a limit.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { writeFolder } from "../support/cos.mjs";
import { GREEDY, GREEDY_ENV } from "../support/greedy.mjs";
import {
  gadgetFrame,
  inGadget,
  inPage,
  openTab,
  pageShows,
  press,
  startBrowser,
} from "./browser.mjs";

/** Like an editor, it tries to save until it can, and never says that it cannot. */
const CLIENT = `
  document.body.textContent = "A document";
  globalThis.mib = 0;
  globalThis.save = async () => {
    const saving = mib;
    await gadget.store("document", saving);
    if (saving) setTimeout(save, 200);
  };`;
const files = { "server.js": GREEDY, "client.js": CLIENT };

const { cos, profile } = await startBrowser({
  env: {
    ...GREEDY_ENV,
    COS_USER_ACTORS: "2",
    COS_BLUEPRINTS: writeFolder("blueprints", {
      "notes/server.js": GREEDY,
      "notes/client.js": CLIENT,
    }),
  },
  nginx: (text) => text.replace("location / {", "$& location = /notes { cos_app notes; }"),
});
const bob = await profile("bob");

async function shared() {
  const id = await cos.push("notes", files);
  await cos.ctl("--as", "alice", "share", id, "bob", "use");
  return id;
}

async function open(path) {
  const page = await openTab(bob, cos.origin + path);
  await inGadget(page, () => !!globalThis.save);
  return page;
}

const run = (page, code) => gadgetFrame(page).evaluate(code);
const showsNone = (page) => inPage(page, () => !document.querySelector("#limit").textContent);

test("a change that cannot be saved is announced, until it has been undone", async () => {
  const page = await open(`/g/${await shared()}`);
  await run(page, "mib = 20; save()");
  assert.match(await pageShows(page, "#limit[role=alert]", "were not saved"), /undo or remove/);
  // Each look at the page counts as the user's doing, so the gadget's calls could clear it.
  const changes = await page.evaluate(async () => {
    let count = 0;
    new MutationObserver(() => count++).observe(document.querySelector("#limit"), {
      childList: true,
    });
    await new Promise((resolve) => setTimeout(resolve, 6500));
    return count;
  });
  assert.equal(changes, 0);
  await run(page, "mib = 0; setInterval(() => gadget.echo(), 200)");
  await showsNone(page);
  await page.close();
});

test("it stays after a burst of refused changes, of which only some are announced", async () => {
  const page = await open(`/g/${await shared()}`);
  await run(
    page,
    `(async () => {
      for (let key = 0; key < 28; key++) {
        await gadget.store("k".repeat(4000), 0);
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
    })()`,
  );
  await sleep(6000);
  assert.match(await page.$eval("#limit", (notice) => notice.textContent), /were not saved/);
  await page.close();
});

test("the bare shell tells too, of a stop and of a message that is too large", async () => {
  const page = await open("/notes");
  await run(page, "void gadget.hoard().catch(() => {})");
  await pageShows(page, "#limit", "ran out of memory");
  await press(page, "Dismiss");
  await showsNone(page);
  await run(page, `void gadget.echo("x".repeat(2 ** 21)).catch(() => {})`);
  await pageShows(page, "#limit", "COS_MAX_MESSAGE");
  await page.close();
});

test("a gadget that cannot start says why, and starts once there is room", async () => {
  const ids = [await shared(), await shared(), await shared()];
  const others = ids.slice(1).map((id) => cos.session(id));
  for (const { stub } of others) await stub.echo();
  const page = await open(`/g/${ids[0]}`);
  assert.match(await pageShows(page, "#notice", "cannot run now"), /COS_USER_ACTORS/);
  others[0].socket.close();
  await inPage(page, () => !document.querySelector("#notice").textContent);
  assert.equal(await run(page, "gadget.echo(7)"), 7);
});
