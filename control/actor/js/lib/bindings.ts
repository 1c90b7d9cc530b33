// Keeps `env` equal to the gadget's bindings, as cosd announces them.

import { breakStub, connect, copyOf } from "lib:rpc";
import { env } from "lib:workers";

/** Our own copy of each stub, which a gadget cannot dispose of. */
const bound = new Map<string, object>();

export function update(json: string): void {
  if (json === "[]" && !bound.size) return;
  const names = new Set(JSON.parse(json) as string[]);
  for (const [name, stub] of bound) {
    if (names.has(name)) continue;
    // Otherwise a stub that was kept would reach whatever is given that name next.
    breakStub(stub, new Error(`The binding ${name} has been removed.`));
    bound.delete(name);
    Reflect.deleteProperty(env, name);
  }
  for (const name of names) {
    if (bound.has(name)) continue;
    const stub = connect(name);
    bound.set(name, stub);
    const property = { value: copyOf(stub), writable: true, enumerable: true, configurable: true };
    Reflect.defineProperty(env, name, property);
  }
}
