// A company's nginx.conf around cos_pass, and the pages that say what a proxy in front does wrong.
import assert from "node:assert/strict";
import { test } from "node:test";
import { freePort, until } from "../support/cos.mjs";
import { frontProxy, withServers } from "../support/recipes.mjs";
import { gadgetShows, openTab, pageShows, startBrowser } from "./browser.mjs";

const COMPANY = `
  add_header Content-Security-Policy "default-src 'self'" always;
  add_header X-Frame-Options DENY always;
  add_header Cross-Origin-Embedder-Policy require-corp always;
  gzip on;
  gzip_types *;
  sub_filter_types *;
  sub_filter function broken;
  location ~* \\.(js|css|svg)$ { expires 7d; }
  location /cos/ {`;

const adding = (policy) => ({ "add_header Content-Security-Policy": `"${policy}" always` });
const PROXIES = {
  self: adding("default-src 'self'"),
  inline: adding("default-src 'self' 'unsafe-inline'"),
  nonce: adding("script-src 'nonce-theirs'"),
  unconnected: adding("connect-src 'none'"),
  host: { "proxy_set_header Host": "inside:8080" },
  // A policy cannot name this host, so the pages' scripts do load.
  upstream: { "proxy_set_header Host": "cos_backend" },
  scriptless: { if: "($uri ~ js$) { return 404; } expires off" },
};
const at = {};
const proxies = [];
for (const [name, changes] of Object.entries(PROXIES)) {
  const port = await freePort();
  at[name] = `http://127.0.0.1:${port}/cos`;
  proxies.push(frontProxy(port, changes));
}
const aside = `127.0.0.1:${await freePort()}`;
proxies.push(`server {
  listen ${aside};
  location / { cos_public_url http://127.0.0.1:@PORT@/cos/; cos_pass @LINK@; }
}`);

const { cos, profile } = await startBrowser({
  base: "/cos",
  nginx: (text) => withServers(...proxies)(text.replace("location / {", () => COMPANY)),
});
const SERVER = `import { DurableObject } from "cloudflare:workers";
  export class Gadget extends DurableObject { echo(value) { return value; } }`;
const id = await cos.push("echo", {
  "server.js": SERVER,
  "client.js": `document.body.textContent = await gadget.echo("running");`,
});
const alice = await profile("alice");

test("a gadget works under a company's headers, filters and locations", async () => {
  const page = await openTab(alice, `${cos.origin}/cos/g/${id}`);
  await gadgetShows(page, "body", "running");
  await pageShows(page, "#bar", "Share");
  assert.equal(await page.$("#unloaded"), null);
});

test("a policy that a proxy adds is named, whatever it blocks", async () => {
  const page = await openTab(alice, `${at.self}/g/${id}`);
  const notice = await pageShows(page, "#notices", "“Content-Security-Policy: default-src 'self'”");
  assert.match(notice, /leaving the header off/);
  assert.equal(await page.$("#unloaded"), null);

  const importer = await cos.push("importer", {
    "server.js": SERVER,
    "client.js": 'await import("data:text/javascript,");',
  });
  await page.goto(`${at.inline}/g/${importer}`);
  assert.match(await pageShows(page, "#notices", "'unsafe-inline'”"), /failed to start.*Console/);

  await page.goto(`${at.self}/`);
  await pageShows(page, "#account", "alice");
  assert.equal(await page.$("#unloaded"), null);

  await page.goto(`${at.unconnected}/`);
  await pageShows(page, "body > .panel", "“Content-Security-Policy: connect-src 'none'”");

  await page.goto(`${at.nonce}/`);
  await page.evaluate(() => document.getAnimations().map((it) => it.finish()));
  await page.waitForSelector("#unloaded", { visible: true });
  await pageShows(page, "#unloaded", "Content-Security-Policy header");
});

test("behind a proxy that rewrites Host, each page says what to set", async () => {
  const link = await cos.ctl("login", "bob");
  const page = await alice.newPage();
  for (const base of [at.host, at.upstream]) {
    for (const path of [link.slice(link.indexOf("/login")), "/", `/g/${id}`]) {
      await page.goto(base + path);
      await pageShows(page, "body > .panel", `cos_public_url ${base}/;`);
      await page.waitForSelector("body > .panel", { visible: true });
    }
  }
  const line = `origin "${new URL(at.host).origin}" is refused, as ours is "http://inside:8080"`;
  await until(() => cos.log().includes(line), "the log line");

  // The link was not spent.
  await pageShows(await openTab(await profile(), link), "#account", "bob");
});

test("at an address that is not cos_public_url, a page links to the right one", async () => {
  const page = await openTab(alice, `http://${aside}/share#secret`);
  await pageShows(page, "body > .panel", "This server has another address");
  assert.equal(await page.$eval(".panel a", (a) => a.href), `${cos.origin}/cos/share#secret`);
});

test("a script that something else answers for is named", async () => {
  const page = await openTab(alice, `${at.scriptless}/`);
  await pageShows(page, "body > .panel", "answers for /cos/assets/workshop.js, with status 404");
});
