// The system's SQLite, where that is older than workerd's: each answer is workerd's, or an error
// that names the version. COS_TEST_SQLITE names another libsqlite3.so.0 to try.
import assert from "node:assert/strict";
import { copyFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { NEWER } from "../conformance/cases/sql-newer.mjs";
import { openSession, root, startCos, tempFolder } from "../support/cos.mjs";
import { sqliteOf } from "../support/storage.mjs";
import { startWorkerd } from "../support/workerd.mjs";

// Without the library that may lie beside cos-actor.
const build = tempFolder();
for (const file of ["bin/cosd", "bin/cosctl", "bin/cos-actor", "ngx_http_cos_module.so"])
  cpSync(join(root, "build/asan", file), join(build, file));
if (process.env.COS_TEST_SQLITE)
  copyFileSync(process.env.COS_TEST_SQLITE, join(build, "bin/libsqlite3.so.0"));
const [cos, workerd] = await Promise.all([startCos({ build }), startWorkerd()]);
const sqlite = await sqliteOf(cos);

async function connect(server) {
  const url = await server.install("sql", {
    "server.js": `import { DurableObject } from "cloudflare:workers";
      export class Gadget extends DurableObject {
        exec(...args) {
          try { return JSON.stringify([...this.ctx.storage.sql.exec(...args).raw()]); }
          catch (error) { return "throws " + error.message; }
        }
      }`,
  });
  return openSession(url, server.headers);
}
const sessions = [await connect(cos), await connect(workerd)];
const [ours, oracle] = sessions.map(({ stub }) => stub);
after(async () => {
  for (const { socket } of sessions) socket.terminate();
  await Promise.all([cos.stop(), workerd.stop()]);
});

async function assertRightOrNamed(...args) {
  const [actual, expected] = [await ours.exec(...args), await oracle.exec(...args)];
  assert.doesNotMatch(expected, /^throws/);
  if (!actual.includes(`this server has SQLite ${sqlite.version}`))
    assert.equal(actual, expected, `${args}: ${actual}, not ${expected}`);
}

test("doctor warns of a SQLite before 3.46", () => {
  assert.equal(sqlite.level, sqlite.release < 3.46 ? "warning" : "ok");
});

test("newer SQL is right, or is refused with the version", async () => {
  for (const line of Object.values(NEWER).join("\n").match(/\S.*/g)) await assertRightOrNamed(line);
  await assertRightOrNamed("SELECT strftime(?, ?)", "%G", "2027-01-01");
  await assertRightOrNamed("SELECT date(?, ?, ?)", "2026-01-31", "+1 month", "floor");
  await assertRightOrNamed("SELECT typeof(unixepoch(?))", "subsec");
});

test("other mistakes, and NULLs that are right, are as on workerd", async () => {
  for (const text of [
    "SELECT * FROM nope",
    "SELECT date('x'), strftime('%Q', 0), strftime('%%G', NULL), date(0, 'flor'), '{}' ->> 'a'",
    "SELECT length(printf('%.*c%s', 1, 'x', hex(zeroblob(5000000))))",
  ])
    assert.equal(await ours.exec(text), await oracle.exec(text));
});

test("'now' is one moment in a statement, and a later one in the next", async () => {
  const moments = `WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 5000)
    SELECT DISTINCT julianday(iif(n, 'now', n)) FROM c`;
  const [first, second] = [await ours.exec(moments), await ours.exec(moments)].map(JSON.parse);
  assert.ok(first.length === 1 && second[0][0] > first[0][0], `${first}, ${second}`);
});

test("what depends on the clock stays out of indexes, checks and generated columns", async () => {
  for (const text of [
    "CREATE TABLE p (d, age AS (julianday('now') - julianday(d))); INSERT INTO p VALUES (1)",
    "CREATE TABLE q (d CHECK (d < date())); INSERT INTO q VALUES (1)",
    "CREATE TABLE r (d); CREATE INDEX r_day ON r (date(d)); INSERT INTO r VALUES ('now')",
    "CREATE TABLE s (d); INSERT INTO s VALUES (1); CREATE INDEX s_day ON s (date(d, 'localtime'))",
  ])
    for (const gadget of [ours, oracle])
      assert.match(await gadget.exec(text), /^throws non-deterministic use of/);
  await assertRightOrNamed("INSERT INTO r VALUES (date('now')) RETURNING length(d)");
});
