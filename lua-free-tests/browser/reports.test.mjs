// Reports under cos_sandbox and cos_frame: that they work, also behind a sign-in, and that their links
// are no way out of cos_frame.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { request as send } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { tempFolder, until, writeFolder } from "../support/cos.mjs";
import { isolate } from "../support/isolate.mjs";
import { listen } from "../support/listen.mjs";
import { inPage, pageShows, press, startBrowser } from "./browser.mjs";
import { REPORTS } from "./reports.mjs";

isolate();

const leaks = [];
const outside = await listen((request, response) => {
  if (request.url !== "/favicon.ico") leaks.push(request.url);
  response.writeHead(200, { "Content-Type": "text/html" }).end("<h1>Outside</h1>");
});

const site = writeFolder("site", {
  ...REPORTS,
  users: "alice:{PLAIN}secret\n",
  "link.html": `<h1>Link</h1><a>Go</a>`,
  "old.html": `<meta http-equiv="refresh" content="0; url=docs/guide/install.html">`,
  "order.html": `<!doctype html><script>document.write("<h1>Written</h1>")</script>
    <script defer src="order.js"></script><p>`,
  "order.js": `document.querySelector("h1 + script + p").append(document.readyState, document.scripts.length)`,
  "route.html": `<script>location.replace("#/home")</script>`,
  "quirks.html": "<h1>Old</h1>",
  "guarded.html": `<!-- first -->\n<!doctype html><link rel="preconnect" href="${outside}"><h1>New</h1>`,
  "feed.xml": "<feed><link>a &amp; b</link></feed>",
});

const SIGN_INS = { open: "", basic: "auth_basic reports;", cookie: "auth_request /auth;" };
const locations = Object.entries(SIGN_INS).map(
  ([name, check]) => `
  location /frame-${name}/ { alias ${site}/; ${check} cos_frame on; }
  location /sandbox-${name}/ { alias ${site}/; ${check} cos_sandbox on; cos_folder /sandbox-${name}/; }`,
);
const server = `
  types { text/html html; text/javascript js; text/css css; image/svg+xml svg; text/xml xml; }
  default_type application/octet-stream;
  absolute_redirect off;
  add_header Content-Security-Policy "default-src 'self'" always;
  add_header X-Frame-Options DENY always;
  auth_basic_user_file ${site}/users;
  location = /auth { if ($cookie_session != good) { return 401; } return 204; }
  location = /frame-open/redirect { return 302 $arg_to; }
  location /frame-open/trusted/ { proxy_pass ${outside}; cos_frame off; }
  location /beside/ { proxy_pass ${outside}; }
  ${locations.join("")}
  location / {`;

const { cos, profile } = await startBrowser({
  nginx: (text) => text.replace("location / {", server),
});
const context = await profile();
await context.setCookie({ name: "session", value: "good", domain: "127.0.0.1", sameSite: "Lax" });
const page = await context.newPage();
await page.goto(`${cos.origin.replace("//", "//alice:secret@")}/frame-basic/quirks.html`);

/** The document that the report is drawn in, whichever that is by now. */
const report = {
  evaluate: async (...args) =>
    page
      .frames()
      .at(-1)
      .evaluate(...args),
};

async function open(address, selector = "h1", text = "") {
  await page.goto(new URL(address, cos.origin).href);
  await inPage(
    report,
    (selector) => document.querySelector(selector) && document.readyState === "complete",
    selector,
  );
  if (text) await pageShows(report, selector, text);
}

const click = (selector) =>
  report.evaluate((each) => document.querySelector(each).click(), selector);
const addressIs = (path) =>
  inPage(page, (wanted) => location.href === wanted, new URL(path, cos.origin).href);

async function type(selector, text) {
  await inPage(
    report,
    (each) => {
      document.querySelector(each).focus();
      return document.hasFocus();
    },
    selector,
  );
  await page.keyboard.type(text);
}

const showsLine = (id) =>
  inPage(
    report,
    (each) =>
      document.querySelector(":target")?.id === each &&
      Math.abs(document.getElementById(each).getBoundingClientRect().top) < 1,
    id,
  );

const isStyled = () =>
  inPage(
    report,
    () =>
      getComputedStyle(document.querySelector("h1")).color === "rgb(0, 128, 0)" &&
      document.images[0].naturalWidth === 24 &&
      document.body.dataset.theme === "auto",
  );

