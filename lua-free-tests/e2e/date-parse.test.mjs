// The actor's Date.parse() against that of Node, which is V8's. SEED=N runs other samples.
import assert from "node:assert/strict";
import { test } from "node:test";
import { seededRandom } from "../support/storage.mjs";
import { importSource } from "../support/typescript.mjs";

process.env.TZ = "UTC";
const { parseDate } = await importSource("control/actor/js/lib/date-parse.ts");

const SAMPLES = 40_000;
const below = seededRandom(Number(process.env.SEED ?? 1));
const pick = (list) => list[below(list.length)];
const padded = (limit, length) => String(below(limit)).padStart(length, "0");

const NUMBERS = "0 00 1 12 13 23 24 31 32 49 50 59 60 99 100 999 1000 000000 275760 271821";
const WORDS = `Jan february MAR Sept decade ma Tue Friday am PM a T t Z z Zulu UT UTC GMT gmtx EST
  edt CST CDT MST MDT PST PDT th é constructor _`;
const FIELDS = {
  Y: () => pick([padded(10_000, 4), padded(120, 4), `${1900 + below(200)}`]),
  E: () => pick(["+", "-"]) + pick([padded(300_000, 6), "000000", "275760", "271821"]),
  M: () => padded(14, 2),
  D: () => padded(33, 2),
  h: () => padded(26, 2),
  m: () => pick([padded(62, 2), "00"]),
  n: () => pick([`${below(14)}`, `${below(100)}`, pick(NUMBERS.split(" "))]),
  f: () => Array.from({ length: 1 + below(12) }, () => pick("000123456789")).join(""),
  s: () => pick("+-"),
  w: () => pick(WORDS.split(/\s+/)),
  b: () => pick(["Jan", "March", "sep", "DECEMBER"]),
  p: () => pick([..."   ::--++..,/()\t\n\0\u00a0\u202f\u2028\ufeff\u2212", "::", "(a (b))"]),
};
const fill = (form) => form.replace(/./g, (char) => FIELDS[char]?.() ?? char);

const DATES = "Y|Y-M|Y-M-D|Y-M-D|E-M-D|Y/n/n|Y.M.D|n/n/n|n/n/Y|b n, Y|w, D b Y|D-b-n|b Y|b n";
const TIMES = "|Th:m|Th:m:m|Th:m:m.f| h:m| n:m:m| h:m:m.f|, n:m w| n:n:n:n.f| n::n";
const ZONES = "|||Z|sh:m|shm|sh| w| GMTshm (w)| wsn| sn:n| sf:m";
const wellFormed = () =>
  fill([DATES, TIMES, ZONES].map((forms) => pick(forms.split("|"))).join(""));
const piece = () => fill(pick("YEMDhnnnfwwbpppppp"));

function damaged() {
  const text = wellFormed();
  const at = below(text.length + 1);
  return text.slice(0, at) + pick([piece(), ""]) + text.slice(at + below(3));
}

const jumbled = () => Array.from({ length: below(10) }, piece).join("");

for (const make of [wellFormed, damaged, jumbled]) {
  test(`${make.name} texts give V8's answers`, () => {
    let dates = 0;
    for (let i = 0; i < SAMPLES; i++) {
      const text = make();
      // Node's build of V8 takes an offset of up to 68 years, and workerd's only half of that.
      if (/[+-]\d{6,}:/.test(text)) continue;
      const [ours, theirs] = [parseDate(text), Date.parse(text)];
      assert.equal(ours, theirs, `${JSON.stringify(text)} gave ${ours}, not ${theirs}`);
      if (!Number.isNaN(theirs)) dates++;
    }
    assert.ok(dates > SAMPLES / 20, `only ${dates} were dates`);
  });
}

test("the ends of the range give V8's answers", () => {
  for (const day of ["+275760-09-13", "+275760-09-12", "-271821-04-20", "-271821-04-19"]) {
    for (const time of ["", "T00:00:00.001", "T01:00+01:00", "T23:00-01:00", "T24:00", " 1:00"]) {
      assert.equal(parseDate(day + time), Date.parse(day + time), day + time);
    }
  }
});

test("European zones are known too", () => {
  for (const [name, hours] of Object.entries({
    WET: 0,
    WEST: 1,
    CET: 1,
    cest: 2,
    EET: 2,
    EEST: 3,
  })) {
    assert.equal(parseDate(`4 March 2026 05:06 ${name}`), Date.UTC(2026, 2, 4, 5 - hours, 6));
  }
});

test("the caller's last match is left alone", () => {
  /(kept)/.test("kept");
  parseDate("2026-03-04T05:06:07Z");
  parseDate("Wed, 4 March 2026 5:06 PM GMT+1 (here)");
  assert.equal(RegExp.$1, "kept");
});
