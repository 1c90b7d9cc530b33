// For cases that try many small things, each of which may throw.

const OUTCOME = `async function outcome(attempt) {
  let result;
  try { result = attempt(); } catch (error) { return ["throws", error.name, error.message.replace(/ [(]this server has SQLite.*/, "")]; }
  try { result = await result; } catch (error) { return ["rejects", error.name, error.message]; }
  return result instanceof Map ? [...result] : result;
}
function caught(attempt) { try { attempt(); } catch (error) { return error.name; } return "no error"; }`;

/**
 * A case from expressions, one to a line, which run in order; its answer is each one's value or
 * error. In them `s` is ctx.storage, `q(...)` gives a query's rows, and `caught(f)` an error's name.
 */
export function probes(lines, top = "") {
  const steps = lines
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean)
    .map((line, index) => `${JSON.stringify(`${index} ${line}`)}: await outcome(() => ${line})`);
  return {
    top: `${OUTCOME}\n${top}`,
    body: `async test() {
      const s = this.ctx.storage, q = (...args) => s.sql.exec(...args).toArray();
      return { ${steps.join(",\n")} };
    }`,
  };
}

/** A case from SQL texts, one to a line. */
export const statements = (lines) =>
  probes(lines.replace(/\S.*/g, (line) => `q(${JSON.stringify(line)})`));
