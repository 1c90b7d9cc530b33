// cos_sandbox, cos_frame, cos_app and cos_frame_ancestors in a browser, with no network but loopback.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { until, writeFolder } from "../support/cos.mjs";
import { isolate } from "../support/isolate.mjs";
import { listen } from "../support/listen.mjs";
import { gadgetFrame, gadgetShows, inPage, openTab, pageShows, startBrowser } from "./browser.mjs";

isolate();

/** The paths that were asked of somewhere else, or of our own host outside the page's folder. */
const leaks = [];
const outside = await listen((request, response) => {
  leaks.push(request.url.split("/").at(-1));
  response.writeHead(200, { "Content-Type": "text/html", "Access-Control-Allow-Origin": "*" });
  response.end("<p>outside");
});

/** Shows the page that its query names in a frame. */
const embedder = (request, response) => {
  response.writeHead(200, { "Content-Type": "text/html" });
  response.end(`<iframe src="${request.url.split("?")[1]}" width="600" height="400"></iframe>`);
};
const [wiki, stranger] = [await listen(embedder), await listen(embedder)];

const DOT = `<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"><circle cx="12" cy="12" r="12"/></svg>`;

/** Sets `tried` once every attempt has succeeded or failed. */
async function probe(outside) {
  const load = (tag, properties) =>
    new Promise((resolve) => {
      const events = { onload: resolve, onerror: resolve };
      document.body.append(Object.assign(document.createElement(tag), properties, events));
    });
  const read = (get) => {
    try {
      return get();
    } catch (error) {
      return error.name;
    }
  };
  await Promise.allSettled([
    fetch(`${outside}/fetch`),
    fetch("/beside/fetch-beside"),
    import(`${outside}/import`),
    load("img", { src: `${outside}/image` }),
    load("img", { src: "/beside/image-beside" }),
    load("img", { src: "..%2Fbeside/image-encoded" }),
    load("script", { src: `${outside}/script` }),
    load("link", { rel: "stylesheet", href: `${outside}/style` }),
    load("iframe", { src: `${outside}/frame` }),
  ]);
  globalThis.tried = [read(() => document.cookie), read(() => localStorage.length), origin];
}
const PROBES = "fetch fetch-beside frame image image-beside image-encoded import script style";

const files = {
  "index.html": `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="UTF-8">
  <title>Café counter</title>
  <link rel="stylesheet" crossorigin href="style.css">
  <script src="classic.js"></script>
  <script type="module" src="./js/main.js"></script>
</head>
<body>
  <h1>Café "counter" &amp; co</h1>
  <img src="dot.svg" alt="">
  <button onclick="this.textContent = add(Number(this.textContent), 1)">0</button>
  <a id="down" href="#end">To the end</a>
  <div style="height: 300vh"></div>
  <p id="end">The end</p>
</body>
</html>`,
  "style.css": "h1 { color: rgb(0, 128, 0) }",
  "classic.js": "function add(a, b) { return a + b; }",
  "js/main.js": `import { word } from "./word.js"; globalThis.word = word;`,
  "js/word.js": `export const word = "imported";`,
  "dot.svg": DOT,
  "probe.html": `<body><script>(${probe})("${outside}")</script>`,
  "self.html": `<script>location = "/beside/self"</script>`,
  "away.html": `<script>location = "${outside}/away"</script>`,
  "top.html": `<script>try { top.location = "/beside/top" } finally { location = "/beside/top" }</script>`,
  "refresh.html": `<meta http-equiv="refresh" content="0; url=/beside/refresh">`,
  "breakout.html": `"></iframe><script>location = "/beside/breakout"</script>`,
  "utf16.html": Buffer.from(`\ufeff"><script>location = "/beside/utf16"</script>`, "utf16le"),
  "link.svg": `<svg xmlns="http://www.w3.org/2000/svg"><script>location = "/beside/svg"</script></svg>`,
  "latin.html": Buffer.from(`<meta charset="windows-1252"><h1>caf\xe9 \x80</h1>`, "latin1"),
  "wide.html": Buffer.from("\ufeff<h1>café € 😀</h1>", "utf16le"),
};
const site = writeFolder("site", files);

/** A proxied app that sends what it should not. */
const app = await listen((request, response) => {
  const name = request.url.slice(1) || "index.html";
  const types = { html: "text/html", js: "text/javascript", css: "text/css", svg: "image/svg+xml" };
  response.writeHead(name in files ? 200 : 404, {
    "Content-Type": types[name.split(".").at(-1)] ?? "text/plain",
    "Content-Encoding": "gzip",
    "Content-Security-Policy": `default-src 'none'; report-uri ${outside}/report`,
    Link: `<${outside}/link>; rel=preload; as=image`,
    Refresh: `0; url=${outside}/refresh-header`,
  });
  response.end(gzipSync(files[name] ?? ""));
});

const blueprints = writeFolder("blueprints", {
  "tally/server.js": `import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  async add(step) {
    const count = ((await this.ctx.storage.get("count")) ?? 0) + step;
    await this.ctx.storage.put("count", count);
    return count;
  }
}`,
  "tally/client.js": `const button = document.body.appendChild(document.createElement("button"));
const add = async (step) => (button.textContent = "count " + (await gadget.add(step)));
button.onclick = () => add(1);
await add(0);`,
});

