// A gadget's ExportHandler, as a download and through cosctl.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";

const SERVER = `import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
const format = (id, contentType = "text/csv") => ({ id, label: id, mode: "server", contentType, fileExtension: ".csv" });
const bytes = (text) => new TextEncoder().encode(text);
const state = { made: 0, cancelled: false };
const fuse = Promise.withResolvers();
export class Gadget extends DurableObject {
  csv() { return "a,é\\n"; }
  offer(formats) { this.formats = formats; }
  offered() { return this.formats; }
  state() { return state; }
  blow() { fuse.resolve(); }
}
export class ExportHandler extends WorkerEntrypoint {
  async getExportFormats(gadget) {
    return (await gadget.offered()) ?? [
      ...["csv", "a b/c", "empty", "large", "endless", "throws", "breaks", "text"].map((id) => format(id)),
      format("page", "text/html"),
      { ...format("pdf", "application/pdf"), mode: "browser" },
    ];
  }
  async export(gadget, id) {
    if (id === "throws") throw new Error("no <data>");
    const csv = await gadget.csv();
    let n = 0;
    return new ReadableStream({
      pull(c) {
        if (id === "endless") return state.made++, c.enqueue(new Uint8Array(100000));
        if (id === "breaks" && n) return fuse.promise.then(() => { throw new Error("midway"); });
        if (id === "empty" || n++) return c.close();
        c.enqueue(id === "text" ? csv : id === "large" ? bytes("0123456789".repeat(300000)) : bytes(csv));
      },
      cancel() { state.cancelled = true; },
    }, { highWaterMark: 0 });
  }
}`;

const cos = await startCos();
after(() => cos.stop());
const title = 'Q1/Q2 "é"; x=<b>';
const id = await cos.push("report", {
  "server.js": SERVER,
  "gadget.json": JSON.stringify({ title }),
});
const get = (format, headers = cos.headers, gadget = id) =>
  fetch(`${cos.origin}/g/${gadget}/export/${encodeURIComponent(format)}`, { headers });
const formats = async (gadget) =>
  await cos.api().authenticate().openGadget(gadget).getExportFormats();

test("an export is an attachment, named after the gadget", async () => {
  const reply = await get("csv");
  assert.equal(reply.headers.get("content-type"), "text/csv");
  const [, name] = /^attachment; filename="export\.csv"; filename\*=UTF-8''([\w%]+\.csv)$/.exec(
    reply.headers.get("content-disposition"),
  );
  assert.equal(decodeURIComponent(name), 'Q1_Q2 "é"; x=<b>.csv');
  assert.equal(await reply.text(), "a,é\n");
  assert.equal(await (await get("a b/c")).text(), "a,é\n");
  assert.equal(await (await get("empty")).text(), "");
});

test("HTML is an attachment too, under a policy that runs nothing", async () => {
  const { headers } = await get("page");
  assert.match(headers.get("content-disposition"), /^attachment;/);
  assert.match(headers.get("content-security-policy"), /sandbox/);
  assert.equal(headers.get("x-content-type-options"), "nosniff");
});

test("only those with access can export", async () => {
  assert.equal((await get("csv", {})).status, 401);
  assert.equal((await get("csv", await cos.bearer("bob"))).status, 404);
  await assert.rejects(cos.ctl("--as", "bob", "export", id, "csv"));
  await assert.rejects(cos.ctl("--as", "bob", "export", id));
});

test("a failure is an error page, or a download that is seen to be broken", async () => {
  for (const [format, status, message] of [
    ["throws", 500, /no <data>/],
    ["text", 500, /must hold bytes/],
    ["pdf", 404, /made by a browser/],
    ["other", 404, /no such export format/],
  ]) {
    const reply = await get(format);
    assert.match(await reply.text(), message);
    assert.equal(reply.status, status);
  }
  // If it broke before nginx had sent the header, there would be an error page instead.
  const begun = await get("breaks");
  assert.equal(begun.status, 200);
  await cos.ctl("call", id, "blow");
  await assert.rejects(begun.text());
  await assert.rejects(cos.ctl("export", id, "breaks"), /broke off: midway/);
});

test("a download is paced by its client, and cancelled with it", async () => {
  const own = await cos.push("endless", { "server.js": SERVER });
  const gadget = cos.connect(own);
  const reply = await get("endless", cos.headers, own);
  let before;
  await until(async () => {
    const last = before;
    before = (await gadget.state()).made;
    return before === last;
  }, "the export to wait for its client");
  assert.equal((await gadget.state()).cancelled, false);
  await reply.body.cancel();
  await until(async () => (await gadget.state()).cancelled);
});

test("cosctl lists the formats, and writes one whole", async () => {
  assert.match(await cos.ctl("export", id), /^csv\tserver\ttext\/csv\tcsv\n/);
  assert.ok((await cos.ctl("export", id, "large")) === "0123456789".repeat(300_000));
});

test("without an ExportHandler the formats are the browser's", async () => {
  const plain = await cos.push("plain", { "client.js": "" });
  assert.deepEqual(
    (await formats(plain)).map((format) => `${format.id} ${format.mode}`),
    ["html browser", "pdf browser"],
  );
});

test("a format that could harm a header is refused, with the reason", async () => {
  const own = await cos.push("formats", { "server.js": SERVER });
  const good = {
    id: "a",
    label: "A",
    mode: "server",
    contentType: "a/b",
    fileExtension: ".tar.gz",
  };
  const gadget = cos.connect(own);
  await gadget.offer([{ ...good, more: 1 }]);
  assert.deepEqual([...(await formats(own))], [good]);
  for (const [offered, message] of [
    [[{ ...good, contentType: "text/csv\r\nSet-Cookie: a=b" }], /contentType/],
    [[{ ...good, fileExtension: '.csv"; x="' }], /fileExtension/],
    [[{ ...good, fileExtension: "./../a" }], /fileExtension/],
    [[{ ...good, mode: "browser" }], /only HTML, PDF/],
    [[{ ...good, label: 1 }], /label/],
    [[good, good], /not unique/],
    [Array(33).fill(good), /at most 32/],
    ["csv", /must return an array/],
  ]) {
    await gadget.offer(offered);
    await assert.rejects(formats(own), message);
    assert.equal((await get("a", cos.headers, own)).status, 500);
  }
});
