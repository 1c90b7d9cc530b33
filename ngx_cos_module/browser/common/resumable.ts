// A session that outlives its WebSocket: the client's side of the subprotocol in docs/protocol.md.
// It has as much of a WebSocket's interface as Cap'n Web uses, so it can stand in for one.

const PROTOCOL = "cos-resume.v1";

// Sizes are in UTF-16 code units, of which none takes more than three bytes.
const PIECE = 16 * 1024;
const PIECE_OVERHEAD = 9;
const WINDOW = 256 * 1024;
const ACK_STEP = 32 * 1024;

const ACK_DELAY_MS = 1000;
const IDLE_MS = 15_000;
const PATIENCE_MS = 5000;
const LONGEST_PATIENCE_MS = 40_000;
const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 3000;
/** A socket that lasts this long resets the back-off. */
const STABLE_MS = 1000;

const Code = {
  done: 1000,
  reloading: 1001,
  none: 1005,
  lost: 1006,
  willResume: 4408,
  gone: 4410,
} as const;
const RESUMABLE: number[] = [Code.reloading, Code.none, Code.lost];

const State = { connecting: 0, open: 1, closed: 3 } as const;

type Timer = ReturnType<typeof setTimeout> | undefined;

export interface ResumeHooks {
  onGap?(): void;
  onFailedAttempt?(): void;
  onResumed?(): void;
  /** The gadget has met the limit of this name. */
  onLimit?(name: string): void;
}

export interface ResumeOptions extends ResumeHooks {
  /** For a client that is not a browser, and has a credential to add. */
  connect?(url: string | URL, protocols: string[]): WebSocket;
  /** How long a socket may leave a question unanswered, at first. */
  patienceMs?: number;
}

const costOf = (piece: string): number => piece.length + PIECE_OVERHEAD;

/** Fires `open`, `message` and `close`. It stays open through a gap, and holds what is sent. */
export class ResumableSocket extends EventTarget {
  readyState: number = State.connecting;
  /** What the server has yet to acknowledge. The owner bounds it. */
  bufferedAmount = 0;
  /** The version of the gadget's code that serves the session, if the server has said. */
  version: number | undefined;

  readonly #url: string | URL;
  readonly #options: ResumeOptions;
  #session: { id: string; waitMs: number } | undefined;
  #socket: WebSocket | undefined;
  /** When the server greeted this socket; undefined until it has. */
  #liveSince: number | undefined;
  #attempt = 0;
  #failures = 0;
  #patienceMs: number;

  /** The unacknowledged pieces, of which the first `#sent` are on this socket. */
  #outbox: string[] = [];
  #sent = 0;
  #sentCost = 0;
  #acked = 0;

  #partial = "";
  #received = 0;
  #unackedCost = 0;

  #askTimer: Timer;
  #askingSoon = false;
  #silenceTimer: Timer;
  #retryTimer: Timer;
  #gapTimer: Timer;

  constructor(url: string | URL, options: ResumeOptions = {}) {
    super();
    this.#url = url;
    this.#options = options;
    this.#patienceMs = options.patienceMs ?? PATIENCE_MS;
    this.#connect();
  }

  send(message: string): void {
    if (this.readyState === State.closed) return;
    let start = 0;
    do {
      let end = start + PIECE;
      if ((message.codePointAt(end - 1) ?? 0) > 0xffff) end--;
      const piece = (end < message.length ? "p" : "m") + message.slice(start, end);
      this.#outbox.push(piece);
      this.bufferedAmount += costOf(piece);
      start = end;
    } while (start < message.length);
    this.#flush();
  }

  /** Ends the session. What is not yet on a socket is dropped. */
  close(): void {
    this.#end(Code.done, "");
  }

