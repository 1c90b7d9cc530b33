// Home, and the controls around a gadget, off the straight way. It all runs below a sub-path.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { tempFolder, until } from "../support/cos.mjs";
import { startService } from "../support/service.mjs";
import {
  gadgetFrame,
  gadgetShows,
  inGadget,
  inPage,
  openTab,
  pageShows,
  press,
  pressNamed,
  startBrowser,
  submit,
  textsOf,
} from "./browser.mjs";
import { HOSTILE } from "./library.mjs";
import { DESKTOP, review } from "./review.mjs";
import {
  choose,
  clickOn,
  confirm,
  downloadOf,
  editorShows,
  noMarkup,
  openMenu,
  openTool,
  outcome,
  rewrite,
} from "./workbench.mjs";

const base = "/tools/cos";
const { cos, profile } = await startBrowser({
  base,
  nginx: (conf) => conf.replace("location / {", `location ${base}/ {`),
});
const home = cos.origin + base;
const sink = await startService(() => "leaked");
after(() => sink.stop());
const alice = cos.api().authenticate();
const page = await (await profile("alice")).newPage();
await page.setViewport(DESKTOP);
page.on("dialog", (dialog) => dialog.accept());

const says = (text) => `document.body.append(${JSON.stringify(text)});`;

async function open(files, { title = "Trial", tool = "" } = {}) {
  const id = await alice.createGadget({ title, files });
  await page.bringToFront();
  await page.goto(`${home}/g/${id}${tool}`);
  await pageShows(page, "#bar h1", title);
  return { id, api: await alice.openGadget(id) };
}

async function exported(label) {
  await openMenu(page, "Export");
  return downloadOf(page, () => choose(page, label));
}

test("Home pages and searches a long list, and imports what is dropped on it", async () => {
  const bob = cos.api(await cos.bearer("bob")).authenticate();
  const files = { "client.js": says("imported") };
  for (let n = 0; n < 120; n++) await bob.createGadget({ title: `Report ${n}`, files });
  const tab = await openTab(await profile("bob"), `${home}/`);
  await pageShows(tab, "#gadgets", "Report 119");
  assert.ok((await textsOf(tab, "#gadgets li")).length <= 100);
  await press(tab, "Next");
  await pageShows(tab, "#gadgets", "Report 19 ");
  await tab.type("[name=query]", "7 report 11");
  await inPage(tab, () => document.querySelectorAll("#gadgets li").length === 1);
  await pageShows(tab, "#gadgets", "Report 117");

  const source = alice.openGadget(await alice.createGadget({ title: "Report 11 and 7", files }));
  const [good, bad] = ["good.gadget", "bad.gadget"].map((name) => join(tempFolder(), name));
  writeFileSync(good, await source.exportArchive());
  writeFileSync(bad, "not an archive");
  const session = await tab.createCDPSession();
  const data = { items: [], files: [good, bad], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 400, y: 300, data });
  }
  await outcome(tab, "Imported 1 gadget. bad.gadget was not imported.");
  await clickOn(tab, "#gadgets a", "Report 11 and 7");
  await gadgetShows(tab, "body", "imported");
  await tab.close();
});

test("hostile titles, file names, code, logs and Markdown stay text", async () => {
  const client = `console.error(${JSON.stringify(HOSTILE)}); console.log("a\\u202eb");`;
  const name = "<b>x.md";
  const { api } = await open({ "client.js": client, [name]: HOSTILE }, { title: HOSTILE });
  await api.share({ user: "<b>eve", role: "use" });
  await press(page, "Build");
  await openTool(page, "Console");
  await pageShows(page, "#log .bad", HOSTILE);
  await pageShows(page, "#log", "aU+202Eb");
  await noMarkup(page);
  await openTool(page, "Versions");
  await clickOn(page, ".option", "Version 1");
  await pageShows(page, ".changes", `${name} Added+${HOSTILE}`);
  await press(page, "Share");
  await pageShows(page, "#access", "<b>eve");
  await noMarkup(page);

  const description = `*Fine* ${HOSTILE} ![x](${sink.url}/image) [y](${sink.url}/link)`;
  const blueprint = await api.publishBlueprint({ description });
  await page.goto(`${home}/?blueprint=${blueprint.id}`);
  await pageShows(page, "dialog .markdown em", "Fine");
  await pageShows(page, "dialog .markdown", `y (${sink.url}/link)`);
  assert.equal(await page.$(".markdown :is(a, img, b)"), null);
  assert.deepEqual(sink.requests, []);
});

test("a menu stays open while the console scrolls", async () => {
  await open({ "client.js": "setInterval(() => console.log('tick\\n'.repeat(20)), 100)" });
  await press(page, "Build");
  await openTool(page, "Console");
  await pageShows(page, "#log", "tick");
  await openMenu(page, "Export");
  await page.evaluate(async () => {
    for (let scrolls = 0; scrolls < 2; scrolls++)
      await new Promise((next) => addEventListener("scroll", next, { capture: true, once: true }));
  });
  assert.ok(await page.$("[role=menu]"));
});

