// What a page does when its session is lost. Each test has its own gadget, tab and cable.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { writeFolder } from "../support/cos.mjs";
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

const { cos, profile } = await startBrowser({
  env: { COS_ACTOR_CPU: "300ms", COS_RESUME_TIMEOUT: "1ms" },
});
const context = await profile("alice");

const SERVER = `import { DurableObject, RpcTarget } from "cloudflare:workers";
class Doubler extends RpcTarget { double(n) { return 2 * n; } }
export class Gadget extends DurableObject {
  #callbacks = new Set();
  #notes = [];
  get loads() { return this.ctx.storage.kv.get("loads") ?? 0; }
  async load() { await this.ctx.storage.put("loads", this.loads + 1); return this.loads; }
  subscribe(callback) {
    const kept = callback.dup();
    this.#callbacks.add(kept);
    kept.onRpcBroken(() => this.#callbacks.delete(kept));
    return kept.show("subscribed");
  }
  async publish(text) { for (const callback of this.#callbacks) await callback.show(text); }
  borrow(callback) { return callback(); }
  note(text) { this.#notes.push(text); return this.#notes; }
  doubler() { return new Doubler(); }
  feed() { return new ReadableStream(); }
  numbers() { return [1, 2, 3]; }
  hang() { return new Promise((resolve) => setTimeout(resolve, 1e6)); }
  spin() { for (;;); }
}`;

// A test's clock runs in the frame, behind the sandbox's own timers, whatever the machine's load.
const PRELUDE = `
  globalThis.load = await gadget.load();
  globalThis.settle = async () => {
    await gadget.numbers();
    await new Promise((resolve) => setTimeout(resolve, 2500));
    return gadget.loads;
  };
  class Once extends RpcTarget { show(text) { document.body.textContent = text; } }
  class Again extends Once { [Symbol.dispose]() { gadget.subscribe(this); } }
`;

async function open(t, client) {
  const files = { "server.js": SERVER, "client.js": `${PRELUDE}${client};globalThis.ready = true` };
  const id = await cos.push("page", files);
  const cable = await startCable(cos.port);
  const page = await openTab(context, `${cable.origin}/g/${id}`);
  t.after(() => page.close());
  await inGadget(page, () => globalThis.ready);
  const unplug = () => {
    cable.unplug();
    return pageShows(page, "[role=status]", "Reconnecting");
  };
  const plug = () => {
    cable.plug();
    return inPage(page, () => document.querySelector("[role=status]").textContent === "");
  };
  const run = (code) => gadgetFrame(page).evaluate(code);
  return { id, files, cable, page, run, unplug, plug, server: cos.connect(id) };
}

