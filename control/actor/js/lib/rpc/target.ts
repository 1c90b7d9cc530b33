/**
 * Calls that arrive, and the rule for what a caller can reach through an object: the methods and
 * getters of its class, and nothing that is an instance's own or every object's.
 */
import { thenUnwatched } from "lib:awaits";
import { isProxy } from "lib:brands";
import { describe } from "lib:errors";
import { log } from "native:events";
import * as native from "native:rpc";
import { pen } from "native:tape";
import { isObject } from "../web/idl.ts";
import { pack, packThrown } from "./pack.ts";
import { Stub } from "./stub.ts";
import * as types from "./types.ts";
import { Unpacking, unpack } from "./unpack.ts";

type Members = types.Members;

/** The path; whether it starts at an entry point; and unless it is a read, the arguments. */
type Message = [path: (string | number)[], entry: boolean, hasSlots?: boolean, args?: unknown];

const ARGUMENTS_MAX = 65534;

const { apply, getOwnPropertyDescriptor, getPrototypeOf, hasOwn, isReserved, typeOf } = types;
const { finish: sendResult, takeSlots, newPromise } = native;
const promisePrototype = Promise.prototype;

const KEPT_FROM_RPC: Members = Object.create(null);
for (const name of "ctx env alarm fetch connect webSocketMessage webSocketClose webSocketError".split(
  " ",
)) {
  KEPT_FROM_RPC[name] = true;
}

// ---- Results ----

/** With what has been packed since `start`. */
function reply(call: native.Call, start: number, failed: boolean): void {
  const end = pen.at;
  pen.at = start;
  sendResult(call, start, end, failed);
}

/** The arguments' stubs last until the call ends. */
function finish(
  call: native.Call,
  args: Unpacking | undefined,
  value: unknown,
  owner: unknown,
  threw: boolean,
): void {
  const start = pen.at;
  try {
    if (!threw) pack(value, owner);
  } catch (error) {
    finish(call, args, error, undefined, true);
    return;
  }
  if (threw) {
    log("error", `A call failed: ${describe(value)}`);
    packThrown(value);
  }
  reply(call, start, threw);
  args?.dispose();
}

function finishWhenReady(
  call: native.Call,
  args: Unpacking | undefined,
  value: unknown,
  owner: unknown,
): void {
  let done = false;
  const once = (outcome: unknown, threw: boolean, outcomeOwner?: unknown): void => {
    if (done) return;
    done = true;
    finish(call, args, outcome, outcomeOwner, threw);
  };
  try {
    const then: unknown = isObject(value) ? (value as Members).then : undefined;
    if (typeof then !== "function") once(value, false, owner);
    else {
      thenUnwatched(
        value as object,
        (self, fulfilled, rejected) => apply(then, self, [fulfilled, rejected]),
        (result) => once(result, false),
        (error) => once(error, true),
      );
    }
  } catch (error) {
    once(error, true);
  }
}

/** A promise of a copy of `value`, or of what it resolves to. */
export function capOfPromise(value: unknown): native.Cap {
  const both = newPromise();
  finishWhenReady(both[0], undefined, value, undefined);
  return both[1];
}

/** A promise that is rejected with a copy of `error`. */
export function capOfFailure(error: unknown): native.Cap {
  const both = newPromise();
  const start = pen.at;
  packThrown(error);
  reply(both[0], start, true);
  return both[1];
}

// ---- What a caller can reach ----

/** True if `name` is on the object's class as a getter or a function. Runs no getter. */
function isClassMember(object: object, name: string): boolean {
  let holder: object | null = object;
  for (let depth = 0; holder && depth < types.PROTOTYPES_MAX; depth++) {
    const found = getOwnPropertyDescriptor(holder, name);
    if (found) {
      const runs = !hasOwn(found, "value") || typeof found.value === "function";
      return runs && depth > 0 && holder !== types.objectPrototype;
    }
    holder = getPrototypeOf(holder);
  }
  return isProxy(object); // whose `get` trap may stand in for a class
}

/** One step along a path. */
function reach(object: unknown, name: string, entry: boolean): unknown {
  if (!isObject(object)) return undefined;
  const type = typeOf(object);
  if (entry || type === "target") {
    const kept = isReserved(name) || (KEPT_FROM_RPC[name] && type !== "target");
    if (!kept && isClassMember(object, name)) return (object as Members)[name];
    throw new TypeError(`The RPC receiver does not implement the method "${name}".`);
  }
  const isData = type === "plain" || type === "array" || type === "function";
  const open = isData && !isReserved(name) && getOwnPropertyDescriptor(object, name)?.enumerable;
  return open ? (object as Members)[name] : undefined;
}

const isElsewhere = (value: unknown): boolean =>
  typeof value === "function"
    ? Stub.of(value) !== undefined
    : isObject(value) && getPrototypeOf(value) === promisePrototype;

/** The path has met a stub or a promise, which takes over from the name at `step`. */
function passOn(value: unknown, path: Message[0], step: number, args?: unknown[]): object {
  const own = Stub.of(value);
  const root = own ?? new Stub(capOfPromise(value), true);
  const result = new Stub(root.below(path, step).send(args), true);
  if (!own) root.dispose();
  return result.proxy;
}

function notCallable(path: readonly unknown[], step: number): TypeError {
  return new TypeError(`"${step ? path[step - 1] : "the stub"}" is not a function.`);
}

/** Calls or reads `path` from a result that the gadget has been given. Only the end is copied. */
export function sendToResult(result: unknown, path: string[], args?: unknown[]): native.Cap {
  let value = result;
  let step = 0;
  for (; step < path.length && !Stub.of(value); step++) value = reach(value, path[step], false);
  const stub = Stub.of(value);
  if (stub) return stub.below(path, step).send(args);
  if (!args) return capOfPromise(value);
  return capOfFailure(notCallable(path, step));
}

export function deliver(call: native.Call, target: object, self: unknown, message: Message): void {
  const path = message[0];
  let value: unknown = target;
  let owner = self;
  let from: Unpacking | undefined;
  try {
    let step = 0;
    for (; step < path.length && !isElsewhere(value); step++) {
      owner = value;
      value = reach(owner, `${path[step]}`, message[1] && step === 0);
    }
    const elsewhere = isElsewhere(value);
    let args: unknown[] | undefined;
    if (message.length > 2) {
      if (!elsewhere && typeof value !== "function") throw notCallable(path, step);
      from = new Unpacking(message[2] ? takeSlots(call) : undefined);
      args = unpack(message[3], from) as unknown[];
      if (args.length > ARGUMENTS_MAX) {
        throw new RangeError(`A call is over the limit of ${ARGUMENTS_MAX} arguments.`);
      }
    }
    if (elsewhere) value = passOn(value, path, step, args);
    else if (args) value = apply(value as () => unknown, owner, args);
  } catch (error) {
    finish(call, from, error, undefined, true);
    return;
  }
  finishWhenReady(call, from, value, owner);
}

/** The last reference to `target` has gone. */
export function dispose(target: Disposable): void {
  const method: unknown = target[types.DISPOSE];
  if (typeof method === "function") apply(method, target, []);
}
