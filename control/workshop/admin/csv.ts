// Audit entries as CSV, in which no spreadsheet finds a formula.

import type { AuditEntry } from "../app/server.ts";

const COLUMNS = ["time", "event", "user", "agent", "gadget", "title", "url", "target", "id"];

/** Where a cell may begin: some spreadsheets split at these whatever the quotes say. */
const BEFORE_FORMULA = /(^|[;\t\r\n])(?=(?:[^\S\t\r\n]|")*[=+\-@＝＋－＠])/g;

const cell = (text: string): string =>
  `"${text.replace(BEFORE_FORMULA, "$1'").replaceAll('"', '""')}"`;

const line = (cells: string[]): string => `${cells.map(cell).join(",")}\r\n`;

/** The mark tells Excel that this is UTF-8. */
export const CSV_HEAD = `\ufeff${line([...COLUMNS, "details"])}`;

export function csvLine(entry: AuditEntry): string {
  const members = new Map(Object.entries({ ...entry, time: entry.time.toISOString() }));
  const cells = COLUMNS.map((name) => String(members.get(name) ?? ""));
  for (const name of COLUMNS) members.delete(name);
  return line([...cells, members.size > 0 ? JSON.stringify(Object.fromEntries(members)) : ""]);
}
