// Runs a gatekeeper's picker in the gadget sandbox. It is as little trusted as a gadget is.

import { RpcSession, RpcTarget, type RpcTransport } from "capnweb";
import { Frame } from "../../../ngx_cos_module/browser/common/frame.ts";
import { api, base, explain, type ResourcePage } from "../app/server.ts";

const MAX_MESSAGE = 16 * 1024;
const MAX_MESSAGES = 10_000;
const MAX_LISTINGS = 4;
const MAX_URL = 2048;

export interface PickerListener {
  onChoice(url: string): void;
  onBroken(): void;
}

function optionalText(value: unknown, name: string): string | undefined {
  if (value == null || typeof value === "string") return value ?? undefined;
  throw new TypeError(`listResources: ${name} must be a string.`);
}

/** The picker's `gadget`. Every method here is open to it. */
class PickerHost extends RpcTarget {
  readonly #account: string;
  readonly #onChoice: (url: string) => void;
  #listings = 0;

  constructor(account: string, onChoice: (url: string) => void) {
    super();
    this.#account = account;
    this.#onChoice = onChoice;
  }

  async listResources(options: unknown): Promise<ResourcePage> {
    const { query, cursor } = Object(options) as Record<string, unknown>;
    const checked = { query: optionalText(query, "query"), cursor: optionalText(cursor, "cursor") };
    if (this.#listings >= MAX_LISTINGS) {
      throw new RangeError(`listResources: at most ${MAX_LISTINGS} calls can run at once.`);
    }
    this.#listings++;
    try {
      return await api().openAccount(this.#account).listResources(checked);
    } catch (error) {
      throw new Error(explain(error));
    } finally {
      this.#listings--;
    }
  }

  choose(url: unknown): void {
    if (typeof url !== "string" || url === "" || url.length > MAX_URL) {
      throw new TypeError(`choose: the URL must be a string of 1 to ${MAX_URL} characters.`);
    }
    this.#onChoice(url);
  }
}

function transportOn(port: MessagePort, onBroken: () => void): RpcTransport {
  let received = 0;
  const inbox = new ReadableStream<string>({
    start(controller) {
      port.onmessage = ({ data }: MessageEvent<unknown>) => {
        const fits = typeof data === "string" && data.length <= MAX_MESSAGE;
        if (fits && ++received <= MAX_MESSAGES) controller.enqueue(data);
        else onBroken();
      };
    },
  }).getReader();
  return {
    send: async (message) => port.postMessage(message),
    receive: async () => String((await inbox.read()).value),
    abort: onBroken,
  };
}

/** One run of a picker. It ends before `listener` hears anything, so a choice cannot be changed. */
export class Picker {
  readonly #frame: Frame;
  readonly #port: MessagePort;
  #ended = false;

  constructor(account: string, title: string, code: string, listener: PickerListener) {
    const broken = (): void => {
      if (this.end()) listener.onBroken();
    };
    const host = new PickerHost(account, (url) => {
      if (this.end()) listener.onChoice(url);
    });
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    this.#frame = new Frame(base, "sealed", title, {
      // They are in the browser's console already, and a picker has no log.
      onLog() {},
      onBlank: broken,
      onTrouble: broken,
    });
    this.#frame.start(code, { focus: true });
    this.#frame.connect(port2);
    new RpcSession(transportOn(port1, broken), host);
  }

  get element(): HTMLIFrameElement {
    return this.#frame.element;
  }

  /** False if it had ended already. */
  end(): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    this.#port.onmessage = null;
    this.#port.close();
    this.#frame.remove();
    return true;
  }
}
