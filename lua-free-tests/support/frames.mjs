// The frames of docs/protocol.md, for tests that play nginx or an actor.
import { EventEmitter, once } from "node:events";
import { connect } from "node:net";

const numbered = (first, names) => names.split(" ").map((name, i) => [name, first + i]);
const NUMBERS = new Map([
  ...numbered(1, "HELLO PING PONG OPEN REPLY PART MESSAGE CREDIT CLOSE"),
  ...numbered(64, "FILE START ANSWER LOG GET LIST WRITE CLEAR COMMIT FATAL ALARM BINDINGS"),
  ...numbered(76, "QUOTA SPILL UNSPILL LIMIT COMPILED"),
]);
const NAMES = new Map([...NUMBERS].map(([name, number]) => [number, name]));

const join = (parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
export const u16 = (value) => Buffer.from([value >> 8, value]);
export const u32 = (value) => Buffer.from([value >>> 24, value >> 16, value >> 8, value]);
export const items = (...values) =>
  join(values.flatMap((value) => [u32(Buffer.byteLength(value)), value]));
export const fields = (object) => items(...Object.entries(object).flat().map(String));

/** `type` is a name or a number. */
export function frame(type, channel = 0, ...parts) {
  const payload = join(parts);
  return join([u32(payload.length), [NUMBERS.get(type) ?? type], u32(channel), payload]);
}

export function itemsOf(payload) {
  const found = [];
  for (let at = 0; at < payload.length; at += 4 + payload.readUInt32BE(at))
    found.push(payload.toString("utf8", at + 4, at + 4 + payload.readUInt32BE(at)));
  return found;
}

export const fieldsOf = (payload) =>
  Object.fromEntries(
    itemsOf(payload).flatMap((item, i, all) => (i % 2 ? [[all[i - 1], item]] : [])),
  );

/** Frames over a socket. `frames` holds those that have arrived and have not been taken. */
export class Peer extends EventEmitter {
  frames = [];
  ended = false;
  #input = Buffer.alloc(0);

  constructor(socket) {
    super();
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.on("close", resolve));
    socket.on("error", () => {}).on("data", (bytes) => this.#receive(bytes));
    socket.on("close", () => {
      this.ended = true;
      this.emit("change");
    });
  }

  #receive(bytes) {
    let input = Buffer.concat([this.#input, bytes]);
    while (input.length >= 9 && input.length >= 9 + input.readUInt32BE(0)) {
      const end = 9 + input.readUInt32BE(0);
      const type = NAMES.get(input[4]) ?? input[4];
      this.frames.push({ type, channel: input.readUInt32BE(5), payload: input.subarray(9, end) });
      input = input.subarray(end);
    }
    this.#input = input;
    this.emit("change");
  }

  /** In one write. */
  send(...frames) {
    this.socket.write(join(frames));
  }

  /** Takes the first frame of that type, and of that channel if one is given. */
  async take(type, channel) {
    for (const signal = AbortSignal.timeout(30_000); ; await once(this, "change", { signal })) {
      const index = this.frames.findIndex(
        (found) => found.type === type && found.channel === (channel ?? found.channel),
      );
      if (index >= 0) return this.frames.splice(index, 1)[0];
      if (this.ended) throw new Error(`the socket closed with no ${type}`);
    }
  }
}

/** The client's side of a link. */
export class Link extends Peer {
  #lastChannel = 0;

  static async connect(path) {
    const link = new Link(connect(path));
    link.send(frame("HELLO", 0, fields({ min: 1, max: 1 })));
    await link.take("HELLO");
    return link;
  }

  /** Resolves to the REPLY's fields and `channel`. */
  async open(path, more = {}) {
    const channel = ++this.#lastChannel;
    this.send(frame("OPEN", channel, fields({ method: "GET", path, ...more })));
    return { channel, ...fieldsOf((await this.take("REPLY", channel)).payload) };
  }

  /** Resolves once cosd has handled all that was sent, and what it sent meanwhile has arrived. */
  async settle() {
    this.send(frame("PING"));
    await this.take("PONG");
  }

  async text(channel) {
    return String((await this.take("MESSAGE", channel)).payload);
  }

  /** Resolves to the CLOSE's { code, reason }. */
  async closure(channel) {
    const { payload } = await this.take("CLOSE", channel);
    return { code: payload.readUInt16BE(0), reason: String(payload.subarray(2)) };
  }
}
