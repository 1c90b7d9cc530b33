/** Argument checks, worded as workerd's. */
import { isObject } from "../web/idl.ts";

export function wrongType(method: string, owner: string, position: number, type: string): Error {
  return new TypeError(
    `Failed to execute '${method}' on '${owner}': parameter ${position} is not of type '${type}'.`,
  );
}

export function isOptions(value: unknown): boolean {
  return value === undefined || value === null || isObject(value);
}

export function requireOptions(value: unknown, ...call: Parameters<typeof wrongType>): void {
  if (!isOptions(value)) throw wrongType(...call);
}
