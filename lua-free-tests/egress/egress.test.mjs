// Runs every probe as a gadget at each sandbox level, in Chromium and in Firefox, and lists those
// that reach a sink. The control runs them first on a page with no sandbox, where they must.
// docs/security.md has the results. Start it with ./run.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pageShows } from "../browser/browser.mjs";
import { startCos, until } from "../support/cos.mjs";
import { launch } from "./browsers.mjs";
import { PAGES, PRELUDE } from "./probes.mjs";
import { startSinks } from "./sinks.mjs";

const NONE = { most: 0, among: /^$/ };
const EARLY_CONNECTIONS =
  "preconnect|nested-hints|nav-link-user-click|link-middle-click|popup-link";

/** `lacks` are the probes of features that the browser does not have. A level has what may be open. */
const EXPECTED = {
  Chromium: { lacks: [], loose: NONE, sealed: NONE, strict: NONE },
  Firefox: {
    lacks: ["prefetch", "speculation-rules"],
    loose: { most: 14, among: new RegExp(`^(${EARLY_CONNECTIONS}|rtc-.*)$`) },
    sealed: { most: 5, among: new RegExp(`^(${EARLY_CONNECTIONS})$`) },
    strict: NONE,
  },
};

/** A page stays open for at least this long, and for twice as long as its control needed. */
const LEAST_STAY_MS = 250;
const START_MS = 120_000;

/** A worker has no page to leave, so there only the mouse needs pages of its own. */
const STRICT_PAGES = [
  PAGES.flat().filter(({ mouse }) => !mouse),
  ...PAGES.filter(([{ mouse }]) => mouse),
];

const SERVER = `import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  note(what) { return this.ctx.storage.put(what, true); }
  noted(what) { return this.ctx.storage.get(what); }
}`;

const openSink = await startSinks();
const cos = await startCos({
  sanitized: false,
  nginx: (conf) => conf.replace("cos_pass", "cos_ui loose; cos_pass"),
});
after(() => cos.stop());

/** Gives each probe a new sink. */
const aim = (probes) =>
  Promise.all(probes.map(async (probe) => ({ ...probe, sink: await openSink() })));

/** At `strict`, import() is a syntax error, which would stop a page's other probes too. */
function codeOf(probes, level) {
  const statements = probes.map(({ code, sink }) =>
    level === "strict" ? `Function("add", ${JSON.stringify(code(sink))})(add)` : code(sink),
  );
  return [PRELUDE, ...statements.map((statement) => `try { ${statement} } catch {}`)].join("\n");
}

/** A click can come before the frame is there to take it. */
async function useMouseUntil(page, mouse, arrived) {
  await until(async () => {
    await page.mouse.move(190, 190);
    if (mouse === "hover") await page.mouse.move(200, 200);
    else await page.mouse.click(200, 200, { button: mouse, delay: 100 });
    return until(arrived, "", 1000).catch(() => false);
  }, "the mouse to be noticed");
}

/** Serves `code` in a srcdoc frame, as a gadget's is, but with no sandbox and no policy. */
async function openUnconfined(page, code) {
  let fetched = false;
  const server = createServer((request, response) => {
    const inner = "<body><script type=module src=/probes.js></script>";
    const outer = `<iframe style="width: 90vw; height: 90vh" srcdoc="${inner}"></iframe>`;
    const isCode = request.url === "/probes.js";
    response.writeHead(200, {
      "Content-Type": isCode ? "text/javascript" : "text/html",
      "Cache-Control": "no-store",
    });
    response.end(isCode ? code : outer);
    fetched ||= isCode;
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  // The last probe's own navigation may overtake this one.
  for (let patience = 2000; !fetched; patience *= 2) {
    assert.ok(patience < START_MS, "the control's page did not load");
    visit(page, `http://127.0.0.1:${server.address().port}/`);
    await until(() => fetched, "", patience).catch(() => {});
  }
}

/** Does not wait for the page to load, since a probe may leave it first. */
const visit = (page, url) => void page.goto(url, { timeout: 0 }).catch(() => {});

/** Resolves to the probes of `group` with their sinks, once they have had `stay` ms to fire. */
async function runGadget(browser, group, level, stay) {
  const { page } = browser;
  const crashes = browser.crashes();
  const crashed = () => browser.crashes() > crashes;
  const probes = await aim(group);
  const [{ name, mouse }] = probes;
  const id = await cos.push("probes", {
    "gadget.json": JSON.stringify({ ui: level }),
    "server.js": SERVER,
    "client.js": `await gadget.note("connected");
      addEventListener("${mouse === "hover" ? "pointermove" : "pointerup"}", () => gadget.note("mouse"));
      ${codeOf(probes, level)}
      gadget.note("ran");`,
  });
  const gadget = cos.connect(id);
  visit(page, `${cos.origin}/g/${id}`);
  await until(() => gadget.noted(crashed() ? "connected" : "ran"), `${name} to run`, START_MS);
  if (mouse) await useMouseUntil(page, mouse, () => gadget.noted("mouse"));
  await sleep(stay);
  if (!crashed() || group.length === 1) return probes;

  // Chromium ends the process of a frame that uses WebRTC, and that must not hide the next probe.
  for (const probe of probes) {
    const [again] = await runGadget(browser, [probe], level, stay);
    if (again.sink.hits.size > 0) probe.sink = again.sink;
  }
  return probes;
}

describe("ways out of the browser's sandbox", { concurrency: true }, () => {
  for (const [name, expected] of Object.entries(EXPECTED)) {
    describe(name, { concurrency: false }, () => {
      const stays = new Map();
      let browser;

      before(async () => {
        browser = await launch(name);
        await browser.page.goto(await cos.ctl("login", "alice"));
        await pageShows(browser.page, "#account", "alice");
      });
      after(() => browser?.close());

      test("with no sandbox, every probe gets out", async (t) => {
        t.diagnostic(browser.version);
        const silent = [];
        for (const group of PAGES) {
          const probes = await aim(group);
          const due = probes.filter((probe) => !expected.lacks.includes(probe.name));
          const waiting = () => due.filter(({ sink }) => sink.hits.size === 0);
          const done = () => waiting().length === 0;
          await openUnconfined(browser.page, codeOf(probes));
          const start = Date.now();
          const [{ mouse }] = probes;
          await (mouse ? useMouseUntil(browser.page, mouse, done) : until(done)).catch(() => {});
          if (done()) for (const probe of group) stays.set(probe.name, 2 * (Date.now() - start));
          silent.push(...waiting().map((probe) => probe.name));
          await browser.page.bringToFront();
        }
        assert.deepEqual(silent, []);
      });

      for (const level of ["loose", "sealed", "strict"]) {
        test(`${level} has at most ${expected[level].most} open`, async (t) => {
          const tried = [];
          for (const group of level === "strict" ? STRICT_PAGES : PAGES) {
            const stay = Math.max(
              LEAST_STAY_MS,
              ...group.map((probe) => stays.get(probe.name) ?? 0),
            );
            tried.push(...(await runGadget(browser, group, level, stay)));
          }
          const open = tried.filter(({ sink }) => sink.hits.size > 0);
          const shown = open.map((probe) => `${probe.name} (${[...probe.sink.hits]})`);
          t.diagnostic(`${name}, ${level}: ${open.length} of ${tried.length} ${shown.join(", ")}`);
          const unexpected = open.filter((probe) => !expected[level].among.test(probe.name));
          assert.deepEqual(
            unexpected.map((probe) => probe.name),
            [],
          );
          assert.ok(open.length <= expected[level].most);
        });
      }
    });
  }
});
