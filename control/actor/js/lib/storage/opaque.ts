import { UNCLONABLE } from "lib:values";

/** Gives each class its name in `String(instance)`, and has structured cloning refuse it. */
export function markOpaque(classes: Record<string, { prototype: object }>): void {
  for (const [name, { prototype }] of Object.entries(classes)) {
    Object.defineProperties(prototype, {
      [Symbol.toStringTag]: { value: name, configurable: true },
      [UNCLONABLE]: { value: true },
    });
  }
}
