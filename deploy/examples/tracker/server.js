// The tracker's server. Its data is one SQL table, and the database does the sums.

import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
import { CSV, csvLines } from "./csv.js";

const MAX_PROJECT = 60;
const MAX_NOTE = 200;
const MAX_LISTED = 200;
const EXPORT_PAGE = 500;

// For each kind of bar, the first day of the one that holds `day`.
const BARS = new Map([
  ["day", "day"],
  ["week", "date(day, '-6 days', 'weekday 1')"],
  ["month", "date(day, 'start of month')"],
]);

function checkDay(day) {
  const valid = /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.slice(0, 10) === day;
  if (!valid) throw new Error("A day is written as 2026-01-31.");
  return day;
}

function checkText(text, what, least, most) {
  const trimmed = typeof text === "string" ? text.trim() : "";
  if (trimmed.length < least || trimmed.length > most) {
    throw new Error(`${what} takes ${least} to ${most} characters.`);
  }
  return trimmed;
}

function checkEntry({ day, project, minutes, note }) {
  if (!Number.isInteger(minutes) || minutes < 1 || minutes > 24 * 60) {
    throw new Error("An entry is from one minute to 24 hours.");
  }
  return [
    checkDay(day),
    checkText(project, "A project", 1, MAX_PROJECT),
    minutes,
    checkText(note, "A note", 0, MAX_NOTE),
  ];
}

export class Gadget extends DurableObject {
  #pages = new Set();

  constructor(ctx, env) {
    super(ctx, env);
    this.#rows(`
      CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        day TEXT NOT NULL,
        project TEXT NOT NULL COLLATE NOCASE,
        minutes INTEGER NOT NULL,
        note TEXT NOT NULL
      );
      CREATE INDEX IF NOT EXISTS entries_by_day ON entries (day)`);
  }

  // What people type is always bound to a `?`, and never part of the statement.
  #rows(statement, ...values) {
    return this.ctx.storage.sql.exec(statement, ...values).toArray();
  }

  addEntry(entry) {
    const [{ id }] = this.#rows(
      "INSERT INTO entries (day, project, minutes, note) VALUES (?, ?, ?, ?) RETURNING id",
      ...checkEntry(entry),
    );
    this.#announce();
    return id;
  }

  editEntry(id, entry) {
    const changed = this.#rows(
      "UPDATE entries SET day = ?, project = ?, minutes = ?, note = ? WHERE id = ? RETURNING id",
      ...checkEntry(entry),
      id,
    );
    if (!changed.length) throw new Error("That entry has been deleted.");
    this.#announce();
  }

  removeEntry(id) {
    this.#rows("DELETE FROM entries WHERE id = ?", id);
    this.#announce();
  }

  // All that the page shows of the days `from` to `to`, in bars of a "day", "week" or "month".
  report({ from, to, by }) {
    if (!BARS.has(by)) throw new Error(`A bar is one of: ${[...BARS.keys()].join(", ")}.`);
    const range = [checkDay(from), checkDay(to)];
    const within = "FROM entries WHERE day BETWEEN ? AND ?";
    const [summary] = this.#rows(
      `SELECT total(minutes) minutes, count(DISTINCT day) days, count(*) count ${within}`,
      ...range,
    );
    return {
      ...summary,
      // Projects are told apart by their first entry, since "Sales" and "sales" are the same one.
      projects: this.#rows(
        `SELECT project, lower(project) key, min(id) first, sum(minutes) minutes ${within}
         GROUP BY project ORDER BY sum(minutes) DESC, first`,
        ...range,
      ),
      bars: this.#rows(
        `SELECT ${BARS.get(by)} start, lower(project) key, sum(minutes) minutes ${within}
         GROUP BY start, project`,
        ...range,
      ),
      entries: this.#rows(
        `SELECT *, lower(project) key ${within} ORDER BY day DESC, id DESC LIMIT ${MAX_LISTED}`,
        ...range,
      ),
    };
  }

  entriesAfter(id) {
    return this.#rows(`SELECT * FROM entries WHERE id > ? ORDER BY id LIMIT ${EXPORT_PAGE}`, id);
  }

  // Pages look at different days, so each is only told to ask again.
  subscribe(callback) {
    const page = callback.dup();
    this.#pages.add(page);
    page.onRpcBroken(() => this.#pages.delete(page));
    page.changed().catch(() => {});
  }

  #announce() {
    for (const page of this.#pages) page.changed().catch(() => {});
  }
}

export class ExportHandler extends WorkerEntrypoint {
  getExportFormats() {
    return [CSV];
  }

  // The rows are read as they are downloaded, so any number fit.
  export(argument) {
    const gadget = argument.dup();
    const encoder = new TextEncoder();
    let last = 0;
    return new ReadableStream({
      start: (out) =>
        out.enqueue(encoder.encode(csvLines([["Day", "Project", "Minutes", "Note"]]))),
      async pull(out) {
        const entries = await gadget.entriesAfter(last);
        if (!entries.length) return out.close();
        last = entries.at(-1).id;
        const rows = entries.map(({ day, project, minutes, note }) => [
          day,
          project,
          minutes,
          note,
        ]);
        out.enqueue(encoder.encode(csvLines(rows)));
      },
    });
  }
}
