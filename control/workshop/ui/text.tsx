// Small pieces of text. Strings always become text nodes, never markup.

import type { ComponentChildren, VNode } from "preact";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const HUES = 6;

/** Characters that draw nothing, or that change the order in which others are drawn. */
const UNSEEN = /((?:(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])+)/u;
const OVERRIDES = /([\u202d\u202e]+)/;

function codePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** `text`, with the characters that `pattern` captures named in their place. */
export function marked(text: string, pattern = OVERRIDES): ComponentChildren {
  return text
    .split(pattern)
    .map((part, index) => (index % 2 ? <mark>{[...part].map(codePoint).join(" ")}</mark> : part));
}

/** Another's words, which cannot be drawn backwards or reorder those around them. */
export function Words(props: { text: string; class?: string }): VNode {
  return <bdi class={props.class}>{marked(props.text)}</bdi>;
}

/** Text that the user is to decide on: in the order of its bytes, and with nothing unseen. */
export function Exact({ text }: { text: string }): VNode {
  return <code class="exact">{marked(text, UNSEEN)}</code>;
}

export function Hint({ children }: { children: ComponentChildren }): VNode {
  return <p class="hint">{children}</p>;
}

interface Toned {
  kind?: "plain" | "good" | "problem" | "bad";
  children: ComponentChildren;
}

export function Badge({ kind = "plain", children }: Toned): VNode {
  return <span class={`badge ${kind}`}>{children}</span>;
}

export function Note({ kind = "plain", children }: Toned): VNode {
  return <div class={`note ${kind}`}>{children}</div>;
}

/** Draws nothing for zero. `label` follows the number, for screen readers. */
export function Count({ value, label }: { value: number; label: string }): VNode | null {
  if (value === 0) return null;
  return (
    <span class="count">
      {value > 99 ? "99+" : value}
      <span class="unseen"> {label}</span>
    </span>
  );
}

export function Time({ date }: { date: Date }): VNode {
  return <time dateTime={date.toISOString()}>{DATE.format(date)}</time>;
}

/** A decoration: the first letter of `name`, on a colour that depends on all of it. */
export function Avatar({ name, tile }: { name: string; tile?: boolean }): VNode {
  const hue = [...name].reduce((sum, each) => (sum * 31 + each.charCodeAt(0)) % 9973, 0) % HUES;
  const letter = /[\p{L}\p{N}]/u.exec(name)?.[0].toUpperCase() ?? "·";
  return <span class={`avatar hue${hue}${tile ? " tile" : ""}`} data-letter={letter} aria-hidden />;
}

export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
