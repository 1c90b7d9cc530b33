// Makes a module's script from its source, and has its functions show their source all the same.

import type { Compiled, Edit } from "../../../../compiler/program.ts";
import { defineMembers } from "../web/idl.ts";

/** Scripts whose functions have been edited, each with the edits that turn it back. */
const edited: { script: string; mark: string; undo: Edit[] }[] = [];

/** Of `text` from `from` to `to`, with those of the edits that lie within that. */
function apply(text: string, edits: Edit[], from = 0, to = text.length): string {
  let result = "";
  let at = from;
  for (let i = 0; i < edits.length; i++) {
    const { 0: start, 1: end, 2: replacement } = edits[i];
    if (start < from || end > to) continue;
    result += text.slice(at, start) + replacement;
    at = end;
  }
  return result + text.slice(at, to);
}

function showSources(): void {
  const textOf = Function.prototype.toString;
  const members = {
    toString(this: unknown): string {
      const text = textOf.call(this === members.toString ? textOf : this);
      for (const { script, mark, undo } of edited) {
        const at = text.includes(mark) ? script.indexOf(text) : -1;
        if (at >= 0) return apply(script, undo, at, at + text.length);
      }
      return text;
    },
  };
  defineMembers(Function.prototype, members);
}

export function scriptOf(source: string, { edits, mark }: Compiled): string {
  const script = apply(source, edits);
  if (!mark) return script;
  let shift = 0;
  const undo = edits.map(([start, end, text]): Edit => {
    const at = start + shift;
    shift += text.length - (end - start);
    return [at, at + text.length, source.slice(start, end)];
  });
  if (edited.push({ script, mark, undo }) === 1) showSources();
  return script;
}
