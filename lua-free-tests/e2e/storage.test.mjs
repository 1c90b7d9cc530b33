// What commits when, what is read and written for it, and the limits.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { storageGadget, traffic } from "../support/storage.mjs";

const cos = await startCos({ env: { COS_ACTOR_CPU: "60s" } });
after(() => cos.stop());

const KIB = 1024;
const MIB = 1024 * KIB;
const KEY_MAX = 3999;

/** A gadget with a table; `add(n)` writes n to it and to a key, and `both()` reads them back. */
async function gadgetWithTable() {
  const gadget = await storageGadget(cos);
  await gadget.run((s) => {
    s.sql.exec("CREATE TABLE t (n UNIQUE, padding)");
    globalThis.add = (n, size = 0) => {
      s.sql.exec("INSERT INTO t VALUES (?, zeroblob(?))", n, size);
      s.kv.put(n, n);
    };
  });
  gadget.both = () =>
    gadget.run((s) => [
      [...s.kv.list()].map(([, n]) => n),
      s.sql.exec("SELECT n FROM t ORDER BY n").raw().toArray().flat(),
    ]);
  return gadget;
}

describe("commits", () => {
  test("a transaction that waits commits what came before it, and none of its own", async () => {
    const gadget = await gadgetWithTable();
    const { promise: waiting, resolve: reached } = withResolvers();
    const call = gadget.run(
      async (s, wait) => {
        add(1);
        await s.transaction(async () => {
          add(2, 5_000_000); // more than SQLite holds back
          s.kv.put(1, "changed inside");
          await wait();
        });
      },
      () => new Promise(reached),
    );
    const failure = assert.rejects(call);
    await waiting;
    await gadget.restart();
    await failure;
    assert.deepEqual(await gadget.both(), [[1], [1]]);
  });

  test("writes around a transaction that does not wait stand or fall together", async () => {
    const gadget = await gadgetWithTable();
    const call = gadget.run(async (s) => {
      add(1);
      await s.transaction(() => add(2));
      await s.deleteAll();
      s.kv.put(3, 3);
      await s.transaction((txn) => txn.put(4, 4));
      for (const hoard = []; ; ) hoard.push(new Uint8Array(1e7));
    });
    await assert.rejects(call, /memory limit/);
    await gadget.disconnect();
    assert.deepEqual(await gadget.both(), [[], []]);
  });

  test("no reply follows an SQL write until Redis has it", async (t) => {
    const [writer, bystander] = [await gadgetWithTable(), await storageGadget(cos)];
    await bystander.run(() => 0);
    await cos.redis("CLIENT", "PAUSE", "20000", "WRITE");
    t.after(() => cos.redis("CLIENT", "UNPAUSE"));
    let answered = false;
    const call = writer.run((s) => void s.sql.exec("INSERT INTO t (n) VALUES (1)"));
    call.then(() => (answered = true));
    await until(async () => /blocked_clients:[1-9]/.test(await cos.redis("INFO", "clients")));
    await bystander.run(() => pause(100));
    assert.equal(answered, false);
    await cos.redis("CLIENT", "UNPAUSE");
    await call;
  });

  test("a statement that rolls back earlier ones takes the key-value writes too", async () => {
    const gadget = await gadgetWithTable();
    await gadget.run(() => add(1));
    const conflict = (s, earlier) => {
      if (earlier) add(earlier);
      try {
        s.sql.exec("INSERT OR ROLLBACK INTO t (n) VALUES (1)");
      } catch {
        add(3);
      }
    };
    await assert.rejects(gadget.run(conflict, 2), /rolled back the SQL before it: UNIQUE/);
    await gadget.disconnect();
    assert.deepEqual(await gadget.both(), [[1], [1]]);
  });

  test("sync() commits without waiting for the turn to end", async () => {
    const gadget = await gadgetWithTable();
    const call = gadget.run(async function (s) {
      add(1);
      await s.sync();
      add(2);
      this.ctx.abort("stop here");
    });
    await assert.rejects(call, /stop here/);
    await gadget.disconnect();
    assert.deepEqual(await gadget.both(), [[1], [1]]);
  });

  test("turns that share a commit do not share an SQL transaction", async () => {
    const gadget = await gadgetWithTable();
    const switched = await gadget.run((s) => {
      const turn = (n) =>
        pause(0).then(() => {
          const { foreign_keys } = s.sql
            .exec(`PRAGMA foreign_keys = ${n % 2}; PRAGMA foreign_keys`)
            .one();
          add(n);
          return foreign_keys === n % 2;
        });
      return Promise.all(Array.from({ length: 50 }, (_, n) => turn(n)));
    });
    assert.ok(switched.every(Boolean));
  });

  test("rows that a write returns may be left unread", async () => {
    const gadget = await gadgetWithTable();
    await gadget.run((s) => {
      globalThis.cursor = s.sql.exec("INSERT INTO t (n) VALUES (1), (2) RETURNING n");
    });
    assert.deepEqual(await gadget.run(() => cursor.toArray()), [{ n: 1 }, { n: 2 }]);
    await gadget.restart();
    assert.deepEqual(await gadget.both(), [[], [1, 2]]);
  });
});

function withResolvers() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}

