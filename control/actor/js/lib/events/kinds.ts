/** The kinds of event that carry data. */
import { toText } from "../web/idl.ts";
import { Event, type EventInit } from "./target.ts";

type Init = (EventInit & Record<string, unknown>) | null;

export class CustomEvent extends Event {
  readonly #detail: unknown;

  constructor(type: unknown, init?: Init) {
    super(type, init);
    this.#detail = init?.detail;
  }

  get detail(): unknown {
    return this.#detail;
  }
}

export class MessageEvent extends Event {
  readonly data: unknown;
  readonly origin = null;
  readonly lastEventId = "";
  readonly source = null;
  readonly ports = [];

  constructor(type: unknown, init?: Init) {
    super(type, init);
    this.data = init?.data;
  }
}

export class CloseEvent extends Event {
  readonly code: number;
  readonly reason: string;
  readonly wasClean: boolean;

  constructor(type: unknown, init?: Init) {
    super(type, init);
    this.code = Number(init?.code ?? 0);
    this.reason = toText(init?.reason ?? "");
    this.wasClean = Boolean(init?.wasClean);
  }
}

export class ErrorEvent extends Event {
  readonly #init: Record<string, unknown>;

  constructor(type: unknown, init?: Init) {
    super(type, init);
    this.#init = { ...init };
  }

  get message(): string {
    return toText(this.#init.message ?? "");
  }

  get filename(): string {
    return toText(this.#init.filename ?? "");
  }

  get lineno(): number {
    return Number(this.#init.lineno ?? 0);
  }

  get colno(): number {
    return Number(this.#init.colno ?? 0);
  }

  get error(): unknown {
    return this.#init.error;
  }
}
