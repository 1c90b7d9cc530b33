// Starts browsers as people have them. Puppeteer's own settings turn off prefetch and preconnect.
import { existsSync } from "node:fs";
import puppeteer from "puppeteer-core";
import { findBrowser, findChromium } from "../browser/browser.mjs";
import { writeFolder } from "../support/util.mjs";
import { startProgram } from "./program.mjs";
import { launchWebKit } from "./webkit.mjs";

/** Debian's `chromium` is a script that turns pings off, and then runs this. */
const DEBIAN_CHROMIUM = "/usr/lib/chromium/chromium";

const FIREFOX_PREFERENCES = {
  "remote.prefs.recommended": false,
  // These three let probes fire that would not on loopback, or by default.
  "network.manage-offline-status": false,
  "media.peerconnection.ice.loopback": true,
  "browser.send_pings": true,
  // These keep Firefox from pages, requests and processes of its own.
  "browser.aboutwelcome.enabled": false,
  "browser.newtabpage.enabled": false,
  "browser.startup.homepage_override.mstone": "ignore",
  "termsofuse.bypassNotification": true,
  "datareporting.policy.dataSubmissionEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.trr.mode": 5,
  "dom.ipc.processPrelaunch.enabled": false,
};

function chromiumCommand(preferences = {}) {
  const found = findChromium();
  const profile = writeFolder("profile", { "Default/Preferences": JSON.stringify(preferences) });
  return [
    found === "/usr/bin/chromium" && existsSync(DEBIAN_CHROMIUM) ? DEBIAN_CHROMIUM : found,
    `--user-data-dir=${profile}`,
    "--no-sandbox",
    "--no-first-run",
    "--window-size=1200,800",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-loopback-in-peer-connection",
  ];
}

function firefoxCommand(preferences) {
  const lines = Object.entries({ ...FIREFOX_PREFERENCES, ...preferences }).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
  );
  const profile = writeFolder("profile", { "user.js": lines.join("") });
  return [findBrowser("FIREFOX", ["firefox-esr", "firefox"]), "--no-remote", "--profile", profile];
}

async function launchWithPuppeteer(command, protocol, path) {
  const program = startProgram([
    ...command,
    "--headless",
    "--remote-debugging-port=0",
    "about:blank",
  ]);
  const browser = await puppeteer.connect({
    browserWSEndpoint: (await program.prints(/listening on (ws:\S+)\n/)) + path,
    protocol,
    protocolTimeout: 60_000,
    networkEnabled: false,
    defaultViewport: null,
  });
  const page = await browser.newPage();
  const { mouse, keyboard, touchscreen } = page;
  return {
    version: await browser.version(),
    // It does not wait for the page to load, since a probe may leave it first.
    visit: (url) => void page.goto(url, { timeout: 0 }).catch(() => {}),
    move: (x, y) => mouse.move(x, y),
    button: (button, down) => (down ? mouse.down({ button }) : mouse.up({ button })),
    key: (name, down) => (down ? keyboard.down(name) : keyboard.up(name)),
    tap: (x, y) => touchscreen.tap(x, y),
    bringToFront: () => page.bringToFront(),
    async close() {
      await browser.disconnect();
      await program.stop();
    },
  };
}

export const launchers = {
  Chromium: (preferences) => launchWithPuppeteer(chromiumCommand(preferences), "cdp", ""),
  Firefox: (preferences) =>
    launchWithPuppeteer(firefoxCommand(preferences), "webDriverBiDi", "/session"),
  WebKit: launchWebKit,
};
