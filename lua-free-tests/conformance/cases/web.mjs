// Web APIs and Intl.
export const cases = {
  "web/url": {
    body: `test() {
      const url = new URL("../b c?q=1&q=é#top", "HTTPS://Example.test:443/x/y/");
      url.searchParams.append("r", "a&b");
      return [url.href, url.origin, url.searchParams.getAll("q")];
    }`,
  },
  "web/digest": {
    body: `async test() { return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode("abc"))); }`,
  },
  "web/intl": {
    body: `test() {
      return [(1234567.5).toLocaleString("de-DE"), ["b", "á", "Z"].sort((a, b) => a.localeCompare(b)),
        new Intl.DateTimeFormat("en-CA", { timeZone: "Asia/Tokyo" }).format(Date.UTC(2026, 0, 1, 20))];
    }`,
  },
  "web/streams": {
    body: `down() { return new ReadableStream({ type: "bytes", start(c) { c.enqueue(new TextEncoder().encode("a,b")); c.close(); } }); }`,
    run: async (gadget) => new Response(await gadget.down()).text(),
  },
};
