/** What Web IDL asks of every web API. Each library that uses it holds a copy, so keep it small. */

export type Bytes = Uint8Array<ArrayBuffer>;
export type BufferSource = ArrayBufferLike | ArrayBufferView;

/** Names each class, also for `Object.prototype.toString`, whatever the bundler renamed it to. */
export function nameClasses(classes: Record<string, { prototype: object }>, prefix = ""): void {
  for (const [name, type] of Object.entries(classes)) {
    Object.defineProperty(type, "name", { value: name });
    Object.defineProperty(type.prototype, Symbol.toStringTag, {
      value: prefix + name,
      configurable: true,
    });
  }
}

/** Adds members as built-ins have them: not enumerable, and open to replacement. */
export function defineMembers(owner: object, members: object): void {
  for (const key of Reflect.ownKeys(members)) {
    const descriptor = Object.getOwnPropertyDescriptor(members, key);
    Object.defineProperty(owner, key, { ...descriptor, enumerable: false });
  }
}

export function defineConstants(type: { prototype: object }, values: Record<string, number>): void {
  for (const [name, value] of Object.entries(values)) {
    for (const owner of [type, type.prototype]) {
      Object.defineProperty(owner, name, { value, enumerable: true });
    }
  }
}

export function isObject(value: unknown): value is object {
  return typeof value === "object" ? value !== null : typeof value === "function";
}

/** Unlike `String()`, it refuses symbols. */
export function toText(value: unknown): string {
  return `${value as string}`;
}

export function isBufferSource(value: unknown): value is BufferSource {
  return (
    ArrayBuffer.isView(value) || value instanceof ArrayBuffer || value instanceof SharedArrayBuffer
  );
}

/** A view of the same memory. `what` names the argument in the error. */
export function viewBytes(value: unknown, what: string): Bytes {
  if (!isBufferSource(value)) {
    throw new TypeError(`${what} must be an ArrayBuffer, a typed array or a DataView.`);
  }
  if (value.byteLength === 0) return new Uint8Array(0); // a detached buffer has no views
  return ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer as ArrayBuffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value as ArrayBuffer);
}

/** Always a copy. */
export function joinBytes(pieces: readonly Uint8Array[]): Bytes {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

export function requireFunction(value: unknown, what: string): void {
  if (typeof value !== "function") throw new TypeError(`${what} must be a function.`);
}

/** Runs `work` at once, and gives its result or its exception as a promise. */
export function promised<Result>(work: () => Result | PromiseLike<Result>): Promise<Result> {
  return new Promise((resolve) => {
    resolve(work());
  });
}
