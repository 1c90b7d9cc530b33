// Streams and the web platform's types, passed over Cap'n Web.
import { until } from "../../support/util.mjs";
import { refused } from "../outcomes.mjs";

const bytes = (text) => new TextEncoder().encode(text);
const textOf = (body) => new Response(body).text();
const streamOf = (chunks) =>
  new ReadableStream({ pull: (c) => (chunks.length ? c.enqueue(chunks.shift()) : c.close()) });

export const cases = {
  "rpc/stream-up": {
    body: "async size(stream) { let n = 0; for await (const chunk of stream) n += chunk.length; return n; }",
    run: (gadget) =>
      gadget.size(streamOf(Array.from({ length: 40 }, () => new Uint8Array(50_000).fill(7)))),
  },
  "rpc/stream-down": {
    body: `down() { let n = 0; return new ReadableStream({ type: "bytes", pull(c) { n < 60 ? c.enqueue(new Uint8Array(40000).fill(48 + (n++ % 10))) : c.close(); } }); }`,
    run: async (gadget) => (await textOf(await gadget.down())).replace(/(.)\1{39999}/g, "$1"),
  },
  "rpc/stream-there-and-back": {
    body: "echo(stream) { return stream; }",
    run: async (gadget) => textOf(await gadget.echo(streamOf([bytes("a"), bytes("é")]))),
  },
  "rpc/stream-that-fails": {
    body: `down() { let n = 0; return new ReadableStream({ type: "bytes", pull(c) { n++ ? c.error(new Error("broke")) : c.enqueue(new Uint8Array(1)); } }); }
      async read(stream) { return await new Response(stream).text(); }`,
    run: async (gadget) => [
      await refused(gadget.down().then(textOf)),
      await refused(gadget.read(new ReadableStream({ pull: (c) => c.error(new Error("broke")) }))),
    ],
  },
  "rpc/writable-of-the-client": {
    body: `async fill(stream) { const writer = stream.getWriter(); for (const text of ["a", "b"]) await writer.write(new TextEncoder().encode(text)); await writer.close(); }`,
    async run(gadget) {
      const chunks = [];
      let closed = false;
      await gadget.fill(
        new WritableStream({ write: (chunk) => chunks.push(chunk), close: () => (closed = true) }),
      );
      await until(() => closed);
      return new Blob(chunks).text();
    },
  },
  "rpc/writable-of-the-gadget": {
    body: `open() { const { readable, writable } = new IdentityTransformStream(); this.text = new Response(readable).text(); return writable; }
      result() { return this.text; }`,
    async run(gadget) {
      await streamOf([bytes("one "), bytes("two")]).pipeTo(await gadget.open());
      return gadget.result();
    },
  },
  "rpc/headers": {
    body: `edit(headers) { headers.append("X-B", headers.get("x-a")); return headers; }`,
    run: async (gadget) => [...(await gadget.edit(new Headers({ "X-A": "1" })))],
  },
  "rpc/request-and-response": {
    body: `async answer(request) {
        return new Response(request.method + request.url + request.headers.get("x-a") + (await request.text()),
          { status: 201, statusText: "Made", headers: { "X-B": "2" } });
      }
      ask() { return new Request("https://example.test/a", { method: "PUT", body: "é", headers: { "X-C": "3" } }); }
      empty() { return new Response(null, { status: 204 }); }`,
    async run(gadget) {
      const init = { method: "POST", body: "hi", headers: { "X-A": "1" } };
      const reply = await gadget.answer(new Request("https://example.test/", init));
      const asked = await gadget.ask();
      const empty = await gadget.empty();
      return [
        [reply.status, reply.statusText, [...reply.headers], await reply.text()],
        [asked.method, asked.url, [...asked.headers], await asked.text()],
        [empty.status, empty.body],
      ];
    },
  },
};
