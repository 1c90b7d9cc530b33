// Intl and the toLocale... methods. workerd has a newer CLDR than most distributions, so these keep
// to wording that CLDR has not changed since version 42.
import { attempt, each, inside, product } from "../inside.mjs";

const LOCALES =
  "en-US en-GB en-CA en-AU de fr pt-BR sv pl cs ru tr ja ko zh-CN zh-TW hi ar-EG".split(" ");
const T = Date.UTC(2026, 0, 5, 0, 4, 5, 67);
const WORDS =
  "a A á ä ae af b Z z å ö o ch d h i ı İ ll lz ñ nz a10 a2 a-b ab _a côte coté ß ss 中 啊 一 あ ア 가 я ё 😀 1".split(
    " ",
  );
const ZONES = Intl.supportedValuesOf("timeZone");

const partsText = (parts) => parts.map((part) => Object.values(part).join(":")).join("|");
const resolved = (format) => JSON.stringify(format.resolvedOptions());
const variations = (name, values, more) =>
  values.split(" ").map((value) => ({ [name]: value, ...more }));

const intl = (functions, more) =>
  inside(functions, { LOCALES, T, partsText, resolved, variations, ...more });

export const cases = {
  "web/intl-numbers": intl({
    locales: () =>
      each(
        product(LOCALES, [
          {},
          { style: "percent" },
          { style: "currency", currency: "USD" },
          { style: "currency", currency: "eur", currencySign: "accounting" },
          { style: "currency", currency: "JPY", currencyDisplay: "name" },
          { notation: "compact", compactDisplay: "long" },
          { style: "unit", unit: "kilometer-per-hour" },
        ]),
        (args) => [1234.5, -1234567.891].map((number) => number.toLocaleString(...args)),
      ),
    options: () =>
      each(
        [
          {},
          { minimumFractionDigits: 5 },
          { maximumFractionDigits: 0 },
          { maximumFractionDigits: 100 },
          { maximumSignificantDigits: 2 },
          { minimumSignificantDigits: 5 },
          { minimumIntegerDigits: 4 },
          ...[false, true, "min2", "false", 0].map((useGrouping) => ({ useGrouping })),
          { style: "currency", currency: "USD", maximumFractionDigits: 0 },
          { style: "currency", currency: "BHD", currencyDisplay: "code" },
          {
            style: "currency",
            currency: "CAD",
            currencyDisplay: "narrowSymbol",
            notation: "compact",
          },
          { style: "currency", currency: "xyz", notation: "engineering" },
          { style: "percent", minimumFractionDigits: 1, signDisplay: "never" },
          { style: "unit", unit: "percent", unitDisplay: "long" },
          { style: "unit", unit: "byte", notation: "compact", unitDisplay: "narrow" },
          { notation: "scientific" },
          { notation: "compact" },
          { notation: "compact", maximumFractionDigits: 1 },
          ...variations("signDisplay", "always exceptZero negative", {
            style: "currency",
            currency: "USD",
            currencySign: "accounting",
          }),
          ...variations(
            "roundingMode",
            "ceil floor expand trunc halfCeil halfFloor halfTrunc halfEven",
            { maximumFractionDigits: 0 },
          ),
          ...variations("roundingPriority", "morePrecision lessPrecision", {
            maximumFractionDigits: 1,
            maximumSignificantDigits: 3,
          }),
          { roundingIncrement: 5, minimumFractionDigits: 2, maximumFractionDigits: 2 },
          { roundingIncrement: 250, maximumFractionDigits: 0 },
          { trailingZeroDisplay: "stripIfInteger", minimumFractionDigits: 2 },
          ...variations("numberingSystem", "arab roman"),
        ],
        (options) => {
          const format = new Intl.NumberFormat("en", options);
          const numbers = [
            0,
            -0,
            1,
            2.5,
            -2.5,
            1.005,
            0.00001234,
            999999.5,
            1e21,
            Number.NaN,
            -Infinity,
          ];
          return [
            resolved(format),
            numbers.map(format.format),
            partsText(format.formatToParts(-12345.678)),
          ];
        },
      ),
    refusals: () =>
      each(
        [
          null,
          { style: "x" },
          { style: "currency" },
          { style: "unit" },
          { unit: "x" },
          { currency: "US" },
          { useGrouping: "x" },
          { minimumFractionDigits: 3, maximumFractionDigits: 1 },
          { maximumFractionDigits: 101 },
          { numberingSystem: "x" },
          { roundingIncrement: 3 },
          { roundingIncrement: 5, maximumFractionDigits: 2 },
          { roundingIncrement: 5, maximumSignificantDigits: 2 },
        ],
        (options) => (1).toLocaleString("en", options),
      ),
    inputs: () =>
      [
        10n ** 25n + 1n,
        "1234567890123456789.125",
        " 1e3 ",
        "0x10",
        "",
        "abc",
        "-0",
        "1e400",
        ".5",
        "+3",
        null,
        undefined,
        [7],
      ].map((value) => partsText(new Intl.NumberFormat().formatToParts(value))),
    ranges: () =>
      each(
        product(
          ["en", "de", "ja"],
          [{}, { style: "currency", currency: "EUR" }, { notation: "compact" }],
          [[3, 5], [3, 3], [-5, 5000], ["1.5", 1e30], ["1", "Infinity"], [5, "x"], [1]],
        ),
        ([locale, options, ends]) => {
          const format = new Intl.NumberFormat(locale, options);
          return [format.formatRange(...ends), partsText(format.formatRangeToParts(...ends))];
        },
      ),
  }),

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
        (args) => new Date(T).toLocaleString(...args),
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
            ...variations("calendar", "iso8601 gregory nonsense"),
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
          return [partsText(format.formatToParts(T)), resolved(format)];
        },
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
            "en-u-ca-iso8601-nu-thai-kn",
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
          ],
        ),
        ([method, options]) =>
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
      spellings: () =>
        each(
          [
            "utc",
            "Etc/GMT0",
            "Zulu",
            "asia/kolkata",
            "US/Eastern",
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

  "web/intl-sorting": intl(
    {
      orders: () =>
        each(
          product(
            [
              ...LOCALES,
              "da",
              "es",
              "fi",
              "th",
              "sw",
              "xx",
              "fr-CA",
              "de-u-co-phonebk",
              "es-u-co-trad",
              "zh-u-co-stroke",
              "en-u-kn-kf-upper",
            ],
            [
              {},
              { numeric: true },
              ...variations("sensitivity", "base accent case x"),
              { caseFirst: "upper" },
              { ignorePunctuation: true },
              { usage: "search" },
              { collation: "phonebk" },
            ],
          ),
          (args) => WORDS.toSorted(new Intl.Collator(...args).compare).join(" "),
        ),
      resolved: () =>
        each(
          product(
            ["en-US", "da", "th", "en-u-kn-kf-upper"],
            [{}, { numeric: false, sensitivity: "base" }],
          ),
          (args) => resolved(new Intl.Collator(...args)),
        ),
      localeCompare: () => [
        WORDS.toSorted((a, b) => a.localeCompare(b)),
        "\u00e9".localeCompare("e\u0301"),
        "undefined".localeCompare(),
        "a\0b".localeCompare("a\0c"),
        "é".repeat(500).localeCompare(`${"é".repeat(499)}f`),
        "10".localeCompare(9),
      ],
      // The methods reuse formatters, which must not outlive a change to the options.
      changingOptions: () => {
        const options = {};
        const inherited = Object.create(options);
        return [false, true, "", "false", undefined].map((numeric) => {
          options.numeric = numeric;
          return [options, inherited].map((given) => "a10".localeCompare("a2", "en", given));
        });
      },
    },
    { WORDS },
  ),

  "web/intl-phrases": intl({
    plurals: () =>
      each(
        product(LOCALES, [{}, { type: "ordinal" }, { minimumFractionDigits: 1 }, { type: "x" }]),
        (args) => {
          const rules = new Intl.PluralRules(...args);
          const numbers = [0, 1, 2, 3, 5, 11, 21, 22, 1.5, 1e6, 1.0005, Number.NaN];
          return [
            numbers.map((n) => rules.select(n)).join(),
            rules.selectRange(1, 2),
            rules.resolvedOptions().pluralCategories,
          ];
        },
      ),
    relative: () =>
      each(product(LOCALES, [{}, { numeric: "auto" }, { style: "short" }]), (args) => {
        const format = new Intl.RelativeTimeFormat(...args);
        const times = [
          [-1, "day"],
          [0, "second"],
          [-0, "hours"],
          [2, "days"],
          [1234.5675, "year"],
          [-3, "week"],
        ];
        return [
          times.map((time) => format.format(...time)),
          partsText(format.formatToParts(-1000.5, "minute")),
          resolved(format),
        ];
      }),
    badRelative: () =>
      each(
        [
          ["x", "day"],
          [1, "decade"],
        ],
        (args) => new Intl.RelativeTimeFormat().format(...args),
      ),
    lists: () =>
      each(
        product(LOCALES, [{}, { type: "disjunction" }, { type: "unit", style: "narrow" }]),
        (args) => {
          const format = new Intl.ListFormat(...args);
          return [
            format.format([]),
            format.format(new Set("ab")),
            partsText(format.formatToParts(["a", "b", "c"])),
            resolved(format),
          ];
        },
      ),
    badList: () => attempt(() => new Intl.ListFormat().format([1])),
    durations: () =>
      each(
        product(
          ["en", "fi"],
          [
            {},
            ...variations("style", "long digital"),
            { style: "digital", fractionalDigits: 2 },
            { hours: "numeric" },
            { milliseconds: "numeric" },
            { hours: "numeric", minutes: "long" },
            { daysDisplay: "always" },
          ],
          [
            { hours: 1, minutes: 2, seconds: 3 },
            { years: 1, days: 2000, milliseconds: 1500, nanoseconds: 7 },
            { minutes: -5 },
            { seconds: 0 },
            {},
            { days: 1, hours: -1 },
            { days: 1.5 },
          ],
        ),
        ([locale, options, duration]) => {
          const format = new Intl.DurationFormat(locale, options);
          return [partsText(format.formatToParts(duration)), resolved(format)];
        },
      ),
    segments: () =>
      each(product(["en", "ja"], variations("granularity", "grapheme word sentence x")), (args) => {
        const segments = new Intl.Segmenter(...args).segment(
          "Hi, can't 3.5 👨‍👩‍👧🇨🇿 e\u0301\ud800. 今日は天気。 สวัสดีครับ\r\nNo!",
        );
        return [
          [...segments].map(({ segment, index, isWordLike }) => [segment, index, isWordLike]),
          [0, 16, 99, -1].map((at) => segments.containing(at)?.index),
        ];
      }),
    names: () =>
      each(
        product(
          ["en", "de", "ja"],
          [
            ["language", "en-US", "zh-hant", "xx", "iw", "en-u-nu-arab", "x"],
            ["region", "GB", "419", "XY", "USA"],
            ["script", "Hans", "Abcd"],
            ["currency", "usd", "EUR", "XYZ"],
            ["calendar", "gregory", "abc"],
            ["dateTimeField", "year", "weekOfYear", "x"],
          ],
          [{}, { style: "short" }, { fallback: "none", languageDisplay: "standard" }],
        ),
        ([locale, [type, ...codes], options]) =>
          each(codes, (code) => new Intl.DisplayNames(locale, { type, ...options }).of(code)),
      ),
  }),

  "web/intl-locales": intl({
    canonical: () =>
      each(
        `EN-us iw-IL sh tl cmn eng en_US e en- de-DD ru-SU hy-SU sr-Qaai en-840 en-u-nu-arab-ca-islamicc en-u-kn-true en-u-co
          en-t-de-a-foo-x-u-ab de-1996-1901 de-1996-1996 en-u-ca-u-nu art-lojban i-klingon x-a root und`.split(
          /\s+/,
        ),
        Intl.getCanonicalLocales,
      ),
    locale: () =>
      each(
        [
          ["en"],
          ["ar-EG"],
          ["he"],
          ["und"],
          ["th-TH"],
          ["sr-Cyrl-RS-u-kn-hc-h12-fw-wed"],
          ["en", { region: "x" }],
          [],
          [5],
          [
            "de",
            {
              region: "ch",
              calendar: "buddhist",
              numeric: false,
              caseFirst: "upper",
              firstDayOfWeek: 7,
              variants: "1996",
            },
          ],
        ],
        (args) => {
          const locale = new Intl.Locale(...args);
          const members = Object.getOwnPropertyNames(Intl.Locale.prototype).filter(
            (name) => name !== "constructor",
          );
          return each(members, (name) => {
            const value = typeof locale[name] === "function" ? locale[name]() : locale[name];
            return value instanceof Intl.Locale ? `${value}` : JSON.stringify(value);
          });
        },
      ),
    values: () =>
      each(
        [
          ["calendar", "gregory"],
          ["collation", "phonebk"],
          ["currency", "EUR"],
          ["numberingSystem", "roman"],
          ["timeZone", "Europe/Paris"],
          ["x"],
        ],
        ([key, value]) => Intl.supportedValuesOf(key).includes(value),
      ),
    units: () =>
      Intl.supportedValuesOf("unit").map((unit) =>
        (2).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" }),
      ),
    arguments: () =>
      each([[], "default", ["xx", "de"], null, "", [5], { style: "percent" }], (locales) => [
        (1e3).toLocaleString(locales),
        Intl.NumberFormat.supportedLocalesOf(locales),
      ]),
    builtIns: () => [
      "I".toLocaleLowerCase("tr"),
      "iß".toLocaleUpperCase(["tr"]),
      "I".toLocaleLowerCase(),
      [1234.5, new Date(0), null, "a"].toLocaleString("de"),
      new Float64Array([1e3, 2]).toLocaleString(new Intl.Locale("de")),
      1234567n.toLocaleString("en-IN"),
      Intl.Collator() instanceof Intl.Collator,
    ],
  }),
};
