// Which differences between two people's answers the `http` gatekeeper leaves out.
// SEED=N runs other samples.
import assert from "node:assert/strict";
import { test } from "node:test";
import { seededRandom } from "../support/storage.mjs";
import { importSource } from "../support/typescript.mjs";

const { compare } = await importSource("control/gatekeepers/http/compare.ts");

const below = seededRandom(Number(process.env.SEED ?? 1));
const random = (length, letters) =>
  Array.from({ length }, () => letters[below(letters.length)]).join("");
const HEX = "0123456789abcdef";
const BASE62 = `${HEX}ghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ`;
let count = 1;
let now = Date.UTC(2030, 11, 31, 23, 59);
const later = () => new Date((now += 1 + below(400)));

const STAMPS = {
  iso: () => later().toISOString(),
  milliseconds: () => later().getTime(),
  seconds: () => Math.floor(later().getTime() / 1000),
  counter: () => count++,
  duration: () => `${1 + below(900)}.${below(100)}${["ms", "Âµs"][below(2)]}`,
  fraction: () => `0.${random(15 + below(2), "0123456789")}`,
  escaped: () => random(24, `${BASE62}+/`).replaceAll("/", "\\/"),
  uuid: () => [8, 4, 4, 4, 12].map((length) => random(length, HEX)).join("-"),
  prefixed: () => `req_${random(14, BASE62)}`,
  base36: () => random(11, BASE62.slice(0, 36)),
  base64: () => `${random(22, `${BASE62}+/`)}==`,
  trace: () => `00-${random(32, HEX)}-${random(16, HEX)}-01`,
};
const PAGES = [
  (stamp, text) => JSON.stringify({ at: stamp, items: [{ id: 1, text }], again: stamp }),
  (stamp, text) =>
    `<html><p>${text}</p>${"<p>More.</p>".repeat(900)}<!-- served ${stamp} --></html>`,
  (stamp, text) => `${stamp},${text}\n`,
];

for (const [name, stamp] of Object.entries(STAMPS)) {
  test(`a ${name} value is left out, and hides no other difference`, () => {
    let unsettled = 0;
    for (let round = 0; round < 300; round++) {
      const page = PAGES[round % PAGES.length];
      const [before, theirs, after] = [stamp(), stamp(), stamp()];
      const likeness = (text) =>
        compare(page(before, "Plan 1"), page(theirs, text), page(after, "Plan 1"));
      unsettled += likeness("Plan 1") !== "same";
      assert.notEqual(likeness("Plan 1"), "different", `${before} ${theirs} ${after}`);
      for (const other of ["Plan 2", "Menu 1", "Plan 1 ", "Plan", ""]) {
        assert.notEqual(likeness(other), "same", other);
      }
    }
    // Such a one is asked for again.
    assert.ok(unsettled <= (name === "fraction" ? 9 : 1), `${unsettled} were not found the same`);
  });
}

test("what the binding's two answers share is never left out", () => {
  const cases = [
    ["ann-17", "bob-18", "ann-19"],
    ["17ann", "18bob", "19ann"],
    ["1000017", "52", "1000019"],
    ["took 12", "took 15", "took 12"],
    ["Salaries", "Lunch", "Offer"],
    ["[1]", "[2,3]", "[4]"],
    ["1234", "null", "1301"],
    ["91234.5", "redacted", "91301.2"],
    ["/t/1701/account/48213", "/t/1702/account/90077", "/t/1703/account/48213"],
    ["4", "41", "5"],
    ["1206", "7", "1209"],
    ["91783.5", "669.25", "91920.75"],
    ["91371.75", "81371.75", "91380.5"],
    ["layoffs-q3.xlsx", "holiday-17.xlsx", "merger-q4.xlsx"],
    ["1001-7", "1002-8", "1001-9"],
    ["1".repeat(65), "2".repeat(65), "3".repeat(65)],
    [`${"a".repeat(500)}1`, `${"a".repeat(500)}2`, `${"a".repeat(500)}3`],
    ["été 1", "ête 2", "été 3"],
  ];
  for (const texts of cases) {
    for (const page of [String, (text) => `{"value":${text}}`]) {
      assert.notEqual(compare(...texts.map((text) => page(text))), "same", texts.join(" "));
    }
  }
});

test("a bare number that goes up and down is left out only if it is called a duration", () => {
  const likeness = (name) =>
    compare(...[7, 11, 3].map((value) => JSON.stringify({ [name]: value })));
  assert.deepEqual(["took", "unread"].map(likeness), ["same", "changing"]);
});