describe("traffic", () => {
  const putNew = async (s, name) => {
    for (let i = 0; i < 500; i++) await s.put(name(i), i);
  };
  const putScattered = `(s) => (${putNew})(s, (i) => String((i * 7919) % 1000))`;
  const putInOrder = `(s) => (${putNew})(s, (i) => "log:" + (1000 + i))`;
  const fill = (s, size) => s.put({ ...Array(400).fill("x".repeat(size)) });

  test("puts need no reads in a new gadget, and few in a small one", async () => {
    const gadget = await storageGadget(cos);
    await gadget.run(() => 0);
    assert.equal((await traffic(cos, () => gadget.run(fill, 100))).reads, 0);
    await gadget.restart();
    const { reads } = await traffic(cos, () => gadget.run(putScattered));
    assert.ok(reads > 0 && reads <= 10, `${reads} reads`);
  });

  test("a large gadget appends, lists and gets many keys in few reads", async () => {
    const gadget = await storageGadget(cos);
    await gadget.run(fill, 2000);
    const works = [
      putInOrder,
      async (s) => (await s.list()).size,
      (s) => [...s.kv.list({ reverse: true })].length,
      async (s) => (await s.get([...Array(400).keys()])).size,
    ];
    for (const work of works) {
      await gadget.restart();
      await gadget.run(() => 0);
      const { reads } = await traffic(cos, () => gadget.run(work));
      assert.ok(reads > 0 && reads <= 20, `${reads} reads for ${work}`);
      assert.equal((await traffic(cos, () => gadget.run(work))).reads, 0);
    }
  });

  test("an SQL write ships only its pages, and a scan reads ahead", async () => {
    const gadget = await gadgetWithTable();
    await gadget.run((s) => {
      for (let n = 0; n < 4000; n++) s.sql.exec("INSERT INTO t VALUES (?, zeroblob(1000))", n);
    });
    assert.ok((await gadget.fieldNames()).length > 1000);
    await gadget.restart();
    const exec = (s, text) => s.sql.exec(text).toArray();
    const cost = (text) => traffic(cos, () => gadget.run(exec, text));
    const update = (n) => cost(`UPDATE t SET padding = randomblob(1000) WHERE n = ${n}`);
    assert.ok((await update(1)).bytesRead < 128 * KIB);
    const { bytesWritten } = await update(2000);
    assert.ok(bytesWritten > 4 * KIB && bytesWritten < 8 * KIB, `${bytesWritten} bytes`);
    assert.ok((await cost("UPDATE t SET padding = 1 WHERE n = -1")).bytesWritten < 4 * KIB);
    const { reads } = await cost("SELECT sum(length(hex(padding))) FROM t");
    assert.ok(reads < 40, `${reads} reads`);
    assert.ok((await cost("DROP TABLE t")).bytesWritten < 512 * KIB);
    assert.ok((await gadget.fieldNames()).length < 5);
  });

  test("rows that an index leads to are fetched in few reads, and once", async () => {
    const gadget = await gadgetWithTable();
    await gadget.run((s) => {
      for (let n = 0; n < 20_000; n++)
        s.sql.exec("INSERT INTO t VALUES (?, ? || hex(zeroblob(490)))", n, (n * 7919) % 20_000);
      s.sql.exec("CREATE INDEX scattered ON t (substr(padding, 1, 5))");
    });
    await gadget.restart();
    const text = "SELECT max(padding) FROM t WHERE substr(padding, 1, 5) BETWEEN '2' AND '9'";
    const query = () => gadget.run((s, text) => s.sql.exec(text).one(), text);
    const { reads, bytesRead } = await traffic(cos, query);
    assert.ok(reads > 0 && reads < 500 && bytesRead < 25e6, `${reads} reads, ${bytesRead} bytes`);
    assert.equal((await traffic(cos, query)).reads, 0);
  });
});

describe("limits", () => {
  test("a key, a value and a commit past their limits are refused by name", async () => {
    const gadget = await storageGadget(cos);
    const put = (key, size) => gadget.run((s, k, n) => s.put(k, new ArrayBuffer(n)), key, size);
    await put("k".repeat(KEY_MAX), 4 * MIB - 8 * KIB);
    await assert.rejects(
      put("k".repeat(KEY_MAX + 1), 1),
      new RegExp(`limited to ${KEY_MAX} bytes`),
    );
    await assert.rejects(put("k", 8 * MIB), /value are limited to 8387584 bytes/);
    const [count, message] = await gadget.run((s) => {
      for (let i = 0; ; i++) {
        try {
          s.kv.put(i, new ArrayBuffer(4e6));
        } catch (error) {
          return [i, error.message];
        }
      }
    });
    assert.match(message, /limited to 64 MiB/);
    assert.equal(count, 16);
    assert.equal((await gadget.fieldNames()).length, 17);
  });

  test("a commit holds at most 131,072 entries, however small", async () => {
    const gadget = await gadgetWithTable();
    const count = await gadget.run((s) => {
      let i = 0;
      try {
        s.transactionSync(() => {
          for (; i < 200_000; i++) s.kv.put(i, 1);
        });
      } catch {}
      return i;
    });
    assert.equal(count, 131_072);
  });
});
