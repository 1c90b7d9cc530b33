// Puts a gadget's text in a description, where it can neither hide nor pass for ours.

const SHOWN_MAX = 64 * 1024;

// Controls but for tab and newline, and what is invisible or reorders the text around it.
const HIDDEN = /[^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu;

const spell = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(shortest, longest + 1));
}

/** A code span, on one line. */
export function code(text: string): string {
  const shown = text.replace(HIDDEN, spell).replaceAll("\n", spell) || " ";
  const fence = fenceFor(shown, 1);
  const padding = /^[` ]|[` ]$/.test(shown) ? " " : "";
  return fence + padding + shown + padding + fence;
}

/** A code block. It must be a paragraph of its own. */
export function block(text: string): string {
  const shown = text.slice(0, SHOWN_MAX).replace(HIDDEN, spell);
  const fence = fenceFor(shown, 3);
  const rest = text.length - SHOWN_MAX;
  const note = rest > 0 ? `\n\n**${rest} more characters follow.** See the request's body.` : "";
  return `${fence}\n${shown}\n${fence}${note}`;
}

/** Joins the parts that are not empty. */
export const paragraphs = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");

/** For a title, which is plain text on one line. */
export function quoted(text: string): string {
  const start = text.length > 100 ? `${text.slice(0, 100).replace(/\p{Cs}/u, "")}...` : text;
  return JSON.stringify(start).replace(HIDDEN, spell);
}
