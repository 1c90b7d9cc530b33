// Starts the gadget: loads its code, builds its `ctx`, and constructs it behind the input gate.
import { setAlarmTarget } from "lib:alarm";
import type * as Declarations from "lib:declarations";
import { describe } from "lib:errors";
import type * as Exports from "lib:exports";
import { importServer } from "lib:modules";
import { mainStub, setEntries } from "lib:rpc";
import { enterSection } from "lib:sections";
import { createStorage } from "lib:storage";
import { env, RpcTarget, waitUntil } from "lib:workers";
import { fatal } from "native:events";

type Module = Record<string, unknown>;

class DurableObjectId {
  readonly #text: string;
  constructor(text: string) {
    this.#text = text;
  }
  equals(other: unknown): boolean {
    return other instanceof DurableObjectId && other.#text === this.#text;
  }
  toString(): string {
    return this.#text;
  }
}

class ExecutionContext {
  readonly props = {};
  waitUntil(promise: unknown): void {
    waitUntil(promise);
  }
  restore(): never {
    throw new Error("ctx.restore() is not supported: ngx_cos has no persistent stubs.");
  }
}

class DurableObjectState extends ExecutionContext {
  readonly storage = createStorage();
  id: DurableObjectId | undefined;
  blockConcurrencyWhile<T>(callback: () => T | PromiseLike<T>): Promise<T> {
    return new Promise((resolve) => {
      enterSection(async (leave) => {
        try {
          resolve(await callback());
        } catch (error) {
          fatal(`The gadget was reset, because blockConcurrencyWhile() threw ${describe(error)}`);
        }
        leave();
      });
    });
  }
  abort(reason: unknown = "Application called abort() to reset Durable Object."): never {
    fatal(String(reason));
  }
  /** Sockets end in nginx, so a gadget never has any of its own. */
  getWebSockets(): never[] {
    return [];
  }
}

/** The main interface of cosd's own sessions. */
class Control extends RpcTarget {
  readonly #module: Module;
  readonly #gadget: object;
  constructor(module: Module, gadget: object) {
    super();
    this.#gadget = gadget;
    this.#module = module;
  }
  #handler(): Exports.Handler {
    const { Handler } = require("lib:exports") as typeof Exports;
    return new Handler(this.#module.ExportHandler, new ExecutionContext(), mainStub());
  }
  declarations(sources: string[] | null): string {
    const { declarations } = require("lib:declarations") as typeof Declarations;
    return declarations(this.#gadget, sources);
  }
  formats(): Promise<unknown> {
    return this.#handler().formats();
  }
  open(id: string): Promise<unknown> {
    return this.#handler().open(id);
  }
}

export function gadgetClassOf(module: Module): NewableFunction {
  const Gadget = module.Gadget;
  if (typeof Gadget !== "function") {
    throw new TypeError('server.js must have "export class Gadget extends DurableObject".');
  }
  return Gadget;
}

/** Made before the fork, so that actors share it. */
const state = new DurableObjectState();

function construct(module: Module, id: string): void {
  const Gadget = gadgetClassOf(module);
  state.id = new DurableObjectId(id);
  const gadget = Reflect.construct(Gadget, [state, env]);
  setAlarmTarget(gadget);
  setEntries(gadget, new Control(module, gadget));
}

export function start(id: string): void {
  enterSection(async (leave) => {
    try {
      construct((await importServer()) ?? (require("lib:default-server") as Module), id);
    } catch (error) {
      fatal(`The gadget failed to start: ${describe(error)}`);
    }
    leave();
  });
}
