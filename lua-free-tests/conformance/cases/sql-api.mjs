// Cursors, bindings, SQLite's features and workerd's refusals.
import { refused } from "../outcomes.mjs";
import { probes, statements } from "../probes.mjs";

const PAUSE = "const pause = (ms) => new Promise((done) => setTimeout(done, ms));";

export const cases = {
  "sql/bindings": probes(String.raw`
    s.sql.exec()
    [undefined, null, true, 1, -0.5, NaN, Infinity, 2 ** 53, "", "é😀", "a\0b", {}, [1, 2]].map((v) => q("SELECT ?1 AS v, typeof(?1) AS t", v))
    q("SELECT ?", 1n)
    caught(() => q("SELECT ?", Symbol()))
    [new ArrayBuffer(0), Uint8Array.of(1, 2, 3).subarray(1), Uint16Array.of(258), new DataView(new ArrayBuffer(1))].map((b) => q("SELECT hex(?1) AS h, typeof(?1) AS t", b))
    q("SELECT x'0102' AS b, x'' AS e").map(({ b, e }) => [b instanceof ArrayBuffer, [...new Uint8Array(b)], e.byteLength])
    q("SELECT ?2 AS b, ?1 AS a, :name AS c", 1, 2, 3)
    q("SELECT ?")
    q("SELECT 1", 1)
    q("SELECT 9007199254740993 AS big, 1 AS a, 2 AS a, 7 / ? AS half", 2)
    q("CREATE TABLE t (i INTEGER, t TEXT); INSERT INTO t VALUES (?, ?) RETURNING typeof(i), t", 1, 1)
    q("SELECT * FROM t LIMIT ? OFFSET ?", 1, 0)
    q("SELECT length(?) AS n", "x".repeat(3000000))
    q("SELECT length(?) AS n", "x".repeat(9000000))
  `),
  "sql/cursors": probes(`
    q("CREATE TABLE t (id INTEGER PRIMARY KEY, name); INSERT INTO t (name) VALUES ('a'), ('b'), ('c'), ('d')")
    ((c) => [c.next(), c.raw().next(), c[Symbol.iterator]().next(), c.toArray(), c.next(), c.raw().next(), c.columnNames])(s.sql.exec("SELECT * FROM t"))
    s.sql.exec("SELECT id, name FROM t").raw().toArray()
    s.sql.exec("SELECT id, id FROM t WHERE 0").columnNames
    s.sql.exec("SELECT * FROM t").one()
    s.sql.exec("SELECT * FROM t WHERE 0").one()
    s.sql.exec("SELECT * FROM t WHERE id = 2").one()
    ((c) => { for (const row of c) break; return c.toArray(); })(s.sql.exec("SELECT id FROM t"))
    ((a, b) => [a.next(), b.next(), a.next(), b.toArray(), a.toArray()])(s.sql.exec("SELECT id FROM t"), s.sql.exec("SELECT id FROM t"))
    Array.from(s.sql.exec("SELECT id FROM t"), ({ id }) => q("UPDATE t SET name = upper(name) WHERE id = ? RETURNING name", id))
    s.sql.exec("DELETE FROM t WHERE id > 2 RETURNING *").raw().toArray()
    s.sql.exec("SELECT json(name) FROM (SELECT '1' AS name UNION ALL SELECT '{')").toArray()
    q("SELECT * FROM t")
    q("ALTER TABLE t ADD COLUMN extra DEFAULT 5")
    q("SELECT * FROM t")
    [String(s.sql.exec("SELECT 1")), s.sql.exec("SELECT 1") instanceof s.sql.Cursor]
    Array.from({ length: 300 }, (_, i) => q("SELECT " + (i % 150) + " AS n")[0].n).join()
  `),
  "sql/row-counts": probes(
    `counts(s, "CREATE TABLE t (id INTEGER PRIMARY KEY, a); INSERT INTO t (a) VALUES (1), (2), (3)")
    counts(s, "SELECT * FROM t")
    counts(s, "SELECT * FROM t WHERE id = 2")
    counts(s, "SELECT * FROM t WHERE a = 2")
    counts(s, "UPDATE t SET a = 5")
    counts(s, "DELETE FROM t")
    ((before) => (q("INSERT INTO t (a) VALUES (zeroblob(100000))"), Math.round((s.sql.databaseSize - before) / 10000)))(s.sql.databaseSize)`,
    "function counts(s, text) { const c = s.sql.exec(text); c.toArray(); return [c.rowsRead, c.rowsWritten]; }",
  ),
  "sql/several-statements": statements(`
    ;
    -- only a comment
    SELECT 1; -- a comment after the end
    /* before */ SELECT 1 AS a; SELECT 2 AS b;
    SELECT ?; SELECT 1
    CREATE TABLE t (n); INSERT INTO t VALUES (';'); INSERT INTO nope VALUES (1); INSERT INTO t VALUES (2)
    SELECT * FROM t
    SELECT 1;   selec 2
    CREATE TRIGGER twice AFTER INSERT ON t WHEN new.n = 1 BEGIN INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); END; INSERT INTO t VALUES (1); SELECT * FROM t
  `),
  "sql/errors": statements(`
    SELECT nope()
    SELECT * FROM nope
    SELECT "a string"  AS text
    CREATE TABLE t (id INTEGER PRIMARY KEY, u UNIQUE, n NOT NULL DEFAULT 1, c CHECK (c > 0), i INT) STRICT
    CREATE TABLE t (id INTEGER PRIMARY KEY, u ANY UNIQUE, n ANY NOT NULL DEFAULT 1, c ANY CHECK (c > 0), i INT) STRICT
    INSERT INTO t (id, u) VALUES (1, 1)
    INSERT INTO t (id) VALUES (1)
    INSERT INTO t (u) VALUES (2), (1)
    INSERT INTO t (n) VALUES (NULL)
    INSERT INTO t (c) VALUES (0)
    INSERT INTO t (i) VALUES ('x')
    INSERT INTO t (id) VALUES ('x')
    INSERT OR FAIL INTO t (u) VALUES (3), (1)
    CREATE TRIGGER no BEFORE DELETE ON t BEGIN SELECT RAISE(ABORT, 'kept'); END; DELETE FROM t
    SELECT id, u FROM t
  `),
  "sql/refusals": statements(`
    BEGIN
    COMMIT
    ROLLBACK
    SAVEPOINT a
    RELEASE s
    ATTACH ':memory:' AS other
    ATTACH 'file' AS other
    DETACH main
    VACUUM
    VACUUM INTO 'file'
    PRAGMA journal_mode = OFF
    PRAGMA writable_schema = ON
    PRAGMA user_version
    PRAGMA page_size = 512
    PRAGMA page_count
    PRAGMA max_page_count = 1
    PRAGMA foreign_keys = maybe
    PRAGMA table_info(_cf_KV)
    SELECT * FROM pragma_page_count
    SELECT * FROM pragma_database_list
    CREATE TEMP TABLE t (n)
    CREATE TABLE temp.t (n)
    CREATE TEMP VIEW v AS SELECT 1
    CREATE TABLE _cf_mine (n)
    CREATE VIRTUAL TABLE f USING fts4 (text)
    SELECT * FROM dbstat
    SELECT * FROM sqlite_stmt
    SELECT sqlite_version()
    UPDATE sqlite_master SET sql = ''
    SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6
    SELECT 'a' LIKE '${"%a".repeat(26)}'
    SELECT ?101
    CREATE TABLE wide (${Array.from({ length: 101 }, (_, i) => `c${i}`)})
    SELECT ${"1 + ".repeat(101)}1
  `),
  "sql/schema": statements(`
    CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, a TEXT NOT NULL DEFAULT 'x', b REAL, twice AS (b * 2))
    CREATE UNIQUE INDEX by_a ON t (lower(a)) WHERE b > 0; CREATE VIEW v AS SELECT a, twice FROM t
    INSERT INTO t (b) VALUES (1.5); SELECT last_insert_rowid() AS id, changes() AS n
    PRAGMA table_info(t)
    SELECT name FROM pragma_table_xinfo('t')
    PRAGMA index_list(t)
    PRAGMA page_size
    ALTER TABLE t RENAME COLUMN a TO name; ALTER TABLE t RENAME TO u; ALTER TABLE u ADD c; ALTER TABLE u DROP COLUMN c
    SELECT * FROM v
    SELECT * FROM sqlite_sequence
    ANALYZE; REINDEX by_a; PRAGMA optimize; PRAGMA quick_check
    DROP VIEW v; DROP INDEX by_a; DROP TABLE u; SELECT name FROM sqlite_master WHERE name IN ('u', 'v', 'by_a')
  `),
  "sql/features": statements(`
    CREATE TABLE t (k PRIMARY KEY, n, doc) WITHOUT ROWID; INSERT INTO t VALUES ('a', 1, '{"tags":["x","y"]}'), ('b', 2, '{}')
    INSERT INTO t (k, n) VALUES ('a', 5) ON CONFLICT (k) DO UPDATE SET n = n + excluded.n RETURNING n
    SELECT doc ->> '$.tags[1]' AS a, doc -> 'tags' AS b, json_set(doc, '$.n', n) AS c FROM t
    SELECT k, value FROM t, json_each(doc, '$.tags')
    SELECT json_group_object(k, json_array(n)) AS o, count(*) FILTER (WHERE n > 2) AS c FROM t
    SELECT fullkey FROM json_tree('{"a":[1]}')
    SELECT k, sum(n) OVER (ORDER BY k) AS running, rank() OVER (ORDER BY n) AS r FROM t ORDER BY k
    WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 200000) SELECT count(*) AS n FROM (SELECT DISTINCT i, hex(zeroblob(20)) FROM c ORDER BY -i)
    SELECT date('2024-02-28', '+2 days') AS a, unixepoch('2000-01-01') AS b, datetime(0, 'unixepoch', 'localtime') AS c, date('now') > '2025' AS d
    SELECT floor(2.5) AS a, pow(2, 10) AS b, printf('%05.1f', pi()) AS c, random() = random() AS d
    SELECT concat('a', NULL, 1) AS a, concat_ws('-', NULL, '', 'b', 2) AS b, concat_ws(NULL, 1) AS c, octet_length('é') AS d, octet_length(NULL) AS e
    SELECT hex(unhex('0aFF')) AS a, unhex('0') AS b, hex(unhex('01-02', '-')) AS c, unhex('0-1', '-') AS d, typeof(unhex('')) AS e
    SELECT string_agg(k, '+') AS a, string_agg(NULL, '+') AS b FROM t
    CREATE TABLE plain (n); INSERT INTO plain VALUES (1), (2); DELETE FROM plain ORDER BY n LIMIT 1; SELECT * FROM plain
    CREATE VIRTUAL TABLE boxes USING rtree (id, x0, x1); INSERT INTO boxes VALUES (1, 0, 5), (2, 6, 9); SELECT id FROM boxes WHERE x1 > 5
  `),
  "sql/writes-with-a-limit": probes(`
    q("CREATE TABLE t (n, s); CREATE INDEX i ON t (n); WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 20) INSERT INTO t SELECT n, 'a' FROM c")
    q("delete from t limit 1")
    q("DELETE FROM main.t AS x INDEXED BY i WHERE x.n > ? RETURNING n, 'limit ?' ORDER BY n DESC LIMIT ? OFFSET ? -- the end", 3, 2, 1)
    q("UPDATE OR IGNORE [t] SET s = ? || (SELECT max(n) FROM t WHERE n < 9 LIMIT 1) /* where */ WHERE s IS DISTINCT FROM ';''' ORDER BY n LIMIT :limit", "b", 2)
    q("WITH few AS (SELECT n FROM t ORDER BY n LIMIT 5) UPDATE t SET s = s IS NOT DISTINCT FROM 'a' WHERE n IN few ORDER BY -n LIMIT 1; DELETE FROM t ORDER BY n LIMIT 9, 1; SELECT changes()")
    q("SELECT * FROM t")
    q('CREATE TABLE "w ""x" (a, "b c", d, PRIMARY KEY ("b c", a)) WITHOUT ROWID; INSERT INTO "w ""x" VALUES (1, 1, 0), (1, 2, 0), (2, 1, 0)')
    q('UPDATE "w ""x" SET d = 1 ORDER BY a DESC LIMIT 1; DELETE FROM "w ""x" WHERE a = 1 ORDER BY "b c" LIMIT 1; SELECT * FROM "w ""x"')
    q("DELETE FROM nope LIMIT 1")
    q("DELETE FROM t WHERE nope LIMIT 1")
    q("DELETE FROM t WHERE LIMIT 1")
    q("INSERT INTO t VALUES (1, 1) ON CONFLICT DO UPDATE SET n = 1 LIMIT 1")
    ["DELETE FROM t ORDER BY n", "DELETE FROM t LIMIT", "DELETE FROM t LIMIT 1) OR (1", "DELETE FROM t LIMIT '", "UPDATE LIMIT", "DELETE FROM t LIMIT 1 WHERE 0", "DELETE FROM t RETURNING n WHERE 1 LIMIT 1"].map((text) => caught(() => q(text)))
  `),
  "sql/fts5": {
    body: `run(text) { return this.ctx.storage.sql.exec(text).toArray(); }`,
    run: async (gadget) => [
      await gadget.run("CREATE VIRTUAL TABLE docs USING fts5 (title, body, tokenize = 'porter')"),
      await gadget.run(
        "INSERT INTO docs VALUES ('Cats', 'cats are running'), ('Dogs', 'a dog runs')",
      ),
      await gadget.run(
        "SELECT highlight(docs, 1, '[', ']') AS h, snippet(docs, 1, '<', '>', '', 2) AS s FROM docs WHERE docs MATCH 'run' ORDER BY bm25(docs), rowid",
      ),
      await gadget.run(
        "DELETE FROM docs WHERE title = 'Cats'; INSERT INTO docs (docs) VALUES ('optimize')",
      ),
      await gadget.run(
        "CREATE VIRTUAL TABLE words USING fts5vocab (docs, row); SELECT * FROM words",
      ),
      await refused(gadget.run("DELETE FROM docs_data")),
      await gadget.run("DROP TABLE words; DROP TABLE docs"),
    ],
  },
  "sql/foreign-keys": statements(`
    PRAGMA foreign_keys
    CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (a REFERENCES a ON DELETE CASCADE)
    INSERT INTO b VALUES (1)
    INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (1), (2); DELETE FROM a WHERE id = 1; SELECT * FROM b
    PRAGMA defer_foreign_keys = ON; INSERT INTO b VALUES (3); PRAGMA foreign_key_check
    INSERT INTO a VALUES (3); PRAGMA foreign_key_check
    PRAGMA foreign_key_list(b)
  `),
  "sql/deferring-foreign-keys": {
    body: `run(text) { return this.ctx.storage.sql.exec(text).toArray(); }`,
    run: async (gadget) => [
      await gadget.run(
        "CREATE TABLE a (id PRIMARY KEY); CREATE TABLE b (a REFERENCES a ON DELETE CASCADE)",
      ),
      await gadget.run(
        "PRAGMA defer_foreign_keys = ON; INSERT INTO b VALUES (1); INSERT INTO a VALUES (1)",
      ),
    ],
  },
  "sql/statement-that-becomes-a-write": probes(`
    s.sql.databaseSize > 0
    q("CREATE TABLE t (n); DROP TRIGGER IF EXISTS x")
    q("CREATE TRIGGER x AFTER INSERT ON t BEGIN SELECT 1; END")
    caught(() => s.transactionSync(() => { q("DROP TRIGGER IF EXISTS x"); throw new Error(); }))
    q("SELECT name FROM sqlite_master WHERE type = 'trigger'")
  `),
  "sql/deferred-violation-undoes-the-turn": {
    body: `setUp() { this.ctx.storage.sql.exec("CREATE TABLE a (id PRIMARY KEY); CREATE TABLE b (a REFERENCES a DEFERRABLE INITIALLY DEFERRED)"); }
      violate() { this.ctx.storage.kv.put("k", 1); this.ctx.storage.sql.exec("INSERT INTO b VALUES (1)"); }
      look() { return [this.ctx.storage.kv.get("k"), this.ctx.storage.sql.exec("SELECT * FROM b").toArray()]; }`,
    run: async (gadget, connect) => [
      await gadget.setUp(),
      await refused(gadget.violate()),
      await connect().look(),
    ],
  },
  "sql/cursor-outlives-commits": {
    body: `open() {
        const { sql } = this.ctx.storage;
        sql.exec("CREATE TABLE t (n); CREATE TABLE other (b); INSERT INTO other VALUES (zeroblob(1000000))");
        sql.exec("WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 3000) INSERT INTO t SELECT n FROM c");
        this.cursor = sql.exec("SELECT n FROM t");
      }
      step(text) { this.ctx.storage.sql.exec(text); return this.cursor.next(); }
      rest() { return this.cursor.toArray().reduce((sum, { n }) => sum + n, 0); }`,
    run: async (gadget) => [
      await gadget.open(),
      await gadget.step("INSERT INTO t VALUES (-1)"),
      await gadget.step("DELETE FROM other"),
      await refused(gadget.step("DROP TABLE t")),
      await gadget.rest(),
    ],
  },
  "sql/transactions": {
    top: PAUSE,
    body: `async test() {
      const s = this.ctx.storage, seen = [];
      const add = (n) => { s.sql.exec("INSERT INTO t VALUES (?)", n); s.kv.put("k" + n, n); };
      const look = () => seen.push([s.sql.exec("SELECT n FROM t").raw().toArray().flat(), [...s.kv.list()].map(([, n]) => n)]);
      const failing = (work) => { try { s.transactionSync(() => { work(); throw 1; }); } catch {} };
      failing(() => s.sql.exec("CREATE TABLE t (wrong)"));
      s.sql.exec("CREATE TABLE t (n)");
      add(1);
      await s.transaction(async (txn) => {
        s.transactionSync(() => { failing(() => add(2)); add(3); });
        await pause(5);
        await s.transaction(async () => { add(4); await pause(5); throw 1; }).catch(look);
        txn.rollback();
      });
      look();
      await s.transaction(async () => { s.transactionSync(() => s.transactionSync(() => add(5))); await pause(5); add(6); });
      failing(() => s.sql.exec("DROP TABLE t"));
      look();
      return seen;
    }`,
  },
};
