import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { get } from "node:http";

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
