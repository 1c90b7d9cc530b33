// The sandbox levels: which one a gadget gets, and what works at each. Every address is our own.
import assert from "node:assert/strict";
import { test } from "node:test";
import { root, until } from "../support/cos.mjs";
import {
  gadgetFrame,
  gadgetShows,
  inGadget,
  inPage,
  pageShows,
  press,
  startBrowser,
} from "./browser.mjs";

const mount = (level) => `location /${level}/ { cos_ui ${level}; cos_pass @LINK@; }`;
const { cos, profile } = await startBrowser({
  nginx: (conf) => conf.replace("location / {", `${mount("loose")} ${mount("strict")} $&`),
});
const context = await profile("alice");
const page = await context.newPage();

async function open(ui, client, base = "/loose") {
  const id = await cos.push("page", { "gadget.json": JSON.stringify({ ui }), "client.js": client });
  await page.goto(`${cos.origin}${base}/g/${id}`);
  return id;
}

const logShows = (id, pattern) =>
  until(async () => pattern.test(await cos.ctl("logs", id)), `${pattern} in the log`);

const click = (selector) => gadgetFrame(page).locator(selector).click();

test("a gadget gets the level that it asks for, within cos_ui", async () => {
  const client = `document.body.append("level " +
    (typeof fetch === "undefined" ? "strict" : globalThis.RTCPeerConnection ? "open" : "sealed"))`;
  for (const [base, ui, level, warned] of [
    ["/loose", "loose", "sealed"],
    ["/loose", undefined, "sealed"],
    ["", "loose", "sealed"],
    ["", "strict", "strict"],
    ["/strict", "loose", "strict", /strict level, not sealed/],
    ["/strict", undefined, "strict", /strict level, not sealed/],
  ]) {
    const id = await open(ui, client, base);
    assert.equal((await gadgetShows(page, "body", "level")).trim(), `level ${level}`);
    assert.equal(page.mainFrame().childFrames()[0].url().endsWith("/strict"), level === "strict");
    if (warned) await logShows(id, warned);
  }
});

test("a level that does not exist is refused at the push", async () => {
  for (const ui of ["Strict", "", null, ["strict"]]) {
    await assert.rejects(open(ui, ""), /ui in gadget.json must be "loose", "sealed" or "strict"/);
  }
});

const ADDRESS = `${cos.origin}/healthz?<b>=é`;

const EVERYDAY = `
  document.body.innerHTML = '<form><input name=word><input type=checkbox name=box><button id=send>Send</button></form>' +
    '<a target=_blank><b>Out</b></a> <button id=copy>Copy</button> <button id=full>Full</button> <p></p>';
  const $ = (selector) => document.querySelector(selector);
  const say = (text) => ($("p").textContent = text);
  $("a").href = ${JSON.stringify(ADDRESS)};
  $("b").onclick = (event) => event.stopPropagation();
  $("form").onsubmit = () => say("sent " + [...new FormData($("form"))].join(" "));
  $("input").onpaste = (event) => say("pasted " + event.clipboardData.getData("text"));
  $("#copy").onclick = () => navigator.clipboard.writeText("by " + $("a").target + LEVEL).then(() => say("copied"), say);
  $("#full").onclick = () => document.documentElement.requestFullscreen().catch(say);`;

for (const level of ["sealed", "strict"]) {
  test(`copy and paste, forms, full screen and links work at ${level}`, async () => {
    await open(level, EVERYDAY.replace("LEVEL", `"${level}"`));
    await gadgetShows(page, "form", "Send");

    await click("#copy");
    await gadgetShows(page, "p", "copied");
    await click("input");
    await page.keyboard.press("v", { commands: ["Paste"] });
    await gadgetShows(page, "p", `pasted by _blank${level}`);
    await click("[type=checkbox]");
    await click("#send");
    await gadgetShows(page, "p", `sent word,by _blank${level} box,on`);

    await click("#full");
    await inPage(page, () => document.querySelector("#fullscreen:popover-open") !== null);
    await inGadget(page, () => document.fullscreenElement === document.documentElement);

    await gadgetFrame(page).$eval("b", (link) => link.click());
    const { href } = new URL(ADDRESS);
    assert.equal(await pageShows(page, "#link[open] code", "healthz"), href);
    await inPage(page, () => !document.querySelector(":fullscreen, :popover-open"));
    assert.equal((await context.pages()).length, 1, "nothing opens before the user agrees");
    await press(page, "Open link");
    const tab = await (await context.waitForTarget((target) => target.url() === href)).page();
    assert.deepEqual(await tab.evaluate(() => [opener, document.referrer]), [null, ""]);
    await tab.close();
  });
}

