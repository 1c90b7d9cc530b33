/** workerd's globals that a gadget cannot use here. Each exists, and says why when it is used. */
import { DOMException } from "lib:exception";
import { defineConstants, nameClasses, promised } from "./web/idl.ts";

const NO_NETWORK =
  "a gadget has no network. To reach an outside service, ask the gadget's owner for a binding, " +
  "and call it as this.env.NAME";
const USE_RPC = "pass a callback or a stream over RPC instead";
const NO_CACHE = "there is no HTTP cache; use this.ctx.storage";
const NO_HANDLERS = "a gadget is reached only through its methods";

function refusal(name: string, reason: string): () => never {
  return () => {
    throw new DOMException(`${name} is not available: ${reason}.`, "NotSupportedError");
  };
}

function refusingClass(name: string, reason: string): { prototype: object } {
  const refuse = refusal(name, reason);
  const type = class {
    constructor() {
      refuse();
    }
  };
  nameClasses({ [name]: type });
  return type;
}

function rejecting(refuse: () => never, methods: string[]): object {
  return Object.fromEntries(methods.map((method) => [method, () => promised(refuse)]));
}

export function fetch(): Promise<never> {
  return Promise.reject(new Error(`fetch() is not available: ${NO_NETWORK}.`));
}

export const WebSocket = refusingClass("WebSocket", NO_NETWORK);
defineConstants(WebSocket, { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 });
export const EventSource = refusingClass("EventSource", NO_NETWORK);
export const WebSocketPair = refusingClass("WebSocketPair", USE_RPC);
export const WebSocketRequestResponsePair = refusingClass("WebSocketRequestResponsePair", USE_RPC);
export const HTMLRewriter = refusingClass("HTMLRewriter", "bundle an HTML parser with the gadget");

export const ExtendableEvent = refusingClass("ExtendableEvent", NO_HANDLERS);
export const FetchEvent = refusingClass("FetchEvent", NO_HANDLERS);
export const PromiseRejectionEvent = refusingClass("PromiseRejectionEvent", NO_HANDLERS);
export const ScheduledEvent = refusingClass("ScheduledEvent", NO_HANDLERS);
export const TailEvent = refusingClass("TailEvent", NO_HANDLERS);
export const TraceEvent = refusingClass("TraceEvent", NO_HANDLERS);
export const WorkerGlobalScope = refusingClass("WorkerGlobalScope", NO_HANDLERS);
export const ServiceWorkerGlobalScope = refusingClass("ServiceWorkerGlobalScope", NO_HANDLERS);

export const Cache = refusingClass("Cache", NO_CACHE);
export const CacheStorage = refusingClass("CacheStorage", NO_CACHE);
const noCache = refusal("caches", NO_CACHE);
export const caches = {
  default: rejecting(noCache, ["add", "addAll", "delete", "match", "matchAll", "put", "keys"]),
  ...rejecting(noCache, ["open", "delete", "match", "has", "keys"]),
};
