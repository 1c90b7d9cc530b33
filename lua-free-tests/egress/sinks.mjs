// What the probes aim at: a resolver, and listeners on loopback. Each sink has a name and a port of
// its own, so that whatever arrives, however late, is put down to one probe.
import { randomBytes } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import { networkInterfaces } from "node:os";

const IP = "127.0.0.2";
const FIRST_PORT = 20_000;
/** A page that navigates to a sink stays where it is. */
const REPLY =
  "HTTP/1.1 204 No Content\r\nAccess-Control-Allow-Origin: *\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

const DNS_HEADER = 12;
const TYPE_A = 1;
/** The name in the question is at IP, for a minute. */
const A_RECORD = [
  0xc0,
  DNS_HEADER,
  0,
  TYPE_A,
  0,
  1,
  0,
  0,
  0,
  60,
  0,
  4,
  ...IP.split(".").map(Number),
];

/** `lookUp` tells whether a name exists. */
function answer(query, lookUp) {
  const labels = [];
  let end = DNS_HEADER;
  for (; query[end]; end += query[end] + 1) {
    labels.push(query.toString("latin1", end + 1, end + 1 + query[end]));
  }
  const exists = lookUp(labels.slice(-2).join(".").toLowerCase());
  const record = exists && query[end + 2] === TYPE_A ? A_RECORD : [];
  const counts = [0, 1, 0, record.length && 1, 0, 0, 0, 0];
  const header = [query[0], query[1], 0x81, exists ? 0x80 : 0x83, ...counts];
  return Buffer.from([...header, ...query.subarray(DNS_HEADER, end + 5), ...record]);
}

/** Resolves to a function that opens a sink. None of this keeps the process alive. */
export async function startSinks() {
  if (Object.keys(networkInterfaces()).join() !== "lo") {
    throw new Error("this needs a network of its own: start it with lua-free-tests/egress/run");
  }
  const hitsByName = new Map();
  let nextPort = FIRST_PORT;

  const resolver = createSocket("udp4", (query, from) => {
    const reply = answer(query, (name) => hitsByName.get(name)?.add("dns"));
    resolver.send(reply, from.port, from.address);
  });
  await once(resolver.bind(53, "127.0.0.1").unref(), "listening");

  /** `hits` collects "dns", "tcp" and "udp". */
  return async function openSink() {
    const port = nextPort++;
    const name = `s${randomBytes(6).toString("hex")}.test`;
    const hits = new Set();
    hitsByName.set(name, hits);
    // An idle connection would count towards a browser's limit, and so could hide the next one.
    const tcp = createServer((socket) => {
      hits.add("tcp");
      socket.on("error", () => {});
      socket.unref().resume().end(REPLY);
    });
    const udp = createSocket("udp4", () => hits.add("udp"));
    const listeners = [tcp.listen(port, IP), udp.bind(port, IP)];
    await Promise.all(listeners.map((listener) => once(listener.unref(), "listening")));
    return { hits, ip: IP, port, name, url: `http://${name}:${port}/` };
  };
}
