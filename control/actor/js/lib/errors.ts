/** Errors as text. */

/** The gadget's own frames of a stack, in V8's notation, each after a line break. */
export function frames(stack: unknown): string {
  let text = "";
  for (const line of typeof stack === "string" ? stack.split("\n") : []) {
    const [, name, place] = /^([^@]*)@(.+:\d+:\d+)$/.exec(line) ?? [];
    // A stack that was stored, or that came over RPC, may have that notation already.
    const frame = /^\s+at /.test(line)
      ? line
      : place && `    at ${name || "<anonymous>"} (${place})`;
    if (frame && !/[( ]lib:|\(native\)/.test(frame)) text += `\n${frame}`;
  }
  return text;
}

/** An error's text with the gadget's own stack frames, or any other value as a string. */
export function describe(thrown: unknown): string {
  let text = "(a value that cannot be shown)";
  try {
    text = `${thrown}`;
    return Object(thrown) === thrown ? text + frames((thrown as Error).stack) : text;
  } catch {
    return text;
  }
}
