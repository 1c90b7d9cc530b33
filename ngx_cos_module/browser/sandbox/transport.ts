// Carries one Cap'n Web session. It exists before its connection does, and holds what is sent until
// then, so a call that waits is an ordinary call: it pipelines, maps and keeps its order.

import type { RpcTransportWithCustomEncoding } from "capnweb";
import type { OnConnection } from "../common/messages.ts";
import { Ledger } from "./ledger.ts";

const MAX_WAIT_SECONDS = 60;
const MAX_WAITING_MESSAGES = 20_000;
const MAX_WAITING_MIB = 64;

export class Transport implements RpcTransportWithCustomEncoding {
  readonly encodingLevel = "jsonCompatible";
  readonly ledger = new Ledger();

  readonly #onEnd: (reason: unknown) => void;
  #port: MessagePort | undefined;
  #waiting: string[] = [];
  #waitingSize = 0;
  #deadline: ReturnType<typeof setTimeout> | undefined;
  #inbox!: ReadableStreamDefaultController<OnConnection>;
  readonly #reader = new ReadableStream<OnConnection>({
    start: (controller) => void (this.#inbox = controller),
  }).getReader();

  /** `onEnd` runs before the session rejects its calls and disposes its callbacks. */
  constructor(onEnd: (reason: unknown) => void) {
    this.#onEnd = onEnd;
  }

  get connected(): boolean {
    return this.#port !== undefined;
  }

  connect(port: MessagePort): void {
    clearTimeout(this.#deadline);
    this.#port = port;
    port.onmessage = ({ data }: MessageEvent<OnConnection>) => this.#inbox.enqueue(data);
    for (const json of this.#waiting.splice(0)) port.postMessage(json);
  }

  send(message: unknown): number {
    const json = JSON.stringify(message);
    this.ledger.noteSent(message as unknown[], json);
    if (this.#port) this.#port.postMessage(json);
    else this.#hold(json);
    return json.length;
  }

  async receive(): Promise<unknown> {
    const { value } = await this.#reader.read();
    if (typeof value !== "string") throw new Error(value?.closed);
    const message: unknown = JSON.parse(value);
    if (Array.isArray(message)) this.ledger.noteReceived(message);
    return message;
  }

  abort(reason: unknown): void {
    clearTimeout(this.#deadline);
    this.#port?.postMessage({ closed: String(reason) } satisfies OnConnection);
    this.#port?.close();
    this.#onEnd(reason);
  }

  #hold(json: string): void {
    this.#deadline ??= setTimeout(
      () => this.#giveUp(`it could not be reached for ${MAX_WAIT_SECONDS} seconds`),
      MAX_WAIT_SECONDS * 1000,
    );
    this.#waitingSize += json.length;
    if (this.#waitingSize > MAX_WAITING_MIB * 2 ** 20) {
      this.#giveUp(`more than ${MAX_WAITING_MIB} MiB was waiting for a connection`);
    } else if (this.#waiting.push(json) > MAX_WAITING_MESSAGES) {
      this.#giveUp(`more than ${MAX_WAITING_MESSAGES} messages were waiting for a connection`);
    }
  }

  #giveUp(cause: string): void {
    this.#waiting = [];
    this.#inbox.error(new Error(`The call was not sent to the gadget's server: ${cause}.`));
  }
}
