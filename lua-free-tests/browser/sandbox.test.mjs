// What client.js can and cannot do, and what of it reaches the log. Every address is our own nginx.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/cos.mjs";
import { gadgetFrame, gadgetShows, inGadget, pageShows, startBrowser } from "./browser.mjs";

const { cos, profile } = await startBrowser();
const page = await (await profile("alice")).newPage();

const SERVER = `import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  echo(value) { return value; }
  fail() { throw new RangeError("from the server"); }
}`;

async function open(client) {
  const id = await cos.push("page", { "server.js": SERVER, "client.js": client });
  await page.goto(`${cos.origin}/g/${id}`);
  return id;
}

/** Runs a function as client.js. The debugger's own evaluation would be exempt from the policy. */
async function runAsGadget(code, ...args) {
  await open(`globalThis.result = [await (${code})(...${JSON.stringify(args)})];`);
  return (await inGadget(page, () => globalThis.result))[0];
}

const logShows = (id, pattern) =>
  until(async () => {
    const log = await cos.ctl("logs", id);
    return pattern.test(log) && log;
  }, `${pattern} in the log`);

test("client.js is a module with gadget, RpcTarget and RpcStub", async () => {
  const result = await runAsGadget(async () => {
    class Adder extends RpcTarget {
      add(a, b) {
        return a + b;
      }
    }
    gadget[Symbol.dispose]();
    return [
      typeof import.meta,
      gadget instanceof RpcStub,
      await new RpcStub(new Adder()).add(1, 2),
      await gadget.echo(new Adder()).add(3, 4),
      [...(await gadget.dup().echo(Uint8Array.of(1, 255)))],
      await gadget.echo(gadget).echo("passed itself"),
    ];
  });
  assert.deepEqual(result, ["object", true, 3, 7, [1, 255], "passed itself"]);
});

test("code that looks like markup stays code", async () => {
  const text = `</script><script>parent.broken = 1</script><!--<script>"'&amp;$& é`;
  await open(`document.body.textContent = ${JSON.stringify(text)}; // </script><h1>out`);
  assert.equal(await gadgetShows(page, "body", "broken"), text);
  assert.equal(await gadgetFrame(page).$("h1"), null);
});

test("the gadget has no origin, no storage, no WebRTC and no hold on other windows", async () => {
  const result = await runAsGadget(() => {
    const outcome = (attempt) => {
      try {
        return String(attempt());
      } catch (error) {
        return error.name;
      }
    };
    return [
      () => origin,
      () => document.open("about:blank", "_blank", ""),
      () => typeof RTCPeerConnection + typeof webkitRTCPeerConnection,
      () => document.cookie,
      () => localStorage,
      () => parent.document,
      () => top.document,
      () => (top.location.href = "about:blank"),
      () =>
        document.body.appendChild(document.createElement("iframe")).contentWindow.RTCPeerConnection,
    ].map(outcome);
  });
  assert.deepEqual(result, [
    "null",
    "null",
    "undefinedundefined",
    ...Array(6).fill("SecurityError"),
  ]);
  for (const frame of [page.mainFrame(), page.mainFrame().childFrames()[0]]) {
    assert.equal(
      await frame.$eval("iframe", (node) => node.sandbox.value),
      "allow-scripts allow-forms",
    );
  }
});

test("the log says what to do in place of eval", async () => {
  const id = await open(`try { eval("1"); } catch {}`);
  await logShows(id, /eval.* was blocked\. Write a function/);
});

test("the frame's policy stops requests", async () => {
  const blocked = await runAsGadget(async (url) => {
    const violation = (attempt) =>
      new Promise((resolve) => {
        document.onsecuritypolicyviolation = (event) => resolve(event.effectiveDirective);
        attempt();
      });
    return [
      await violation(() => fetch(url).catch(() => {})),
      await violation(() => Object.assign(new Image(), { src: url })),
    ];
  }, `${cos.origin}/healthz`);
  assert.deepEqual(blocked, ["connect-src", "img-src"]);
});

test("a port is taken once, and only from the parent", async () => {
  await open(`document.body.append("host")`);
  await gadgetShows(page, "body", "host");
  // A second /frame, which has no port yet, beside the running gadget.
  await page.evaluate(async () => {
    const frame = Object.assign(document.createElement("iframe"), { src: "/frame" });
    await new Promise((resolve) =>
      document.body.appendChild(frame).addEventListener("load", resolve),
    );
  });
  const middle = page.mainFrame().childFrames()[1];
  await middle.evaluate(() => {
    globalThis.offers = 0;
    addEventListener("message", () => offers++);
  });
  const offer = (text) => {
    const { port1, port2 } = new MessageChannel();
    port1.postMessage({ type: "start", code: `document.body.append("${text}")` });
    top.frames[1].postMessage(null, "*", [port2]);
  };
  const received = (count) => until(async () => (await middle.evaluate(() => offers)) === count);

  await gadgetFrame(page).evaluate(offer, "from the gadget");
  await received(1);
  await page.evaluate(offer, "from the parent");
  await page.evaluate(offer, "from the parent again");
  await received(3);
  assert.equal(await middle.$$eval("iframe", (frames) => frames.length), 1);
  const shown = () =>
    middle
      .childFrames()[0]
      ?.evaluate(() => document.body?.textContent.trim())
      .catch(() => "");
  assert.equal(await until(shown), "from the parent");
});