test("the editor is loaded on demand, and the gadget has all the window below the bar", async () => {
  await open({
    "client.js": `document.body.style = "position: fixed; inset: -100vh; background: red"`,
  });
  const loaded = () => performance.getEntries().some(({ name }) => name.includes("editor"));
  assert.equal(await page.evaluate(loaded), false);
  const [frame, bar] = [await page.$("iframe"), await page.$("#bar")];
  const [{ height: top }, { width, height }] = [await bar.boundingBox(), page.viewport()];
  assert.ok(top <= 48);
  assert.deepEqual(await frame.boundingBox(), { x: 0, y: top, width, height: height - top });
  await press(page, "Build");
  await editorShows(page, "fixed");
  assert.equal(await page.evaluate(loaded), true);
  const [stage, tools] = [await frame.boundingBox(), await (await page.$("#tools")).boundingBox()];
  assert.ok(stage.x + stage.width <= tools.x);
});

test("a gadget that takes the focus does not keep it from someone who is typing", async () => {
  await open({ "client.js": `document.body.innerHTML = "<input>";` }, { tool: "#code" });
  await editorShows(page, "input");
  await page.click("#editor");
  await page.keyboard.type("// mi");
  await page.evaluate(() => addEventListener("blur", () => (globalThis.taken = true)));
  await inGadget(page, () => document.querySelector("input").focus() ?? true);
  await inPage(page, () => globalThis.taken && document.activeElement.id === "editor");
  await page.keyboard.type("ne");
  await editorShows(page, "// mine");

  await page.mouse.move(100, 300);
  await inPage(page, () => !document.querySelector(".held"));
  await until(async () => {
    await gadgetFrame(page).click("input");
    return page.evaluate(() => document.activeElement.localName === "iframe");
  });
  await page.keyboard.type("yours");
  await inGadget(page, () => document.querySelector("input").value === "yours");
});

test("a save loses nothing to code that does not load, or to another's save", async () => {
  const { api } = await open({ "client.js": says("one"), "a.md": "a" }, { tool: "#code" });
  await rewrite(page, "client.js", "// Two lines\nconst = 2;");
  await press(page, "Save");
  assert.match(await pageShows(page, "#setback", "Not saved"), /client\.js:2: /);
  await review(page, "code-refused");

  await rewrite(page, "client.js", says("mine"));
  await api.changeFiles({ "a.md": "theirs" });
  await api.changeFiles({ "client.js": says("theirs") });
  await pageShows(page, "#setback", "Someone else has saved client.js since");
  assert.equal(await page.$eval(".workbench .primary", (save) => save.disabled), true);
  await press(page, "Replace theirs with mine");
  await gadgetShows(page, "body", "mine");
  assert.deepEqual(await api.getFiles(), { "client.js": says("mine"), "a.md": "theirs" });

  await openMenu(page, "File commands");
  await choose(page, "New file");
  await submit(page, { name: "big.txt" });
  await rewrite(
    page,
    "big.txt",
    "a line that makes it larger than a batch can be\n".repeat(23_000),
  );
  await press(page, "Save");
  await outcome(page, "Saved as version 5");

  await openTool(page, "Versions");
  await clickOn(page, ".option", "Version 1");
  await press(page, "Roll back");
  await confirm(page, "Roll back");
  await gadgetShows(page, "body", "one");
  await pageShows(page, ".option", "Rolled back to version 1");
});

const EXPORTING = `
  import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
  export class Gadget extends DurableObject {
    async slowly(text) { await new Promise((go) => setTimeout(go, 600)); return text; }
  }
  export class ExportHandler extends WorkerEntrypoint {
    getExportFormats() {
      return [
        ["page", "browser", "text/html", ".html"], ["print", "browser", "application/pdf", ".pdf"],
        ["picture", "browser", "image/png", ".png"], ["table", "server", "text/csv", ".csv"],
        ["broken", "server", "text/csv", ".csv"],
      ].map(([id, mode, contentType, fileExtension]) => ({ id, label: id, mode, contentType, fileExtension }));
    }
    export(gadget, id) {
      if (id === "broken") throw new Error("No table today");
      return new Response("a,b").body;
    }
  }`;