  #connect(): void {
    const protocols = [PROTOCOL];
    if (this.#session) {
      protocols.push(`cos-session.${this.#session.id}.${++this.#attempt}.${this.#received}`);
      this.#expectAnswer();
    }
    const socket =
      this.#options.connect?.(this.#url, protocols) ?? new WebSocket(this.#url, protocols);
    this.#socket = socket;
    socket.onmessage = ({ data }: MessageEvent<string>) => this.#take(data);
    socket.onclose = ({ code, reason }) => this.#lose(code, reason);
    // A close follows. Outside browsers, an error that nothing listens for is thrown.
    socket.onerror = () => {};
  }

  #take(message: string): void {
    clearTimeout(this.#silenceTimer);
    this.#silenceTimer = undefined;
    const [kind, text] = [message[0], message.slice(1)];
    if (kind === "s") this.#greeted(text);
    else if (kind === "a") this.#acknowledged(Number(text));
    else if (kind === "p" || kind === "m") this.#takePiece(text, kind === "m");
    else if (kind === "l") this.#options.onLimit?.(text);
  }

  #greeted(text: string): void {
    const [received, id = "", waitMs, version] = text.split(" ");
    this.version = version ? Number(version) : undefined;
    this.#session = { id, waitMs: Number(waitMs) };
    this.#liveSince = performance.now();
    clearTimeout(this.#gapTimer);
    this.#gapTimer = undefined;
    this.#askIn(IDLE_MS);
    this.#forget(Number(received));
    this.#sent = this.#sentCost = this.#unackedCost = 0;
    this.#flush();
    if (this.readyState === State.open) {
      this.#options.onResumed?.();
    } else {
      this.readyState = State.open;
      this.dispatchEvent(new Event("open"));
    }
  }

  #acknowledged(count: number): void {
    this.#forget(count);
    this.#flush();
  }

  #forget(count: number): void {
    for (const piece of this.#outbox.splice(0, count - this.#acked)) {
      this.bufferedAmount -= costOf(piece);
      this.#sentCost -= costOf(piece);
      this.#sent--;
    }
    this.#acked = count;
  }

  #flush(): void {
    while (this.#liveSince !== undefined && this.#sentCost < WINDOW) {
      const piece = this.#outbox[this.#sent];
      if (piece === undefined) return;
      this.#sent++;
      this.#sentCost += costOf(piece);
      this.#write(piece);
      this.#askSoon();
    }
  }

  /** A socket that is closing has yet to say so, and a browser would log each write to it. */
  #write(message: string): void {
    if (this.#socket?.readyState === State.open) this.#socket.send(message);
  }

  #takePiece(text: string, last: boolean): void {
    this.#received++;
    this.#unackedCost += costOf(text);
    if (this.#unackedCost >= ACK_STEP) this.#acknowledge();
    this.#askSoon();
    const data = this.#partial + text;
    this.#partial = last ? "" : data;
    if (last) this.dispatchEvent(new MessageEvent("message", { data }));
  }

  #acknowledge(): void {
    if (this.#unackedCost) this.#write(`a${this.#received}`);
    this.#unackedCost = 0;
  }

  #askSoon(): void {
    if (!this.#askingSoon) this.#askIn(ACK_DELAY_MS);
  }

  /** Settles what is unacknowledged both ways, and finds out whether the socket is alive. */
  #askIn(ms: number): void {
    clearTimeout(this.#askTimer);
    this.#askingSoon = ms < IDLE_MS;
    this.#askTimer = setTimeout(() => {
      this.#acknowledge();
      this.#write("?");
      this.#expectAnswer();
      this.#askIn(IDLE_MS);
    }, ms);
  }

  #expectAnswer(): void {
    this.#silenceTimer ??= setTimeout(() => {
      // The network may only be too slow to carry a piece in that time.
      this.#patienceMs = Math.min(2 * this.#patienceMs, LONGEST_PATIENCE_MS);
      this.#lose(Code.lost, "");
    }, this.#patienceMs);
  }

  #lose(code: number, reason: string): void {
    if (!this.#session || !RESUMABLE.includes(code)) {
      this.#end(code, code === Code.gone ? "" : reason);
      return;
    }
    const liveSince = this.#liveSince;
    this.#dropSocket(Code.willResume);
    if (liveSince !== undefined) {
      if (code === Code.reloading || performance.now() - liveSince >= STABLE_MS) this.#failures = 0;
      this.#gapTimer = setTimeout(() => this.#end(code, reason), this.#session.waitMs);
    }
    const longest = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    this.#retryTimer = setTimeout(() => this.#connect(), longest * Math.random());
    if (liveSince === undefined) this.#options.onFailedAttempt?.();
    else this.#options.onGap?.();
  }

  #dropSocket(code: number): void {
    for (const timer of [this.#askTimer, this.#silenceTimer, this.#retryTimer]) clearTimeout(timer);
    const socket = this.#socket;
    this.#socket = this.#liveSince = this.#silenceTimer = undefined;
    if (!socket) return;
    socket.onmessage = socket.onclose = null;
    socket.close(code);
  }

  #end(code: number, reason: string): void {
    if (this.readyState === State.closed) return;
    this.readyState = State.closed;
    this.#dropSocket(Code.done);
    clearTimeout(this.#gapTimer);
    this.#outbox = [];
    this.#partial = "";
    this.bufferedAmount = 0;
    // As with a WebSocket, never from within close().
    const event = Object.assign(new Event("close"), { code, reason });
    queueMicrotask(() => this.dispatchEvent(event));
  }
}
