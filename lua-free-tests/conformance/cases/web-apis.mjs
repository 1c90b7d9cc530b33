// URL, events, blobs, the Fetch classes and streams, within the gadget.
import { attempt, bytes, collect, each, inside, product, streamOf, utf8 } from "../inside.mjs";

export const cases = {
  "web/url-parsing": inside({
    parse: () =>
      each(
        [
          "",
          "?a b'#c d`",
          "//u:p@H:80",
          "/%2e%2E/é^|{",
          "\\a\\b",
          " h\ttp://a ",
          "http://0x7f.1",
          "http://[::ffff:1.2.3.4]",
          "http://BÜCHER.test",
          "http://faß.test",
          "http://xn--bcher-kva.test",
          "http://ａ。test",
          "http://-é-.test",
          "http://a b",
          "http://a:65536",
          "http://1.2.3.4.5",
          "file:///C|/a/..",
          "mailto:a@b.test",
          "data:,a b",
          "blob:https://a.test/x",
          "x://H/../a",
          "\ud800",
        ],
        (text) => {
          const url = new URL(text, "https://example.test/a/b?q");
          return [url.href, url.origin, url.host, url.pathname, url.search, url.hash];
        },
      ),
    invalid: async () => [URL.canParse("a"), URL.parse("a"), await attempt(() => new URL("a"))],
    setters: () =>
      each(
        [
          ["protocol", "http"],
          ["protocol", "x"],
          ["host", "é.test:443"],
          ["port", "8x"],
          ["username", "a@"],
          ["pathname", "a?b"],
          ["search", "?a=1&b"],
          ["hash", ""],
          ["href", "nonsense"],
        ],
        ([name, value]) => {
          const url = new URL("https://example.test:81/p?q#h");
          url[name] = value;
          return [JSON.stringify(url), [...url.searchParams]];
        },
      ),
    parameters: () => {
      const query = new URLSearchParams("?b=1+2&a=%zz%C3%A9&b=&=&c");
      query.append("d", "~*&= é\n");
      query.delete("b", "");
      query.sort();
      return [
        `${query}`,
        query.size,
        query.has("b", "1 2"),
        `${new URLSearchParams({ a: 1, b: null })}`,
      ];
    },
    pattern: () => {
      const pattern = new URLPattern({ pathname: "/users/:id(\\d+)/*" });
      const { groups } = pattern.exec("https://example.test/users/7/a/b").pathname;
      return [{ ...groups }, pattern.test("https://example.test/users/x/")];
    },
  }),

  "web/events": inside({
    dispatch: () => {
      const seen = [];
      const target = new (class extends EventTarget {})();
      const stop = new AbortController();
      const twice = () => seen.push("added twice");
      const removed = () => seen.push("removed");
      target.addEventListener("a", twice);
      target.addEventListener("a", twice);
      target.addEventListener("a", () => target.removeEventListener("a", removed));
      target.addEventListener("a", removed);
      target.addEventListener("a", () => seen.push("once"), { once: true });
      target.addEventListener("a", () => seen.push("until aborted"), { signal: stop.signal });
      target.addEventListener("a", {
        handleEvent(event) {
          seen.push([event.detail, event.target === target, event.eventPhase, event.isTrusted]);
          event.preventDefault();
          event.stopImmediatePropagation();
        },
      });
      target.addEventListener("a", () => seen.push("stopped"));
      seen.push(target.dispatchEvent(new CustomEvent("a", { detail: 1, cancelable: true })));
      stop.abort();
      seen.push(target.dispatchEvent(new Event("a")));
      return seen;
    },
    listenerFails: () =>
      each(["throws", "dispatches again"], (how) => {
        const target = new EventTarget();
        target.addEventListener("a", (event) =>
          how === "throws" ? null.x : target.dispatchEvent(event),
        );
        return target.dispatchEvent(new Event("a"));
      }),
    abort: async () => {
      const seen = [];
      const controller = new AbortController();
      const any = AbortSignal.any([new AbortController().signal, controller.signal]);
      controller.signal.onabort = (event) => seen.push([event.type, event.isTrusted]);
      any.addEventListener("abort", () => seen.push(any.reason));
      controller.abort("why");
      controller.abort("again");
      return [
        seen.sort(),
        controller.signal.reason,
        AbortSignal.any([any]).aborted,
        await attempt(() => AbortSignal.abort().throwIfAborted()),
        await attempt(() => new AbortSignal()),
      ];
    },
    channel: () =>
      new Promise((done) => {
        const { port1, port2 } = new MessageChannel();
        const message = { at: new Date(1) };
        port1.postMessage(message);
        port2.onmessage = ({ data }) => done([data, data === message]);
      }),
  }),

  "web/blob": inside({
    parts: async () => {
      const source = bytes(97, 98);
      const blob = new Blob(["é", source, source.buffer, new Blob(["c"]), 1, null], {
        type: "A/b",
      });
      source.fill(0);
      (await blob.bytes()).fill(0);
      return [blob.size, blob.type, await blob.text(), await new Response(blob.stream()).text()];
    },
    slice: () =>
      each([[], [1], [-2], [1, -1, "X/y"], [4, 2], [0, 99]], async (range) => {
        const piece = new Blob(["abcde"], { type: "a/b" }).slice(...range);
        return [piece.type, new Uint8Array(await piece.arrayBuffer())];
      }),
    file: () => {
      const file = new File(["a"], "é.txt", { lastModified: 5, type: "é" });
      return [file.name, file.lastModified, file.type, file instanceof Blob];
    },
    refusal: () => attempt(() => new Blob("text")),
  }),

  "web/fetch-classes": inside({
    headers: () => {
      const headers = new Headers([
        ["B", " 1 "],
        ["a", "é😀"],
        ["b", "2"],
        ["Set-Cookie", "x"],
        ["set-cookie", "y"],
      ]);
      const copy = new Headers(headers);
      copy.delete("A");
      copy.set("b", 3);
      return [
        [...headers],
        [...copy.keys()],
        [...copy.values()],
        headers.get("SET-cookie"),
        headers.getSetCookie(),
        copy.get("a"),
      ];
    },
    badHeaders: () =>
      each([{ "a b": 1 }, { a: "x\r\ny: z" }, { a: "\0" }, [["a"]], null, "a"], (init) => [
        ...new Headers(init),
      ]),
    request: () =>
      each(
        [
          undefined,
          { method: "patch", body: "a" },
          { body: "a" },
          { method: "odd" },
          { redirect: "manual", cache: "no-store" },
          { redirect: "x" },
          { method: "PUT", body: "a", headers: { "content-type": "a/b" } },
        ],
        async (init) => {
          const request = new Request("HTTP://Example.test/a/../b#c", init).clone();
          const { url, method, redirect, cache, headers, signal } = request;
          return [
            url,
            method,
            redirect,
            cache,
            [...headers],
            signal.aborted,
            await request.text(),
            request.bodyUsed,
          ];
        },
      ),
    requestFromRequest: async () => {
      const first = new Request("http://example.test", {
        method: "POST",
        body: "a",
        headers: { a: "1" },
      });
      const second = new Request(first, { method: "PUT" });
      const third = new Request("http://other.test", second);
      return [
        third.url,
        third.method,
        [...third.headers],
        await third.text(),
        await attempt(() => new Request("/a")),
      ];
    },
    response: () =>
      each(
        [
          [],
          ["a", { status: 404, statusText: "Gone" }],
          ["a", { status: 204 }],
          ["", { status: 304 }],
          [null, { status: 199 }],
          [null, { status: 600 }],
          [null, { statusText: "a\n" }],
          [["a", "b"]],
          ["\ufeffa"],
        ],
        async (args) => {
          const response = new Response(...args).clone();
          const { status, statusText, ok, type, headers, body } = response;
          return [status, statusText, ok, type, [...headers], body === null, await response.text()];
        },
      ),
    statics: async () => [
      [...Response.json(1).headers],
      await Response.json({ a: [1] }, { status: 201 }).json(),
      Response.error().status,
      [...Response.redirect("http://example.test", 301).headers],
      await attempt(() => Response.redirect("http://a.test", 200)),
      await attempt(() => Response.redirect("http://a.test").headers.set("a", "b")),
    ],
    bodies: () => {
      const bodies = [
        bytes(97),
        new Blob(["a"], { type: "a/b" }),
        new URLSearchParams("a=é"),
        streamOf(bytes(97), bytes(98).buffer),
        streamOf("a"),
      ];
      return each([...bodies.keys()], async (at) => {
        const response = new Response(bodies[at]);
        return [[...response.headers], await response.bytes()];
      });
    },
    usedOnce: () =>
      each(
        product(["text", "stream"], ["text", "lock", "read", "clone"], ["text", "clone"]),
        async ([kind, first, second]) => {
          const response = new Response(kind === "text" ? "a" : streamOf(bytes(97)));
          if (first === "lock") response.body.getReader();
          else if (first === "read") await response.body.getReader().read();
          else await response[first]();
          return [response.bodyUsed, await attempt(async () => typeof (await response[second]()))];
        },
      ),
    formData: async () => {
      const form = new FormData();
      for (const value of ["1", "2"]) form.append("a", value);
      form.append("é", "x\r\n--y\r\n");
      form.append("file", new Blob([bytes(0, 255, 13, 10)], { type: "a/b" }), "é 1.bin");
      form.append("empty", "");
      form.set("a", 3);
      const entries = [...(await new Response(form).formData())];
      return Promise.all(
        entries.map(async ([name, value]) => [
          name,
          value.name,
          value.type,
          value.bytes ? await value.bytes() : value,
        ]),
      );
    },
    formParsing: () =>
      each(
        [
          ["application/x-www-form-urlencoded", "a=1+2&b=%C3%A9"],
          ["text/plain", "a=1"],
          ["multipart/form-data", ""],
          [
            'multipart/form-data; boundary="b"',
            '--b\ncontent-disposition: form-data; name="a"\n\n1\n--b--',
          ],
          [
            "multipart/form-data; boundary=b",
            '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n1',
          ],
        ],
        async ([type, body]) => [
          ...(await new Response(body, { headers: { "content-type": type } }).formData()),
        ],
      ),
  }),

  "web/stream-classes": inside({
    transform: () =>
      collect(
        streamOf(1, 2).pipeThrough(
          new TransformStream({
            transform: (n, out) => out.enqueue(n * 2),
            flush: (out) => out.enqueue("end"),
          }),
        ),
      ),
    tee: () => Promise.all(streamOf("a", "b").tee().map(collect)),
    abortedPipe: () =>
      attempt(() => streamOf(1).pipeTo(new WritableStream(), { signal: AbortSignal.abort() })),
    ownBuffer: async () => {
      const reader = new Blob(["abcde"]).stream().getReader({ mode: "byob" });
      const first = await reader.readAtLeast(3, new Uint8Array(3));
      const second = await reader.read(new Uint8Array(8));
      return [first.value, second.value, (await reader.read(new Uint8Array(1))).done];
    },
    text: async () => {
      const encoded = await new Response(
        streamOf("a\ud83d", "\ude00", "\ud83d").pipeThrough(new TextEncoderStream()),
      ).bytes();
      const pieces = streamOf(...[...encoded, 0xe2].map((byte) => bytes(byte)));
      return [encoded, (await collect(pieces.pipeThrough(new TextDecoderStream()))).join("")];
    },
    fixedLength: () =>
      each([undefined, 2, 3, 4], (length) => {
        const pipe = length ? new FixedLengthStream(length) : new IdentityTransformStream();
        return new Response(streamOf("a", utf8("bc")).pipeThrough(pipe)).text();
      }),
  }),

  "web/compression": inside({
    roundTrip: () =>
      each(product(["gzip", "deflate", "deflate-raw"], [0, 1, 50_000]), async ([format, count]) => {
        const text = Array.from({ length: count }, (_, n) => (n * n) % 9973).join();
        const packed = await new Response(
          new Blob([text]).stream().pipeThrough(new CompressionStream(format)),
        ).blob();
        const unpacked = await new Response(
          packed.stream().pipeThrough(new DecompressionStream(format)),
        ).text();
        return [
          unpacked === text,
          count < 2 ? await packed.bytes() : packed.size < text.length / 2,
        ];
      }),
    writeThenRead: async () => {
      const { readable, writable } = new CompressionStream("gzip");
      const writer = writable.getWriter();
      const chunk = utf8("abc");
      await writer.write(chunk);
      await writer.write(chunk.fill(120));
      await writer.close();
      return new Response(readable.pipeThrough(new DecompressionStream("gzip"))).text();
    },
    damaged: () => {
      const good = Uint8Array.fromHex("1f8b08000000000000034b4c4a0600c241243503000000");
      const inputs = {
        byteByByte: [...good].map((byte) => bytes(byte)),
        empty: [],
        cut: [good.slice(0, -1)],
        trailing: [good, bytes(0)],
        checksum: [good.with(15, 0)],
        garbage: [utf8("garbage")],
        notBytes: [1],
      };
      return each(Object.keys(inputs), (name) =>
        new Response(streamOf(...inputs[name]).pipeThrough(new DecompressionStream("gzip"))).text(),
      );
    },
    format: () => attempt(() => new CompressionStream("zip")),
  }),
};