describe("reconnecting", { concurrency: 4 }, () => {
  test("calls wait, in order, with pipelining, map() and saved methods", async (t) => {
    const { page, run, unplug, plug } = await open(t, "globalThis.note = gadget.note");
    await unplug();
    const [bar, frame] = await page.$$eval("[role=status], iframe", (nodes) =>
      nodes.map((node) => node.getBoundingClientRect().toJSON()),
    );
    assert.ok(bar.height > 0 && bar.bottom <= frame.top, "the notice is outside the frame");
    await run(() => {
      note("first");
      const doubler = gadget.doubler();
      globalThis.results = Promise.all([
        gadget.note("second"),
        doubler.double(21),
        gadget.numbers().map((n) => doubler.double(n)),
      ]);
    });
    await plug();
    assert.deepEqual(await run(() => results), [["first", "second"], 42, [2, 4, 6]]);
  });

  test("a call in flight fails, and a page that lost no callback stays", async (t) => {
    const { run, unplug, plug } = await open(
      t,
      `await gadget.borrow(() => 1);
       globalThis.failure = gadget.hang().catch((error) => error.message);
       await gadget.numbers()`,
    );
    await unplug();
    assert.match(await run(() => failure), /connection .* was lost/);
    await plug();
    assert.equal(await run(() => settle()), 1);
  });

  test("a page that subscribes again stays, and is live", async (t) => {
    const { page, run, unplug, plug, server } = await open(
      t,
      "await gadget.subscribe(new Again())",
    );
    await unplug();
    await plug();
    assert.equal(await run(() => settle()), 1);
    await server.publish("news");
    await gadgetShows(page, "body", "news");
  });

  for (const [name, client] of Object.entries({
    "subscribes once": "await gadget.subscribe(new Once())",
    "renews only one of two callbacks": `await gadget.subscribe(new Again());
      await gadget.subscribe(new Once())`,
    "read a stream": `(await gadget.feed()).getReader().read().catch(() => {});
      if (load > 1) await gadget.subscribe(new Once())`,
    "was cut off while loading": `if (load === 1) { globalThis.ready = true; await gadget.hang(); }
      await gadget.subscribe(new Once())`,
  })) {
    test(`a page that ${name} is reloaded, after its waiting calls`, async (t) => {
      const { page, run, unplug, plug, server } = await open(t, client);
      await unplug();
      await run(() => void gadget.note("typed meanwhile"));
      await plug();
      await inGadget(page, () => globalThis.load === 2 && globalThis.ready);
      await server.publish("news");
      await gadgetShows(page, "body", "news");
      assert.deepEqual(await server.note("later"), ["typed meanwhile", "later"]);
    });
  }

  test("waiting is bounded in count, size and time, and the stub outlives that", async (t) => {
    const { run, unplug, plug } = await open(t, "");
    await unplug();
    const errors = await run(async () => {
      const failure = (call) => call.then(String, (error) => error.message);
      const many = failure(gadget.numbers());
      for (let i = 0; i < 20_000; i++) gadget.numbers();
      const results = [await many, await failure(gadget.note("x".repeat(2 ** 26)))];
      const slow = setTimeout;
      globalThis.setTimeout = (run, ms) => slow(run, ms / 1000);
      results.push(await failure(gadget.numbers()));
      globalThis.setTimeout = slow;
      return results;
    });
    assert.match(errors.join("\n"), /not sent.*20000 messages.*\n.*64 MiB.*\n.*60 seconds/);
    await plug();
    assert.deepEqual(await run(async () => await gadget.note("only")), ["only"]);
  });

  test("new code is loaded, whether or not the page was connected", async (t) => {
    const { id, files, page, unplug, plug } = await open(t, "");
    const api = cos.api().authenticate().openGadget(id);
    const update = (text) =>
      api.setFiles({ ...files, "client.js": `document.body.append("${text}")` });
    // More updates than a page that was in trouble would get without a pause.
    for (const text of ["two", "three", "four", "five"]) {
      await update(text);
      await gadgetShows(page, "body", text);
    }
    await unplug();
    await update("six");
    await plug();
    await gadgetShows(page, "body", "six");
  });

  test("a page starts before its socket opens, but its calls never reach newer code", async (t) => {
    const client = (name) => `document.body.textContent = "${name}";
      globalThis.notes = await gadget.note("${name}")`;
    const id = await cos.push("page", { "server.js": SERVER, "client.js": client("old") });
    const cable = await startCable(cos.port);
    const release = cable.holdSockets();
    const page = await openTab(context, `${cable.origin}/g/${id}`);
    t.after(() => page.close());
    await gadgetShows(page, "body", "old");
    const folder = writeFolder("page", { "server.js": SERVER, "client.js": client("new") });
    await cos.ctl("--as", "alice", "push", folder, "--to", id);
    release();
    assert.deepEqual(await inGadget(page, () => globalThis.notes), ["new"]);
  });

  test("a page whose code is current needs only its socket to connect again", async (t) => {
    const { page, run, unplug, plug } = await open(t, "");
    await unplug();
    const asked = [];
    page.on("request", (request) => {
      if (/getMetadata.*pausedBy/s.test(request.postData() ?? "")) asked.push(request.postData());
    });
    await plug();
    assert.deepEqual(await run("gadget.numbers()"), [1, 2, 3]);
    assert.deepEqual(asked, []);
  });

  test("a page that keeps crashing its server stops reloading, and says why", async (t) => {
    const { id, page } = await open(t, "await gadget.subscribe(new Once()); gadget.spin()");
    await inGadget(page, () => load === 3);
    assert.match(await pageShows(page, "[role=status]", "out of date"), /CPU/);
    assert.equal(await cos.connect(id).loads, 4);
    await page.$eval("[role=status] button", (button) => button.click());
    await inGadget(page, () => load === 5);
  });

  test("a page that subscribes again to a crashing server is told why", async (t) => {
    const { page } = await open(
      t,
      `class Crash extends Once { [Symbol.dispose]() { gadget.subscribe(this); gadget.spin(); } }
       new Crash()[Symbol.dispose]()`,
    );
    assert.match(await pageShows(page, "[role=status]", "keeps stopping"), /CPU/);
  });

  test("a page that reloads itself comes back, but not in an endless loop", async (t) => {
    const { page, run, server } = await open(t, "if (load > 1) location.reload()");
    await run(() => void setTimeout(() => location.reload()));
    await pageShows(page, "[role=status]", "keeps leaving");
    assert.equal(await server.loads, 4);
  });
});
