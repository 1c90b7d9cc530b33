// Makes the export formats whose mode is "browser". The gadget runs a second time, unseen and as
// confined as ever, and gives a snapshot of its page. /frame/export does the rest.

import { complaint } from "../common/api.ts";
import { element } from "../common/dom.ts";
import { Frame, type FrameListener } from "../common/frame.ts";
import {
  type ExportJob,
  type ExportResult,
  type Level,
  sandboxedFrame,
} from "../common/messages.ts";
import type { ExportFormat } from "../common/records.ts";
import { Socket } from "./socket.ts";

const TIMEOUT_SECONDS = 30;
const MAX_SNAPSHOT_MIB = 64;

export interface ExportSource {
  title: string;
  code: string;
  level: Level;
}

export class Exporter {
  readonly #base: string;
  readonly #id: string;
  readonly #onLog: FrameListener["onLog"];
  readonly #place = element("div", { id: "exporting", inert: "" });
  #running: AbortController | undefined;

  constructor(base: string, id: string, onLog: FrameListener["onLog"]) {
    this.#base = base;
    this.#id = id;
    this.#onLog = onLog;
    document.body.append(this.#place);
  }

  /** One runs at a time. A frame that prints stays until the next, since it cannot tell its end. */
  async run(source: ExportSource, { id, contentType }: ExportFormat): Promise<Blob | null> {
    this.stop();
    const running = (this.#running = new AbortController());
    const late = complaint(`The gadget’s page was not ready within ${TIMEOUT_SECONDS} seconds.`);
    const deadline = setTimeout(() => running.abort(late), TIMEOUT_SECONDS * 1000);
    const stopped = new Promise<never>((_, reject) => {
      running.signal.onabort = () => reject(running.signal.reason);
    });
    try {
      const html = await this.#capture(source, id, stopped);
      const job = { html, title: source.title, contentType };
      const file = await Promise.race([this.#convert(job), stopped]);
      if (file) this.#place.replaceChildren();
      return file;
    } finally {
      clearTimeout(deadline);
    }
  }

  stop(): void {
    this.#running?.abort(complaint("The export was stopped."));
    this.#place.replaceChildren();
  }

  async #capture(source: ExportSource, format: string, stopped: Promise<never>): Promise<string> {
    const socket = new Socket(`${this.#base}/g/${this.#id}/rpc`, () => {}, {});
    let frame: Frame | undefined;
    const captured = new Promise<string>((resolve, reject) => {
      const fail = (cause: string): void => reject(complaint(`The export failed: ${cause}.`));
      const listener: FrameListener = {
        onLog: this.#onLog,
        onBlank: () => fail("the gadget’s page did not start. Its log says why"),
        onTrouble: () => fail("the gadget left its page"),
        onSnapshot(html) {
          if (typeof html === "string" && html.length <= MAX_SNAPSHOT_MIB * 2 ** 20) resolve(html);
          else fail(`the gadget’s page is over ${MAX_SNAPSHOT_MIB} MiB`);
        },
      };
      void socket.closed.then(({ reason }) => fail(reason || "the connection was lost"));
      void socket.ready.then(() => {
        if (!socket.isOpen) return;
        const { level, title, code } = source;
        frame = new Frame(this.#base, level, title, listener);
        frame.start(code, { exportFormat: format });
        frame.connect(socket.relay());
        this.#place.append(frame.element);
      });
    });
    try {
      return await Promise.race([captured, stopped]);
    } finally {
      frame?.remove();
      socket.close();
    }
  }

  #convert(job: ExportJob): Promise<Blob | null> {
    const { port1, port2 } = new MessageChannel();
    const frame = sandboxedFrame("Export", port2);
    frame.setAttribute("sandbox", "allow-scripts allow-modals");
    frame.src = `${this.#base}/frame/export`;
    this.#place.append(frame);
    port1.postMessage(job);
    return new Promise((resolve, reject) => {
      port1.onmessage = ({ data }: MessageEvent<ExportResult>) => {
        port1.close();
        if ("error" in data) reject(complaint(`The export failed. ${data.error}`));
        else resolve(data.file);
      };
    });
  }
}
