// Intl.DateTimeFormat, time zones and Date's toLocale... methods.
import { each, product } from "../inside.mjs";
import { intl, LOCALES, partsText, resolved, T, variations } from "../inside-intl.mjs";

const ZONES = Intl.supportedValuesOf("timeZone");

export const cases = {
  "web/intl-dates": intl({
    locales: () =>
      each(
        product(LOCALES, [
          {},
          ...variations("dateStyle", "full medium"),
          { dateStyle: "short", timeStyle: "short" },
          { dateStyle: "long", timeStyle: "long" },
          { month: "short", day: "numeric" },
          { month: "numeric", day: "numeric" },
          { month: "long", year: "numeric" },
          { year: "2-digit", month: "2-digit", day: "2-digit" },
          { weekday: "short" },
          { hour: "2-digit", minute: "2-digit" },
          { timeStyle: "medium", hour12: false },
          { timeStyle: "short", hour12: true },
        ]),
        // The engines disagree on whether twelve hours begin with 0 or 12 in `ja`.
        (args) =>
          new Date(args[0] === "ja" && args[1].hour12 ? T + 36e5 : T).toLocaleString(...args),
      ),
    options: () =>
      each(
        product(
          ["en-US", "en-CA", "de", "ja-JP"],
          [
            {},
            { timeZoneName: "short" },
            { weekday: "narrow", month: "narrow" },
            { month: "long" },
            {
              weekday: "long",
              year: "numeric",
              month: "long",
              day: "numeric",
              hour: "numeric",
              minute: "numeric",
            },
            { minute: "numeric", second: "numeric", fractionalSecondDigits: 2 },
            { day: "numeric", hour: "numeric" },
            ...variations("hourCycle", "h11 h12 h23 h24", { hour: "numeric", minute: "numeric" }),
            ...variations("hourCycle", "h11 h12 h23 h24", {
              dateStyle: "short",
              timeStyle: "long",
            }),
            { hour12: false, hourCycle: "h11", timeStyle: "full" },
            { hour12: true, timeStyle: "short" },
            { hour12: true },
            ...variations("calendar", "gregory nonsense"),
            { calendar: "iso8601", minute: "2-digit", second: "2-digit" },
            { numberingSystem: "deva" },
            { dateStyle: "short", year: "numeric" },
            { dateStyle: "x" },
            { month: "x" },
            { fractionalSecondDigits: 4 },
            { calendar: "x" },
          ],
        ),
        (args) => {
          const format = new Intl.DateTimeFormat(...args);
          const padsHour = args[0] === "de" && args[1].hourCycle === "h24";
          const options = resolved(format).replace(padsHour ? /"hour":".*?"/ : "", "");
          return [partsText(format.formatToParts(T)), options];
        },
      ),
    canada: () =>
      each(
        [
          {},
          { calendar: "iso8601" },
          { year: "numeric", month: "2-digit", day: "2-digit", timeZone: "America/Toronto" },
          { year: "numeric", month: "numeric" },
          { month: "2-digit", day: "2-digit" },
          { weekday: "short", month: "numeric", day: "numeric" },
          { weekday: "short", year: "numeric", month: "numeric", day: "numeric" },
        ],
        (options) => new Date(T).toLocaleDateString("en-CA", options),
      ),
    calendars: () =>
      each(
        variations(
          "calendar",
          "buddhist japanese hebrew islamic-umalqura islamicc persian chinese roc",
        ),
        (options) => {
          const format = new Intl.DateTimeFormat("en", options);
          return [partsText(format.formatToParts(T)), format.resolvedOptions().calendar];
        },
      ),
    tags: () =>
      each(
        product(
          [
            "en-u-hc-h23",
            "en-u-ca-gregory-nu-thai-kn",
            "xx",
            "und",
            "zh-Hant-HK",
            "en-u-hc-x",
            "de-AT-1996-x-a",
            "EN-gb",
            "en_US",
          ],
          [
            {},
            { timeStyle: "short" },
            { timeStyle: "short", hourCycle: "h23", numberingSystem: "latn" },
          ],
        ),
        (args) =>
          new Intl.DateTimeFormat(...args).format(T) + resolved(new Intl.DateTimeFormat(...args)),
      ),
    extremes: () =>
      each(
        product(
          [0, -1, -1e13, -6.3e13, 8.64e15, -8.64e15, 8.64e15 + 1, "x"],
          ["UTC", "America/New_York"],
        ),
        ([time, timeZone]) =>
          new Intl.DateTimeFormat("en", {
            timeZone,
            dateStyle: "full",
            timeStyle: "medium",
          }).format(time),
      ),
    methods: () =>
      each(
        product(
          ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"],
          [
            {},
            { year: "numeric" },
            { hour: "numeric" },
            { timeZoneName: "short" },
            { dateStyle: "short" },
            { timeStyle: "short" },
            { hour12: false },
            { weekday: "long" },
            { era: "short" },
            { dayPeriod: "long", timeZone: "Asia/Tokyo" },
            { fractionalSecondDigits: 1 },
            Object.freeze({ year: undefined, hour: undefined, timeZone: "Asia/Tokyo" }),
            Object.create({ timeZone: "Asia/Tokyo" }),
            null,
          ].map((options, index) => [index, options]),
        ),
        ([method, [, options]]) =>
          [T, Number.NaN].map((time) => new Date(time)[method](undefined, options)),
      ),
    ranges: () =>
      each(
        product(
          ["en", "de", "ja"],
          [
            {},
            { dateStyle: "medium" },
            { dateStyle: "long", timeStyle: "short" },
            { hour: "numeric", minute: "numeric", hour12: false },
            { timeStyle: "long", timeZone: "America/New_York" },
            { timeStyle: "short", timeZone: "America/Mexico_City" },
          ],
          [0, 0.0625, 3, 180, 400, -1],
        ),
        ([locale, options, days]) =>
          partsText(
            new Intl.DateTimeFormat(locale, options).formatRangeToParts(T, T + days * 864e5),
          ),
      ),
  }),

  "web/intl-time-zones": intl(
    {
      // Mexico, Egypt, Greenland, Jordan and Kazakhstan changed their rules after ICU 72.
      everyZone: () =>
        each(ZONES, (timeZone) => {
          const { format } = new Intl.DateTimeFormat("sv", {
            timeZone,
            dateStyle: "short",
            timeStyle: "short",
          });
          return product([1999, 2023, 2024], [0, 6])
            .map(([year, month]) => format(Date.UTC(year, month, 10)))
            .join();
        }),
      hourOfChange: () =>
        each(
          product(
            ["America/Nuuk", "Africa/Cairo", "Europe/Dublin", "Australia/Lord_Howe"],
            [2024, 2050],
          ),
          ([timeZone, year]) => {
            const { format } = new Intl.DateTimeFormat("en", {
              timeZone,
              timeZoneName: "longOffset",
            });
            const offset = (time) => format(time).split("GMT")[1].replace("+00:00", "");
            const changes = [];
            for (let day = Date.UTC(year, 0); day < Date.UTC(year + 1, 0); day += 864e5) {
              const after = offset(day + 864e5);
              let time = day;
              while (offset(time) !== after) time += 18e5;
              if (time > day) changes.push([time, offset(time - 1), after]);
            }
            return changes;
          },
        ),
      names: () =>
        each(
          product(
            [
              "asia/kolkata",
              "US/Eastern",
              "PST",
              "Etc/GMT+5",
              "+05",
              "-0330",
              "Europe/Kyiv",
              "Europe/London",
            ],
            ["short", "long", "shortOffset", "longGeneric"],
          ),
          ([timeZone, timeZoneName]) =>
            new Date(Date.UTC(2025, 6)).toLocaleTimeString("en", { timeZone, timeZoneName }),
        ),
      aliases: () =>
        each(["Etc/GMT0", "Zulu", "asia/kolkata", "US/Eastern"], (alias) => {
          const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: alias }).resolvedOptions();
          return new Date(T).toLocaleString("en", { timeZone });
        }),
      spellings: () =>
        each(
          [
            "utc",
            "europe/paris",
            "-00:00",
            "+0530",
            "America/Ciudad_Juarez",
            "+24:00",
            "GMT+5",
            "",
            "Mars/X",
            "America",
            "+VERSION",
            "UTC\0",
            "Etc/Unknown",
          ],
          (timeZone) => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone,
        ),
    },
    { ZONES },
  ),
};
