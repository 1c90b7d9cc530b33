// One session with the gadget's server, relayed to the frame as text that the shell never parses.

import type { OnConnection } from "../common/messages.ts";
import { ResumableSocket, type ResumeHooks } from "../common/resumable.ts";

const OPEN_TIMEOUT_MS = 15_000;
const LINGER_MS = 1000;
const MAX_UNSENT_MIB = 64;

export const CloseCode = {
  /** The shell ended the connection itself. */
  local: 1000,
  lost: 1006,
  protocol: 1008,
  tooLarge: 1009,
  actorDied: 1011,
  signedOut: 4401,
  accessRemoved: 4403,
} as const;

export interface Closure {
  code: number;
  reason: string;
}

export class Socket {
  /** Settles once the socket is open, or has failed to open. */
  readonly ready: Promise<void>;
  readonly closed: Promise<Closure>;

  readonly #socket: ResumableSocket;
  #port: MessagePort | undefined;
  #end!: (closure: Closure) => void;

  constructor(path: string, onMessage: () => void, hooks: ResumeHooks) {
    const url = new URL(path, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    this.#socket = new ResumableSocket(url, hooks);
    this.closed = new Promise((resolve) => (this.#end = resolve));

    const deadline = setTimeout(() => this.close("", CloseCode.lost), OPEN_TIMEOUT_MS);
    this.ready = new Promise<void>((resolve) => {
      this.#socket.addEventListener("open", () => resolve());
      void this.closed.then(() => resolve());
    }).then(() => clearTimeout(deadline));
    this.#socket.addEventListener("message", (event) => {
      this.#port?.postMessage((event as MessageEvent<string>).data);
      onMessage();
    });
    this.#socket.addEventListener("close", (event) => {
      const { code, reason } = event as CloseEvent;
      this.close(reason, code);
    });
  }

  get isOpen(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** Whether it is known to lead to that version of the code. A later change closes it. */
  runs(version: number | undefined): boolean {
    return this.isOpen && version !== undefined && version === this.#socket.version;
  }

  /** Returns the port through which the frame uses this socket. */
  relay(onCall?: () => void): MessagePort {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    port1.onmessage = ({ data }: MessageEvent<unknown>) => {
      if (typeof data !== "string") {
        // The frame's session is over. The server's own close may be right behind, with the cause.
        port1.close();
        setTimeout(() => this.close("", CloseCode.lost), LINGER_MS);
      } else if (this.#socket.bufferedAmount > MAX_UNSENT_MIB * 2 ** 20) {
        this.close(`more than ${MAX_UNSENT_MIB} MiB was waiting to be sent`, CloseCode.tooLarge);
      } else if (this.isOpen) {
        this.#socket.send(data);
        if (data.startsWith('["push"')) onCall?.();
      }
    };
    return port2;
  }

  /** Ends the connection now, without waiting for a server that may be gone. */
  close(reason = "", code: number = CloseCode.local): void {
    const closed = `The connection to the gadget's server was lost${reason ? `: ${reason}` : "."}`;
    this.#port?.postMessage({ closed } satisfies OnConnection);
    this.#port?.close();
    this.#port = undefined;
    this.#socket.close();
    this.#end({ code, reason });
  }
}
