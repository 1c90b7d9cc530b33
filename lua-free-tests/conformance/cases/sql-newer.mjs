// SQL that came after SQLite 3.40. e2e/older-sqlite has what an older library makes of the same.
import { statements } from "../probes.mjs";

/** By the release that has all of it. Each line stands alone, and has an answer on workerd. */
export const NEWER = {
  3.46: `
    ${[..."eFGgIklPpRTUuV"].map((letter) => `SELECT strftime('%%%${letter}', '2027-01-03 15:04')`).join("\n")}
    SELECT strftime('%G-W%V', column1) AS week, sum(column2) FROM (VALUES ('2026-03-02', 5), ('2026-03-10', 7)) GROUP BY week
    SELECT strftime(column1 || 'V', '2026-03-02') FROM (VALUES ('%'))
    SELECT datetime('2026-01-01 10:00:00.25', 'subsec'), time('10:00:00.25', 'SubSecond')
    SELECT typeof(julianday('subsec'))
    SELECT date('2026-01-31', '+1 month', 'floor')
    SELECT date('2026-01-31', '+1 month', 'ceiling')
    SELECT date('2026-01-31', '+0001-02-03')
    SELECT datetime('2026-01-31', '-0001-02-03 04:05:06')
    SELECT timediff('2026-03-01', '2025-01-15')
    CREATE TABLE a (ms DEFAULT (CAST(unixepoch('subsec') * 1000 AS INTEGER))); INSERT INTO a DEFAULT VALUES RETURNING typeof(ms)
    CREATE TABLE b (d DEFAULT (timediff('2026-01-01', '2025-01-01'))); INSERT INTO b DEFAULT VALUES RETURNING d
    CREATE TABLE c (d, week AS (strftime('%V', d)) STORED); INSERT INTO c VALUES ('2026-03-02') RETURNING week
    CREATE TABLE d (d, j AS (json(jsonb(d)))); INSERT INTO d VALUES ('[1]') RETURNING j
    CREATE TABLE e (d, day); CREATE TRIGGER e_day AFTER INSERT ON e BEGIN UPDATE e SET day = strftime('%u', d); END; INSERT INTO e (d) VALUES ('2026-03-02'); SELECT * FROM e
    CREATE VIEW f AS SELECT strftime('%F', '2026-03-02 10:00') AS day; SELECT * FROM f
    CREATE TABLE g (d CHECK (strftime('%u', d) < '6')); INSERT OR IGNORE INTO g VALUES ('2026-03-07'); SELECT count(*) FROM g
    CREATE TABLE h (d); CREATE INDEX h_week ON h (strftime('%V', d)); INSERT INTO h VALUES ('2026-03-02'); SELECT d FROM h WHERE strftime('%V', d) = '10'
    SELECT json_group_array(column1 ORDER BY column1 DESC) FROM (VALUES (1), (2))
    SELECT group_concat(column1, '-' ORDER BY column1 DESC) FROM (VALUES (1), (2))
    SELECT json('{a: 0x10, /* JSON5 */}')
    SELECT json_valid('{a: 1}', 2)
    SELECT json(jsonb_set(jsonb_object('a', 1), '$.b', jsonb_array(2)))
    SELECT 1_000
    SELECT '{"2": 5}' ->> '2', '{"a.b": 5}' ->> 'a.b', '[4, 5]' ->> 1, '[4, 5]' ->> '[1]', json_array('{"a": [1]}' -> 'a', '{"a": [1]}' ->> 'a')
    CREATE VIRTUAL TABLE i USING fts5 (a, content = '', contentless_delete = 1); SELECT count(*) FROM i
    CREATE VIRTUAL TABLE j USING fts5 (a, tokenize = 'trigram remove_diacritics 1'); SELECT count(*) FROM j
    CREATE VIRTUAL TABLE k USING fts5 (a); INSERT INTO k (k, rank) VALUES ('secure-delete', 1); SELECT count(*) FROM k`,
  3.54: `
    SELECT '[1, 2, 3]' ->> -1
    SELECT iif(1, 2), iif(0, 1, 0, 2, 3)
    SELECT date('2026-02-03', 'end of month'), date('2026-02-03', 'end of year')
    SELECT datetime('2026-02-03', 'end of day')
    SELECT date('2026-01-01', 'weekday -1')
    SELECT printf('%J', 'a"b'), format('%5j', 'a')`,
};

export const cases = {
  "sql/since-3.46": { sqlite: 3.46, ...statements(NEWER["3.46"]) },
  "sql/since-3.54": { sqlite: 3.54, ...statements(NEWER["3.54"]) },
  "sql/dates": statements(`
    SELECT date('nonsense'), date(NULL), date('2026-01-01', 'nonsense'), strftime('%Q', 0), strftime('%%G', 0), strftime(), strftime(NULL, 0)
    SELECT date() = current_date, julianday('now') = julianday(), typeof(strftime('%s')), unixepoch('2026-01-01', '+1 day')
    SELECT printf('%%J %5s %d%', 'j', 1), printf(), format(NULL), printf('%.3c', 'x')
    CREATE TABLE t (d DEFAULT (date('now')), day AS (date(d))); CREATE INDEX by_day ON t (date(d)); INSERT INTO t DEFAULT VALUES; INSERT INTO t VALUES (date('now')); SELECT count(*) FROM t WHERE day = date('now')
    WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 20000) SELECT count(DISTINCT julianday(iif(n, 'now', n))) FROM c
  `),
};
