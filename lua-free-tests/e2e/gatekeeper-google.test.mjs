// The google gatekeeper, against a fake of the Docs API.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startCos } from "../support/cos.mjs";
import { googleError, startGoogle } from "../support/google.mjs";
import { scriptedGadget } from "../support/scripted.mjs";
import { assertStops, verdictOn } from "../support/vendor.mjs";

const google = await startGoogle();
const cos = await startCos({ env: { COS_FETCH_ALLOW: google.pair } });
after(async () => {
  google.stop();
  await cos.stop();
});
await google.connect(cos);

const UPDATE = /:batchUpdate/;
const content = (doc) => doc.getContent();
const append = (doc, text) => doc.appendText(text);
const replace = (doc, old, text) => doc.replaceText(old, text);

async function open(...parts) {
  const doc = google.doc(...parts);
  return { doc, gadget: await doc.gadget(cos) };
}

test("a document reads as Markdown, without what a viewer would not see", async () => {
  const { gadget } = await open(
    ["Plan\n", {}, { namedStyleType: "HEADING_2" }],
    "😀 is ",
    ["bold ", { bold: true }],
    ["linked", { link: { url: "https://example.com/a" } }],
    [" SUGGESTED", { suggested: ["s1"] }],
    "\n\n*not italic*\n",
    ["one\n", {}, { bullet: { listId: "NUMBERED" } }],
    ["two\n", {}, { bullet: { listId: "BULLET", nestingLevel: 1 } }],
  );
  assert.equal(
    await gadget.run(content),
    "## Plan\n\n😀 is **bold** [linked](https://example.com/a)\n\n\\*not italic\\*\n\n1. one\n   - two\n",
  );
  const { title, lastModified } = await gadget.run((doc) => doc.getMetadata());
  assert.deepEqual([title, lastModified instanceof Date], ["Minutes", true]);
  assert.deepEqual(await gadget.observed(), ["Read the document", "Read the document's title"]);
});

test("edits are simulated; approval changes those words alone, by UTF-16 index", async () => {
  const font = { fontSize: { magnitude: 20 } };
  const { IMAGE, TABLE } = google;
  const { doc, gadget } = await open(["😀😀 red", font], `${IMAGE} fish\nGone\n${TABLE}End\n`);
  await gadget.run((doc) => {
    doc.replaceText("red", "**blue**");
    doc.replaceText("Gone\n\n", "");
    return doc.appendText("# 𝒳\n\n- a\n  - b");
  });
  const expected = "😀😀 **blue** fish\n\nEnd\n\n# 𝒳\n\n- a\n  - b\n";
  assert.deepEqual([await gadget.run(content), doc.batches], [expected, []]);
  await gadget.ctl("approve", "--all");
  assert.equal(doc.text(), `😀😀 blue${IMAGE} fish\n\n${TABLE}End\n𝒳\na\nb\n`);
  assert.deepEqual(doc.styleAt("blue"), { ...font, bold: true });
  assert.deepEqual([await gadget.run(content), doc.batches.length], [expected, 3]);
  await assert.rejects(gadget.ctl("revert", 1));
});

test("a bad replacement is refused, and a rejected edit leaves no trace", async () => {
  const { doc, gadget } = await open("one fish, two fish\n");
  await assert.rejects(gadget.run(replace, "fish", "x"), /more than once/);
  await assert.rejects(gadget.run(replace, "cat", "x"), /not in the document/);
  await assert.rejects(gadget.run(replace, "", "x"), /cannot be empty/);
  await assert.rejects(gadget.run(append, 7), /markdown must be a string/);
  await assert.rejects(gadget.run(append, "x".repeat(250_001)), /at most 250000/);
  await gadget.run(append, "draft");
  await gadget.run(replace, "draft", "final");
  await gadget.ctl("reject", 1);
  assert.equal(await gadget.run(content), "one fish, two fish\n");
  await assertStops(gadget, "failed", /not in the document/);
  assert.deepEqual(doc.batches, []);
});

test("whatever replaces the whole content, the Doc ends up as it was simulated", async () => {
  let seed = 5;
  const pick = (all) => all[(seed = (seed * 48271) % 2147483647) % all.length];
  const some = (make, glue) => Array.from({ length: pick([1, 2, 3, 5]) }, make).join(glue);
  const WORDS = "a b 😀 é **c** *d* ~~e~~ [f](https://x.test/) ***g***h `i` \\* 1. <u> j\nk".split(
    " ",
  );
  const STARTS = ["\n", "\n", "\n# ", "\n### ", "- ", "- ", "  - ", "1. ", "   1. ", "\n> "];
  const line = () => pick(STARTS) + some(() => pick(WORDS), " ");
  const { doc, gadget } = await open(`x ${google.IMAGE} y\nz\n${google.TABLE}\n`);
  for (let round = 0, lines = []; round < 21; round++) {
    lines = [...lines.flatMap((old) => pick([old, old, [], [], line(), [line(), old]])), line()];
    const simulated = await gadget.run(async (doc, next) => {
      const old = await doc.getContent();
      await (old ? doc.replaceText(old, next) : doc.appendText(next));
      return doc.getContent();
    }, lines.join("\n"));
    await gadget.ctl("approve", "--all");
    assert.equal(await gadget.run(content), simulated, `round ${round}`);
  }
  assert.equal(Object.keys(doc.namedRanges).length, 20);
  await gadget.run(async (doc) => doc.replaceText(await doc.getContent(), " "));
  await gadget.ctl("approve", "--all");
  assert.equal(doc.text().replace(/\s/g, ""), google.IMAGE + google.TABLE);
});