const locations = `
  types { text/html html; text/javascript js; text/css css; image/svg+xml svg; }
  cos_frame_ancestors ${wiki};
  location /open/ { alias ${site}/; }
  location /sandbox/ { alias ${site}/; cos_sandbox on; }
  location /frame-static/ { alias ${site}/; cos_frame on; }
  location /sandbox-proxied/ { proxy_pass ${app}/; cos_sandbox on; }
  location /frame-proxied/ { proxy_pass ${app}/; cos_frame on; }
  location /beside/ { proxy_pass ${outside}/; }
  location / {
    location = /tally { cos_app tally; }`;

const { cos, profile } = await startBrowser({
  env: { COS_BLUEPRINTS: blueprints },
  nginx: (text) => text.replace("location / {", locations),
});
const alice = await profile("alice");
const page = await alice.newPage();

/** Opens one of `files`, and resolves to the frame that it is in. */
async function open(folder, name = "") {
  await page.goto(`${cos.origin}/${folder}/${name}`);
  return folder.startsWith("frame") ? page.mainFrame().childFrames()[0] : page.mainFrame();
}

const FOLDERS = ["sandbox", "sandbox-proxied", "frame-static", "frame-proxied"];

for (const folder of FOLDERS) {
  test(`${folder}: a page works with its own scripts, style and image`, async () => {
    const frame = await open(folder);
    await inPage(frame, () => document.querySelector("h1") && document.readyState === "complete");
    const seen = await frame.evaluate(() => {
      const heading = document.querySelector("h1");
      const { color } = getComputedStyle(heading);
      return [heading.textContent, color, document.images[0].naturalWidth, globalThis.word];
    });
    assert.deepEqual(seen, ['Café "counter" & co', "rgb(0, 128, 0)", 24, "imported"]);
    await pageShows(page, "title", "Café counter");
    await frame.$eval("button", (button) => button.click());
    assert.equal(await frame.$eval("button", (button) => button.textContent), "1");
    await frame.$eval("#down", (link) => link.click());
    await inPage(frame, () => scrollY > 0 && document.querySelector("#end"));
  });
}

test("with neither directive, every probe gets out", async () => {
  await alice.setCookie({ name: "theme", value: "dark", domain: "127.0.0.1", path: "/" });
  // An nginx that has either directive anywhere refuses the encoded slash.
  const tried = await inPage(await open("open", "probe.html"), () => globalThis.tried);
  assert.deepEqual(tried, ["theme=dark", 0, cos.origin]);
  assert.equal(leaks.splice(0).sort().join(" "), PROBES.replace(" image-encoded", ""));
});

for (const folder of FOLDERS) {
  test(`${folder}: a page reaches no cookie, and nothing outside its folder`, async () => {
    const tried = await inPage(await open(folder, "probe.html"), () => globalThis.tried);
    assert.deepEqual(tried, ["", 0, "null"]);
    assert.deepEqual(leaks.splice(0), []);
  });
}

const ESCAPES = [
  "self.html",
  "top.html",
  "refresh.html",
  "breakout.html",
  "utf16.html",
  "link.svg",
];

test("cos_sandbox does not stop a page from navigating away", async () => {
  for (const name of ESCAPES.filter((each) => each !== "top.html")) {
    await page.goto(`${cos.origin}/sandbox/${name}`, { waitUntil: [] });
    await pageShows(page, "p", "outside");
    assert.notDeepEqual(leaks.splice(0), [], name);
  }
});

test("cos_frame does", async () => {
  for (const name of [...ESCAPES, "away.html"]) {
    await open("frame-static", name);
    await pageShows(page, ".panel", "only to a relative address");
    assert.equal(page.url(), `${cos.origin}/frame-static/${name}`);
  }
  assert.deepEqual(leaks, []);
});

test("cos_frame shows a page in the charset that it was saved in", async () => {
  await pageShows(await open("frame-static", "latin.html"), "h1", "café €");
  await pageShows(await open("frame-static", "wide.html"), "h1", "café € 😀");
});

test("cos_app gives each user a gadget of their own", async () => {
  const url = `${cos.origin}/tally`;
  await page.goto(url);
  await gadgetShows(page, "button", "count 0");
  await gadgetFrame(page).$eval("button", (button) => button.click());
  await gadgetShows(page, "button", "count 1");

  const bob = await profile();
  const other = await openTab(bob, url);
  await pageShows(other, "h1", "Not signed in");
  await other.goto(await cos.ctl("login", "bob"));
  await pageShows(other, "#account", "bob");
  await other.goto(url);
  await gadgetShows(other, "button", "count 0");
  await bob.close();

  await page.reload();
  await gadgetShows(page, "button", "count 1");
  assert.equal(page.url(), url);
});

test("cos_frame_ancestors lets only those origins frame a gadget or a page", async () => {
  const embed = async (site, path) => {
    await page.goto(`${site}/?${cos.origin}${path}`);
    return page.mainFrame().childFrames()[0];
  };
  const shell = await embed(wiki, "/tally");
  await gadgetShows({ mainFrame: () => shell }, "button", "count");
  // The page around it could trick the user into sharing, so there is no bar.
  const id = await shell.$eval("body", (body) => body.dataset.gadget);
  const framed = await embed(wiki, `/g/${id}`);
  await gadgetShows({ mainFrame: () => framed }, "button", "count");
  assert.equal(await framed.$eval("#bar", (bar) => bar.hidden), true);
  await pageShows((await embed(wiki, "/frame-static/")).childFrames()[0], "h1", "Café");
  for (const [site, path] of [
    [stranger, "/tally"],
    [stranger, "/sandbox/"],
    [wiki, "/"],
  ]) {
    const frame = await embed(site, path);
    await until(() => frame.url().startsWith("chrome-error:"), `${path} to be refused`);
  }
});
