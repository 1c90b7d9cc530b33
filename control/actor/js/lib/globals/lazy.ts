/** Properties that load their library when they are first read. */

/** Puts a value where a built-in would be, or on `receiver` if that inherits from `owner`. */
function settle(owner: object, receiver: object, name: PropertyKey, value: unknown): void {
  const enumerable = receiver !== owner;
  Reflect.defineProperty(receiver, name, { value, writable: true, configurable: true, enumerable });
}

/** `load` gives the value. From then on, or once it is assigned to, the property is ordinary. */
export function defineLazy(owner: object, name: PropertyKey, load: () => unknown): () => unknown {
  const get = (): unknown => {
    const value = load();
    settle(owner, owner, name, value);
    return value;
  };
  Object.defineProperty(owner, name, {
    configurable: true,
    enumerable: false,
    get,
    set(this: object, value: unknown) {
      settle(owner, this, name, value);
    },
  });
  return get;
}

/** Each of the space-separated `names` becomes the member of that name of what `load` gives. */
export function lazyMembers(owner: object, names: string, load: () => unknown): void {
  for (const name of names.split(" ")) {
    defineLazy(owner, name, () => Reflect.get(load() as object, name));
  }
}

/**
 * For members that `install` defines by itself, and only where the engine has none. All their
 * placeholders are taken away first, as it would otherwise mistake them for the engine's own.
 */
export function lazyPolyfill(install: () => void, members: [object, string][]): void {
  const placeholders: [owner: object, name: PropertyKey, get: unknown][] = [];
  const load = (): void => {
    for (const [owner, name, get] of placeholders.splice(0)) {
      const untouched = Object.getOwnPropertyDescriptor(owner, name)?.get === get;
      if (untouched) Reflect.deleteProperty(owner, name);
    }
    install();
  };
  for (const [owner, names] of members) {
    for (const name of names.split(" ")) {
      if (name in owner) continue;
      const get = defineLazy(owner, name, () => {
        if (placeholders.length) load();
        return Object.getOwnPropertyDescriptor(owner, name)?.value;
      });
      placeholders.push([owner, name, get]);
    }
  }
}
