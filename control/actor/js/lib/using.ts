// What the `using` declarations of one block hold. control/compiler/editor.ts writes the calls.

interface Resource {
  value: unknown;
  /** Undefined for an `await using` of null or undefined. */
  dispose?: (this: unknown) => unknown;
  awaited: boolean;
}

function methodOf(value: object, key: symbol): Resource["dispose"] {
  const method: unknown = Reflect.get(value, key) ?? undefined;
  if (method === undefined || typeof method === "function") return method as Resource["dispose"];
  throw new TypeError(`The object's [${key.description}] is not a function.`);
}

function disposerOf(value: unknown, awaited: boolean): Resource["dispose"] {
  if (Object(value) !== value) {
    throw new TypeError('"using" needs an object, null or undefined.');
  }
  const asyncDispose = awaited ? methodOf(value as object, Symbol.asyncDispose) : undefined;
  if (asyncDispose) return asyncDispose;
  const dispose = methodOf(value as object, Symbol.dispose);
  if (!dispose) {
    const wanted = awaited ? "[Symbol.asyncDispose]() or " : "";
    throw new TypeError(`"using" needs an object that has ${wanted}[Symbol.dispose]().`);
  }
  return awaited ? async () => void dispose.call(value) : dispose;
}

export class Resources {
  /** What to await, after next() has given true. */
  value: unknown;
  readonly #held: Resource[] = [];
  #thrown?: { error: unknown };
  #owesAwait = false;
  #hasAwaited = false;

  add(value: unknown, awaited = false): this {
    if (value != null) this.#held.push({ value, dispose: disposerOf(value, awaited), awaited });
    else if (awaited) this.#held.push({ value, awaited });
    return this;
  }

  fail(error: unknown): void {
    const earlier = this.#thrown;
    const message = "An error was suppressed during disposal.";
    this.#thrown = { error: earlier ? new SuppressedError(error, earlier.error, message) : error };
  }

  /** Disposes of resources until there is something to await, and says whether there is. */
  next(): boolean {
    for (;;) {
      const resource = this.#held.at(-1);
      if (this.#owesAwait && !this.#hasAwaited && !resource?.awaited) {
        this.#owesAwait = false;
        this.value = undefined;
        return true;
      }
      if (!resource) return false;
      this.#held.pop();
      this.#owesAwait ||= !resource.dispose;
      try {
        this.value = resource.dispose?.call(resource.value);
      } catch (error) {
        this.fail(error);
        continue;
      }
      if (resource.dispose && resource.awaited) {
        this.#hasAwaited = true;
        return true;
      }
    }
  }

  end(): void {
    this.next();
    if (this.#thrown) throw this.#thrown.error;
  }
}
