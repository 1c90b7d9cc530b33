/** RpcStub and RpcPromise: a capability as a gadget holds it. Any property is a pipelined path. */
import { newUnstampedProxy, Stamp } from "lib:brands";
import * as native from "native:rpc";
import { pen } from "native:tape";
import { putByte, putQuoted } from "../tape/write.ts";
import { defineMembers } from "../web/idl.ts";
import { packArguments } from "./pack.ts";
import { capOfFailure, capOfPromise, sendToResult } from "./target.ts";
import { apply, DISPOSE, defineProperty, hasOwn, typeOf } from "./types.ts";
import { Unpacking, unpack } from "./unpack.ts";

type Cap = native.Cap;
type Settle = (outcome: unknown) => void;

const DISPOSED =
  "RPC stub used after being disposed. Call dup() to keep a stub that was passed in.";

const { call, release, duplicate, wait, watch } = native;
const [PromiseClass, ErrorClass] = [Promise, Error];
const { then, catch: onlyCatch, finally: always } = Promise.prototype;

export const stubPrototype: Record<PropertyKey, unknown> = {};
export const promisePrototype: Record<PropertyKey, unknown> = Object.create(stubPrototype);

let keepsSites = false;

/** From now on a call's error has the stack of the place that made the call. It slows each call. */
export function keepCallSites(): void {
  keepsSites = true;
}

class StubStamp extends Stamp {
  readonly #stub: Stub;
  constructor(proxy: object, stub: Stub) {
    super(proxy);
    this.#stub = stub;
  }
  static read(value: object): Stub | undefined {
    return #stub in value ? value.#stub : undefined;
  }
}

/** What is behind a stub. It is the handler of the proxy that the gadget has. */
export class Stub implements ProxyHandler<object> {
  readonly proxy: object;
  readonly promise: boolean;

  /** Undefined in a property, once disposed of, and in a promise that has its outcome. */
  #cap: Cap | undefined;
  /** In a property: what it is a property of, and its name. */
  readonly #parent: Stub | undefined;
  readonly #name: string;
  /**
   * An awaited promise keeps only this. The capability would hold on to the stubs in the value,
   * even those that the gadget disposes of, until the promise was collected.
   */
  #outcome: { value: unknown; failed: boolean } | undefined;
  #disposed = false;
  #hasOwnProperties = false;
  /** The stack at the call that it is the promise of, if that is kept. */
  #site: unknown;

  constructor(cap: Cap | undefined, promise: boolean, parent?: Stub, name = "") {
    this.#cap = cap;
    this.promise = promise;
    this.#parent = parent;
    this.#name = name;
    this.proxy = new StubStamp(
      newUnstampedProxy(() => {}, this),
      this,
    );
  }

  static of(value: unknown): Stub | undefined {
    return typeof value === "function" ? StubStamp.read(value) : undefined;
  }

