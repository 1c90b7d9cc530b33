// What the shell and the sandbox say to each other. The shell makes one control port per frame, and
// /frame hands it on. Each WebSocket then gets a port of its own, so that no message can stray from
// one connection into the next.

import type { LogLevel } from "./records.ts";

export const LOG_LEVELS: readonly LogLevel[] = ["debug", "info", "log", "warn", "error"];

/** The longest log entry, in UTF-16 code units. */
export const MAX_LOG_TEXT = 2000;

export type Level = "sealed" | "strict";

/** The iframe `allow` of a gadget. An opaque origin can be named only by `*`. */
export const GADGET_FEATURES = "fullscreen *; clipboard-write *";

export interface StartOptions {
  /** It takes the keyboard's focus. */
  focus?: boolean;
  /** It runs for an export of this format, and sends a snapshot once it has drawn. */
  exportFormat?: string;
}

export type ToSandbox =
  | ({ type: "start"; code: string } & StartOptions)
  /** Comes with the port of a new connection. */
  | { type: "connected" };

/** What an honest sandbox sends. The gadget shares its realm, so the shell relies on none of it. */
export type FromSandbox =
  | { type: "started" }
  | { type: "log"; level: LogLevel; text: string }
  /** An error stopped the gadget before it drew anything. */
  | { type: "blank" }
  /** It drew something after all. */
  | { type: "drawn" }
  /** The user followed a link to the outside. */
  | { type: "link"; url: string }
  /** The page no longer follows the server, and only a reload can mend it. */
  | { type: "stale" }
  /** The gadget reloaded its document or navigated away from it. */
  | { type: "left" }
  | { type: "snapshot"; html: string };

/** What the shell asks of /frame/export, and its answer. There is no file when it prints. */
export interface ExportJob {
  html: string;
  title: string;
  contentType: string;
}
export type ExportResult = { file: Blob | null } | { error: string };

/** On a connection's port, either way: a Cap'n Web message, or the connection's end and its cause. */
export type OnConnection = string | { closed: string };

/** Takes the first port that the parent window sends, and ignores every other window and port. */
export function portFromParent(): Promise<MessagePort> {
  return new Promise((resolve) => {
    addEventListener("message", function accept({ source, ports: [port] }) {
      if (source !== parent || !port) return;
      removeEventListener("message", accept);
      resolve(port);
    });
  });
}

/** Makes a sandboxed iframe that is given `port` when it first loads, and never again. */
export function sandboxedFrame(title: string, port: MessagePort): HTMLIFrameElement {
  const frame = document.createElement("iframe");
  frame.title = title;
  frame.setAttribute("sandbox", "allow-scripts allow-forms");
  // An opaque origin has no name to address. The embedder's frame-src decides what can be there.
  frame.addEventListener("load", () => frame.contentWindow?.postMessage(null, "*", [port]), {
    once: true,
  });
  return frame;
}
