// Runs a gadget's ExportHandler for cosd, which checks whatever comes of it.
import { ReadableStream, type ReadableStreamDefaultReader } from "lib:streams";
import { env, RpcTarget } from "lib:workers";

/** The most that one read() returns, so that a download is paced by its client. */
const READ_MAX = 64 * 1024;

interface ExportHandler {
  getExportFormats(gadget: unknown): unknown;
  export(gadget: unknown, id: string): unknown;
}

class Download extends RpcTarget {
  readonly #reader: ReadableStreamDefaultReader<unknown>;
  #rest: Uint8Array = new Uint8Array();

  constructor(stream: ReadableStream) {
    super();
    this.#reader = stream.getReader();
  }

  /** The next bytes, or null at the end. */
  async read(): Promise<Uint8Array | null> {
    while (!this.#rest.length) {
      const { done, value } = await this.#reader.read();
      if (done) return null;
      if (value instanceof ArrayBuffer) this.#rest = new Uint8Array(value);
      else if (ArrayBuffer.isView(value))
        this.#rest = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
      else throw new TypeError("An export's stream must hold bytes. Use a TextEncoder for text.");
    }
    const piece = this.#rest.subarray(0, READ_MAX);
    this.#rest = this.#rest.subarray(piece.length);
    return piece;
  }

  [Symbol.dispose](): void {
    this.#reader.cancel().catch(() => {});
  }
}

export class Handler {
  readonly #handler: ExportHandler | undefined;
  readonly #gadget: unknown;

  constructor(handlerClass: unknown, ctx: object, gadget: unknown) {
    if (typeof handlerClass === "function")
      this.#handler = Reflect.construct(handlerClass, [ctx, env]);
    this.#gadget = gadget;
  }

  /** Null if the gadget has no ExportHandler. */
  async formats(): Promise<unknown> {
    return this.#handler ? await this.#handler.getExportFormats(this.#gadget) : null;
  }

  async open(id: string): Promise<Download> {
    const stream = await this.#handler?.export(this.#gadget, id);
    if (stream instanceof ReadableStream) return new Download(stream);
    throw new TypeError("ExportHandler.export() must return a ReadableStream of bytes.");
  }
}
