// A spreadsheet runs a cell that begins like a formula, so such text gets an apostrophe in front.
function cell(value) {
  const text = typeof value === "string" && /^\s*[=+\-@]/.test(value) ? `'${value}` : String(value);
  return `"${text.replaceAll('"', '""')}"`;
}

export const CSV = {
  id: "csv",
  label: "Spreadsheet (CSV)",
  mode: "server",
  contentType: "text/csv",
  fileExtension: ".csv",
};

export const csvLines = (rows) => rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("");