test("a gadget is exported in its own formats, as a picture, and for printing", async () => {
  const client = `
    document.body.innerHTML = "<style>h1 { color: rgb(1, 2, 3) }</style><h1></h1><p></p><input>";
    document.querySelector("input").value = "typed";
    document.querySelector("h1").textContent = "For " + await gadget.slowly(globalThis.gadgetExportFormatId);
    gadget.slowly("late").then((text) => (document.querySelector("p").textContent = text));`;
  const { api } = await open({ "client.js": client, "server.js": EXPORTING }, { title: "A/B" });
  await gadgetShows(page, "h1", "For undefined");
  await review(page, "gadget-export", () => openMenu(page, "Export"));
  const table = await exported("table");
  assert.deepEqual([table.name, String(table.bytes)], ["A_B.csv", "a,b"]);
  await openMenu(page, "Export");
  await choose(page, "broken");
  await outcome(page, "The export failed.");

  const whole =
    /<title>A\/B<.*rgb\(1, 2, 3\).*<h1>For page<\/h1><p>late<\/p><input value="typed">/s;
  assert.match(String((await exported("page")).bytes), whole);
  const { bytes } = await exported("picture");
  assert.deepEqual([bytes.toString("latin1", 1, 4), bytes.readUInt32BE(16)], ["PNG", 1024]);

  await openMenu(page, "Export");
  await choose(page, "print");
  await outcome(page, "Save as PDF");
  const printer = page.frames().find((frame) => frame.url().endsWith("/frame/export"));
  assert.equal(await printer.$eval("h1", (title) => title.textContent), "For print");
  await gadgetShows(page, "h1", "For undefined");

  await api.changeFiles({ "gadget.json": `{"ui": "strict"}` });
  await inPage(page, () => document.querySelector("main iframe")?.src.endsWith("/strict"));
  assert.match(String((await exported("page")).bytes), /<h1>For page<.*late.*rgb\(1, 2, 3\)/s);
});

test("a snapshot that the gadget has forged runs nothing, and names nothing to load", async () => {
  const leak = `${sink.url}/leak`;
  const forged = `<html><head><meta http-equiv=refresh content="0;url=${leak}"><base href="${leak}">
    <link rel=preconnect href="${leak}"><script>location = "${leak}"</script></head>
    <body onload="location = '${leak}'" background="${leak}"><h1>Forged</h1><img src="${leak}">
    <iframe src="${leak}"></iframe><svg><image href="${leak}"/></svg><a href="javascript:'${leak}'">a</a>
    <form action="${leak}"><button formaction="${leak}"></button></form><video poster="${leak}"></video>
    <p style="background: url(${sink.url}/style)">p</p>`;
  await open({
    "client.js": `Object.defineProperty(Element.prototype, "outerHTML", { get: () => ${JSON.stringify(forged)} });`,
  });
  const { bytes } = await exported("HTML");
  assert.match(String(bytes), /<h1>Forged<\/h1>/);
  assert.doesNotMatch(String(bytes), /leak/);
  const path = join(tempFolder(), "snapshot.html");
  writeFileSync(path, bytes);
  await page.goto(`file://${path}`, { waitUntil: "load" });
  assert.equal(sink.connections, 0);
});

test("groups and links are shared and removed, with how each person came in", async () => {
  const { api } = await open({ "client.js": says("private") });
  await press(page, "Share");
  await page.locator("dialog [name=kind]").fill("group");
  await submit(page, { who: "design" });
  await pageShows(page, "#access", "designA group, added by alice");
  await clickOn(page, "dialog [role=tab]", "Links");
  await press(page, "Make a link");
  await page.select("dialog:last-of-type [name=role]", "build");
  await review(page, "sharing-link-new");
  await confirm(page, "Make the link");
  const url = await pageShows(page, "dialog:last-of-type .copyable code", "/share#");
  await press(page, "Done");

  const carol = cos.api(await cos.bearer("carol")).authenticate();
  const shared = carol.openGadget(await carol.redeemShareLink(url.split("#")[1]));
  await shared.share({ user: "dave", role: "use" });
  await pageShows(page, "#access", "1 use · expires");
  await review(page, "sharing-links");
  await clickOn(page, "dialog [role=tab]", "People");
  assert.match(
    await pageShows(page, "#access", "dave"),
    /daveAdded by carol, who was let in by link \S+, made by alice/,
  );

  await clickOn(page, "dialog [role=tab]", "Links");
  await openMenu(page, "Change: Link");
  await choose(page, "Remove");
  await pageShows(page, "#preview", "daveLoses access");
  await shared.share({ user: "erin", role: "use" });
  await confirm(page, "Remove");
  await pageShows(page, "dialog:last-of-type [role=alert]", "changed meanwhile");
  await pageShows(page, "#preview", "erinLoses access");
  await confirm(page, "Remove");
  await outcome(page, "Removed link");
  assert.deepEqual(
    (await api.listShares()).people.map(({ user }) => user),
    ["alice"],
  );
});

test("a builder who is lowered loses the tools at once", async () => {
  const id = await alice.createGadget({ title: "Lent", files: { "client.js": says("private") } });
  await alice.openGadget(id).share({ user: "frank", role: "build" });
  const tab = await openTab(await profile("frank"), `${home}/g/${id}#code`);
  await editorShows(tab, "private");
  await pressNamed(tab, "Share");
  await pageShows(tab, "#access", "frank (you)");
  await alice.openGadget(id).share({ user: "frank", role: "use" });
  await inPage(tab, () => !document.querySelector("#tools, #build, dialog"));
  await pageShows(tab, "#bar", "Lent");
  await gadgetShows(tab, "body", "private");
});
