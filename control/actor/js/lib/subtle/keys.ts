/** CryptoKey, what is behind one, and what it may be used for. */
import type * as pkey from "native:pkey";
import { type Bytes, isObject, toText } from "../web/idl.ts";
import { type Algorithm, algorithmName, fail, USAGES } from "./algorithms.ts";

const PUBLIC_USAGES = ["encrypt", "verify", "wrapKey"];

export interface KeyAlgorithm {
  name: string;
  hash?: { name: string };
  length?: number;
  namedCurve?: string;
  modulusLength?: number;
  publicExponent?: Bytes;
}

interface Shown {
  algorithm: KeyAlgorithm;
  extractable: boolean;
  usages: string[];
}

export interface Secret extends Shown {
  type: "secret";
  bytes: Bytes;
}

/** One half of a pair. The two halves of a generated pair share their handle. */
export interface Half extends Shown {
  type: "public" | "private";
  kind: string;
  handle: pkey.Key;
}

type Inner = Secret | Half;

const inners = new WeakMap<object, Inner>();

/** Its fields are copies: changing them changes nothing about the key. */
export class CryptoKey {
  declare readonly type: Inner["type"];

  constructor() {
    throw new TypeError("Illegal constructor");
  }
}

export function wrap(inner: Inner): CryptoKey {
  const algorithm = { ...inner.algorithm };
  if (algorithm.hash) algorithm.hash = { ...algorithm.hash };
  if (algorithm.publicExponent) algorithm.publicExponent = algorithm.publicExponent.slice();
  const key = Object.assign(Object.create(CryptoKey.prototype) as CryptoKey, {
    usages: [...inner.usages],
    algorithm,
    extractable: inner.extractable,
    type: inner.type,
  });
  inners.set(key, inner);
  return key;
}

export function innerKey(key: unknown, what = "The key"): Inner {
  const inner = isObject(key) && inners.get(key);
  if (!inner) throw new TypeError(`${what} must be a CryptoKey.`);
  return inner;
}

/** What is behind the key, and the call's parameters, if it is for that algorithm and usage. */
export function useKey(key: unknown, given: unknown, usage: string): [Inner, Algorithm] {
  const inner = innerKey(key);
  const [{ name }, asked] = [inner.algorithm, algorithmName(given)];
  if (name.toUpperCase() !== asked.toUpperCase()) {
    fail("InvalidAccess", `The key is for ${name}, not for ${asked}.`);
  }
  if (!inner.usages.includes(usage)) {
    fail("InvalidAccess", `The ${inner.type} key's usages lack "${usage}".`);
  }
  return [inner, { ...(isObject(given) ? given : {}), name }];
}

/** Those of `usages` that are for a key of that type. */
export function usagesFor(type: Inner["type"] | "pair", usages: string[]): string[] {
  if (type === "secret" || type === "pair") return usages;
  return usages.filter((usage) => PUBLIC_USAGES.includes(usage) === (type === "public"));
}

export function readUsages(given: unknown, name: string, type: Inner["type"] | "pair"): string[] {
  if (!Array.isArray(given)) throw new TypeError("The key's usages must be an array.");
  const allowed = usagesFor(type, USAGES[name] ?? []);
  const asked = Array.from(given, toText);
  if (asked.some((usage) => !allowed.includes(usage)) || (!asked.length && type !== "public")) {
    const needs = allowed.length
      ? `needs usages from among ${allowed.join(", ")}`
      : "has no usages";
    fail("Syntax", `A ${type === "pair" ? "key pair" : `${type} key`} for ${name} ${needs}.`);
  }
  return allowed.filter((usage) => asked.includes(usage));
}
