/** What kind of object something really is, by means that a gadget cannot redefine. */

/** Its subclasses put their private fields on an object that exists already, even on a proxy. */
export class Stamp {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: that is its purpose
    return object;
  }
}

class ProxyStamp extends Stamp {
  readonly #proxy = true;
  static has(object: object): boolean {
    return #proxy in object && object.#proxy;
  }
}

const EngineProxy = Proxy;
const { revocable } = Proxy;
const { call } = Function.prototype;

/** Of those that a gadget has made. The language has no way to tell, so each gets a stamp. */
export const isProxy: (object: object) => boolean = ProxyStamp.has;
export const newUnstampedProxy = <T extends object>(target: T, handler: ProxyHandler<T>): T =>
  new EngineProxy(target, handler);

function StampedProxy(target: object, handler: object): object {
  if (!new.target) throw new TypeError("Constructor Proxy requires 'new'");
  return new ProxyStamp(new EngineProxy(target, handler));
}

// Once bound, it has no `prototype` and shows no source, like the original.
globalThis.Proxy = Object.defineProperties(StampedProxy.bind(undefined), {
  name: { value: "Proxy" },
  revocable: {
    value: (target: object, handler: object): object => {
      const made = revocable(target, handler);
      new ProxyStamp(made.proxy);
      return made;
    },
    writable: true,
    configurable: true,
  },
}) as unknown as ProxyConstructor;

/** A built-in's method or getter, as a function that takes `this` first. */
export function detached<Result>(
  owner: object,
  name: PropertyKey,
): (self: unknown, ...args: unknown[]) => Result {
  const { get, value } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
  return call.bind(get ?? value);
}

const typedName = detached<string | undefined>(
  Object.getPrototypeOf(Uint8Array.prototype),
  Symbol.toStringTag,
);

/** The class of a typed array or DataView. */
export const viewName = (view: ArrayBufferView): string => typedName(view) ?? "DataView";

export const timeOf = detached<number>(Date.prototype, "getTime");
export const classText = detached<string>(Object.prototype, "toString");

export const VIEWS: Record<string, (new (...parts: unknown[]) => object) | undefined> =
  Object.create(null);
for (const name of (
  "DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array " +
  "BigInt64Array BigUint64Array Float16Array Float32Array Float64Array"
).split(" ")) {
  VIEWS[name] = Reflect.get(globalThis, name);
}
