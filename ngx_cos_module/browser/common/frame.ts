// One life of a gadget's frame, or a picker's. Whatever arrives from it is hostile. The page listens
// to no window at all, only to ports that it made.

import { type Level, type StartOptions, sandboxedFrame, type ToSandbox } from "./messages.ts";

const START_TIMEOUT_MS = 30_000;

/** Why a frame needs replacing. */
export type Trouble = "stale" | "left" | "unstarted";

export interface FrameListener {
  onLog(level: unknown, text: unknown): void;
  onLink?(url: unknown): void;
  onSnapshot?(html: unknown): void;
  /** Called at most once with true, and then at most once with false. */
  onBlank(blank: boolean): void;
  /** Called at most once. */
  onTrouble(trouble: Trouble): void;
}

export class Frame {
  readonly element: HTMLIFrameElement;

  readonly #port: MessagePort;
  readonly #listener: FrameListener;
  #deadline: ReturnType<typeof setTimeout> | undefined;
  #canvas: "unknown" | "blank" | "drawn" = "unknown";
  #troubled = false;

  constructor(base: string, level: Level, title: string, listener: FrameListener) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    this.#listener = listener;
    this.element = sandboxedFrame(title, port2);
    this.element.src = level === "strict" ? `${base}/frame/strict` : `${base}/frame`;
    port1.onmessage = ({ data }: MessageEvent<unknown>) => this.#receive(Object(data));
  }

  /** Call it once, before or after the element is in the page. */
  start(code: string, options: StartOptions): void {
    this.#deadline = setTimeout(() => this.#report("unstarted"), START_TIMEOUT_MS);
    this.#port.postMessage({ type: "start", code, ...options } satisfies ToSandbox);
  }

  /** `port` carries the Cap'n Web session of the frame's `gadget` stub. */
  connect(port: MessagePort): void {
    this.#port.postMessage({ type: "connected" } satisfies ToSandbox, [port]);
  }

  remove(): void {
    clearTimeout(this.#deadline);
    this.#port.onmessage = null;
    this.#port.close();
    this.element.remove();
  }

  #receive({ type, level, text, url, html }: Record<string, unknown>): void {
    if (type === "log") {
      this.#listener.onLog(level, text);
    } else if (type === "link") {
      this.#listener.onLink?.(url);
    } else if (type === "snapshot") {
      this.#listener.onSnapshot?.(html);
    } else if (type === "started") {
      clearTimeout(this.#deadline);
      this.element.classList.add("started");
    } else if (type === "blank" && this.#canvas === "unknown") {
      this.#canvas = type;
      this.#listener.onBlank(true);
    } else if (type === "drawn" && this.#canvas === "blank") {
      this.#canvas = type;
      this.#listener.onBlank(false);
    } else if (type === "stale" || type === "left") {
      this.#report(type);
    }
  }

  #report(trouble: Trouble): void {
    if (this.#troubled) return;
    this.#troubled = true;
    this.#listener.onTrouble(trouble);
  }
}
