// Key-value storage, its transactions and its gates.
export const cases = {
  "kv/basics": {
    body: `async test() {
      const s = this.ctx.storage;
      await s.put({ a: 1, b: 2, c: 3 });
      return [await s.get("none"), [...(await s.get(["c", "none", "a"]))], await s.delete("a"), await s.delete("a"),
        await s.delete(["b", "none"]), [...(await s.list())], await s.deleteAll(), (await s.list()).size];
    }`,
  },
  "kv/list": {
    body: `async test() {
      const s = this.ctx.storage;
      for (const key of ["u:2", "u:10", "u:é", "t", "v", "u:"]) await s.put(key, key);
      const keys = async (options) => [...(await s.list(options)).keys()];
      return [await keys({ prefix: "u:" }), await keys({ reverse: true, limit: 2 }),
        await keys({ start: "u:10", end: "v" }), await keys({ startAfter: "u:10" })];
    }`,
  },
  "kv/values-are-copies": {
    body: `async test() {
      const value = { map: new Map([[1, new Set(["x"])]]), at: new Date(5), bytes: new Uint8Array([7]), big: 1n };
      value.self = value;
      await this.ctx.storage.put("v", value);
      value.map.clear();
      const back = await this.ctx.storage.get("v");
      return [[...back.map.get(1)], back.at, back.bytes, back.big, back.self === back];
    }`,
  },
  "kv/no-lost-update": {
    body: `async bump() { const n = ((await this.ctx.storage.get("n")) ?? 0) + 1; await this.ctx.storage.put("n", n); return n; }`,
    async run(gadget, connect) {
      const clients = [gadget, connect(), connect()];
      const counts = await Promise.all(Array.from({ length: 60 }, (_, i) => clients[i % 3].bump()));
      return counts.sort((a, b) => a - b);
    },
  },
  "kv/sync-and-transactions": {
    body: `async test() {
      const s = this.ctx.storage;
      s.kv.put("a", 1);
      try { s.transactionSync(() => { s.kv.put("a", 2); throw new Error("undo"); }); } catch {}
      await s.transaction(async (txn) => { await txn.put("b", 1); txn.rollback(); });
      await s.transaction(async (txn) => { await txn.put("c", (await txn.get("a")) + 10); });
      return [...s.kv.list()];
    }`,
  },
  "kv/block-concurrency": {
    body: `constructor(ctx, env) {
        super(ctx, env);
        ctx.blockConcurrencyWhile(async () => { await new Promise((done) => setTimeout(done, 50)); this.ready = true; });
      }
      test() { return this.ready; }`,
  },
};
