// A page keeps its session, and so its subscription, through reloads of nginx and short drops.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/cos.mjs";
import {
  gadgetFrame,
  gadgetShows,
  inGadget,
  inPage,
  openTab,
  pageShows,
  startBrowser,
} from "./browser.mjs";
import { startCable } from "./cable.mjs";

// Signing in can leave a connection that the browser never uses, and an old worker waits for it.
const { cos, profile } = await startBrowser({
  nginx: (conf) => conf.replace("http {", "http { client_header_timeout 3s;"),
});
const alice = await profile("alice");

const FILES = {
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      #readers = new Set();
      #loads = 0;
      subscribe(reader) {
        const kept = reader.dup();
        this.#readers.add(kept);
        kept.onRpcBroken(() => this.#readers.delete(kept));
        return ++this.#loads;
      }
      publish(text) { for (const reader of this.#readers) reader.show(text); }
      counts() { return { readers: this.#readers.size, loads: this.#loads }; }
      echo(value) { return value; }
    }`,
  "client.js": `class Reader extends RpcTarget { show(text) { document.body.append(text); } }
    globalThis.load = await gadget.subscribe(new Reader());`,
};

async function open(t, context = alice, beforehand) {
  const id = await cos.push("news", FILES);
  await beforehand?.(id);
  const cable = await startCable(cos.port);
  const page = await openTab(context, `${cable.origin}/g/${id}`);
  t.after(async () => {
    if (!page.isClosed()) await page.close();
    cable.unplug();
  });
  await inGadget(page, () => globalThis.load);
  const unplug = () => {
    cable.unplug();
    return pageShows(page, "[role=status]", "Reconnecting");
  };
  const run = (code) => gadgetFrame(page).evaluate(code);
  return { id, cable, page, unplug, run, server: cos.connect(id) };
}

const noNotice = (page) => inPage(page, () => !document.querySelector("[role=status]").textContent);

test("a page keeps its subscription through a reload and through drops", async (t) => {
  const { id, cable, page, unplug, run } = await open(t);
  const publish = (text) => cos.ctl("call", id, "publish", JSON.stringify(text));
  // Times each notice from the loss of the socket, which is at least as early as this hears of it.
  await page.evaluate(() => {
    const { close } = WebSocket.prototype;
    globalThis.notices = [];
    WebSocket.prototype.close = function (code) {
      globalThis.lostAt ??= performance.now();
      close.call(this, code);
    };
    const status = document.querySelector("[role=status]");
    new MutationObserver(() => {
      if (status.textContent) notices.push(performance.now() - lostAt);
    }).observe(status, { childList: true, subtree: true });
  });
  const noticesSince = () =>
    page.evaluate(() => {
      globalThis.lostAt = undefined;
      return notices.splice(0);
    });

  await Promise.all([cos.reload(), publish("1")]);
  await publish("2");
  await gadgetShows(page, "body", "2");
  assert.ok((await noticesSince()).every((ms) => ms >= 990));

  await unplug();
  assert.ok((await noticesSince())[0] >= 990, "no notice within the first second");
  await publish("3");
  await run(() => void gadget.publish("4"));
  cable.plug();
  await gadgetShows(page, "body", "4");
  await noNotice(page);

  cable.stall();
  await publish("5");
  const size = await run(async () => (await gadget.echo("é😀".repeat(300_000))).length);
  assert.equal(size, 900_000);

  assert.equal(await run(() => document.body.textContent.trim()), "12345");
  assert.deepEqual(await cos.connect(id).counts(), { readers: 1, loads: 1 });
});

test("a closed tab is not waited for", async (t) => {
  const { page, server } = await open(t);
  await page.close();
  await until(async () => (await server.counts()).readers === 0, "the session's end", 20_000);
});

test("a page whose session is gone gets a new one, and is reloaded", async (t) => {
  const { id, cable, page, unplug, run } = await open(t);
  await unplug();
  await run(() => (globalThis.old = true));
  await cos.kill("cosd");
  cable.plug();
  await inGadget(page, () => globalThis.load && !globalThis.old);
  await cos.connect(id).publish("news");
  await gadgetShows(page, "body", "news");
});

test("access that ends during a gap takes the gadget off the screen", async (t) => {
  const as = (...args) => cos.ctl("--as", "alice", ...args);
  const share = (id) => as("share", id, "bob", "use");
  const { id, cable, page, unplug } = await open(t, await profile("bob"), share);
  await unplug();
  await as("unshare", id, "bob");
  cable.plug();
  await pageShows(page, "body", "Access removed");
  assert.equal(gadgetFrame(page), undefined);
});

test("a page cannot pile up data during a gap", async (t) => {
  const { unplug, run } = await open(t);
  await unplug();
  const error = await run(() => {
    for (let i = 0; i < 10; i++) gadget.echo("x".repeat(2 ** 23));
    return gadget.counts().catch(({ message }) => message);
  });
  assert.match(error, /64 MiB was waiting to be sent/);
});
