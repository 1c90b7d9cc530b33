// Runs every probe in each place and browser, and lists those that reach a sink. The control runs them
// first on a page with no sandbox, where they must. docs/security.md has the results. Start it with ./run.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/cos.mjs";
import { launchers } from "./browsers.mjs";
import { checkEveryday, checkFallback } from "./everyday.mjs";
import { SETUPS } from "./expected.mjs";
import { startPlaces } from "./places.mjs";
import { PAGES, STRICT_PAGES } from "./probes/all.mjs";
import { startSinks } from "./sinks.mjs";
import { runPage } from "./trial.mjs";

const ALL = process.env.COS_EGRESS === "all";
/** After its probes have run, a page stays for this long, and for twice as long as its control needed. */
const LEAST_STAY_MS = 250;
const CONTROL_MS = 10_000;
const TRIES = 5;

const openSink = await startSinks();
const { cos, places, publishGadget, withoutAllowlist } = await startPlaces();
after(() => cos.stop());

const got = ({ sink }) => sink.hits.size > 0;
const namesOf = (probes) => probes.map(({ name }) => name);
const aim = (probes) =>
  Promise.all(probes.map(async (probe) => ({ ...probe, sink: await openSink() })));

async function signIn(browser, site) {
  const page = await publishGadget('gadget.note("ran")', site);
  await until(
    async () => {
      await browser.visit((await cos.ctl("login", "alice")).replace(cos.origin, site));
      await sleep(1000);
      await browser.visit(page.url);
      return until(() => page.noted("ran"), "", 3000).catch(() => false);
    },
    "signing in",
    180_000,
  );
}

describe("ways out of the browser's sandbox", { concurrency: 2 }, () => {
  for (const [title, setup] of Object.entries(SETUPS)) {
    describe(title, { concurrency: false }, () => {
      const site = setup.noAllowlist ? withoutAllowlist : cos.origin;
      const stays = new Map();
      let browser;
      const run = (place, probes) => runPage(browser, (page) => places[place](page, site), probes);
      const tried = Object.keys(setup.open).filter((place) => ALL || setup.always.includes(place));
      if (!tried.length) return;

      before(async () => {
        browser = await launchers[setup.browser](setup.preferences);
        await signIn(browser, site);
      });
      after(() => browser?.close());

      test("everyday code works", () =>
        (setup.noTrustedTypes ? checkFallback : checkEveryday)(browser, (code) =>
          publishGadget(code, site),
        ));

      test("with no sandbox, every probe gets out", { skip: !setup.lacks }, async (t) => {
        const all = [];
        for (const group of PAGES) {
          const probes = await aim(group);
          // A tab that one probe opens can take the click that was meant for the next.
          for (let left = probes, tries = 0; left.length && tries < TRIES; tries++) {
            const due = left.filter((probe) => !setup.lacks(probe));
            await run("no sandbox", left);
            const start = Date.now();
            const missing = () => due.filter((probe) => !got(probe));
            await until(() => !missing().length, "", CONTROL_MS).catch(() => {});
            left = missing();
            if (!left.length)
              for (const { name } of group) stays.set(name, 2 * (Date.now() - start));
          }
          all.push(...probes);
        }
        t.diagnostic(`${browser.version}, no sandbox: ${all.filter(got).length} of ${all.length}`);
        assert.deepEqual(namesOf(all.filter((probe) => !got(probe) && !setup.lacks(probe))), []);
      });

      for (const place of tried) {
        test(`nothing unknown gets out of ${place}`, async (t) => {
          const all = [];
          for (const group of place === "strict" ? STRICT_PAGES : PAGES) {
            const probes = await aim(group);
            await run(place, probes);
            await sleep(Math.max(LEAST_STAY_MS, ...group.map(({ name }) => stays.get(name) ?? 0)));
            all.push(...probes);
          }
          const open = all.filter(got);
          t.diagnostic(`${title}, ${place}: ${open.length} of ${all.length} ${namesOf(open)}`);
          assert.deepEqual(namesOf(open.filter((probe) => !setup.open[place](probe))), []);
        });
      }
    });
  }
});
