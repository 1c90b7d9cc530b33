// The global scope, the language's built-ins, timers and text.
import { attempt, bytes, each, inside, product, utf8 } from "../inside.mjs";

export const cases = {
  "core/lazy-globals": inside({
    assignedBeforeUse: () => {
      globalThis.Blob = 1;
      const own = new Uint8Array(1);
      own.toHex = 2;
      return [globalThis.Blob, own.toHex, bytes(1).toHex(), Object.keys(own)];
    },
    notEnumerable: () => {
      const keys = [];
      for (const value of [[], bytes(), "", new Date(), [].values()]) {
        for (const key in value) keys.push(key);
      }
      return keys;
    },
    same: () => [self === globalThis, globalThis.URL === URL, new DisposableStack().disposed],
    noTraces: () => [
      "__core-js_shared__" in globalThis,
      /native code/.test(Function.prototype.toString),
    ],
    tags: () =>
      [
        new URL("a:b"),
        new URLSearchParams(),
        new Headers(),
        new Request("a:b"),
        new Response(),
        new FormData(),
        new File([], "a"),
        new ReadableStream(),
        new WritableStream(),
        new TransformStream(),
        new CompressionStream("gzip"),
        new TextEncoder(),
        new DOMException(),
        new AbortController().signal,
        new Event("a"),
        crypto,
        crypto.subtle,
        new Intl.Collator(),
      ].map((value) => [Object.prototype.toString.call(value), value.constructor.name]),
  }),

  "core/timers": inside({
    order: async () => {
      const seen = [];
      await new Promise((done) => {
        setTimeout(done, 60);
        setTimeout((...args) => seen.push(args), "20", 1, 2);
        setTimeout(() => seen.push("no delay"));
        clearInterval(setTimeout(() => seen.push("never")));
        queueMicrotask((...args) => seen.push(["micro", args]));
        clearTimeout(undefined);
        clearTimeout(null);
      });
      return seen;
    },
    interval: () =>
      new Promise((done) => {
        let count = 0;
        const id = setInterval(() => {
          if (++count < 3) return;
          clearInterval(id);
          setTimeout(() => done([typeof id, count]), 20);
        }, 1);
      }),
    refusals: () =>
      each(["setTimeout", "setInterval", "queueMicrotask"], (name) => self[name]("1")),
    wait: async () => {
      const before = performance.now();
      await scheduler.wait(20);
      const clock = performance.timeOrigin + performance.now();
      return [performance.now() - before >= 19, Math.abs(clock - Date.now()) < 1000];
    },
    waitAborted: () => attempt(() => scheduler.wait(60_000, { signal: AbortSignal.timeout(1) })),
    navigator: () => [
      navigator.userAgent,
      navigator.language,
      navigator.hardwareConcurrency,
      origin,
    ],
  }),

  "core/text": inside({
    encode: () =>
      ["", "aé€😀", "\ud800", "a\udc00\ud800b", "\0", "\ud7ff", undefined, null].map(utf8),
    encodeInto: () =>
      each(product(["aé€😀z", "\ud83dx"], [0, 1, 2, 3, 5, 6, 7, 9, 10, 11, 20]), ([text, size]) => {
        const target = new Uint8Array(size);
        return [{ ...new TextEncoder().encodeInto(text, target) }, target];
      }),
    illFormed: () => {
      const edges = [0x41, 0x80, 0x90, 0xa0, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5];
      const decoder = new TextDecoder();
      return product(edges, edges, edges)
        .map((row) => decoder.decode(bytes(...row, 0x80)))
        .join("|");
    },
    splitAtEveryByte: () =>
      each(product([{}, { ignoreBOM: true }], [1, 2, 3, 5]), ([options, size]) => {
        const decoder = new TextDecoder("utf-8", options);
        const all = bytes(...utf8("\ufeffaé€\ufeff😀"), 0xe2, 0x82, 0x41, 0xf0, 0x9f);
        let text = "";
        for (let at = 0; at < all.length; at += size) {
          text += decoder.decode(all.subarray(at, at + size), { stream: true });
        }
        return [text + decoder.decode(), decoder.decode(utf8("\ufeffb"))];
      }),
    fatal: () =>
      each([[0xff], [0xe2, 0x82], [0xed, 0xa0, 0x80], [0xef, 0xbf, 0xbd]], (row) =>
        new TextDecoder("utf8", { fatal: true }).decode(bytes(...row)),
      ),
    afterFatal: async () => {
      const decoder = new TextDecoder("utf-8", { fatal: true });
      await attempt(() => decoder.decode(bytes(0xff, 0xe2), { stream: true }));
      return decoder.decode(bytes(65));
    },
    inputs: () => {
      const { buffer } = utf8("abcd");
      const inputs = [
        buffer,
        new DataView(buffer, 1, 2),
        new Uint16Array(buffer, 2),
        "a",
        null,
        [97],
      ];
      return each([...inputs.keys()], (at) => new TextDecoder().decode(inputs[at]));
    },
    labels: () =>
      each(
        ` UTF8 ,latin1,ascii,utf-16,UTF-16BE,cp1251,iso8859-2,iso_8859-15,l5,sjis,gb2312,koi8,mac,iso-8859-8-i,tis-620,korean,x,,iso-2022-kr,utf-32,iso-8859-12`.split(
          ",",
        ),
        (label) => new TextDecoder(label).encoding,
      ),
    legacy: () =>
      each(
        [
          ["latin1", 0x80, 0x81, 0x9f, 0xe9],
          ["cp1250", 0x9e, 0xf8],
          ["cp1251", 0xc6],
          ["koi8-r", 0xf6],
          ["iso-8859-2", 0xbe],
          ["iso-8859-7", 0xe1, 0xff],
          ["iso-8859-8-i", 0xe0],
          ["mac", 0x8e],
          ["tis-620", 0xa1],
          ["866", 0x86],
          ["x-mac-cyrillic", 0x86],
          ["x-user-defined", 0x41, 0xc8],
          ["sjis", 0x93, 0xfa, 0x5c, 0x87, 0x40, 0x93],
          ["euc-jp", 0xc6, 0xfc],
          ["gbk", 0xd6, 0xd0],
          ["gb18030", 0x94, 0x39, 0xfc, 0x36],
          ["big5", 0xa4, 0xa4],
          ["euc-kr", 0xc7, 0xd1, 0x81, 0x41],
          ["iso-2022-jp", 0x1b, 0x24, 0x42, 0x46, 0x7c],
          ["utf-16be", 0xfe, 0xff, 0, 0x41, 0xd8, 0],
          ["utf-16le", 0xff, 0xfe, 0x3d, 0xd8, 0, 0xde, 0x41],
        ],
        ([label, ...row]) => {
          const decoder = new TextDecoder(label);
          const pieces = row.map((byte) => decoder.decode(bytes(byte), { stream: true }));
          return [pieces.join("") + decoder.decode(), decoder.decode(bytes(...row))];
        },
      ),
    legacyLong: () => new TextDecoder("cp1251").decode(new Uint8Array(5000).fill(0xc6)),
    legacyFatal: () => attempt(() => new TextDecoder("utf-16", { fatal: true }).decode(bytes(1))),
    atob: () =>
      each(
        ["", "YQ", "YQ==", " Y\nQ= =", "YQ=", "Y", "YR", "/+8=", "_-8=", "é", "=", "YQ==YQ=="],
        atob,
      ),
    btoa: () => each(["", "a", "ab", "abc", "\0\x80\xff", "ž", "\ud800", null], btoa),
    exception: () =>
      [new DOMException(), new DOMException("m", "AbortError"), new DOMException("m", "Odd")].map(
        (error) => [error.name, error.message, error.code, String(error), error instanceof Error],
      ),
  }),

  "core/recent-javascript": inside({
    fromAsync: () => Array.fromAsync([Promise.resolve(1), 2], async (n, at) => n * 10 + at),
    disposal: async () => {
      const seen = [];
      const stack = new DisposableStack();
      stack.use({ [Symbol.dispose]: () => seen.push("used") });
      stack.adopt("adopted", (value) => seen.push(value));
      for (const text of ["first", "second"]) {
        stack.defer(() => {
          throw new Error(text);
        });
      }
      try {
        stack.dispose();
      } catch (error) {
        seen.push(error instanceof SuppressedError, error.error.message, error.suppressed.message);
      }
      const later = new AsyncDisposableStack();
      const generator = (async function* () {
        try {
          yield 1;
        } finally {
          seen.push("closed");
        }
      })();
      await later.use(generator).next();
      await later.disposeAsync();
      return [seen, stack.disposed, await attempt(() => stack.defer(() => {}))];
    },
    iterators: () => [
      [1, 2, 3, 4]
        .values()
        .filter((n) => n > 1)
        .map(String)
        .drop(1)
        .take(5)
        .toArray(),
      Iterator.from("ab")
        .flatMap((c) => [c, c])
        .join("-"),
      Iterator.zip([
        [1, 2],
        [3, 4],
      ])
        .map(String)
        .toArray(),
      [...Iterator.concat([1], [2])],
      [1].values().includes(1),
    ],
    collections: () => [
      [...new Set([1, 2]).union(new Set([3])).symmetricDifference(new Set([1, 4]))],
      new Set([1]).isSubsetOf(new Map([[1, 0]])),
      new Map().getOrInsertComputed(2, (key) => key * 2),
      { ...Object.groupBy([1, 2, 3], (n) => (n % 2 ? "odd" : "even")) },
    ],
    statics: async () => [
      await Promise.try(() => 1),
      RegExp.escape("a.b"),
      Math.sumPrecise([1e20, 1, -1e20]),
      Error.isError(new TypeError()),
    ],
    encodeBytes: () =>
      each(
        [undefined, { alphabet: "base64url" }, { omitPadding: true }, { alphabet: "x" }],
        (options) => bytes(251, 255, 0, 1).toBase64(options),
      ),
    decodeBytes: () =>
      each(
        product(
          ["+/8=", "-_8", "Y Q", "YQ=", "Y"],
          [undefined, { alphabet: "base64url" }, { lastChunkHandling: "strict" }],
        ),
        ([text, options]) => Uint8Array.fromBase64(text, options ?? undefined),
      ),
    hexBytes: () => each(["00fF", "0", "zz"], (text) => Uint8Array.fromHex(text).toHex()),
    setBytes: () => [
      new Uint8Array(3).setFromBase64("YWJjZA=="),
      new Uint8Array(1).setFromHex("0102"),
    ],
    captureStackTrace: () => {
      const target = { name: "Odd", message: "m" };
      const inner = () => Error.captureStackTrace(target, inner);
      const outer = () => [inner()];
      outer();
      return [target.stack.split("\n")[0], /inner/.test(target.stack), /outer/.test(target.stack)];
    },
    dateText: () =>
      [0, Number.NaN].map((time) => [`${new Date(time)}`, new Date(time).toTimeString()]),
    dateParsing: () =>
      each(
        product(
          [
            "2024-01-05",
            "2024-1-5",
            "2024/01/05",
            "1/5/2024",
            "01/05/24",
            "Jan 5, 2024",
            "5 Jan 2024",
            "Friday, January 5, 2024",
            "05-Jan-2024",
            "2024-02-30",
            "2024-13-01",
            "31/12/2024",
            "Jan 2024",
            "Jan 5th, 2024",
            "12",
            "soon",
          ],
          [
            "",
            " 10:00",
            ", 3:04:05 PM",
            " 12:00 am",
            " 10:00:05.5Z",
            " 10:00 GMT+0530 (IST)",
            " 10:00 -08:00",
            " 10:00 PST",
            " 25:00",
            "T10:00",
            "T10:00:00+05:30",
          ],
        ).map((row) => row.join("")),
        Date.parse,
      ),
  }),
};
