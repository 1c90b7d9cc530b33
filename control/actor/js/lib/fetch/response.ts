import { encodeUtf8 } from "native:bytes";
import { isObject, toText } from "../web/idl.ts";
import { Body, Content, contentOf } from "./body.ts";
import { freezeHeaders, Headers } from "./headers.ts";
import { parseUrl } from "./request.ts";

const BODILESS = [204, 205, 304];
const REDIRECTS = [301, 302, 303, 307, 308];

interface ResponseInit {
  status?: unknown;
  statusText?: unknown;
  headers?: unknown;
  cf?: unknown;
}

export class Response extends Body {
  #status: number;
  readonly #statusText: string;
  readonly #cf: unknown;

  constructor(body?: unknown, init: ResponseInit = {}) {
    if (!isObject(init)) throw new TypeError("The options of a Response must be an object.");
    const status = init.status === undefined ? 200 : Math.trunc(Number(init.status));
    if (!(status >= 200 && status <= 599)) {
      throw new RangeError("A Response's status must be from 200 to 599.");
    }
    const statusText = init.statusText === undefined ? "" : toText(init.statusText);
    if (/[^\t -~\x80-\uffff]/.test(statusText)) throw new TypeError("Invalid statusText");
    const content = Content.from(body);
    const bodiless = BODILESS.includes(status);
    if (bodiless && content && !content.empty) {
      throw new TypeError(`A Response with status ${status} cannot have a body.`);
    }
    super(bodiless ? null : content, new Headers(init.headers));
    this.#status = status;
    this.#statusText = statusText;
    this.#cf = init.cf;
  }

  static json(value: unknown, init?: ResponseInit): Response {
    const bytes = encodeUtf8(toText(JSON.stringify(value)));
    return new Response(new Content(bytes, "application/json"), init);
  }

  static redirect(url: unknown, status: unknown = 302): Response {
    if (!REDIRECTS.includes(Number(status))) {
      throw new RangeError(`A redirect's status must be one of ${REDIRECTS.join(", ")}.`);
    }
    const response = new Response(null, { status, headers: { location: parseUrl(url) } });
    freezeHeaders(response.headers);
    return response;
  }

  static error(): Response {
    const response = new Response();
    response.#status = 0;
    return response;
  }

  get status(): number {
    return this.#status;
  }

  get statusText(): string {
    return this.#statusText;
  }

  get ok(): boolean {
    return this.#status >= 200 && this.#status <= 299;
  }

  get type(): string {
    return this.#status === 0 ? "error" : "default";
  }

  get cf(): unknown {
    return this.#cf;
  }

  get redirected(): boolean {
    return false;
  }

  get url(): string {
    return "";
  }

  get webSocket(): null {
    return null;
  }

  clone(): Response {
    return this.#status === 0 ? Response.error() : new Response(contentOf(this)?.clone(), this);
  }
}
