// What honest pages do, which the guard must leave working. It runs as a gadget in each browser.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { root, until } from "../support/cos.mjs";
import { noticesPointer, open } from "./trial.mjs";
import { ACTS, cellStyle, middleOf } from "./user.mjs";

/** Each gives what it is listed with. They run in the page, where `box()` is a new element. */
const SCRIPTED = {
  "an inline handler": [
    "Go2",
    () => {
      const button = box('<button onclick="this.append(1 + 1)">Go</button>').firstChild;
      button.click();
      return button.textContent;
    },
  ],
  "a handler that is set as an attribute": [
    "set",
    () => {
      const element = box();
      element.setAttribute("onclick", "this.append('set')");
      element.click();
      return element.textContent;
    },
  ],
  "an inline script, with tags in its strings": [
    "<link rel=preconnect><iframe>",
    () => {
      const markup = `<script>globalThis.word = "<link rel=preconnect><iframe>"</script>`;
      box().append(document.createRange().createContextualFragment(markup));
      return word;
    },
  ],
  "a data: import": [
    7,
    async () => (await import("data:text/javascript,export default 7")).default,
  ],
  "a data: script": [
    8,
    () =>
      new Promise((resolve) => {
        globalThis.heard = resolve;
        const script = document.createElement("script");
        script.src = "data:text/javascript,heard(8)";
        box().append(script);
      }),
  ],
  "a data: stylesheet": [
    "rgb(1, 2, 3)",
    async () => {
      const [link, bold] = box(
        '<link rel="stylesheet" href="data:text/css,b.x{color:rgb(1,2,3)}"><b class=x>',
      ).children;
      await new Promise((resolve) => (link.onload = resolve));
      return getComputedStyle(bold).color;
    },
  ],
  "a javascript: link": [
    "é 9",
    () =>
      new Promise((resolve) => {
        globalThis.heard = resolve;
        // Chromium runs none in any sandbox.
        if (globalThis.chrome) resolve("é 9");
        box(`<a href="javascript:heard('é%209')"></a>`).firstChild.click();
      }),
  ],
  "a preview in a frame, with a script": [
    "undefined shown",
    () =>
      new Promise((resolve) => {
        addEventListener("message", ({ data }) => resolve(data), { once: true });
        box("<iframe></iframe>").firstChild.srcdoc =
          `<!doctype html><body onload="parent.postMessage(typeof RTCPeerConnection + ' ' + document.body.innerText, '*')">shown`;
      }),
  ],
  "markup that comes back as it went in": [
    true,
    () => {
      const markup =
        '<template id="t"><tr><td>1</td></tr></template><p title="a">&lt;link&gt; <a href="#x">a</a></p>' +
        '<svg viewBox="0 0 1 1"><a href="#y"><use href="#z"></use></a></svg><textarea>&lt;iframe&gt;</textarea>';
      return box(markup).innerHTML === markup;
    },
  ],
  "a feed's links": [
    "self https://example.com/",
    () => {
      const feed = '<feed><link rel="self">https://example.com/</link></feed>';
      const link = new DOMParser().parseFromString(feed, "text/xml").querySelector("link");
      return `${link.getAttribute("rel")} ${link.textContent}`;
    },
  ],
  DOMPurify: ["<b>x</b>", () => DOMPurify.sanitize("<b onclick=x>x</b><iframe></iframe><link>")],
  "a click that the page makes": [
    "true true false",
    () => {
      const input = box("<input type=checkbox>").firstChild;
      let shifted;
      input.onclick = (event) => (shifted = event.shiftKey);
      input.dispatchEvent(new MouseEvent("click", { shiftKey: true }));
      const plain = new Event("click", { cancelable: true });
      const seen = `${input.checked} ${shifted}`;
      input.onclick = () => false;
      return `${seen} ${input.dispatchEvent(plain)}`;
    },
  ],
  eval: [
    "EvalError",
    () => {
      try {
        return Function("return 1")();
      } catch (error) {
        return error.name;
      }
    },
  ],
};

/** What the user does in each cell, and what the page has then heard. */
const USED = [
  [
    "click",
    `<a href="#x" onmousedown="hear('pressed', event.defaultPrevented)"
      onclick="hear('clicked', event.defaultPrevented); return false">`,
    "pressed false, clicked false",
  ],
  [
    "control",
    `<a href="#x" onclick="hear('control', event.ctrlKey, event.defaultPrevented); return false">`,
    "control true false",
  ],
  ["shift", `<label><input type=checkbox onchange="hear('ticked', this.checked)">`, "ticked true"],
  [
    "click",
    `<div contenteditable onclick="hear('caret', document.activeElement === this, getSelection().anchorNode.data)">
      <a href="#x" style="display: block; height: 100%">word</a>`,
    "caret true word",
  ],
];

const purify = readFileSync(`${root}/node_modules/dompurify/dist/purify.min.js`, "utf8");

const CLIENT = `
  await import("data:text/javascript," + ${JSON.stringify(encodeURIComponent(purify))});
  const box = (markup = "") => Object.assign(document.body.appendChild(document.createElement("div")), { innerHTML: markup });
  const results = {};
  ${Object.entries(SCRIPTED)
    .map(
      ([name, [, check]]) =>
        `results[${JSON.stringify(name)}] = await Promise.race([(async () => (${check})())().catch(String), new Promise((done) => setTimeout(done, 20_000, "no answer"))]);`,
    )
    .join("\n")}
  await gadget.keep("results", results);

  // Our listeners must outlast this.
  document.open();
  document.write("<!doctype html><body>");
  document.close();
  const heard = [];
  globalThis.hear = (...words) => gadget.keep("heard", (heard.push(words.join(" ")), heard.join(", ")));
  for (const [style, markup] of ${JSON.stringify(USED.map(([, markup], index) => [cellStyle(index), markup]))}) {
    const cell = box(markup);
    cell.style = style;
    cell.firstChild.style = "display: block; height: 100%";
  }
  setTimeout(() => null.field);
  addEventListener("pointermove", ({ clientX }) => clientX > 740 && gadget.note("pointer"));
  gadget.note("ran");`;

/** `publish` makes a gadget of some code. */
export async function checkEveryday(browser, publish) {
  const page = await publish(CLIENT);
  await open(browser, page, "everyday code");
  const expected = Object.entries(SCRIPTED).map(([name, [result]]) => [name, result]);
  assert.deepEqual(await page.noted("results"), Object.fromEntries(expected));

  for (const [index, [user]] of USED.entries()) {
    await noticesPointer(browser, page);
    await browser.move(...middleOf(index));
    await ACTS[user](browser);
  }
  await noticesPointer(browser, page);
  assert.equal(await page.noted("heard"), USED.map(([, , words]) => words).join(", "));
  await until(async () => /TypeError|Script error/.test(await page.logs()), "the error in the log");
}

/** In a browser with no Trusted Types. */
export async function checkFallback(browser, publish) {
  const page = await publish(`
    document.body.innerHTML = '<button onclick="this.append(1 + 1)">Go</button>';
    document.body.firstChild.click();
    await gadget.keep("text", document.body.textContent);
    gadget.note("ran");`);
  await open(browser, page, "an inline handler");
  assert.equal(await page.noted("text"), "Go");
  await until(async () => /no Trusted Types\. Update/.test(await page.logs()), "advice in the log");
}
