// Times what the guard adds to a page's work, in Chromium: the same code as a gadget, and in a
// sandboxed frame that has no guard. Then times how long pages take to load under each directive.
//
// usage: node lua-free-tests/bench/guard.mjs
import { test } from "node:test";
import { inGadget, inPage, startBrowser } from "../browser/browser.mjs";
import { writeFolder } from "../support/util.mjs";
import { median } from "./workloads.mjs";

function measure() {
  const box = document.createElement("div");
  const row = (i) => `<tr class="r"><td><a href="#${i}">Row ${i}</a></td><td>${i * 7}</td></tr>`;
  const table = (count) => `<table>${Array.from({ length: count }, (_, i) => row(i)).join("")}`;
  const repeat = (count, step) => () => {
    for (let i = 0; i < count; i++) step(i);
  };
  const [small, large] = [table(1), table(20_000)];
  const jobs = {
    "10,000 small innerHTML": repeat(10_000, () => (box.innerHTML = small)),
    "innerHTML of 1.4 MB": () => (box.innerHTML = large),
    "the same, with a <link>": () => (box.innerHTML = `<link rel=stylesheet>${large}`),
    "2,000 <template> in one innerHTML": () =>
      (box.innerHTML = "<template id=t><b>x</b></template>".repeat(2000)),
    "100,000 setAttribute": repeat(100_000, (i) => box.setAttribute(i % 2 ? "class" : "src", i)),
    "100,000 textContent": repeat(100_000, (i) => (box.textContent = i)),
    "100,000 events": repeat(100_000, () => box.dispatchEvent(new Event("x"))),
  };
  return Object.entries(jobs).map(([name, job]) => {
    const times = Array.from({ length: 9 }, () => {
      box.replaceChildren();
      const began = performance.now();
      job();
      return performance.now() - began;
    });
    return [name, times];
  });
}

const report = (rows) => `<!doctype html><link rel=stylesheet href=a.css>
  <script>onload = () => console.log(performance.timeOrigin + performance.now())</script>
  ${'<p class="pln"><span class="n"><a href="#t1">1</a></span> <span class="t">return a + b</span></p>\n'.repeat(rows)}`;
const PAGES = { "10kB.html": report(100), "2MB.html": report(20_000) };
const PLACES = { plain: "", cos_sandbox: "cos_sandbox on;", cos_frame: "cos_frame on;" };
const site = writeFolder("site", { ...PAGES, "a.css": "p { margin: 0 }" });
const locations = Object.entries(PLACES).map(
  ([name, line]) =>
    `location /${name}/ { alias ${site}/; types { text/html html; text/css css; } ${line} }`,
);

const { cos, profile } = await startBrowser({
  sanitized: false,
  nginx: (text) => text.replace("location / {", `${locations.join("\n")} $&`),
});
const page = await (await profile("alice")).newPage();

test("the guard's cost", async () => {
  await page.setContent(`<script>onmessage = ({ data }) => (globalThis.times = data)</script>`);
  await page.evaluate((code) => {
    const srcdoc = `<script>parent.postMessage((${code})(), "*")</script>`;
    document.documentElement.append(
      Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", srcdoc }),
    );
  }, `${measure}`);
  const plain = await inPage(page, () => globalThis.times);

  const id = await cos.push("times", { "client.js": `globalThis.times = (${measure})()` });
  await page.goto(`${cos.origin}/g/${id}`);
  const guarded = await inGadget(page, () => globalThis.times);
  for (const [i, [name, times]] of plain.entries()) {
    const [before, after] = [times, guarded[i][1]].map((each) => median(each).toFixed(1));
    console.log(`${name}: ${before} ms plain, ${after} ms guarded`);
  }
});

test("from asking for a page to its load event", async () => {
  for (const name of Object.keys(PAGES)) {
    for (const place of Object.keys(PLACES)) {
      const times = [];
      while (times.length < 9) {
        await page.goto("about:blank");
        const loaded = new Promise((resolve) =>
          page.on("console", (line) => Number(line.text()) && resolve(Number(line.text()))),
        );
        await page.goto(`${cos.origin}/${place}/${name}`);
        times.push((await loaded) - (await page.evaluate(() => performance.timeOrigin)));
        page.removeAllListeners("console");
      }
      console.log(`${name}, ${place}: ${median(times).toFixed(0)} ms`);
    }
  }
});
