// Drives WebKitGTK's own browser through its WebDriver, on a display of its own.
import { findBrowser } from "../browser/browser.mjs";
import { freePort, until } from "../support/util.mjs";
import { startProgram } from "./program.mjs";

const KEYS = {
  Enter: "\ue007",
  Shift: "\ue008",
  Control: "\ue009",
  Alt: "\ue00a",
  Escape: "\ue00c",
};
const BUTTONS = { left: 0, middle: 1 };

export async function launchWebKit() {
  const screen = startProgram([
    "Xvfb",
    "-displayfd",
    "2",
    "-screen",
    "0",
    "1280x900x24",
    "-nolisten",
    "tcp",
  ]);
  const display = await screen.prints(/^(\d+)\n/m);
  const port = await freePort();
  const driver = startProgram(
    [findBrowser("WEBKIT_DRIVER", ["WebKitWebDriver"]), `--port=${port}`],
    {
      DISPLAY: `:${display}`,
    },
  );
  let base = `http://127.0.0.1:${port}`;
  async function post(path, body) {
    const reply = await fetch(base + path, { method: "POST", body: JSON.stringify(body) });
    const { value } = await reply.json();
    if (!reply.ok) throw new Error(`${path}: ${value.error} ${value.message}`);
    return value;
  }
  await until(() => fetch(`${base}/status`).catch(() => false), "WebKit's driver");
  const session = await post("/session", {
    capabilities: { alwaysMatch: { pageLoadStrategy: "none" } },
  });
  base += `/session/${session.sessionId}`;

  const act = (source, ...actions) => post("/actions", { actions: [{ ...source, actions }] });
  const mouse = { type: "pointer", id: "mouse" };
  const to = (x, y) => ({ type: "pointerMove", x, y, duration: 0 });
  return {
    version: `WebKitGTK ${session.capabilities.browserVersion}`,
    visit: (url) => post("/url", { url }),
    move: (x, y) => act(mouse, to(x, y)),
    button: (name, down) =>
      act(mouse, { type: down ? "pointerDown" : "pointerUp", button: BUTTONS[name] }),
    key: (name, down) =>
      act(
        { type: "key", id: "keys" },
        { type: down ? "keyDown" : "keyUp", value: KEYS[name] ?? name },
      ),
    /** The driver has no finger. */
    tap() {},
    bringToFront() {},
    async close() {
      await driver.stop();
      await screen.stop();
    },
  };
}
