// deploy/recipes with the real proxies, and what pages do when a login in front stops admitting.
// The tests run side by side, since one has to outwait HAProxy's timeout.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, test } from "node:test";
import Provider from "oidc-provider";
import WebSocket from "ws";
import { freePort, tempFolder, until, writeFolder } from "../support/cos.mjs";
import { CLIENTS, memoryProvider, signInMcp } from "../support/mcp-clients.mjs";
import { nginxRecipe, recipe, withServers } from "../support/recipes.mjs";
import { startService } from "../support/service.mjs";
import {
  gadgetFrame,
  gadgetShows,
  inGadget,
  openTab,
  pageShows,
  press,
  startBrowser,
} from "./browser.mjs";

const folder = tempFolder();
const [key, cert, both] = ["key", "cert", "both"].map((name) => join(folder, `${name}.pem`));
const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=cos";
execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
writeFileSync(both, `${readFileSync(cert)}${readFileSync(key)}`);
process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";

const ports = {};
for (const name of ["sso", "oauth2", "haproxy", "inner", "gate"]) ports[name] = await freePort();
const [sso, outer] = [ports.sso, ports.haproxy].map((port) => `https://localhost:${port}`);
const gate = `http://127.0.0.1:${ports.gate}`;

const { cos, profile } = await startBrowser({
  nginx: withServers(
    nginxRecipe("oauth2-proxy", {
      "listen 443": `listen 127.0.0.1:${ports.sso}`,
      "/etc/ssl/apps.example.com": folder,
      ":4180": `:${ports.oauth2}`,
      "cos_identity_expires 1h": "cos_identity_expires 6s",
    }),
    nginxRecipe("haproxy", {
      ":8080": `:${ports.inner}`,
      "https://apps.example.com": outer,
      // The control: pages open no socket here.
      "location / {": "location / { location = /api { cos_ping_interval 1h; cos_pass @LINK@; }",
    }),
    `server {
      listen 127.0.0.1:${ports.gate};
      default_type text/html;
      if ($cookie_gate = redirect) { return 302 ${sso}/oauth2/start; }
      if ($cookie_gate = form) { return 200 "<form>"; }
      location / { cos_identity alice; cos_pass @LINK@; }
    }`,
  ),
});

/** Runs a program on a recipe's file until the tests end, and waits for `url` to be well. */
async function startProxy([program, flag], config, url, env = {}) {
  const file = join(folder, `${program}.cfg`);
  writeFileSync(file, config);
  const child = spawn("setpriv", ["--pdeathsig", "KILL", program, flag, file], {
    env: { PATH: process.env.PATH, ...env },
  });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  await until(async () => {
    assert.equal(child.exitCode, null, log);
    return (await fetch(url).catch(() => undefined))?.ok;
  }, program);
  return () => child.kill("SIGKILL");
}

/** Signs in whatever name is typed. Its own form would load a font from the internet. */
async function startProvider() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const provider = new Provider(`http://127.0.0.1:${server.address().port}`, {
    clients: [
      { client_id: "cos", client_secret: "secret", redirect_uris: [`${sso}/oauth2/callback`] },
    ],
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    features: { devInteractions: { enabled: false } },
    renderError: (ctx, out) => (ctx.body = JSON.stringify(out)),
    pkce: { required: () => true },
    findAccount: (_, accountId) => ({
      accountId,
      claims: () => ({
        sub: accountId,
        email: accountId,
        email_verified: true,
        groups: ["sales", "design"],
      }),
    }),
  });
  provider.use(async (ctx, next) => {
    if (!ctx.path.startsWith("/interaction/")) return await next();
    const accountId = ctx.query.name;
    ctx.body = "<form><input name=name></form>";
    if (!accountId) return;
    const grant = new provider.Grant({ accountId, clientId: "cos" });
    grant.addOIDCScope("openid email groups");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
  });
  server.on("request", provider.callback());
  return { issuer: provider.issuer, stop: () => server.close().closeAllConnections() };
}

const FILES = {
  "server.js": `import { DurableObject } from "cloudflare:workers";
    export class Gadget extends DurableObject { echo(value) { return value; } }`,
  "client.js": `globalThis.echo = (value) => gadget.echo(value);
    document.body.textContent = await gadget.echo("running");`,
};

/** A tab that counts its WebSockets to the gadget. */
async function openWatched(context, url) {
  const page = await context.newPage();
  const sockets = { opened: 0, closed: 0 };
  const session = await page.createCDPSession();
  const ids = new Set();
  session.on("Network.webSocketCreated", ({ requestId, url }) => {
    if (new URL(url).pathname.endsWith("/rpc")) sockets.opened = ids.add(requestId).size;
  });
  session.on("Network.webSocketClosed", ({ requestId }) => (sockets.closed += ids.has(requestId)));
  await session.send("Network.enable");
  await page.goto(url, { waitUntil: "domcontentloaded" });
  return { page, sockets };
}

const answers = (page) => inGadget(page, async () => (await globalThis.echo(7)) === 7);