test("the shell bounds and checks what a gadget sends on its stolen port", async () => {
  const id = await open(`
    const post = MessagePort.prototype.postMessage;
    let port;
    MessagePort.prototype.postMessage = function () { port = this; };
    console.log();
    MessagePort.prototype.postMessage = post;
    for (const junk of [null, 7, "text", [], { type: "log" }, { type: "log", level: "log", text: {} }]) {
      port.postMessage(junk);
    }
    top.postMessage({ type: "log", level: "log", text: "by window" }, "*");
    port.postMessage({ type: "log", level: "forged", text: "bad level" });
    port.postMessage({ type: "log", level: "log", text: "lone \\ud800 nul \\0" });
    port.postMessage({ type: "log", level: "log", text: "x".repeat(1e6) });
    for (let i = 0; i < 5000; i++) port.postMessage({ type: "log", level: "log", text: "flood" });
    port.postMessage({ type: "log", level: "error", text: "the last word" });`);
  await logShows(id, /were dropped/);
  await logShows(id, /the last word/);
  const texts = (await cos.api().authenticate().openGadget(id).getLogs()).map(({ text }) => text);
  assert.deepEqual(texts.slice(0, 3), ["lone \ufffd nul \ufffd", "x".repeat(2000), "flood"]);
  assert.ok(texts.length < 500, `${texts.length} entries`);
});

test("forms submit, and clicked links do not take the gadget away", async () => {
  const id = await open(`
    document.body.innerHTML = '<form><button>Go</button></form><a id=away href="healthz">a</a> <a id=here href="#end">b</a>';
    document.forms[0].onsubmit = () => document.body.append("submitted");`);
  await gadgetShows(page, "body", "Go");
  for (const selector of ["#away", "#here", "button"]) await gadgetFrame(page).click(selector);
  await gadgetShows(page, "body", "submitted");
  assert.equal(await gadgetFrame(page).evaluate(() => location.hash), "#end");
  const closed = await gadgetFrame(page).evaluate(() => {
    document.body.innerHTML = "<dialog open><form method=dialog></form></dialog>";
    document.forms[0].requestSubmit();
    return !document.querySelector("dialog").open;
  });
  assert.ok(closed, "a dialog's form still closes it");
  await logShows(id, /A link was not opened, as only whole .*: healthz/);
});

test("console output and errors reach cosctl logs with their line", async () => {
  const id = await open(`document.body.append("drawn");
    console.log("hello", { n: 1n }, new Set([2]));
    setTimeout(() => null.field);
    Promise.reject(new Error("nobody caught me"));
    (async () => await gadget.fail())();
    setTimeout(() => { throw "a string"; });
    console.error("long", "x".repeat(1e5));
    await gadget.echo(); missing();`);
  for (const pattern of [
    /hello \{"n":"1"\} \[2\] \(client\.js:2\)/,
    /Uncaught TypeError: .* \(client\.js:3\)/,
    /Unhandled rejection: Error: nobody caught me \(client\.js:4\)/,
    /Unhandled rejection: RangeError: from the server \(client\.js:5\)/,
    /Uncaught a string \(client\.js:6\)/,
    /long x+… \(client\.js:7\)/,
    /Uncaught ReferenceError: missing .* \(client\.js:8\)/,
  ]) {
    await logShows(id, pattern);
  }
  assert.equal(await page.$eval("[role=status]", (bar) => bar.textContent), "");
});

for (const [name, code, pattern] of [
  [
    "a syntax error",
    "// one\r\n// two\r\nlet = = 3;\r\n",
    /SyntaxError: Unexpected .* \(client\.js:3\)/,
  ],
  ["an import", `import "./other.js";`, /client\.js can import only data: modules/],
]) {
  test(`${name} is logged, and the empty page says where to look`, async () => {
    const id = await open(code);
    await pageShows(page, "[role=status]", `cosctl logs ${id}`);
    await logShows(id, pattern);
    await gadgetFrame(page).evaluate(() => document.body.append("drawn late"));
    await until(() => page.$eval("[role=status]", (bar) => bar.textContent === ""));
  });
}
