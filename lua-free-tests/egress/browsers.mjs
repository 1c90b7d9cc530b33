// Starts browsers as people have them. Puppeteer's own settings turn off prefetch and preconnect.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import puppeteer from "puppeteer-core";
import { findBrowser, findChromium } from "../browser/browser.mjs";
import { tempFolder, until, writeFolder } from "../support/util.mjs";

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

function chromiumCommand() {
  const found = findChromium();
  return [
    found === "/usr/bin/chromium" && existsSync(DEBIAN_CHROMIUM) ? DEBIAN_CHROMIUM : found,
    `--user-data-dir=${tempFolder()}`,
    "--no-sandbox",
    "--no-first-run",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-loopback-in-peer-connection",
  ];
}

function firefoxCommand() {
  const lines = Object.entries(FIREFOX_PREFERENCES).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
  );
  const profile = writeFolder("profile", { "user.js": lines.join("") });
  return [findBrowser("FIREFOX", ["firefox-esr", "firefox"]), "--no-remote", "--profile", profile];
}

const BROWSERS = {
  Chromium: { command: chromiumCommand, protocol: "cdp", path: "" },
  Firefox: { command: firefoxCommand, protocol: "webDriverBiDi", path: "/session" },
};

/** Resolves to { page, version, crashes, close }. */
export async function launch(name) {
  const { command, protocol, path } = BROWSERS[name];
  const args = [...command(), "--headless", "--remote-debugging-port=0", "about:blank"];
  const child = spawn("setpriv", ["--pdeathsig", "KILL", ...args], {
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  const ended = once(child, "close");
  let output = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (output += text));
  const listening = () => {
    if (child.exitCode !== null) throw new Error(`${name} did not start:\n${output}`);
    return /listening on (ws:\S+)\n/.exec(output)?.[1];
  };
  const browser = await puppeteer.connect({
    browserWSEndpoint: (await until(listening, name, 180_000)) + path,
    protocol,
    networkEnabled: false,
    defaultViewport: null,
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  let crashes = 0;
  if (protocol === "cdp") {
    const session = await browser.target().createCDPSession();
    session.on("Target.targetCrashed", () => crashes++);
    await session.send("Target.setDiscoverTargets", { discover: true });
  }
  return {
    page,
    /** How many frames have lost their process. */
    crashes: () => crashes,
    version: await browser.version(),
    async close() {
      await browser.disconnect();
      process.kill(-child.pid, "SIGKILL");
      child.stderr.destroy();
      await ended;
    },
  };
}