  #isDisposed(): boolean {
    return this.#disposed || (this.#parent ? this.#parent.#isDisposed() : false);
  }

  /** Writes the path's names, and gives the stub that they start from. */
  #putPath(): Stub {
    if (!this.#parent) return this;
    const root = this.#parent.#putPath();
    if (root !== this.#parent) putByte(0x2c);
    putQuoted(this.#name);
    return root;
  }

  /** The property that `path` leads to, from the name at `step` on. */
  below(path: (string | number)[], step: number): Stub {
    if (step === path.length) return this;
    return new Stub(undefined, true, this, `${path[step]}`).below(path, step + 1);
  }

  #path(): string[] {
    return this.#parent ? [...this.#parent.#path(), this.#name] : [];
  }

  /** Calls it; or with no `args`, reads it. Only packing throws. */
  send(args: unknown[] | undefined): Cap {
    const start = pen.at;
    try {
      putByte(0x5b);
      const root = this.#putPath();
      putByte(0x5d);
      const middle = pen.at;
      const outcome = root.#outcome;
      if (args && !outcome) packArguments(args);
      if (this.#isDisposed()) {
        native.dropSlots(start);
        return capOfFailure(new ErrorClass(DISPOSED));
      }
      if (!outcome) return call(root.#cap as Cap, start, middle, args && pen.at);
      if (outcome.failed) return capOfFailure(outcome.value);
      return sendToResult(outcome.value, this.#path(), args);
    } finally {
      pen.at = start;
    }
  }

  /** What it stands for, until takeBack(). */
  lend(): Cap {
    if (this.#isDisposed()) throw new ErrorClass(DISPOSED);
    return this.#cap ?? this.send(undefined);
  }

  takeBack(cap: Cap): void {
    if (cap !== this.#cap) release(cap);
  }

  #release(): void {
    if (this.#cap) release(this.#cap);
    this.#cap = undefined;
  }

  dispose(): void {
    this.#release();
    this.#outcome = undefined;
    this.#disposed = true;
  }

  dup(): object {
    const cap = this.lend();
    return new Stub(cap === this.#cap ? duplicate(cap) : cap, false).proxy;
  }

  #unpack(
    json: unknown,
    slots: native.Slots,
    failed: boolean,
  ): { value: unknown; failed: boolean } {
    const from = new Unpacking(slots);
    try {
      const value = unpack(json, from);
      if (typeof value !== "object" || value === null) return { value, failed };
      const hide = (key: PropertyKey, value_: unknown): unknown =>
        defineProperty(value, key, { value: value_, configurable: true, writable: true });
      if (!failed) hide(DISPOSE, () => from.dispose());
      else if (this.#site && typeOf(value) === "error") hide("stack", this.#site);
      return { value, failed };
    } catch (error) {
      return { value: error, failed: true };
    }
  }

  /** A promise of the language's own. Each is stamped by the input gate as it is asked for. */
  settled(): Promise<unknown> {
    const known = this.#outcome;
    const cap = known ? undefined : this.lend();
    return new PromiseClass((fulfil: Settle, fail: Settle) => {
      if (!cap) return (known?.failed ? fail : fulfil)(known?.value);
      wait(cap, (json, slots, failed) => {
        const outcome = this.#unpack(json, slots, failed);
        if (this.#cap) this.#outcome = outcome;
        this.#release();
        (outcome.failed ? fail : fulfil)(outcome.value);
      });
      this.takeBack(cap);
    });
  }

  onBroken(callback: Settle): void {
    if (this.#parent && !this.#disposed) {
      this.#parent.onBroken(callback);
      return;
    }
    const value = Stub.of(this.#outcome?.value);
    if (value) value.onBroken(callback);
    if (value || this.#outcome?.failed === false) return;
    const cap = this.lend();
    // The closure keeps this stub, which would otherwise be released when it is collected.
    watch(cap, (json, slots, failed) => callback(this.#unpack(json, slots, failed).value));
    this.takeBack(cap);
  }

  // ---- The proxy's traps ----

  getPrototypeOf(): Record<PropertyKey, unknown> {
    return this.promise ? promisePrototype : stubPrototype;
  }

  has(target: object, key: PropertyKey): boolean {
    return (this.#hasOwnProperties && hasOwn(target, key)) || key in this.getPrototypeOf();
  }

  defineProperty(target: object, key: PropertyKey, property: PropertyDescriptor): boolean {
    this.#hasOwnProperties = true;
    return defineProperty(target, key, property) === target;
  }

  get(target: object, key: PropertyKey): unknown {
    const prototype = this.getPrototypeOf();
    if (this.#hasOwnProperties && key !== "name" && key !== "length" && hasOwn(target, key)) {
      return (target as typeof prototype)[key];
    }
    const local = typeof key !== "string" || key === "then" || key === "toJSON" || key in prototype;
    return local ? prototype[key] : new Stub(undefined, true, this, key).proxy;
  }

  apply(_target: object, _self: unknown, args: unknown[]): object {
    const result = new Stub(this.send(args), true);
    if (keepsSites) result.#site = new ErrorClass().stack;
    return result.proxy;
  }
}

// Or else whatever a gadget added to Object.prototype could be a trap.
Object.setPrototypeOf(Stub.prototype, null);

function required(value: unknown): Stub {
  const stub = Stub.of(value);
  if (!stub) throw new TypeError("RpcStub object expected");
  return stub;
}

defineMembers(stubPrototype, {
  dup(): object {
    return required(this).dup();
  },
  onRpcBroken(callback: Settle): object {
    required(this).onBroken(callback);
    // On Cloudflare OS this is itself a remote call, so gadgets may await or catch it.
    return new Stub(capOfPromise(undefined), true).proxy;
  },
  [DISPOSE](): void {
    Stub.of(this)?.dispose();
  },
  [Symbol.toStringTag]: "RpcStub",
});

defineMembers(promisePrototype, {
  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  then(...args: unknown[]): unknown {
    return apply(then, required(this).settled(), args);
  },
  catch(...args: unknown[]): unknown {
    return apply(onlyCatch, required(this).settled(), args);
  },
  finally(...args: unknown[]): unknown {
    return apply(always, required(this).settled(), args);
  },
  [Symbol.toStringTag]: "RpcPromise",
});