test("typing before the approval is kept; typing during it fails the edit until a retry", async () => {
  const { doc, gadget } = await open("old text\n");
  await gadget.run(replace, "old", "new");
  doc.type(1, "😀 ");
  assert.equal(await gadget.run(content), "😀 new text\n");
  google.once(UPDATE, (next) => doc.type(1, "Hi ") ?? next());
  await assertStops(gadget, "failed", /required revision/);
  await gadget.ctl("retry", 1);
  assert.equal(doc.text(), "Hi 😀 new text\n");
});

test("an append does not show twice while Google has it and cosd does not know yet", async () => {
  const { gadget } = await open("a\n");
  await gadget.run(append, "b");
  let seen;
  google.once(UPDATE, async (next) => {
    const reply = next();
    seen = await gadget.run(content).catch(String);
    return reply;
  });
  await gadget.ctl("approve", "--all");
  assert.equal(seen, "a\n\nb\n");
});

test("a crash or a lost answer never appends twice", async () => {
  const { doc, gadget } = await open("a\n");
  await gadget.run(append, "b");
  await google.crashAt(cos, gadget, UPDATE, true);
  assert.deepEqual(await gadget.states(), ["applied"]);

  await gadget.run(append, "c");
  google.lose(UPDATE, true);
  await gadget.ctl("approve", "--all");

  await gadget.run(append, "d");
  let late;
  google.once(UPDATE, (next) => void (late = next));
  await assertStops(gadget, "unknown", /may or may not/);
  await gadget.ctl("retry", 3);
  assert.equal(late().status, 400);
  assert.equal(doc.text(), "a\nb\nc\nd\n");
});

test("a rate limit says when to try again, and is not pressed", async () => {
  const { doc, gadget } = await open("a\n");
  await gadget.run(append, "b");
  const limited = (seconds) => () =>
    googleError(429, "RESOURCE_EXHAUSTED", "", { "retry-after": seconds });
  google.once(UPDATE, limited(0));
  await assertStops(gadget, "failed", /rate limit/);
  await gadget.ctl("retry", 1);
  assert.equal(doc.text(), "a\nb\n");

  google.once(/documents/, limited(600));
  const wait = (doc) => doc.getContent().catch(({ retryAt }) => retryAt - Date.now());
  const before = google.requests.length;
  for (const left of [await gadget.run(wait), await gadget.run(wait)]) assert.ok(left > 500_000);
  assert.equal(google.requests.length, before + 1);
});

test("a binding is one document that the account can read, however its URL is written", async () => {
  const [doc, other] = [google.doc("mine\n"), google.doc("other\n")];
  const before = google.requests.length;
  doc.access.alice = "view";
  const gadget = await scriptedGadget(
    cos,
    `${google.url}/document/u/1/d/${doc.id}/edit#heading=h.1`,
  );
  assert.equal(await gadget.run((doc, id) => doc.getContent(id), other.id), "mine\n");
  await gadget.run(append, "x");
  await assertStops(gadget, "failed", /cannot edit/);
  await assert.rejects(
    gadget.ctl("bind", "C", `${google.url}/document/d/${doc.id}%2F..%2F${other.id}`),
  );
  assert.ok(google.requests.slice(before).every(({ url }) => url.split("?")[0].endsWith(doc.id)));
  other.access = {};
  await assert.rejects(gadget.ctl("bind", "C", other.url), /403/);
});

test("a collaborator's own account must be able to view the document", async () => {
  const { doc, gadget } = await open("Private\n");
  await gadget.run(content);
  await gadget.ctl("share", "bob", "use");
  const verdict = () => verdictOn(cos, gadget, "bob");
  assert.equal(await verdict(), "needs-account");
  await google.connect(cos, "bob");
  assert.equal(await verdict(), "refused");
  doc.access.bob = "view";
  assert.equal(await verdict(), "verified");
  for (const trouble of [googleError(403, "RESOURCE_EXHAUSTED"), googleError(503, "UNAVAILABLE")]) {
    google.once(/documents/, () => trouble);
    assert.equal(await verdict(), "unreachable");
  }
  delete doc.access.bob;
  assert.equal(await verdict(), "refused");
});

test("a long run of edits reads right as some are approved and rejected", async () => {
  const { gadget } = await open("Count 0.\n");
  await gadget.run(async (doc) => {
    for (let n = 0; n < 25; n++) await doc.replaceText(`Count ${n}.`, `Count ${n + 1}.`);
  });
  const twice = (doc) => Promise.all([doc.getContent(), doc.getContent()]);
  await gadget.ctl("approve", 1, 2);
  assert.deepEqual(await gadget.run(twice), ["Count 25.\n", "Count 25.\n"]);
  await gadget.ctl("reject", 23);
  assert.deepEqual(await gadget.run(twice), ["Count 22.\n", "Count 22.\n"]);
  await gadget.ctl("reject", 3);
  assert.equal(await gadget.run(content), "Count 2.\n");
});
