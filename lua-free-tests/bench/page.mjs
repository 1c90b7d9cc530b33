// Times a gadget's page in Chromium, from the click on it in the Workshop to the first paint of its
// frame, for which the gadget needs one answer from its server. It is cold when the gadget is stopped
// and the browser has seen only the Workshop, and warm on a later visit while the gadget runs. A relay
// plays a network with a longer round trip. Figures are medians, in ms.
//
// usage: [ROUNDS=5] [TRIPS_MS=0,50] [WATERFALL=1] node lua-free-tests/bench/page.mjs
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { openTab, pageShows, startBrowser } from "../browser/browser.mjs";
import { until } from "../support/cos.mjs";
import { isRunning, signal } from "../support/processes.mjs";
import { figure, tableHead, tableRow } from "./common.mjs";
import { bulk, check, median, SERVER } from "./workloads.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const TRIPS_MS = (process.env.TRIPS_MS ?? "0,50").split(",").map(Number);

const DRAW = `document.body.textContent = await gadget.echo("hello");
  new PerformanceObserver((list) => {
    const [paint] = list.getEntriesByName("first-contentful-paint");
    if (paint) top.postMessage([document.body.textContent, performance.timeOrigin + paint.startTime], "*");
  }).observe({ type: "paint", buffered: true });`;
const CLIENTS = {
  small: DRAW,
  "1 MB": `${Array.from({ length: 70 }, (_, i) => `{ ${bulk(i)} }`).join("\n")}\n${DRAW}`,
};

const { cos, profile } = await startBrowser({ sanitized: false });
const now = () => performance.timeOrigin + performance.now();

/** Delays each way by half of `tripMs`, and a new connection by a whole one. It notes each request. */
async function startRelay(tripMs) {
  const requests = [];
  const later = (ms, step) => (tripMs ? setTimeout(step, ms) : step());
  function join(from, to) {
    from.on("data", (bytes) => later(tripMs / 2, () => to.write(bytes)));
    from.on("close", () => later(tripMs / 2, () => to.destroy())).on("error", () => {});
  }
  const server = createServer({ noDelay: true }, (near) => {
    later(tripMs, () => {
      const far = connect({ host: "127.0.0.1", port: cos.port, noDelay: true });
      join(near, far);
      join(far, near);
      near.on("data", (bytes) => {
        const [line] = /^(GET|POST) \S+/.exec(bytes.toString("latin1", 0, 200)) ?? [];
        if (line) requests.push({ at: now(), line });
      });
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

async function openWorkshop(relay) {
  const link = (await cos.ctl("login", "alice")).replace(cos.origin, relay.origin);
  const page = await openTab(await profile(), link);
  await pageShows(page, "#account", "alice");
  // Otherwise each new frame is held back until the driver has attached to it.
  await page._client().send("Target.setAutoAttach", {
    autoAttach: false,
    waitForDebuggerOnStart: false,
  });
  return page;
}

async function visit(page, relay, id) {
  await page.goto(relay.origin);
  const link = await page.waitForSelector(`a.open[href$="${id}"]`);
  await link.evaluate((node) =>
    node.addEventListener("click", ({ timeStamp }) => {
      sessionStorage.clicked = performance.timeOrigin + timeStamp;
    }),
  );
  await sleep(300); // for the Workshop to finish loading
  const shown = new Promise((resolve) =>
    page.on("console", (line) => line.type() === "debug" && resolve(line.text())),
  );
  await link.click();
  const [text, painted, clicked] = JSON.parse(await shown);
  check(text, "hello");
  if (process.env.WATERFALL) {
    for (const { at, line } of [...relay.requests.splice(0), { at: painted, line: "painted" }])
      if (at > clicked) console.log(figure(at - clicked).padStart(6), line);
  }
  return painted - clicked;
}

async function coldAndWarm(relay, id) {
  const { actors } = cos.pids();
  signal(actors, "SIGKILL");
  await until(() => !actors.some(isRunning), "the actors to end");
  const page = await openWorkshop(relay);
  await page.evaluateOnNewDocument(() =>
    addEventListener("message", ({ data }) => {
      if (top === self) console.debug(JSON.stringify([...data, Number(sessionStorage.clicked)]));
    }),
  );
  const times = [await visit(page, relay, id), await visit(page, relay, id)];
  await page.browserContext().close();
  return times;
}

test("from the click to the gadget's first paint", async () => {
  const table = [];
  for (const [name, client] of Object.entries(CLIENTS)) {
    const id = await cos.push("page", { "server.js": SERVER, "client.js": client });
    const row = [name];
    for (const tripMs of TRIPS_MS) {
      const relay = await startRelay(tripMs);
      const rounds = [];
      while (rounds.length < ROUNDS) rounds.push(await coldAndWarm(relay, id));
      row.push(...[0, 1].map((i) => figure(median(rounds.map((times) => times[i])))));
    }
    table.push(row);
  }
  tableHead("client.js", ...TRIPS_MS.flatMap((ms) => [`cold, round trip of ${ms} ms`, "warm"]));
  for (const row of table) tableRow(...row);
});
