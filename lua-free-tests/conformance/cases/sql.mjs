// ctx.storage.sql.
export const cases = {
  "sql/basics": {
    body: `test() {
      const sql = this.ctx.storage.sql;
      sql.exec("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, data BLOB); CREATE INDEX by_name ON t (name)");
      const made = sql.exec("INSERT INTO t (name, data) VALUES (?, ?) RETURNING id", "é", new Uint8Array([1]).buffer).one();
      sql.exec("INSERT INTO t (name) VALUES (?)", null);
      const cursor = sql.exec("SELECT id, name FROM t ORDER BY id");
      return [made, cursor.columnNames, [...cursor.raw()], sql.exec("SELECT data FROM t").toArray(), sql.databaseSize > 0];
    }`,
  },
  "sql/rolls-back-with-kv": {
    body: `test() {
      const s = this.ctx.storage;
      s.sql.exec("CREATE TABLE t (n UNIQUE)");
      let message;
      try { s.transactionSync(() => { s.kv.put("k", 1); s.sql.exec("INSERT INTO t VALUES (1)"); s.sql.exec("INSERT INTO t VALUES (1)"); }); }
      catch (error) { message = error.message.includes("UNIQUE constraint failed: t.n"); }
      return [message, s.kv.get("k"), s.sql.exec("SELECT count(*) AS n FROM t").one()];
    }`,
  },
};