test("the shell offers only a plain address that the user asked for, and one at a time", async () => {
  const refused = {
    "javascript:alert(1)": /only whole http, https and mailto .*: javascript:/,
    [cos.origin.replace("//", "//name@")]: /user name or a password/,
    [`${cos.origin}/${"x".repeat(2048)}`]: /longer than 2048/,
    [`${cos.origin}/unasked`]: /had not just clicked .*unasked/,
  };
  // Whatever the test runs in a page counts as the user's doing, so this is a new one.
  const tab = await context.newPage();
  const id = await cos.push("links", {
    "client.js": `for (const url of ${JSON.stringify(Object.keys(refused))}) open(url);
      document.body.innerHTML = "<button>Go</button>";
      onclick = () => { open("${cos.origin}/first"); open("${cos.origin}/second"); };`,
  });
  await tab.goto(`${cos.origin}/g/${id}`);
  for (const pattern of Object.values(refused)) await logShows(id, pattern);

  await tab.evaluate(() => {
    new MutationObserver(() => {
      globalThis.heldBack ??= document.querySelector("#link button:last-child")?.disabled;
    }).observe(document.body, { childList: true });
  });
  await gadgetFrame(tab).click("button");
  await pageShows(tab, "#link", "/first");
  assert.equal(await tab.evaluate(() => heldBack), true, "a double click cannot agree");
  await press(tab, "Cancel");
  await inPage(tab, () => !document.querySelector("#link"));
  assert.equal((await context.pages()).length, 2);
  await tab.close();
});

test("strict code has no network, no real global object and frozen built-ins", async () => {
  await open(
    "strict",
    `// Neither <!-- this --> nor import("this") is code.
    const outcome = (attempt) => { try { return String(attempt()); } catch (error) { return error.name; } };
    const self = await new Promise((resolve) => setTimeout(function () { resolve(this); }));
    document.body.textContent = JSON.stringify([
      [typeof fetch, typeof WebSocket, typeof Worker, typeof importScripts, typeof postMessage, typeof self],
      Function("return typeof fetch")(),
      outcome(() => setTimeout.constructor("return this")),
      outcome(() => (Array.prototype.push = null)),
      "<!-- import(x) -->",
    ]);`,
  );
  assert.deepEqual(JSON.parse(await gadgetShows(page, "body", "undefined")), [
    Array(6).fill("undefined"),
    "undefined",
    "TypeError",
    "TypeError",
    "<!-- import(x) -->",
  ]);
});

