/** Brings the language's built-ins up to V8's. */
import type * as Locales from "lib:intl";
import type * as Recent from "lib:recent";
import { defineMembers } from "../web/idl.ts";
import { lazyMembers, lazyPolyfill } from "./lazy.ts";

function recent(group: keyof typeof Recent): () => void {
  return () => (require("lib:recent") as typeof Recent)[group]();
}

const parentOf = Object.getPrototypeOf as (value: object) => object;
const iteratorPrototype = parentOf(parentOf([].values()));
const asyncIteratorPrototype = parentOf(parentOf(async function* () {}.prototype));
const iterator = Reflect.get(globalThis, "Iterator") as object | undefined;

lazyPolyfill(recent("disposal"), [
  [globalThis, "SuppressedError DisposableStack AsyncDisposableStack"],
]);
lazyPolyfill(recent("iteration"), [
  iterator ? [iterator, "concat zip zipKeyed"] : [globalThis, "Iterator"],
  [iteratorPrototype, "drop every filter find flatMap forEach map reduce some take toArray"],
  [iteratorPrototype, "includes join"],
  [iteratorPrototype, Symbol.dispose],
]);
lazyPolyfill(recent("fromAsync"), [[Array, "fromAsync"]]);
lazyPolyfill(recent("byteCodecs"), [
  [Uint8Array, "fromBase64 fromHex"],
  [Uint8Array.prototype, "toBase64 toHex setFromBase64 setFromHex"],
]);
lazyPolyfill(recent("collections"), [
  [Map.prototype, "getOrInsert getOrInsertComputed"],
  [WeakMap.prototype, "getOrInsert getOrInsertComputed"],
  [Set.prototype, "union intersection difference symmetricDifference"],
  [Set.prototype, "isSubsetOf isSupersetOf isDisjointFrom"],
]);
lazyPolyfill(recent("statics"), [
  [Error, "isError"],
  [Math, "f16round sumPrecise"],
  [Promise, "try"],
  [RegExp, "escape"],
]);

// QuickJS has these, but they ignore the locale.
const LOCALE_METHODS: [object, keyof typeof Locales.methods, string][] = [
  [Number.prototype, "Number", "toLocaleString"],
  [BigInt.prototype, "BigInt", "toLocaleString"],
  [Array.prototype, "Array", "toLocaleString"],
  [parentOf(Uint8Array.prototype), "Array", "toLocaleString"],
  [Date.prototype, "Date", "toLocaleString toLocaleDateString toLocaleTimeString"],
  [String.prototype, "String", "localeCompare toLocaleLowerCase toLocaleUpperCase"],
];
for (const [owner, kind, names] of LOCALE_METHODS) {
  lazyMembers(owner, names, () => (require("lib:intl") as typeof Locales).methods[kind]);
}

// An older QuickJS has only buffers of a fixed size. whatwg-url cannot load without these getters.
for (const [{ prototype }, name] of [
  [ArrayBuffer, "resizable"],
  [SharedArrayBuffer, "growable"],
] as const) {
  if (!(name in prototype))
    Object.defineProperty(prototype, name, { get: () => false, configurable: true });
}

defineMembers(asyncIteratorPrototype, {
  async [Symbol.asyncDispose](this: AsyncIterator<unknown>): Promise<void> {
    await this.return?.();
  },
});

defineMembers(Error, {
  stackTraceLimit: 10,
  captureStackTrace(target: object, below?: { name: string }): void {
    const frames = (new Error().stack ?? "").split("\n").slice(1);
    const top = below ? frames.findIndex((frame) => frame.includes(`at ${below.name} (`)) : -1;
    const header = Error.prototype.toString.call(target);
    defineMembers(target, { stack: [header, ...frames.slice(top + 1)].join("\n").trimEnd() });
  },
});

// To keep these up to date would slow every match, and `undefined` would pass for an answer.
function noLastMatch(): never {
  throw new TypeError("RegExp.$1 and the like are not available. Use the result of exec().");
}
const LAST_MATCH = "$1 $2 $3 $4 $5 $6 $7 $8 $9 $_ $& $+ $` $' input lastMatch lastParen";
for (const name of [...LAST_MATCH.split(" "), "leftContext", "rightContext"]) {
  Object.defineProperty(RegExp, name, { get: noLastMatch, configurable: true });
}

const { toString: dateText, toTimeString: timeText } = Date.prototype;
const withZoneName = (text: string): string =>
  text.endsWith("+0000") ? `${text} (Coordinated Universal Time)` : text;
defineMembers(Date.prototype, {
  toString(this: Date): string {
    return withZoneName(dateText.call(this));
  },
  toTimeString(this: Date): string {
    return withZoneName(timeText.call(this));
  },
});
