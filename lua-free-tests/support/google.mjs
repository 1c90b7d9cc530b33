// A fake of the Docs API, with the rules of its reference: UTF-16 indexes, batches that are all or
// nothing, requiredRevisionId, and newlines that cannot be deleted.
import assert from "node:assert/strict";
import { scriptedGadget } from "./scripted.mjs";
import { startVendor } from "./vendor.mjs";

const IMAGE = "\ufffc";
const TABLE = "\u2588";

// A body is an array of UTF-16 units from index 1. A newline holds its paragraph's `shape`.
const unitsOf = (text, style = {}, shape = { namedStyleType: "NORMAL_TEXT" }) =>
  text.split("").map((char) => ({ char, style: { ...style }, shape: { ...shape } }));

const textOf = (units) => units.map(({ char }) => char).join("");

function paragraphsOf(units) {
  const all = [];
  for (let at = 0, start = 0; at < units.length; at++) {
    if (units[at].char !== "\n" && units[at].char !== TABLE) continue;
    all.push({ start, end: at + 1, shape: units[at].shape });
    start = at + 1;
  }
  return all;
}

function checkIndex(units, index) {
  assert.ok(Number.isInteger(index) && index >= 1 && index <= units.length + 1, "index is outside");
  assert.doesNotMatch(units[index - 1]?.char ?? "", /[\udc00-\udfff]/, "splits a surrogate pair");
  return index - 1;
}

function span(units, { startIndex, endIndex }) {
  assert.ok(startIndex < endIndex, "the range is empty");
  return [checkIndex(units, startIndex), checkIndex(units, endIndex)];
}

function touched(units, range) {
  const [from, to] = span(units, range);
  return paragraphsOf(units).filter(({ start, end }) => start < to && end > from);
}

function assign(target, source, fields) {
  for (const name of fields.split(",")) {
    if (source[name]) target[name] = source[name];
    else delete target[name];
  }
}

const REQUESTS = {
  insertText({ units }, { location, text }) {
    const at = checkIndex(units, location.index);
    assert.ok(text && at < units.length && units[at].char !== TABLE, "not in a paragraph");
    const { start, shape } = paragraphsOf(units).find(({ end }) => end > at);
    const { suggested, ...style } = units[at > start ? at - 1 : at].style;
    units.splice(at, 0, ...unitsOf(text, style, shape));
  },
  deleteContentRange({ units }, { range }) {
    const [from, to] = span(units, range);
    assert.ok(to < units.length && units[to].char !== TABLE, "that newline cannot be deleted");
    units.splice(from, to - from);
  },
  updateTextStyle({ units }, { range, textStyle, fields }) {
    for (const { style } of units.slice(...span(units, range))) assign(style, textStyle, fields);
  },
  updateParagraphStyle({ units }, { range, paragraphStyle, fields }) {
    for (const { shape } of touched(units, range)) assign(shape, paragraphStyle, fields);
  },
  deleteParagraphBullets({ units }, { range }) {
    for (const { shape } of touched(units, range)) delete shape.bullet;
  },
  createParagraphBullets({ units }, { range, bulletPreset }) {
    for (const { start, shape } of touched(units, range).reverse()) {
      let nestingLevel = 0;
      for (; units[start].char === "\t"; nestingLevel++) units.splice(start, 1);
      shape.bullet = { listId: bulletPreset.split("_")[0], ...(nestingLevel && { nestingLevel }) };
    }
  },
  createNamedRange({ units, namedRanges }, { name, range }) {
    assert.ok(span(units, range) && name.length <= 256);
    namedRanges[name] = { name };
  },
  deleteNamedRange: ({ namedRanges }, { name }) => delete namedRanges[name],
};