for (const directive of ["frame", "sandbox"]) {
  const at = `/${directive}-cookie`;

  test(`${directive}: rows come from JSON, by the query and session storage`, async () => {
    await open(`${at}/pytest/report.html?hide=skipped`, "li");
    assert.equal(await pageShows(report, "ul", "test"), "test_b;test_a;");
    await click("button");
    assert.equal(await pageShows(report, "ul", "test"), "test_a;test_b;");
  });

  test(`${directive}: a filter works, and links lead to lines`, async () => {
    await open(`${at}/coverage/index.html`, "li");
    await type("#filter", "calc");
    await inPage(report, () => document.querySelectorAll("li").length === 1);
    await click("a");
    await showsLine("t150");
    await addressIs(`${at}/coverage/calc_py.html#t150`);
    await click("#t20 a");
    await showsLine("t20");
    await addressIs(`${at}/coverage/calc_py.html#t20`);
    await page.evaluate(() => (location.hash = "t90"));
    await showsLine("t90");
  });

  test(`${directive}: Back returns to the place in the page`, async () => {
    await open(`${at}/coverage/calc_py.html`, "#up");
    await report.evaluate(
      () =>
        new Promise((resolve) => {
          addEventListener("scroll", () => resolve());
          scrollTo(0, 1234);
        }),
    );
    await click("#up");
    await pageShows(report, "li", "calc.py");
    await page.evaluate(() => history.back());
    await inPage(report, () => scrollY === 1234);
  });

  for (const signIn of Object.keys(SIGN_INS)) {
    test(`${directive}, ${signIn}: a page in a sub-folder has its files, and can search`, async () => {
      const docs = `/${directive}-${signIn}/docs`;
      const stranger = await fetch(`${cos.origin}${docs}/_static/theme.css`);
      assert.equal(stranger.status, signIn === "open" ? 200 : 401);
      await open(`${docs}/guide/install.html`);
      await isStyled();
      await type("input", "café & co\n");
      await pageShows(report, "li", "guide/install.html");
      await addressIs(`${docs}/search.html?q=caf%C3%A9+%26+co`);
      await click("li a");
      await pageShows(page, "title", "Installing");
    });
  }

  test(`${directive}: a page can send its visitor to another`, async () => {
    await page.goto(`${cos.origin}${at}/old.html`, { waitUntil: [] });
    await addressIs(`${at}/docs/guide/install.html`);
  });

  test(`${directive}: a page's scripts run in the usual order`, async () => {
    await open(`${at}/order.html`, "p", "interactive2");
  });

  test(`${directive}: a page keeps its mode, and is parsed behind the guard`, async () => {
    await open(`${at}/quirks.html`);
    assert.equal(await report.evaluate(() => document.compatMode), "BackCompat");
    await open(`${at}/guarded.html`);
    const seen = () => [
      document.compatMode,
      document.querySelector("link").rel,
      typeof RTCPeerConnection,
    ];
    assert.deepEqual(await report.evaluate(seen), ["CSS1Compat", "", "undefined"]);
    await open(`${at}/feed.xml`, "pre", "<feed><link>a &amp; b</link></feed>");
  });

  test(`${directive}: a browser that the guard cannot use shows the page with no scripts`, async (t) => {
    const { identifier } = await page.evaluateOnNewDocument(() => {
      delete globalThis.trustedTypes;
      Object.defineProperty(HTMLMetaElement.prototype, "content", {
        set(policy) {
          if (!policy.includes("trusted-types")) this.setAttribute("content", policy);
        },
      });
    });
    t.after(() => page.removeScriptToEvaluateOnNewDocument(identifier));
    await open(`${at}/pytest/report.html`, "p", "scripts are off");
    assert.equal(await report.evaluate(() => document.querySelector("ul").childElementCount), 0);
  });
}

test("storage behaves as the browser's own does", async () => {
  function use() {
    const storage = localStorage;
    storage.clear();
    storage.a = 1;
    storage.setItem("key", null);
    Object.defineProperty(storage, "b", { value: {} });
    const seen = [storage.a, storage.b, storage.none, typeof storage.key, storage.getItem("key")];
    seen.push(storage.length, storage.key(3), "a" in storage, sessionStorage.getItem("a"));
    storage.removeItem("key");
    delete storage.b;
    seen.push(storage.key(0), JSON.stringify(storage), `${storage}`, storage instanceof Storage);
    return [...seen, Storage.prototype.getItem.call(storage, "a")];
  }
  await page.goto(outside);
  leaks.length = 0;
  const real = await page.evaluate(use);
  await open("/frame-open/link.html");
  assert.deepEqual(await report.evaluate(use), real);
});

test("cos_frame lets the folder's files be downloaded", async () => {
  const downloadPath = tempFolder();
  await context.setDownloadBehavior({ policy: "allow", downloadPath });
  await open("/frame-cookie/docs/guide/install.html");
  for (const [link, name] of [
    ["#save", "example.html"],
    ["#archive", "all.zip"],
  ]) {
    await click(link);
    await until(() => existsSync(join(downloadPath, name)), name);
    assert.equal(
      readFileSync(join(downloadPath, name), "utf8"),
      REPORTS[`docs/_downloads/${name}`],
    );
  }
});

async function follow(href, origin = "") {
  await open(`${origin}/frame-open/link.html`);
  await report.evaluate(
    (to) => Object.assign(document.querySelector("a"), { href: to }).click(),
    href,
  );
}

