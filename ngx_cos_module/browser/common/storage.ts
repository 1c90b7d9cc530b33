// A document with no origin throws when its storage or cookies are touched, which stops most scripts
// that remember a setting. These stand-ins last as long as the document.

const contents = new WeakMap<object, Map<string, string>>();

function itemsOf(storage: object): Map<string, string> {
  const items = contents.get(storage);
  if (!items) throw new TypeError("Illegal invocation");
  return items;
}

/** It takes the place of the browser's class, so that `Storage.prototype` can be used and patched. */
const MemoryStorage = class Storage {
  get length(): number {
    return itemsOf(this).size;
  }
  key(index: number): string | null {
    return [...itemsOf(this).keys()][index >>> 0] ?? null;
  }
  getItem(key: unknown): string | null {
    return itemsOf(this).get(`${key}`) ?? null;
  }
  setItem(key: unknown, value: unknown): void {
    itemsOf(this).set(`${key}`, `${value}`);
  }
  removeItem(key: unknown): void {
    itemsOf(this).delete(`${key}`);
  }
  clear(): void {
    itemsOf(this).clear();
  }
  get [Symbol.toStringTag](): string {
    return "Storage";
  }
};

/** Each item is also a property, unless that would hide a method. */
function makeStorage(): object {
  const items = new Map<string, string>();
  const target = new MemoryStorage();
  const shows = (key: string | symbol): key is string =>
    typeof key === "string" && items.has(key) && !(key in target);
  const put = (key: string, value: unknown): boolean => Boolean(items.set(key, `${value}`));

  const storage = new Proxy(target, {
    get: (_, key, receiver) => (shows(key) ? items.get(key) : Reflect.get(target, key, receiver)),
    set: (_, key, value) =>
      typeof key === "string" ? put(key, value) : Reflect.set(target, key, value),
    defineProperty: (_, key, property) =>
      typeof key === "string"
        ? put(key, property.value)
        : Reflect.defineProperty(target, key, property),
    deleteProperty: (_, key) =>
      shows(key) ? items.delete(key) : Reflect.deleteProperty(target, key),
    has: (_, key) => shows(key) || key in target,
    ownKeys: () => [...[...items.keys()].filter(shows), ...Reflect.ownKeys(target)],
    getOwnPropertyDescriptor: (_, key) =>
      shows(key)
        ? { value: items.get(key), writable: true, enumerable: true, configurable: true }
        : Reflect.getOwnPropertyDescriptor(target, key),
    preventExtensions: () => false,
  });
  contents.set(storage, items);
  return storage;
}

export function provideStorage(): void {
  for (const name of ["localStorage", "sessionStorage"]) {
    const storage = makeStorage();
    Object.defineProperty(globalThis, name, { get: () => storage });
  }
  Object.assign(globalThis, { Storage: MemoryStorage });
  // As in a browser that has cookies turned off.
  Object.defineProperty(Document.prototype, "cookie", { get: () => "", set() {} });
}
