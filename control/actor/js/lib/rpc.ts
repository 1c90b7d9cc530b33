/** Cap'n Web, as the runtime's other libraries and bridge/target.c see it. */
import { watchAwaits } from "lib:awaits";
import type * as WireStreams from "lib:wire-streams";
import * as native from "native:rpc";
import { pen } from "native:tape";
import { packThrown } from "./rpc/pack.ts";
import { Stub } from "./rpc/stub.ts";
import { capOfPromise } from "./rpc/target.ts";

export { setEntries } from "native:rpc";
export { keepCallSites, promisePrototype, stubPrototype } from "./rpc/stub.ts";
export { deliver, dispose } from "./rpc/target.ts";
export { targetPrototype } from "./rpc/types.ts";

/** A stub for the main interface of ordinary sessions. */
export const mainStub = (): object => new Stub(native.mainCap(), false).proxy;

/** A stub for a local function, RpcTarget or plain object. */
export const stubFor = (target: object): object => new Stub(native.newTarget(target), false).proxy;

/** An RpcPromise of a copy of `value`, or of what it resolves to. */
export const promiseFor = (value: unknown): PromiseLike<unknown> =>
  new Stub(capOfPromise(value), true).proxy as PromiseLike<unknown>;

function lastingStub(cap: native.Cap): object {
  native.willLast(cap);
  return new Stub(cap, false).proxy;
}

/** A stub for what cosd connects that name to. It outlives the sessions that it opens. */
export function connect(name: string): object {
  watchAwaits();
  return lastingStub(native.connect(name));
}

/** A copy of what connect() gave. */
export const copyOf = (stub: object): object =>
  lastingStub(native.duplicate((Stub.of(stub) as Stub).lend()));

/** From now on, every call through this stub or a copy of it fails with `error`. */
export function breakStub(stub: object, error: Error): void {
  const cap = (Stub.of(stub) as Stub).lend();
  const start = pen.at;
  packThrown(error);
  native.breakCap(cap, start, pen.at);
  pen.at = start;
}

export function pipe(source: never, sink: native.Cap): void {
  (require("lib:wire-streams") as typeof WireStreams).pipe(
    source,
    new Stub(sink, false).proxy as never,
  );
}