test("cos_frame follows redirects within the folder", async () => {
  await follow("redirect?to=docs/guide/install.html#top");
  await addressIs("/frame-open/docs/guide/install.html#top");
});

test("cos_frame saves a file behind redirects, and offers the way back", async () => {
  const downloadPath = tempFolder();
  await context.setDownloadBehavior({ policy: "allow", downloadPath });
  await open("/frame-open/link.html");
  const link = { href: "redirect?to=redirect?to=docs/_downloads/example.html", download: "" };
  await report.evaluate((all) => Object.assign(document.querySelector("a"), all).click(), link);
  await until(() => existsSync(join(downloadPath, "example.html")), "the file");
  await press(page, "Back");
  await pageShows(report, "h1", "Link");
});

test("cos_frame stops a page that would load itself for ever", async () => {
  const tab = await context.newPage();
  await tab.goto(`${cos.origin}/frame-open/route.html#/home`, { waitUntil: [] });
  // Puppeteer's own scripts count as a click.
  const session = await tab.createCDPSession();
  const read = () =>
    session.send("Runtime.evaluate", { expression: "document.body?.innerText" }).catch(() => {});
  await until(async () => /load itself again/.test((await read())?.result.value), "the reason");
  await tab.close();
});

test("cos_frame asks before any link leads out of it", async () => {
  for (const [href, offered] of [
    ["/beside/", "/beside/"],
    ["/frame-open-not/", "/frame-open-not/"],
    ["../beside/", "/beside/"],
    ["%00", "/frame-open/%00"],
    ["%zz", "/frame-open/%zz"],
    ["..%2Fbeside/", "/frame-open/..%2Fbeside/"],
    ["..;/beside/", "/frame-open/..;/beside/"],
    [`redirect?to=${outside}/secret`, `${outside}/secret`],
    ["redirect?to=redirect?to=/beside/", "/beside/"],
    ["trusted/?secret", "/frame-open/trusted/?secret"],
    [`${outside}/agreed`, `${outside}/agreed`],
  ]) {
    await follow(href);
    assert.equal(await pageShows(page, "#link-address", ""), new URL(offered, cos.origin).href);
  }
  assert.deepEqual(leaks, []);
  await press(page, "Open link");
  const tab = await (await context.waitForTarget((each) => each.url().endsWith("/agreed"))).page();
  await pageShows(tab, "h1", "Outside");
  assert.deepEqual(await tab.evaluate(() => [opener, document.referrer]), [null, ""]);
  await tab.close();
  await page.bringToFront();
});

test("cos_frame lets a script build addresses, go to them and reload", async () => {
  await open("/frame-cookie/coverage/index.html?a=1", "li");
  await report.evaluate(() => {
    location.href = new URL("calc_py.html#t30", location.href);
  });
  await addressIs("/frame-cookie/coverage/calc_py.html#t30");
  await showsLine("t30");
  assert.match(await report.evaluate(() => crypto.randomUUID()), /^[\da-f]{8}-[\da-f]{4}-4/);
  await report.evaluate(() => {
    globalThis.old = true;
    location.reload();
  });
  await inPage(report, () => !globalThis.old && document.querySelector("#up"));
});

test("cos_frame says why a page that tried to leave is gone, and shows it again", async () => {
  leaks.length = 0;
  await open("/frame-open/link.html");
  await report.evaluate((to) => void (location.href = to), outside);
  await pageShows(page, ".panel", "only to a relative address");
  await press(page, "Show the page again");
  await pageShows(report, "h1", "Link");
  assert.deepEqual(leaks, []);
});

test("cos_frame names a policy in front that forbids its frame", async () => {
  const proxy = await listen(({ url }, response) => {
    send(cos.origin + url, { headers: { accept: "text/html" } }, (reply) => {
      response.setHeader("Content-Security-Policy", "frame-src 'self'");
      for (const [name, value] of Object.entries(reply.headers)) response.appendHeader(name, value);
      reply.pipe(response);
    }).end();
  });
  await page.goto(`${proxy}/frame-open/link.html`);
  await pageShows(page, ".panel", "Content-Security-Policy from a proxy");
});

test("a login proxy in front needs to let only tickets pass", async () => {
  let exempt;
  const proxy = await listen((request, response) => {
    const { url, headers } = request;
    if (!headers.cookie && !exempt.test(url)) return response.writeHead(403).end();
    send(cos.origin + url, { headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    }).end();
  });
  exempt = /^\/frame-open\/_cos-[0-9a-f]{32}\//;
  await open(`${proxy}/frame-open/docs/guide/install.html`);
  await isStyled();

  // With no such exception a page is still shown, though without its files.
  exempt = /^$/;
  await open(`${proxy}/frame-open/pytest/report.html?hide=skipped`, "ul", "test_b;test_a;");
  await open(`${proxy}/frame-open/coverage/calc_py.html#t150`, "#up");
  await showsLine("t150");
  await click("#up");
  await addressIs(`${proxy}/frame-open/coverage/index.html`);
});
