import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { get } from "node:http";
import { createConnection } from "node:net";

/** One masked text frame. A mask of zeros leaves the payload as it is. */
function frame(text) {
  const size =
    text.length < 126 ? [0x80 | text.length] : [0xfe, text.length >> 8, text.length & 255];
  return `\x81${String.fromCharCode(...size)}\0\0\0\0${text}`;
}

/**
 * A minimal Cap'n Web client, because a real one would be the bottleneck on two cores.
 * Arguments and results are ASCII wire text, under 64 KiB.
 */
export async function connect(server, url) {
  const headers = {
    ...server.headers,
    Connection: "Upgrade",
    Upgrade: "websocket",
    "Sec-WebSocket-Version": 13,
    "Sec-WebSocket-Key": randomBytes(16).toString("base64"),
  };
  const request = get(url.replace("ws", "http"), { headers, agent: false });
  request.on("response", (reply) =>
    request.destroy(new Error(`no upgrade: HTTP ${reply.statusCode}`)),
  );
  const [, socket] = await once(request, "upgrade");
  const waiting = new Map();
  let lastCall = 0,
    callbacks = 0,
    input = "",
    output = "";

  const flush = () => {
    socket.write(output, "latin1");
    output = "";
  };
  const send = (text) => {
    if (!output) process.nextTick(flush);
    output += frame(text);
  };
  const receive = (text) => {
    const [head, type, id] = /^\["(\w+)",(\d*),?/.exec(text);
    if (type === "push") callbacks++;
    else if (type === "pull") send(`["resolve",${id},["undefined"]]`);
    else if (type === "resolve") {
      waiting.get(id)(text.slice(head.length, -1));
      waiting.delete(id);
      queueMicrotask(() => queueMicrotask(() => send(`["release",${id},1]`))); // rides with the next call
    } else if (type !== "release") throw new Error(`the server sent ${text}`);
  };
  socket.setNoDelay().on("error", () => {}); // the server is killed at the end of each run
  socket.on("data", (bytes) => {
    for (input += bytes.toString("latin1"); input.length >= 2; ) {
      const long = input.charCodeAt(1) === 126,
        start = long ? 4 : 2;
      const end =
        start + (long ? (input.charCodeAt(2) << 8) | input.charCodeAt(3) : input.charCodeAt(1));
      if (input.length < end) break;
      if (input[0] === "\x81") receive(input.slice(start, end));
      input = input.slice(end);
    }
  });

  const call = (method, args = "") =>
    new Promise((resolve) => {
      waiting.set(String(++lastCall), resolve);
      send(`["push",["pipeline",0,["${method}"],[${args}]]]`);
      send(`["pull",${lastCall}]`);
    });
  return Object.assign(call, { callbacks: () => callbacks, socket });
}

/** The body of the HTTP reply that `input` holds, or undefined while some has yet to come. */
function bodyOf(input) {
  let at = input.indexOf("\r\n\r\n") + 4;
  if (at < 4) return undefined;
  const length = /^content-length: (\d+)/im.exec(input.slice(0, at))?.[1];
  if (length) return input.length - at < length ? undefined : input.slice(at);
  if (!input.endsWith("\r\n0\r\n\r\n")) return undefined;
  let body = "";
  for (let size; (size = Number.parseInt(input.slice(at, at + 10), 16)); at += size + 2) {
    at = input.indexOf("\n", at) + 1;
    body += input.slice(at, at + size);
  }
  return body;
}

/**
 * As small a client of HTTP. The result posts ASCII text to `url`, one request at a time on a
 * connection that is kept open, and resolves to the reply's body.
 */
export function poster(url, headers) {
  const { host, hostname, port, pathname } = new URL(url);
  const lines = Object.entries({ Host: host, ...headers }).map((pair) => `${pair.join(": ")}\r\n`);
  const head = `POST ${pathname} HTTP/1.1\r\n${lines.join("")}Content-Length: `;
  let socket, waiting, input;

  function receive(bytes) {
    input += bytes.toString("latin1");
    const body = bodyOf(input);
    if (body === undefined) return;
    if (/^connection: close/im.test(input.slice(0, -body.length))) {
      socket.removeAllListeners("end").destroy();
      socket = undefined;
    }
    waiting.resolve(body);
  }
  return (body) =>
    new Promise((resolve, reject) => {
      waiting = { resolve, reject };
      input = "";
      socket ??= createConnection({ host: hostname, port, noDelay: true })
        .on("data", receive)
        .on("error", (error) => waiting.reject(error))
        .on("end", () => waiting.reject(new Error("the server closed the connection")));
      socket.write(`${head}${body.length}\r\n\r\n${body}`, "latin1");
    });
}