describe("behind other servers", { concurrency: true }, () => {
  test("HAProxy: an idle gadget below a sub-path outlasts the 30 s timeout", async (t) => {
    const config = recipe("haproxy/haproxy.cfg", {
      "bind :443": `bind 127.0.0.1:${ports.haproxy}`,
      "/etc/ssl/apps.example.com": folder,
      ":8080": `:${ports.inner}`,
    });
    t.after(await startProxy(["haproxy", "-f"], config, `${outer}/apps/healthz`));
    const id = await cos.push("idle", FILES);
    const link = await cos.ctl("login", "alice", "--open", id);
    const context = await profile();
    const { page, sockets } = await openWatched(context, link.replace(cos.origin, `${outer}/apps`));
    await gadgetShows(page, "body", "running");
    assert.equal(page.url(), `${outer}/apps/g/${id}`);

    const unpinged = new WebSocket(`${outer}/apps/api`, { headers: cos.headers });
    await once(unpinged, "open");
    const since = Date.now();
    const cut = once(unpinged, "close");

    const [{ path, secure }] = await context.cookies();
    assert.deepEqual({ path, secure }, { path: "/apps", secure: true });
    const claim = { headers: { "X-Forwarded-Email": "alice", "X-Forwarded-User": "alice" } };
    assert.equal((await fetch(`${outer}/apps/g/${id}`, claim)).status, 401);

    assert.equal((await cut)[0], 1006);
    assert.ok(Date.now() - since > 25_000);
    await answers(page);
    assert.deepEqual(sockets, { opened: 1, closed: 0 });

    await page.goto(`${outer}/apps`);
    await pageShows(page, "main", "idle");
  });

  const skip = Boolean(spawnSync("oauth2-proxy", ["--version"]).error) && "it needs oauth2-proxy";

  test("oauth2-proxy: signing in, agents, and signing in again", { skip }, async (t) => {
    const provider = await startProvider();
    t.after(provider.stop);
    const config = recipe("oauth2-proxy/oauth2-proxy.cfg", {
      ":4180": `:${ports.oauth2}`,
      "https://login.example.com": provider.issuer,
      "https://apps.example.com": sso,
    });
    t.after(
      await startProxy(
        ["oauth2-proxy", "--config"],
        config,
        `http://127.0.0.1:${ports.oauth2}/ping`,
        {
          OAUTH2_PROXY_CLIENT_SECRET: "secret",
          OAUTH2_PROXY_COOKIE_SECRET: "0123456789abcdef".repeat(2),
        },
      ),
    );
    const owner = "carol@example.com";
    const id = await cos.push("shared", FILES, owner);
    await cos.ctl("--as", owner, "share", id, "--group", "design", "use");
    const url = `${sso}/cos/g/${id}`;

    const statusWith = async (headers) =>
      (await fetch(url, { headers, redirect: "manual" })).status;
    assert.equal(await statusWith({ "X-Auth-Request-Email": owner }), 401);
    assert.equal(await statusWith(await cos.bearer(owner)), 200);
    const forged = { Authorization: "Bearer cos_false", "X-Auth-Request-Email": owner };
    assert.equal(await statusWith(forged), 401);
    assert.equal((await fetch(`${sso}/cos/healthz`)).status, 200);

    const context = await profile();
    const { page, sockets } = await openWatched(context, url);
    async function signIn() {
      await page.locator("input").fill("bob@example.com");
      await page.keyboard.press("Enter");
      await gadgetShows(page, "body", "running");
      assert.equal(page.url(), url);
    }
    await signIn();

    // While the proxy still admits bob, a socket's expiry only replaces it.
    await until(() => sockets.closed);
    await answers(page);

    await context.deleteCookie(...(await context.cookies()));
    await pageShows(page, "main", "Your sign-in has expired");
    assert.equal(gadgetFrame(page), undefined);
    await press(page, "Sign in again");
    await signIn();

    // An MCP client has only the URL, and its user meets the login on the way to the consent page.
    const metadata = await fetch(`${sso}/.well-known/oauth-authorization-server/cos`);
    assert.equal((await metadata.json()).issuer, `${sso}/cos`);
    const desk = await startService(() => "Back at the client");
    t.after(desk.stop);
    const client = memoryProvider(`${desk.url}/back`);
    const mcp = await signInMcp(CLIENTS[1], `${sso}/cos/mcp`, client, async (address) => {
      const tab = await openTab(await profile(), address.href);
      await tab.locator("input").fill(owner);
      await tab.keyboard.press("Enter");
      await pageShows(tab, "main", "Connect an agent");
      await press(tab, "Allow");
      await pageShows(tab, "body", "Back at the client");
      return tab.url();
    });
    assert.equal(await mcp.run("return self.user;"), owner);
  });

  test("a redirect or a form in place of our answer means signing in again", async () => {
    const [context, other] = [await profile(), await profile()];
    for (const value of ["redirect", "form"]) {
      const id = await cos.push("gated", FILES);
      const { page, sockets } = await openWatched(context, `${gate}/g/${id}`);
      await gadgetShows(page, "body", "running");
      await context.setCookie({ name: "gate", value, domain: "127.0.0.1" });
      await cos.ctl("push", writeFolder("gated", { ...FILES, "more.js": "" }), "--to", id);
      await pageShows(page, "main", "Your sign-in has expired");

      const workshop = await openTab(other, `${gate}/`);
      await pageShows(workshop, "main", "gated");
      await other.setCookie({ name: "gate", value, domain: "127.0.0.1" });
      await cos.push("news", FILES);
      await pageShows(workshop, "main", "Your sign-in has expired");
      await other.deleteCookie(...(await other.cookies()));
      await workshop.close();

      assert.equal(sockets.opened, 2, "the shell has not gone on trying");
      await context.deleteCookie(...(await context.cookies()));
      await press(page, "Sign in again");
      await gadgetShows(page, "body", "running");
      await page.close();
    }
  });
});
