import { cloneError, copy } from "lib:values";
import { requireOptions, wrongType } from "./storage/arguments.ts";
import { isObject } from "./web/idl.ts";

const CALL = ["structuredClone", "ServiceWorkerGlobalScope"] as const;

function buffersIn(transfer: unknown): ArrayBuffer[] {
  if (!isObject(transfer) || !(Symbol.iterator in transfer)) {
    throw new TypeError(
      "Incorrect type for the 'transfer' field on 'StructuredCloneOptions': " +
        "the provided value is not of type 'sequence<object>'.",
    );
  }
  return Array.from(transfer as Iterable<unknown>, (item) => {
    if (!isObject(item)) {
      throw new TypeError(
        "Incorrect type for an element of the 'transfer' field on 'StructuredCloneOptions': " +
          "the provided value is not of type 'object'.",
      );
    }
    const buffer = ArrayBuffer.isView(item) ? item.buffer : item;
    if (!(buffer instanceof ArrayBuffer)) throw cloneError("Object is not transferable.");
    return buffer;
  });
}

export function structuredClone(...args: [value?: unknown, options?: unknown]): unknown {
  if (!args.length) throw wrongType(...CALL, 1, "Value");
  const [value, options] = args;
  requireOptions(options, ...CALL, 2, "StructuredCloneOptions");
  const transfer = (options as { transfer?: unknown } | undefined)?.transfer;
  const buffers = transfer === undefined ? [] : buffersIn(transfer);
  const result = copy(value);
  for (const buffer of buffers) if (!buffer.detached) buffer.transfer(0);
  return result;
}
