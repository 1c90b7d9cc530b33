// For the tests of limits on storage: a gadget that stores what it is told to, and Redis's figures.
import { serverOf } from "./gadgets.mjs";

export const MIB = 2 ** 20;

export const HOARD = {
  "server.js": serverOf(`
    #life = crypto.randomUUID();
    hanging() { return this.#life; }
    put(key, size) { this.ctx.storage.kv.put(key, new ArrayBuffer(size)); }
    add(size) { this.put(crypto.randomUUID(), size); }
    size(key) { return this.ctx.storage.kv.get(key)?.byteLength; }
    clear() { return this.ctx.storage.deleteAll(); }
    log(count) { while (count--) console.log("x".repeat(8000)); }
    observe(track) { return this.env.ROOM.observe({ track }); }
    note(key, size) { return this.env.NOTES.put(key, "x".repeat(size)); }`),
};

/** Calls `step` until it fails, and resolves to that error. */
export async function untilRefused(step, most = 500) {
  for (let count = 0; count < most; count++) {
    try {
      await step(count);
    } catch (error) {
      return error;
    }
  }
  throw new Error(`not refused in ${most} steps`);
}

/** A number from INFO; 0 if it has none. `cli` runs a command. */
export async function figure(cli, name) {
  return Number(new RegExp(`^${name}\\D*(\\d+)`, "m").exec(await cli("info", "all"))?.[1] ?? 0);
}
