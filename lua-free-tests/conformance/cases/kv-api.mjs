// Every form of the key-value calls, and of transactions.
import { refused } from "../outcomes.mjs";
import { probes } from "../probes.mjs";

const PAUSE = "const pause = (ms) => new Promise((done) => setTimeout(done, ms));";

export const cases = {
  "kv/arguments": probes(`
    s.get()
    s.get(Symbol()).catch((error) => error.name)
    s.get("a", 1)
    s.put()
    s.put("a")
    s.put("a", undefined)
    s.put(1, 2)
    s.put(null, 3)
    s.put(undefined, 4)
    s.put({ a: 1 }, 2)
    s.put({ a: 1, skipped: undefined }, { noCache: true })
    s.put(["x", "y"])
    s.put(["x", "y"], 5)
    s.put(new Map([["m", 1]]))
    s.put("a", 1, 1)
    s.put("", "empty", { allowUnconfirmed: true, allowConcurrency: true })
    s.list()
    s.get(1)
    s.get("a", null)
    s.get([1, null, "a", "a", "none"])
    s.get([])
    s.delete()
    s.delete("a", 1)
    s.delete(1)
    s.delete(["a", "a", "none"])
    s.delete([])
    s.kv.get()
    s.kv.put("u")
    s.kv.put("u", undefined)
    [...s.kv.list({ prefix: "u" })]
    s.get(["u"])
    s.kv.delete()
    [s.kv.delete("u"), s.kv.delete("u")]
    s.put({ first: 1, second: () => 1 })
    s.get("first")
    s.sync()
    s.getAlarm()
    s.setAlarm(0)
    s.setAlarm("soon")
    s.setAlarm(NaN)
    s.getBookmarkForTime(1)
    [String(s), String(s.kv), String(s.sql), Object.keys(s), String(s.kv.list())]
  `),
  "kv/list-options": probes(String.raw`
    s.put(Object.fromEntries(["", "a", "a\0", "a\0b", "aa", "ab", "b", "null", "é", "\uffff", "😀"].map((key, i) => [key, i])))
    s.list()
    s.list(1)
    s.list(null)
    s.list({ limit: 0 })
    s.list({ limit: -1 })
    s.list({ limit: 2.5 })
    s.list({ limit: "1" })
    s.list({ limit: NaN })
    s.list({ limit: null })
    s.list({ limit: Infinity })
    s.list({ limit: 2 ** 32 })
    s.list({ prefix: null })
    s.list({ start: "a", startAfter: "b" })
    s.list({ start: undefined, startAfter: "a" })
    s.list({ end: "" })
    s.list({ startAfter: "", limit: 1 })
    s.list({ prefix: "a", startAfter: "a" })
    s.list({ prefix: "a", startAfter: "", end: "ab" })
    s.list({ prefix: "a", start: "b" })
    s.list({ prefix: "a", end: "z", reverse: true, limit: 3 })
    s.list({ prefix: "\uffff" })
    s.list({ start: "b", end: "a" })
    s.list({ start: "aa", end: "b", reverse: true })
    s.list({ startAfter: "aa", reverse: 1 })
    s.list({ start: "a".repeat(100000), limit: 1 })
    [...s.kv.list({ startAfter: "a", reverse: true, limit: 20 })]
    [...s.kv.list({ start: "aa", limit: 2 })]
    s.kv.list(1)
    s.kv.list({ prefix: "none" }).next()
    s.kv.list({ prefix: "b" }).map(([key]) => key).toArray()
    ((first) => [s.kv.list().next(), first.next()])(s.kv.list())
    Array.from(s.kv.list({ prefix: "a" }), ([key]) => s.kv.delete(key))
    s.list()
  `),
  "kv/long-list": {
    body: `async fill() {
        for (let i = 0; i < 3000; i++) this.ctx.storage.kv.put("n" + String(i).padStart(4, "0"), "x".repeat(i));
      }
      async test() {
        const s = this.ctx.storage, sum = (entries) => [...entries].reduce((n, [, text], i) => n + i * text.length, 0);
        await s.delete(Array.from({ length: 1500 }, (_, i) => "n" + String(2 * i).padStart(4, "0")));
        return [sum(await s.list()), sum(await s.list({ reverse: true, limit: 1300 })), sum(s.kv.list())];
      }`,
    run: async (gadget) => [await gadget.fill(), await gadget.test()],
  },
  "kv/transaction-forms": probes(`
    s.transaction()
    s.transactionSync()
    s.transaction(() => 5)
    s.transactionSync(() => 6)
    s.transaction(() => { throw new RangeError("mine"); })
    s.transaction((txn) => txn.deleteAll())
    s.transaction(() => s.deleteAll())
    s.transaction((txn) => { txn.rollback(); txn.rollback(); return txn.get("a"); })
    s.transaction((txn) => { txn.rollback(); return txn.put("a", 1); })
    s.transaction((txn) => { txn.rollback(); return txn.delete("a"); })
    s.transaction((txn) => { txn.rollback(); return txn.list(); })
    s.transaction((txn) => { txn.rollback(); return txn.getAlarm(); })
    s.transaction((txn) => txn).then((txn) => txn.get("a"))
    s.transaction((txn) => txn).then((txn) => txn.rollback())
    s.transaction((txn) => txn.get())
    s.transaction((txn) => { s.kv.put("before", 1); txn.rollback(); s.kv.put("after", 1); })
    s.transaction(async (txn) => { await txn.put({ b: 1, c: 2 }); await txn.delete("b"); return [...await txn.list()]; })
    s.list()
  `),
  "kv/nested-transactions": {
    top: PAUSE,
    body: `async test() {
      const s = this.ctx.storage, seen = [], look = () => seen.push([...s.kv.list()]);
      const failing = (work) => { try { s.transactionSync(() => { work(); throw 1; }); } catch {} };
      s.kv.put("a", 0);
      s.transactionSync(() => {
        s.kv.put("a", 1);
        failing(() => { s.kv.put("a", 2); s.transactionSync(() => { s.kv.delete("a"); s.kv.put("b", 2); }); look(); });
        look();
        failing(() => s.kv.put("a", 3));
      });
      await s.transaction(async (outer) => {
        await outer.put("c", 1);
        await s.transaction(async (inner) => { await inner.put("c", 2); await pause(5); look(); inner.rollback(); });
        await s.transaction((inner) => inner.put("d", 1));
        look();
        await pause(5);
        throw new Error("all of it");
      }).catch((error) => seen.push(error.message));
      look();
      return seen;
    }`,
  },
  "kv/transaction-order": {
    top: PAUSE,
    body: `async test() {
      const s = this.ctx.storage, order = [];
      const first = s.transaction(async (txn) => { order.push("first"); await txn.put("n", 1); await pause(10); txn.rollback(); });
      const second = s.transaction(async (txn) => order.push("second sees " + (await txn.get("n"))));
      order.push("caller");
      s.kv.put("outside", true);
      await Promise.all([first, second]);
      return [order, [...s.kv.list()]];
    }`,
  },
  "kv/transaction-holds-other-calls": {
    top: PAUSE,
    body: `add() {
        return this.ctx.storage.transaction(async (txn) => {
          const n = ((await txn.get("n")) ?? 0) + 1;
          await pause(3);
          await txn.put("n", n);
          return n;
        });
      }`,
    async run(gadget, connect) {
      const clients = [gadget, connect()];
      const counts = await Promise.all(Array.from({ length: 12 }, (_, i) => clients[i % 2].add()));
      return counts.sort((a, b) => a - b);
    },
  },
  "kv/delete-all": probes(`
    s.put({ a: 1, b: 2 })
    q("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")
    ((cursor) => [s.deleteAll(), cursor.toArray()])(s.sql.exec("SELECT * FROM t"))
    s.list()
    q("SELECT * FROM t")
    q("CREATE TABLE t (m); INSERT INTO t VALUES (3); SELECT * FROM t")
    [s.kv.put("a", 3), s.kv.get("a"), s.kv.get("b")]
  `),
  "kv/alarm-is-not-a-method": {
    body: "alarm() { return 1; }",
    run: (gadget) => refused(gadget.alarm()),
  },
};
