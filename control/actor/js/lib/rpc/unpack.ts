/** Makes values of what bridge/values.c has parsed, in place. The session has checked the text. */
import { fromBase64 } from "lib:base64";
import { VIEWS } from "lib:brands";
import { revive } from "lib:wire";
import type * as WireStreams from "lib:wire-streams";
import type { Cap, Slots } from "native:rpc";
import { Stub } from "./stub.ts";
import { hasOwn, isArray, isReserved } from "./types.ts";

type Take = (json: unknown, from: Unpacking) => unknown;

const [DateClass, toBigInt] = [Date, BigInt];

export class Unpacking {
  /** The latest stub that was made. Each points to the one before. */
  #stubs: { stub: Stub; before: unknown } | undefined;

  constructor(readonly slots: Slots) {}

  stub(index: number, promise: boolean, kept: boolean): object {
    const stub = new Stub(this.slots?.[index] as Cap, promise);
    if (!kept) this.#stubs = { stub, before: this.#stubs };
    return stub.proxy;
  }

  /** Disposes of the stubs that the value held. */
  dispose(): void {
    for (let link = this.#stubs; link; link = link.before as typeof link) link.stub.dispose();
    this.#stubs = undefined;
  }
}

function malformed(): never {
  throw new TypeError("An RPC value is malformed.");
}

function takeObject(object: Record<string, unknown>, from: Unpacking, take: Take): object {
  for (const name in object) {
    const member = object[name];
    if (typeof member === "object" && member !== null && hasOwn(object, name)) {
      object[name] = name === "body" ? unpack(member, from) : take(member, from);
    }
    if (isReserved(name)) delete object[name];
  }
  return object;
}

function takeElements(array: unknown[], from: Unpacking, take: Take): unknown[] {
  for (let i = 0; i < array.length; i++) {
    const element = array[i];
    if (typeof element === "object") array[i] = take(element, from);
  }
  return array;
}

/** Plain JSON, but for the body of a request. */
function takePlain(json: unknown, from: Unpacking): unknown {
  if (typeof json !== "object" || json === null) return json;
  return isArray(json)
    ? takeElements(json, from, takePlain)
    : takeObject(json as Record<string, unknown>, from, takePlain);
}

function takeBytes(digits: string, name = "Uint8Array"): object {
  const bytes = fromBase64(digits) ?? malformed();
  if (name === "Uint8Array") return bytes;
  if (name === "ArrayBuffer") return bytes.buffer;
  const View = name === "Float16Array" ? undefined : VIEWS[name];
  if (!View) throw new TypeError(`Unknown bytes type marker: ${name}`);
  return new View(bytes.buffer);
}

/** The tags that lib:wire revives. One of their elements may be plain JSON. */
function takeRevived(json: unknown[], from: Unpacking): unknown {
  const tag = json[0] as string;
  const plain = tag === "headers" ? 1 : tag === "request" || tag === "response" ? 2 : 0;
  const part = (i: number): never =>
    (i < json.length ? (i === plain ? takePlain : unpack)(json[i], from) : undefined) as never;
  return revive(tag, part(1), part(2), part(3), part(4));
}

function takeTagged(json: unknown[], from: Unpacking): unknown {
  const first = (json.length > 1 ? json[1] : undefined) as never;
  switch (json[0]) {
    case "undefined":
      return undefined;
    case "stub":
    case "promise":
      return from.stub(first, json[0] === "promise", false);
    case "date":
      return new DateClass((first as number | null) ?? NaN);
    case "bytes":
      return takeBytes(first, json.length > 2 ? (json[2] as string) : undefined);
    case "bigint":
      return toBigInt(first);
    case "nan":
      return NaN;
    case "inf":
      return Infinity;
    case "-inf":
      return -Infinity;
    case "readable":
      return from.slots?.[first];
    case "writable": {
      const { writableTo } = require("lib:wire-streams") as typeof WireStreams;
      return writableTo(from.stub(first, false, true) as never);
    }
    default:
      return takeRevived(json, from);
  }
}

export function unpack(json: unknown, from: Unpacking): unknown {
  if (typeof json !== "object" || json === null) return json;
  if (!isArray(json)) return takeObject(json as Record<string, unknown>, from, unpack);
  return isArray(json[0]) ? takeElements(json[0], from, unpack) : takeTagged(json, from);
}
