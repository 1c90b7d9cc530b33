// The changes that have been typed and not yet saved. They outlast the panel, and a gap in access.

import { Store } from "../app/store.ts";

/** The text of each file of one version. */
export type Texts = Map<string, string>;

/** In either, null is a file that does not exist. */
export interface Draft {
  /** The saved text that was edited. */
  was: string | null;
  text: string | null;
}

export const drafts = new Store<ReadonlyMap<string, Draft>>(new Map());

export function edit(saved: Texts, name: string, text: string | null): void {
  const was = (drafts.value.get(name) ?? { was: saved.get(name) ?? null }).was;
  const next = new Map(drafts.value).set(name, { was, text });
  if (text === (saved.get(name) ?? null)) next.delete(name);
  drafts.value = next;
}

/** Forgets the drafts that `saved` has caught up with. */
export function prune(saved: Texts): void {
  const rest = [...drafts.value].filter(([name, { text }]) => text !== (saved.get(name) ?? null));
  if (rest.length < drafts.value.size) drafts.value = new Map(rest);
}

/** What is typed during a save builds on what was `sent`. */
export function noteSaved(sent: ReadonlyMap<string, Draft>): void {
  drafts.value = new Map(
    [...drafts.value].map(([name, draft]) => {
      const saved = sent.get(name);
      return [name, saved ? { ...draft, was: saved.text } : draft];
    }),
  );
}

export function discard(): void {
  drafts.value = new Map();
}

/** The files that someone else has saved since their draft began. */
export function conflictsWith(saved: Texts): string[] {
  return [...drafts.value]
    .filter(([name, { was, text }]) => ![was, text].includes(saved.get(name) ?? null))
    .map(([name]) => name);
}

export function withDrafts(saved: Texts): Texts {
  const texts = new Map(saved);
  for (const [name, { text }] of drafts.value) {
    if (text === null) texts.delete(name);
    else texts.set(name, text);
  }
  return texts;
}

addEventListener("beforeunload", (event) => {
  if (drafts.value.size > 0) event.preventDefault();
});
