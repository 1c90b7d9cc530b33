// Date.parse() and new Date(text), beyond ISO 8601 and the usual English forms.
import { each, inside, product } from "../inside.mjs";

const both = (texts) => each(texts, (text) => [Date.parse(text), new Date(text).getTime()]);

export const cases = {
  "core/date-spellings": inside(
    {
      dates: () =>
        both([
          ...["March 2026", "2026 March", "2026.03.04", "3.4.2026", "3/4/26", "3/4/50", "2026-3"],
          ...[
            "4 Sept. 2026",
            "Mar 4",
            "2026-Mar-04",
            "Week 3",
            "20260304",
            "0",
            "32",
            "0099-01-01",
          ],
          ...["0099-01-01 00:00", "2026-02-31", "2026-02-32", " 2026-03-04 ", "2026-03-04 (a (b))"],
          ...["2026-03-04Z", "-000000-01-01", "+275760-09-13", "+275760-09-14", "March", ""],
        ]),
      times: () =>
        both(
          product(
            ["2026-03-04 ", "2026-03-04T", "2026-03-04t", "Wed Mar 04 2026 "],
            ["05:06:07", "5:6", "05:06:07.123456", "05:06:07,5", "23:59:60", "24:00", "13:00 PM"],
            [
              "",
              "z",
              " UTC",
              "UTC",
              "+01",
              "+0130",
              " GMT-8",
              " +01:30",
              " EDT",
              "\u202fPM",
              " BST",
            ],
          ).map((row) => row.join("")),
        ),
      offsets: () =>
        both(["+99:99", "+298261:00", "+298262:00"].map((end) => `3/4/26 5:06 ${end}`)),
      arguments: () => [
        Date.parse(),
        Date.parse(2026),
        Date.parse("2026-01-05T23:59:60.000Z"),
        Date.parse({ toString: () => "March 2026" }),
        new Date(Object("2026.03.04")).getTime(),
        new Date({ [Symbol.toPrimitive]: () => "2026.03.04" }).getTime(),
        new Date(new Date(1)).getTime(),
        new Date("2026", "2").getTime(),
        new (class extends Date {})("2026.03.04").getTime(),
      ],
      lastMatch: () => /(\d+) (\d+)/.test("2026 7") && [+new Date(RegExp.$1), RegExp.$2],
    },
    { both },
  ),
};