function elementsOf(units, start, end) {
  const elements = [];
  for (let at = start; at < end; at++) {
    const { char, style } = units[at];
    const { suggested, ...textStyle } = style;
    const last = elements.at(-1);
    if (
      char !== IMAGE &&
      last?.textRun &&
      `${Object.entries(style)}` === `${Object.entries(units[at - 1].style)}` &&
      style.link?.url === units[at - 1].style.link?.url
    ) {
      last.textRun.content += char;
      last.endIndex++;
      continue;
    }
    const textRun = { content: char, textStyle, suggestedInsertionIds: suggested };
    const kind = char === IMAGE ? { inlineObjectElement: {} } : { textRun };
    elements.push({ startIndex: at + 1, endIndex: at + 2, ...kind });
  }
  return elements;
}

const listOf = (level) => ({ listProperties: { nestingLevels: Array(9).fill(level) } });
const lists = { BULLET: listOf({ glyphSymbol: "●" }), NUMBERED: listOf({ glyphType: "DECIMAL" }) };

function wireOf({ units, namedRanges }) {
  const content = paragraphsOf(units).map(
    ({ start, end, shape: { bullet, ...paragraphStyle } }) => ({
      startIndex: start + 1,
      endIndex: end + 1,
      ...(units[start].char === TABLE
        ? { table: {} }
        : { paragraph: { elements: elementsOf(units, start, end), paragraphStyle, bullet } }),
    }),
  );
  return { body: { content: [{ endIndex: 1, sectionBreak: {} }, ...content] }, lists, namedRanges };
}

export const googleError = (code, status, message = status, headers = {}) =>
  Response.json({ error: { code, status, message } }, { status: code, headers });

function update(doc, { requests, writeControl }) {
  const draft = structuredClone({ units: doc.units, namedRanges: doc.namedRanges });
  try {
    const required = writeControl?.requiredRevisionId ?? `r${doc.revision}`;
    assert.equal(
      required,
      `r${doc.revision}`,
      "The required revision ID does not match the latest",
    );
    for (const [[name, request]] of requests.map(Object.entries)) REQUESTS[name](draft, request);
  } catch (error) {
    return googleError(400, "INVALID_ARGUMENT", error.message);
  }
  Object.assign(doc, draft, { revision: doc.revision + 1 }).batches.push(requests);
  return Response.json({ replies: requests.map(() => ({})) });
}

export async function startGoogle() {
  const docs = new Map();
  const google = await startVendor("google", ({ url, user, body }) => {
    if (!user) return googleError(401, "UNAUTHENTICATED");
    if (url === "/oauth2/v2/userinfo") return Response.json({ email: `${user}@example.com` });
    const [, documentId, writes] = /^\/v1\/documents\/([\w-]+)(:batchUpdate)?/.exec(url) ?? [];
    const doc = docs.get(documentId);
    if (!doc) return googleError(404, "NOT_FOUND");
    const edits = doc.access[user] === "edit";
    if (writes ? !edits : !doc.access[user]) return googleError(403, "PERMISSION_DENIED");
    if (writes) return update(doc, JSON.parse(body));
    const revisionId = edits ? `r${doc.revision}` : undefined;
    return Response.json({ documentId, title: "Minutes", revisionId, ...wireOf(doc) });
  });
  return Object.assign(google, {
    IMAGE,
    TABLE,
    /** Each part is text, or [text, its style, its paragraphs' shape]. */
    doc(...parts) {
      const id = `doc-${docs.size}`;
      const doc = {
        id,
        url: `${google.url}/document/d/${id}/edit?tab=t.0`,
        access: { alice: "edit" },
        units: (parts.length ? parts : ["\n"]).flatMap((part) => unitsOf(...[part].flat())),
        namedRanges: {},
        revision: 1,
        /** Those that it has taken. */
        batches: [],
        text: () => textOf(doc.units),
        styleAt: (text) => doc.units[doc.text().indexOf(text)].style,
        /** A person types. */
        type(index, text) {
          REQUESTS.insertText(doc, { location: { index }, text });
          doc.revision++;
        },
        gadget: (cos) => scriptedGadget(cos, doc.url),
      };
      docs.set(id, doc);
      return doc;
    },
  });
}
