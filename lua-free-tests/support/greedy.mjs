// A gadget with a method for each limit. It catches what it can, and says nothing.
export const GREEDY_ENV = {
  COS_STORAGE_QUOTA: "6m",
  COS_USER_STORAGE: "8m",
  COS_ACTOR_CPU: "3s",
  COS_MAX_MESSAGE: "1m",
  COS_MAX_CALLS: "50",
  COS_MAX_EXPORTS: "200",
};

export const GREEDY = `import { DurableObject, RpcTarget } from "cloudflare:workers";
  const MIB = 2 ** 20;
  export class Gadget extends DurableObject {
    #quietly(work) { try { work(); } catch {} }
    store(key, mib) { this.#quietly(() => this.ctx.storage.kv.put(key, new Uint8Array(mib * MIB))); }
    row() { this.#quietly(() => this.ctx.storage.sql.exec("SELECT zeroblob(?) || 'x'", 9 * MIB).one()); }
    timers() {
      const ids = [];
      this.#quietly(() => { for (;;) ids.push(setTimeout(() => {}, 1e6)); });
      ids.forEach(clearTimeout);
    }
    async act(count, bytes) {
      for (let n = 0; n < count; n++)
        await this.env.WEB.fetch("x", { method: "POST", body: "x".repeat(bytes) }).catch(() => {});
    }
    echo(value) { return value; }
    text(mib) { return "x".repeat(mib * MIB); }
    nested() { let value = []; for (let n = 0; n < 300; n++) value = [value]; return value; }
    stubs() { return Array.from({ length: 300 }, () => new RpcTarget()); }
    never() { return new Promise(() => {}); }
    hoard() { for (const all = []; ; ) all.push(new Uint8Array(16 * MIB)); }
    spin() { for (;;); }
  }`;