test("strict draws nothing that can carry an address, and says what it left out", async () => {
  const url = `${cos.origin}/marked`;
  const markup = `
    <style>@import url(${url}); @font-face { font-family: f; src: url(${url}) }
      @media all { p { color: rgb(1, 2, 3); background: url(${url}); b { cursor: url(${url}), auto } } }
      @keyframes k { to { mask: url(${url}) } }
      b { list-style: url(${url}); border-image: url(${url}); content: image-set("${url}" 1x) }
      i { background-image: var(--picture); filter: \\75rl(${url}) }</style>
    <img src="${url}"><link rel="preconnect" href="${url}"><meta http-equiv="refresh" content="0;${url}">
    <iframe src="${url}"></iframe><script src="${url}"></script><base href="${url}">
    <form action="${url}" name="body"><input type="image" src="${url}" formaction="${url}"></form>
    <svg><use href="${url}"></use><rect fill="\\75rl(${url})" stroke="red"></rect></svg>
    <a href="${url}" ping="${url}" onclick="'${url}'">a</a>
    <p style="margin: 7px; background-image: url(${url})">kept</p>`;
  const id = await open(
    "strict",
    `document.body.innerHTML = ${JSON.stringify(markup)};
    document.querySelector("a").setAttribute("href", "${url}2");
    document.querySelector("form").setAttribute("action", "${url}2");
    document.querySelector("svg").style.maskImage = "url(${url})";
    document.querySelector("img").remove();
    document.querySelector("p").append(" and added");`,
  );
  await gadgetShows(page, "p", "kept and added");
  const drawn = await inGadget(page, () => {
    const copy = document.body.cloneNode(true);
    for (const inert of copy.querySelectorAll("template")) inert.remove();
    const rules = document.adoptedStyleSheets.flatMap((sheet) => [...sheet.cssRules]);
    const { color, margin } = getComputedStyle(document.querySelector("p"));
    return { all: copy.innerHTML + rules.map((rule) => rule.cssText), color, margin };
  });
  assert.doesNotMatch(drawn.all, /marked|var\(|name=/);
  assert.match(drawn.all, /<rect stroke="red">/);
  assert.deepEqual([drawn.color, drawn.margin], ["rgb(1, 2, 3)", "7px"]);
  for (const what of [
    "element <img>",
    "attribute action of <form>",
    "rule @font-face",
    "style cursor",
  ]) {
    await logShows(id, new RegExp(`does not allow .*${what}`));
  }
});

test("strict pages follow their markup, their controls and their dialogs", async () => {
  const client = () => {
    document.body.innerHTML = `<style>div > b { width: 5px }</style><!-- two
      lines --><div><b title="a>b">1 < 2 &times; 3 > 0 &amp;lt;</b></div>
      <select><option>one</option><option value="2">two</option></select>
      <input type="radio" name="r" checked><input type="radio" name="r" id="second">
      <dialog><form method="dialog"><button>Close</button></form></dialog><output></output>`;
    const $ = (selector) => document.querySelector(selector);
    const report = () => {
      const ticks = [...document.querySelectorAll("input")].map((box) => box.checked);
      $("output").textContent = `${$("select").value} ${ticks} ${$("dialog").open}`;
    };
    $("select").value = "2";
    $("#second").onchange = () => $("dialog").showModal();
    $("dialog").ontoggle = report;
    report();
  };
  await open("strict", `(${client})()`);
  await gadgetShows(page, "output", "2 true,false false");
  const drawn = await inGadget(page, () => {
    const bold = document.querySelector("b");
    const [rule] = document.adoptedStyleSheets[0].cssRules;
    return [
      bold.title,
      bold.parentNode.textContent,
      rule.selectorText,
      document.querySelector("select").value,
    ];
  });
  assert.deepEqual(drawn, ["a>b", "1 < 2 × 3 > 0 &lt;", "div > b", "2"]);
  await gadgetFrame(page).select("select", "one");
  await click("#second");
  await gadgetShows(page, "output", "one false,true true");
  await click("dialog button");
  await gadgetShows(page, "output", "one false,true false");
});

test("strict errors reach the log with their line", async () => {
  const id = await open(
    "strict",
    `document.body.innerHTML = "<button>Go</button>";
    document.querySelector("button").onclick = () => null.field;
    console.log("hello", { n: 1 });
    Promise.reject(new Error("nobody caught me"));
    missing();`,
  );
  await gadgetShows(page, "button", "Go");
  await click("button");
  await logShows(id, /Uncaught TypeError: .*null.* \(client\.js:2\)/);
  await logShows(id, /hello \{"n":1\} \(client\.js:3\)/);
  await logShows(id, /nobody caught me \(client\.js:4\)/);
  await logShows(id, /Uncaught \w+Error: missing .* \(client\.js:5\)/);

  const broken = await open("strict", `await import("./other.js");`);
  await pageShows(page, "[role=status]", `cosctl logs ${broken}`);
  await logShows(broken, /SyntaxError/);
});

test("the strict example works, and follows its server through a restart", async () => {
  const id = await cos.ctl("--as", "alice", "push", `${root}/docs/strict-example`);
  await page.goto(`${cos.origin}/g/${id}`);
  await gadgetShows(page, "#expenses", "Nothing yet");
  for (const [name, text] of Object.entries({ who: "<alice>", what: "Lunch", amount: "30\n" })) {
    await gadgetFrame(page).type(`[name=${name}]`, text);
  }
  await gadgetShows(page, "#expenses", "Lunch, paid by <alice>30.00");
  await inGadget(
    page,
    () => document.activeElement.name === "who" && !document.activeElement.value,
  );

  await cos.kill("cosd");
  await cos.connect(id).add({ who: "bob", what: "Tea", cents: 1000 });
  await gadgetShows(page, "#balances", "bob owes10.00");
  await click("[aria-label='Remove Tea']");
  await inGadget(page, () => !document.body.textContent.includes("bob"));
  assert.doesNotMatch(await cos.ctl("logs", id), /not allow|Uncaught/);
});
