import type * as Events from "lib:events";
import { toText } from "../web/idl.ts";
import { Body, Content, contentOf, url } from "./body.ts";
import { Headers } from "./headers.ts";

/** workerd takes these and no others. */
const METHODS = `GET HEAD POST PUT DELETE PATCH PURGE OPTIONS TRACE COPY LOCK MKCOL MOVE PROPFIND
  PROPPATCH SEARCH UNLOCK ACL REPORT MKACTIVITY CHECKOUT MERGE MSEARCH NOTIFY SUBSCRIBE UNSUBSCRIBE
  QUERY BAN`.split(/\s+/);

interface RequestInit {
  method?: unknown;
  headers?: unknown;
  body?: unknown;
  redirect?: unknown;
  cache?: unknown;
  integrity?: unknown;
  signal?: Events.AbortSignal | null;
  cf?: unknown;
}

interface Settings {
  url: string;
  method: string;
  redirect: string;
  cache?: string;
  signal?: Events.AbortSignal;
  cf?: unknown;
}

export function parseUrl(input: unknown): string {
  const parsed = url().URL.parse(input);
  if (!parsed) throw new TypeError(`Invalid URL: ${toText(input)}`);
  return parsed.href;
}

function oneOf(allowed: string[], value: string, what: string): string {
  if (!allowed.includes(value)) throw new TypeError(`Invalid ${what}: ${value}`);
  return value;
}

function merge(base: Settings, init: RequestInit): Settings {
  const { method = base.method, redirect = base.redirect, cache = base.cache } = init;
  const { signal = base.signal, cf = base.cf } = init;
  if (init.integrity) throw new TypeError("Subrequest integrity checking is not implemented.");
  return {
    url: base.url,
    method: oneOf(METHODS, toText(method).toUpperCase(), "HTTP method string"),
    redirect: oneOf(["follow", "manual"], toText(redirect).toLowerCase(), "redirect value"),
    cache:
      cache === undefined ? cache : oneOf(["no-store", "no-cache"], toText(cache), "cache mode"),
    signal: signal ?? undefined,
    cf,
  };
}

export class Request extends Body {
  readonly #settings: Settings;

  constructor(input: unknown, given?: RequestInit | null) {
    const init = given ?? {};
    const original = input instanceof Request ? input : undefined;
    const settings = merge(
      original ? original.#settings : { url: parseUrl(input), method: "GET", redirect: "follow" },
      init,
    );
    const headers = new Headers(init.headers === undefined ? original?.headers : init.headers);
    const body = init instanceof Request ? contentOf(init)?.take() : init.body;
    const inherited = body === undefined && original ? contentOf(original)?.take() : undefined;
    const content = Content.from(body ?? inherited);
    if (content && ["GET", "HEAD"].includes(settings.method)) {
      throw new TypeError("Request with a GET or HEAD method cannot have a body.");
    }
    super(content, headers);
    this.#settings = settings;
  }

  get url(): string {
    return this.#settings.url;
  }

  get method(): string {
    return this.#settings.method;
  }

  get redirect(): string {
    return this.#settings.redirect;
  }

  get cache(): string | undefined {
    return this.#settings.cache;
  }

  get cf(): unknown {
    return this.#settings.cf;
  }

  get signal(): Events.AbortSignal {
    this.#settings.signal ??= new (require("lib:events") as typeof Events).AbortController().signal;
    return this.#settings.signal;
  }

  get integrity(): string {
    return "";
  }

  get keepalive(): boolean {
    return false;
  }

  get fetcher(): null {
    return null;
  }

  clone(): Request {
    return new Request(this, { body: contentOf(this)?.clone() });
  }
}
