// Intl but for dates: numbers, sorting, phrases and locales.
import { attempt, each, product } from "../inside.mjs";
import { intl, LOCALES, partsText, resolved, variations } from "../inside-intl.mjs";

const WORDS =
  "a A á ä ae af b Z z å ö o ch d h i ı İ ll lz ñ nz a10 a2 a-b ab _a côte coté ß ss 中 啊 一 あ ア 가 я ё 😀 1".split(
    " ",
  );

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
          {
            style: "currency",
            currency: "xyz",
            notation: "engineering",
            minimumFractionDigits: 1,
            maximumFractionDigits: 3,
          },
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

  "web/intl-sorting": intl(
    {
      orders: () =>
        each(
          product(
            [
              ...LOCALES,
              "da",
              "da-DK-u-kf-false",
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
              ...variations("caseFirst", "upper false"),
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
            { hours: "2-digit", secondsDisplay: "auto" },
            { minutes: "numeric" },
            { milliseconds: "numeric", millisecondsDisplay: "auto", secondsDisplay: "always" },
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
          "Hi, can't 3.5 x1 👨‍👩‍👧🇨🇿 e\u0301\ud800. 今日は天気。 สวัสดีครับ\r\nNo!",
        );
        return [
          [...segments].map(({ segment, index, isWordLike }) => [segment, index, isWordLike]),
          [0, 10, 19, 99, -1].map((at) => ({ ...segments.containing(at), input: 0 })),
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
          each(codes, (code) => {
            const style = type === "currency" ? "long" : options.style;
            return new Intl.DisplayNames(locale, { type, ...options, style }).of(code);
          }),
      ),
  }),

  "web/intl-locales": intl({
    canonical: () =>
      each(
        `EN-us iw-IL eng en_US e en- de-DD en-u-nu-arab-ca-islamicc en-u-kn-true en-u-co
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
            if (name === "getCollations") value.sort();
            if (name === "getWeekInfo")
              return [locale.firstDayOfWeek ?? value.firstDay, value.weekend];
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
    // Equal arguments share one formatter, which must not show.
    instances: () =>
      each(
        ["Collator", "DateTimeFormat", "NumberFormat", "ListFormat", "Segmenter"],
        async (name) => {
          const Class = Intl[name];
          class Own extends Class {}
          const [first, second, own] = [new Class("de"), new Class("de"), new Own("fr")];
          first.mark = 1;
          first.resolvedOptions().locale = "changed";
          return [
            [first === second, Object.keys(second), second.resolvedOptions().locale],
            [own instanceof Own, own.resolvedOptions().locale, first.constructor === Class],
            [Class.name, `${first}`, Class.supportedLocalesOf("de")],
            await attempt(() => Class("sv").resolvedOptions().locale),
            await attempt(() => Class.prototype.resolvedOptions.call({})),
          ];
        },
      ),
    likeArguments: () => {
      const locales = [];
      const options = [
        { useGrouping: false },
        { useGrouping: "false" },
        Object.create({ style: "percent" }),
      ];
      return [
        ["de", "en"].map((tag) => locales.unshift(tag) && (1e3).toLocaleString(locales)),
        options.map((given) => (1e3).toLocaleString("en", given)),
        [1, 2].map((n) =>
          (1).toLocaleString("en", { minimumFractionDigits: { valueOf: () => n } }),
        ),
      ];
    },
    receivers: () =>
      each(
        [
          ["Number", "toLocaleString"],
          ["BigInt", "toLocaleString"],
          ["Date", "toLocaleString"],
          ["String", "localeCompare"],
        ],
        ([type, name]) =>
          each([null, "1"], (self) => globalThis[type].prototype[name].call(self, "de", "de")),
      ),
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
